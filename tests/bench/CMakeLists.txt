if(TACTUS_BENCHMARKS)
  tactus_add_test(bench SOURCES bench.cpp ${PROJECT_SOURCE_DIR}/bench/gc/meter.cpp
    LINKS bench_frame NEEDS tactus-bench)
elseif(emulator)
  tactus_skip_test(bench "it starts its own programs, which an emulated process cannot")
endif()
