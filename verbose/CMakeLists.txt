find_package(spdlog REQUIRED CONFIG)

tactus_add_objects(tactus_format_objects format/records.cpp)
tactus_add_objects(tactus_write_objects
  write/api.cpp write/event_ring.cpp write/file_name.cpp write/formatter.cpp write/health.cpp
  write/heartbeat.cpp write/log.cpp write/log_files.cpp write/output.cpp write/quiet_thread.cpp
  write/scribe.cpp write/stanzas.cpp write/writer.cpp write/xml.cpp)
set(objects tactus_format_objects tactus_write_objects)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/read/CMakeLists.txt)
  add_subdirectory(read)
  list(APPEND objects tactus_read_objects)
endif()

tactus_add_library(tactus_verbose OBJECTS ${objects}
  USES tactus LINKS spdlog::spdlog Threads::Threads ${TACTUS_READ_LINKS})
