add_subdirectory(embedding)
add_subdirectory(frame_loop)
add_subdirectory(lox)
