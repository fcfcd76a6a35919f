# A sanitizer must be the first library loaded.
if(CMAKE_CXX_FLAGS MATCHES sanitize)
  return()
endif()

add_library(large_pages MODULE large_pages.cpp)
tactus_configure(large_pages)
set_target_properties(large_pages PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(test_gc large_pages)

set(preload LD_PRELOAD=$<TARGET_FILE:large_pages>)
if(emulator)
  set(preload QEMU_SET_ENV=${preload})
endif()
foreach(kib 16 64)
  foreach(suite gc gc_threads)
    add_test(NAME ${suite}_${kib}k_pages COMMAND test_${suite} --report_level=short)
    set_tests_properties(${suite}_${kib}k_pages PROPERTIES
      ENVIRONMENT "${preload};TEST_PAGE_KIB=${kib}" TIMEOUT 600
      FAIL_REGULAR_EXPRESSION "cannot be preloaded|not aligned to a page")
  endforeach()
endforeach()
