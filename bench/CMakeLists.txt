find_package(CLI11 REQUIRED)
find_package(RapidJSON REQUIRED)

# Nothing here is timed, and optimising CLI11 and the JSON library is slow.
add_library(bench_frame STATIC flags.cpp measure.cpp table.cpp)
tactus_configure(bench_frame)
target_compile_options(bench_frame PRIVATE -O0)
target_include_directories(bench_frame SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(bench_frame PRIVATE CLI11::CLI11)

add_subdirectory(gc)

tactus_add_program(tactus-bench
  SOURCES
    hooks.cpp
    log_generator.cpp
    log_read.cpp
    log_write.cpp
    lox.cpp
    main.cpp
  LINKS
    bench_frame
    bench_gc
    tactus_runtime
    Threads::Threads)
target_compile_definitions(tactus-bench PRIVATE LOX_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/lox_scripts")

tactus_add_lox_interpreter(bench_lox_plain)
target_compile_definitions(bench_lox_plain PUBLIC LOX_WITHOUT_INSTRUMENTATION)
tactus_add_program(tactus-bench-lox-plain SOURCES lox_host.cpp LINKS bench_lox_plain tactus_runtime)
tactus_add_program(tactus-bench-lox-disposed SOURCES lox_host.cpp LINKS lox tactus_runtime)
# The same sources again, which linters need not see twice.
set_target_properties(bench_lox_plain tactus-bench-lox-plain PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_dependencies(tactus-bench
  tactus-bench-shared tactus_cli tactus-lox tactus-bench-lox-plain tactus-bench-lox-disposed)
