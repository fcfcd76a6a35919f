find_package(spdlog REQUIRED CONFIG)
find_package(pugixml REQUIRED CONFIG)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED CONFIG)

tactus_add_objects(tactus_format_objects format/options.cpp format/records.cpp)
tactus_add_objects(tactus_write_objects
  write/api.cpp write/event_ring.cpp write/file_name.cpp write/formatter.cpp write/health.cpp
  write/heartbeat.cpp write/log.cpp write/log_files.cpp write/output.cpp write/quiet_thread.cpp
  write/scribe.cpp write/stanzas.cpp write/writer.cpp write/xml.cpp)
tactus_add_objects(tactus_read_objects
  read/block.cpp read/boundaries.cpp read/decode.cpp read/elements.cpp read/file_set.cpp
  read/follow.cpp read/foreign_pause.cpp read/large_elements.cpp read/log_file.cpp
  read/openj9_run.cpp read/pipeline.cpp read/replay.cpp read/run_head.cpp read/session.cpp
  read/source.cpp read/splitter.cpp read/tactus_run.cpp read/values.cpp read/xml_parser.cpp)

tactus_add_library(tactus_verbose
  OBJECTS tactus_format_objects tactus_write_objects tactus_read_objects
  USES tactus
  LINKS spdlog::spdlog Threads::Threads pugixml::pugixml ZLIB::ZLIB zstd::libzstd_shared)
