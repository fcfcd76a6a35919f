find_package(CLI11 REQUIRED)
find_package(RapidJSON REQUIRED)

# Nothing here is timed, and optimising CLI11 and the JSON library is slow.
add_library(bench_frame STATIC flags.cpp measure.cpp table.cpp)
tactus_configure(bench_frame)
target_compile_options(bench_frame PRIVATE -O0)
target_include_directories(bench_frame SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(bench_frame PRIVATE CLI11::CLI11)

tactus_add_program(tactus-bench
  SOURCES
    hooks.cpp
    main.cpp
  LINKS
    bench_frame
    tactus
    Threads::Threads)

if(TARGET tactus AND TARGET tactus_runtime)
  add_subdirectory(gc)
  target_link_libraries(tactus-bench PRIVATE bench_gc tactus_runtime)
  target_compile_definitions(tactus-bench PRIVATE TACTUS_BENCH_GC)
  add_dependencies(tactus-bench tactus-bench-shared)
endif()
