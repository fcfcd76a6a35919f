tactus_add_library(tactus OBJECTS tactus_hookif_objects LINKS Threads::Threads)
