option(TACTUS_USDT "Build the USDT probes, where sys/sdt.h is present" ON)

tactus_add_objects(tactus_instrument_objects
  allocation_profile.cpp breakpoints.cpp coverage.cpp debugger.cpp instrumenter.cpp line_map.cpp
  probe.cpp tool.cpp usdt_gc.cpp usdt_runtime.cpp)
if(NOT TACTUS_USDT)
  target_compile_definitions(tactus_instrument_objects PRIVATE TACTUS_WITHOUT_USDT)
endif()
tactus_add_library(tactus_instrument OBJECTS tactus_instrument_objects USES tactus)
