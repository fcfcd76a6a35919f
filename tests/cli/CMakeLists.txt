find_package(fmt REQUIRED CONFIG)

# Links nothing, as a user's subscriber need not.
add_library(pause_counter MODULE pause_counter.c)
tactus_configure(pause_counter)
set_target_properties(pause_counter PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

tactus_add_test(cli SOURCES commands_test.cpp report_test.cpp
  LINKS tactus_verbose fmt::fmt NEEDS tactus_cli pause_counter)
target_include_directories(test_cli SYSTEM PRIVATE ${TACTUS_RAPIDJSON_DIR})
