add_test(NAME folder_dependencies COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/folder-dependencies)

# A sanitized or cross-built library cannot be linked into a plain program here.
if(TACTUS_INSTALL AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT CMAKE_CROSSCOMPILING)
  foreach(route prefix deb subproject)
    add_test(NAME consume_${route} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume ${route} ${PROJECT_BINARY_DIR})
    set_tests_properties(consume_${route} PROPERTIES
      TIMEOUT 900 SKIP_RETURN_CODE 77 LABELS packaging
      ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
  endforeach()
  # Both write the build folder's install manifest.
  set_tests_properties(consume_prefix consume_deb PROPERTIES RESOURCE_LOCK install)
  set_tests_properties(consume_subproject PROPERTIES COST 100)
elseif(emulator)
  foreach(route prefix deb subproject)
    tactus_skip_test(consume_${route} "it builds and runs a program for this machine")
  endforeach()
endif()
