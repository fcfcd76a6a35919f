# NAME.cpp defines LLVMFuzzerTestOneInput. scripts/fuzz runs it under libFuzzer; every other build
# makes it a test that feeds it each file in its SEEDS folders, named from the repository's root.
function(tactus_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS;SEEDS")
  list(TRANSFORM arg_SEEDS PREPEND ${PROJECT_SOURCE_DIR}/)
  tactus_add_program(fuzz_${name} SOURCES ${name}.cpp LINKS ${arg_LINKS})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  if(TACTUS_LIBFUZZER)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    list(JOIN arg_SEEDS "\n" folders)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}.seeds "${folders}\n")
  else()
    target_link_libraries(fuzz_${name} PRIVATE run_seeds)
    add_test(NAME fuzz_${name}_seeds COMMAND fuzz_${name} ${arg_SEEDS})
  endif()
endfunction()

add_library(run_seeds OBJECT run_seeds.cpp)
tactus_configure(run_seeds)

tactus_add_fuzzer(lox LINKS lox_syntax SEEDS tests/fuzz/seeds/lox)
tactus_add_fuzzer(options LINKS tactus_runtime SEEDS tests/fuzz/seeds/options)
tactus_add_fuzzer(log LINKS tactus_verbose SEEDS tests/fuzz/seeds/log tests/replay/logs)
