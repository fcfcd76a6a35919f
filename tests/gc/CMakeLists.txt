# Optimised, unlike the tests that use it.
add_library(gc_model OBJECT
  event_order.cpp model/checks.cpp model/mutations.cpp model/shadow.cpp model/world.cpp)
tactus_configure(gc_model)

add_library(gc_fixture OBJECT fixture.cpp)
tactus_configure(gc_fixture)
target_link_libraries(gc_fixture PRIVATE Boost::unit_test_framework)
target_compile_options(gc_fixture PRIVATE -O1)

tactus_add_test(gc LINKS gc_fixture gc_model tactus SOURCES
  allocation_test.cpp background_test.cpp blocks_test.cpp checks_test.cpp containers_test.cpp
  generations_test.cpp marking_test.cpp memory_test.cpp pacer_test.cpp references_test.cpp
  roots_test.cpp runs_test.cpp scheduling_test.cpp shapes_test.cpp young_test.cpp)

tactus_add_test(gc_threads THREADED LINKS gc_fixture gc_model tactus SOURCES
  model_test.cpp threads_test.cpp)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_gc_threads PRIVATE TACTUS_EMULATED)
endif()

if(CMAKE_BUILD_TYPE STREQUAL Release)
  tactus_add_test(gc_long_list LINKS gc_fixture gc_model tactus SOURCES long_list_test.cpp)
endif()
