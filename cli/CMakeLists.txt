find_package(CLI11 REQUIRED CONFIG)

tactus_add_program(tactus_cli
  SOURCES commands.cpp main.cpp output_file.cpp reading.cpp replay.cpp
  LINKS tactus_commands tactus_verbose CLI11::CLI11 ${CMAKE_DL_LIBS})
# A subscriber's library finds the hook functions in the program that loads it.
set_target_properties(tactus_cli PROPERTIES OUTPUT_NAME tactus ENABLE_EXPORTS ON)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
