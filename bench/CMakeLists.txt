find_package(CLI11 REQUIRED)
find_package(RapidJSON REQUIRED)

# Nothing here is timed, and optimising CLI11 and the JSON library is slow.
set_source_files_properties(main.cpp table.cpp measure.cpp PROPERTIES COMPILE_OPTIONS -O0)

tactus_add_program(tactus-bench
  SOURCES
    main.cpp
    measure.cpp
    table.cpp
  LINKS
    CLI11::CLI11
    Threads::Threads)
target_include_directories(tactus-bench SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
