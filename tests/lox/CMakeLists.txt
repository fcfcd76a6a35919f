tactus_add_test(lox SOURCES command.cpp language.cpp probes.cpp LINKS lox util NEEDS tactus-lox)
