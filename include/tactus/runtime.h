/* One call from J9-style options to a heap with its log and its probes attached.
 *
 *   tactus_heap *heap = tactus_runtime_create("-Xmx64m -Xverbosegclog:gc.xml", NULL, &error);
 *
 * Settings come from `base` (null: the defaults), then the options, then the environment variable
 * TACTUS_OPTIONS, which a setuid program ignores. tactus_heap_destroy closes the log. */
#ifndef TACTUS_RUNTIME_H
#define TACTUS_RUNTIME_H

#include <tactus/gc.h>
#include <tactus/verbose.h>

TACTUS_BEGIN_API

/* Blanks separate the options, except inside single or double quotes. `options` may be null.
 * Returns null on failure; for a bad option the error names it and says what is allowed. */
tactus_heap *tactus_runtime_create(const char *options, const tactus_config *base,
                                   tactus_error *error);

/* The same with one option to each of `count` arguments. Leave out the program's name. */
tactus_heap *tactus_runtime_create_argv(size_t count, const char *const *arguments,
                                        const tactus_config *base, tactus_error *error);

/* The heap's log, for the functions of <tactus/verbose.h>. It is stopped if no option asked for
 * logging, and lasts as long as the heap. Returns null only when memory runs out. */
tactus_log *tactus_runtime_log(tactus_heap *heap);

/* Whether a command-line argument is meant for these functions, be it right or wrong: it starts
 * with -X or -verbose. */
bool tactus_runtime_is_option(const char *argument);

/* A line or two for each option, for a program's help text. */
const char *tactus_runtime_usage(void);

TACTUS_END_API

#endif
