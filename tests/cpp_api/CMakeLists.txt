tactus_add_test(cpp_api THREADED SOURCES containers.cpp objects.cpp LINKS tactus)
