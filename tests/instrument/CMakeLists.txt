# The same C program on the static library, on the shared one, and on probes without sys/sdt.h.
tactus_add_program(usdt_static SOURCES usdt_caller.c LINKS tactus_instrument)
tactus_add_program(usdt_shared SOURCES usdt_caller.c LINKS tactus_instrument_shared)
tactus_add_program(usdt_absent
  SOURCES usdt_caller.c ../../instrument/usdt_gc.cpp ../../instrument/usdt_runtime.cpp LINKS tactus)
target_compile_definitions(usdt_absent PRIVATE TACTUS_WITHOUT_USDT)
set_target_properties(usdt_static usdt_shared usdt_absent PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

tactus_add_test(instrument
  SOURCES debugger_test.cpp framework_test.cpp tiny.cpp tools_test.cpp usdt_test.cpp
  LINKS tactus_instrument
  NEEDS usdt_static usdt_shared usdt_absent)
