find_package(fmt REQUIRED CONFIG)

tactus_add_test(analysis SOURCES findings_test.cpp statistics_test.cpp
  LINKS tactus_commands tactus_verbose fmt::fmt)
tactus_add_test(live_statistics THREADED SOURCES live_test.cpp LINKS tactus_analysis tactus_verbose)
