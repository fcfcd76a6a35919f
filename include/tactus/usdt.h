/* Static probes for bpftrace, perf, SystemTap and gdb, under the provider "tactus".
 *
 * The probes and their semaphores are in the library tactus_instrument. Where it was built without
 * sys/sdt.h there are none: everything here still works, and nothing is ever traced. */
#ifndef TACTUS_USDT_H
#define TACTUS_USDT_H

#include <tactus/hook.h>

TACTUS_BEGIN_API

/* Whether the library has probes. */
bool tactus_usdt_available(void);

/* Fires a probe for each of the seventeen GC events of this interface, from now until it shuts
 * down or is detached. Returns false, with nothing attached, if a registration fails. */
bool tactus_usdt_attach(J9HookInterface **hook);
void tactus_usdt_detach(J9HookInterface **hook);

/* The runtime probes, for an interpreter to fire. Their names and arguments are those of PHP's
 * provider; a probe's name has two underscores where its function has one. No string may be null.
 * For a method, `scope` is the operator that joins it to its class, else both are empty. */
void tactus_usdt_request_startup(const char *file, const char *uri, const char *method);
void tactus_usdt_request_shutdown(const char *file, const char *uri, const char *method);
void tactus_usdt_compile_file_entry(const char *file, const char *resolved_path);
void tactus_usdt_compile_file_return(const char *file, const char *resolved_path);
void tactus_usdt_execute_entry(const char *file, int line);
void tactus_usdt_execute_return(const char *file, int line);
void tactus_usdt_function_entry(const char *function, const char *file, int line,
                                const char *class_name, const char *scope);
void tactus_usdt_function_return(const char *function, const char *file, int line,
                                 const char *class_name, const char *scope);
void tactus_usdt_exception_thrown(const char *class_name);
void tactus_usdt_exception_caught(const char *class_name);
void tactus_usdt_error(const char *message, const char *file, int line);

/* How many tracers each runtime probe has. */
typedef union tactus_usdt_tracers {
    struct {
        uint16_t function_entry, function_return, execute_entry, execute_return;
        uint16_t request_startup, request_shutdown, compile_file_entry, compile_file_return;
        uint16_t exception_thrown, exception_caught, error;
    } of;
    uint64_t of_calls; /* the first four at once */
} tactus_usdt_tracers;

/* Only a pointer is exported. A program would get its own copy of exported semaphores, and the
 * tracer would raise the library's. */
extern const volatile tactus_usdt_tracers *const tactus_usdt_semaphores;

#define TACTUS_USDT_ENABLED(probe) TACTUS_UNLIKELY(tactus_usdt_semaphores->of.probe != 0)

/* One test for the hot path of a call: is any function or execute probe traced? */
#define TACTUS_USDT_CALLS_ENABLED() TACTUS_UNLIKELY(tactus_usdt_semaphores->of_calls != 0)

/* Fires a probe, and evaluates its arguments only if it is traced:
 *   TACTUS_USDT(exception_thrown, class_name_of(value)); */
#define TACTUS_USDT(probe, ...)                                                                    \
    do {                                                                                           \
        if (TACTUS_USDT_ENABLED(probe)) {                                                          \
            tactus_usdt_##probe(__VA_ARGS__);                                                      \
        }                                                                                          \
    } while (0)

TACTUS_END_API

#endif
