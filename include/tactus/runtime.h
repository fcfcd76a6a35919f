/* One call from J9-style options to a heap with its log and its probes attached.
 *
 *   tactus_heap *heap = tactus_runtime_create("-Xmx64m -Xverbosegclog:gc.xml", NULL, &error);
 *
 * Options change `base`, or the defaults if that is null. The environment variable TACTUS_OPTIONS
 * adds more, except in a setuid program. tactus_heap_destroy closes the log. */
#ifndef TACTUS_RUNTIME_H
#define TACTUS_RUNTIME_H

#include <tactus/gc.h>
#include <tactus/verbose.h>

TACTUS_BEGIN_API

/* For a program's own choices, which TACTUS_OPTIONS overrides. Blanks separate the options, except
 * inside single or double quotes; `options` may be null. Returns null on failure. For a bad option
 * the error names it and says what is allowed. */
tactus_heap *tactus_runtime_create(const char *options, const tactus_config *base,
                                   tactus_error *error);

/* The same for options from a command line, one to an argument. These override TACTUS_OPTIONS. */
tactus_heap *tactus_runtime_create_argv(size_t count, const char *const *arguments,
                                        const tactus_config *base, tactus_error *error);

/* The log of a heap made here, for the functions of <tactus/verbose.h>. It is stopped if no option
 * asked for logging, and lasts as long as the heap. */
tactus_log *tactus_runtime_log(tactus_heap *heap);

/* Whether a command-line argument is meant for these functions, be it right or wrong: it starts
 * with -X or -verbose. */
bool tactus_runtime_is_option(const char *argument);

/* A line or two for each option, for a program's help text. */
const char *tactus_runtime_usage(void);

TACTUS_END_API

#endif
