tactus_add_program(tactus-minimal SOURCES minimal.c LINKS tactus)
tactus_add_program(tactus-subscriber SOURCES subscriber.c LINKS tactus)
