tactus_add_objects(tactus_hookif_objects dispatch.cpp edit.cpp interface.cpp slots.cpp)
