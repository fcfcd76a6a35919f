tactus_add_test(runtime THREADED SOURCES heap_test.cpp options_test.cpp LINKS tactus_runtime)
