# GLOBAL, because the library that links them is made in the folder above.
find_package(pugixml REQUIRED CONFIG GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
find_package(zstd REQUIRED CONFIG GLOBAL)
set(TACTUS_READ_LINKS pugixml::pugixml ZLIB::ZLIB zstd::libzstd_shared PARENT_SCOPE)

tactus_add_objects(tactus_read_objects
  block.cpp boundaries.cpp decode.cpp elements.cpp file_set.cpp follow.cpp foreign_pause.cpp
  large_elements.cpp log_file.cpp openj9_run.cpp options.cpp pipeline.cpp replay.cpp session.cpp
  source.cpp splitter.cpp tactus_run.cpp values.cpp)
