tactus_add_objects(tactus_runtime_objects option_table.cpp options.cpp runtime.cpp values.cpp)
tactus_add_library(tactus_runtime OBJECTS tactus_runtime_objects
  USES tactus_verbose tactus_instrument tactus)
