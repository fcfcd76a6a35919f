add_subdirectory(embedding)
add_subdirectory(lox)
