find_package(spdlog REQUIRED CONFIG)

tactus_add_objects(tactus_format_objects format/records.cpp)
set(objects tactus_format_objects)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/read/CMakeLists.txt)
  add_subdirectory(read)
  list(APPEND objects tactus_read_objects)
endif()

tactus_add_library(tactus_verbose OBJECTS ${objects}
  USES tactus LINKS spdlog::spdlog Threads::Threads ${TACTUS_READ_LINKS})
