tactus_add_program(tactus-frame-loop SOURCES frame_loop.cpp LINKS tactus_runtime)
