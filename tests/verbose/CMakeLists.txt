find_package(spdlog REQUIRED CONFIG)

tactus_add_test(verbose THREADED
  SOURCES failure_test.cpp files_test.cpp fixture.cpp format_test.cpp spdlog_test.cpp
  LINKS tactus_verbose spdlog::spdlog)

# failure_test.cpp stands between the log and these.
foreach(symbol _Znwm malloc mmap pthread_create pthread_mutex_lock write)
  target_link_options(test_verbose PRIVATE LINKER:--wrap=${symbol})
endforeach()
