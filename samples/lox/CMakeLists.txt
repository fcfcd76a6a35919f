add_library(lox_syntax STATIC syntax/scanner.cpp syntax/parser.cpp syntax/resolver.cpp)
tactus_configure(lox_syntax)
target_link_libraries(lox_syntax PUBLIC Threads::Threads)

# A function, because the benchmark builds a second interpreter without instrumentation.
function(tactus_add_lox_interpreter name)
  set(sources
    compiler/compiler.cpp compiler/objects.cpp compiler/operators.cpp compiler/variables.cpp
    frame.cpp heap.cpp interpreter.cpp natives.cpp source_file.cpp value.cpp)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  add_library(${name} STATIC ${sources})
  tactus_configure(${name})
  # Nodes are many tiny functions; unaligned, their speed would change with every link.
  target_compile_options(${name} PRIVATE -falign-functions=64)
  target_link_libraries(${name} PUBLIC lox_syntax tactus tactus_instrument)
endfunction()

tactus_add_lox_interpreter(lox)
target_sources(lox PRIVATE probes.cpp)

tactus_add_program(tactus-lox SOURCES main.cpp run_files.cpp LINKS lox tactus_runtime)
