tactus_add_test(replay THREADED
  SOURCES blocks_test.cpp damage_test.cpp exact_test.cpp files_test.cpp logs.cpp openj9_test.cpp
          ${PROJECT_SOURCE_DIR}/samples/testing/subscriber_test.cpp
  LINKS tactus_verbose)
