find_package(Boost REQUIRED CONFIG COMPONENTS unit_test_framework)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # It blames us for the __COUNTER__ in Boost.Test's macros.
  target_compile_options(Boost::unit_test_framework INTERFACE -Wno-c2y-extensions)
endif()

# A shell cannot start a cross-built program, so tests go through scripts that add the emulator.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
set(program_dir ${PROJECT_BINARY_DIR}/bin)
if(emulator)
  set(program_dir ${PROJECT_BINARY_DIR}/tests/emulated)
  foreach(program tactus_cli tactus-lox tactus-minimal tactus-subscriber tactus-frame-loop)
    file(GENERATE OUTPUT ${program_dir}/$<TARGET_FILE_NAME:${program}>
      CONTENT "#!/bin/sh\nexec ${emulator} '$<TARGET_FILE:${program}>' \"$@\"\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
endif()

add_library(test_main OBJECT support/main.cpp)
tactus_configure(test_main)
target_link_libraries(test_main PUBLIC Boost::unit_test_framework Threads::Threads)
target_compile_definitions(test_main PUBLIC
  TACTUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TACTUS_BINARY_DIR="${PROJECT_BINARY_DIR}"
  TACTUS_PROGRAM_DIR="${program_dir}" TACTUS_EMULATOR="${emulator}")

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

# Stands for a test that cannot work in this build.
function(tactus_skip_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped ${name}: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endfunction()

foreach(folder hookif gc cpp_api verbose replay runtime analysis cli instrument lox samples bench fuzz
               survival pages packaging)
  add_subdirectory(${folder})
endforeach()
if(emulator AND NOT TARGET test_faults)
  tactus_skip_test(faults "the emulator ignores limits on address space")
endif()
