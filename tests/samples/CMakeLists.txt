set(libraries tactus_runtime tactus_analysis tactus_instrument tactus_verbose tactus)
list(TRANSFORM libraries APPEND _shared OUTPUT_VARIABLE shared_libraries)
list(JOIN libraries " -l" link_flags)

tactus_add_test(samples SOURCES samples.cpp
  NEEDS tactus-minimal tactus-subscriber tactus-frame-loop ${shared_libraries})
target_compile_definitions(test_samples PRIVATE
  TACTUS_CC="${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS}"
  TACTUS_CXX="${CMAKE_CXX_COMPILER} ${CMAKE_CXX_FLAGS}"
  TACTUS_LIBRARIES="-l${link_flags} ${CMAKE_EXE_LINKER_FLAGS}")
