find_package(Boost REQUIRED CONFIG COMPONENTS unit_test_framework)

add_library(test_main OBJECT support/main.cpp)
tactus_configure(test_main)
target_link_libraries(test_main PUBLIC Boost::unit_test_framework Threads::Threads)
target_compile_definitions(test_main PUBLIC
  TACTUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TACTUS_BINARY_DIR="${PROJECT_BINARY_DIR}")

# One Boost.Test program, test_NAME. A THREADED one also runs under ThreadSanitizer.
# NEEDS names programs that the tests start.
add_custom_target(threaded_tests)
function(tactus_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "THREADED" "" "SOURCES;LINKS;NEEDS")
  tactus_add_program(test_${name} SOURCES ${arg_SOURCES} LINKS test_main ${arg_LINKS})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Assertion macros are slow to optimise, and the libraries under test are optimised anyway.
  target_compile_options(test_${name} PRIVATE -O0)
  if(arg_NEEDS)
    add_dependencies(test_${name} ${arg_NEEDS})
  endif()
  add_test(NAME ${name} COMMAND test_${name} --report_level=short)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
  if(arg_THREADED)
    set_tests_properties(${name} PROPERTIES LABELS threaded)
    add_dependencies(threaded_tests test_${name})
  endif()
endfunction()

foreach(folder hookif gc cpp_api verbose replay runtime analysis cli instrument lox samples bench fuzz
               survival packaging)
  add_subdirectory(${folder})
endforeach()
