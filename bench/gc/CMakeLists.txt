find_library(BOEHM_LIBRARY gc REQUIRED)
find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)

add_library(bench_gc OBJECT
  cases.cpp command.cpp fixed_costs.cpp marking.cpp memory.cpp meter.cpp pause_bound.cpp
  plot.cpp standard.cpp trial.cpp untuned.cpp)
tactus_configure(bench_gc)
# Otherwise an unrelated change shifts the workloads' code, and their times by several percent.
target_compile_options(bench_gc PRIVATE -falign-functions=64)
set_source_files_properties(cases.cpp command.cpp plot.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_compile_definitions(bench_gc PRIVATE TACTUS_MIMALLOC_LIBRARY="${MIMALLOC_LIBRARY}")
target_link_libraries(bench_gc PUBLIC bench_frame ${BOEHM_LIBRARY} ${CMAKE_DL_LIBS} Threads::Threads)

tactus_add_program(tactus-bench-shared SOURCES shared_main.cpp LINKS bench_gc tactus_runtime_shared)
