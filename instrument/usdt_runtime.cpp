// The probes that an interpreter fires.
#include "instrument/sdt.hpp"

#include <tactus/usdt.h>

#include <cstddef>

// Each probe, with the offset and the name of its field in tactus_usdt_tracers.
#define TACTUS_RUNTIME_PROBES(X)                                                                   \
    X(0, function__entry, function_entry)                                                          \
    X(2, function__return, function_return)                                                        \
    X(4, execute__entry, execute_entry)                                                            \
    X(6, execute__return, execute_return)                                                          \
    X(8, request__startup, request_startup)                                                        \
    X(10, request__shutdown, request_shutdown)                                                     \
    X(12, compile__file__entry, compile_file_entry)                                                \
    X(14, compile__file__return, compile_file_return)                                              \
    X(16, exception__thrown, exception_thrown)                                                     \
    X(18, exception__caught, exception_caught)                                                     \
    X(20, error, error)

[[gnu::section(".probes"), gnu::visibility("hidden"),
  gnu::used]] volatile tactus_usdt_tracers tactus_runtime_tracers;

const volatile tactus_usdt_tracers *const tactus_usdt_semaphores = &tactus_runtime_tracers;

// sys/sdt.h wants a symbol for each semaphore, and C++ cannot give one to a field.
#define TACTUS_NAME_SEMAPHORE(offset, probe, field)                                                \
    static_assert(offsetof(tactus_usdt_tracers, of.field) == (offset));                            \
    [[gnu::visibility("hidden")]] extern volatile uint16_t tactus_##probe##_semaphore;             \
    asm(".globl tactus_" #probe "_semaphore\n"                                                     \
        ".hidden tactus_" #probe "_semaphore\n"                                                    \
        ".set tactus_" #probe "_semaphore, tactus_runtime_tracers + " #offset);
TACTUS_RUNTIME_PROBES(TACTUS_NAME_SEMAPHORE)

void tactus_usdt_request_startup(const char *file, const char *uri, const char *method) {
    TACTUS_FIRE(request__startup, file, uri, method);
}

void tactus_usdt_request_shutdown(const char *file, const char *uri, const char *method) {
    TACTUS_FIRE(request__shutdown, file, uri, method);
}

void tactus_usdt_compile_file_entry(const char *file, const char *resolved_path) {
    TACTUS_FIRE(compile__file__entry, file, resolved_path);
}

void tactus_usdt_compile_file_return(const char *file, const char *resolved_path) {
    TACTUS_FIRE(compile__file__return, file, resolved_path);
}

void tactus_usdt_execute_entry(const char *file, int line) {
    TACTUS_FIRE(execute__entry, file, line);
}

void tactus_usdt_execute_return(const char *file, int line) {
    TACTUS_FIRE(execute__return, file, line);
}

void tactus_usdt_function_entry(const char *function, const char *file, int line,
                                const char *class_name, const char *scope) {
    TACTUS_FIRE(function__entry, function, file, line, class_name, scope);
}

void tactus_usdt_function_return(const char *function, const char *file, int line,
                                 const char *class_name, const char *scope) {
    TACTUS_FIRE(function__return, function, file, line, class_name, scope);
}

void tactus_usdt_exception_thrown(const char *class_name) {
    TACTUS_FIRE(exception__thrown, class_name);
}

void tactus_usdt_exception_caught(const char *class_name) {
    TACTUS_FIRE(exception__caught, class_name);
}

void tactus_usdt_error(const char *message, const char *file, int line) {
    TACTUS_FIRE(error, message, file, line);
}
