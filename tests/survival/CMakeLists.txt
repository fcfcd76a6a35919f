tactus_add_test(soak THREADED SOURCES soak_test.cpp LINKS gc_fixture gc_model tactus_verbose)

# The sanitizers have a malloc of their own, and an emulator ignores limits on address space.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize AND NOT CMAKE_CROSSCOMPILING)
  tactus_add_test(faults SOURCES faults.cpp faults_test.cpp
    LINKS gc_fixture gc_model tactus ${CMAKE_DL_LIBS})
endif()
