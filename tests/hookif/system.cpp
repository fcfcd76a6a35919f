// The linker's --wrap sends calls of X here, and __real_X to the real one.
#include "tests/hookif/system.hpp"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdlib>
#include <new>
#include <string_view>

thread_local System fake_system;

namespace {

bool allocation_fails() {
    return fake_system.allocations_left >= 0 && fake_system.allocations_left-- == 0;
}

bool membarrier_fails(int command) {
    const char *state = std::getenv("TEST_MEMBARRIER");
    return state != nullptr && (std::string_view(state) == "absent" ||
                                command != MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

} // namespace

extern "C" {

long __real_syscall(long number, ...);
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_membarrier && membarrier_fails(static_cast<int>(a))) {
        errno = ENOSYS;
        return -1;
    }
    return __real_syscall(number, a, b, c, d, e, f);
}

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) { return allocation_fails() ? nullptr : __real_malloc(size); }

// operator new and operator new[], with std::nothrow
void *__wrap__ZnwmRKSt9nothrow_t(size_t size, const std::nothrow_t &) {
    return allocation_fails() ? nullptr : operator new(size);
}
void *__wrap__ZnamRKSt9nothrow_t(size_t size, const std::nothrow_t &) {
    return allocation_fails() ? nullptr : operator new[](size);
}

int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
    ++fake_system.locks;
    return __real_pthread_mutex_lock(mutex);
}

int __real_pthread_setspecific(pthread_key_t key, const void *value);
int __wrap_pthread_setspecific(pthread_key_t key, const void *value) {
    return fake_system.fails_thread_data ? ENOMEM : __real_pthread_setspecific(key, value);
}

// std::chrono::steady_clock::now
int64_t __wrap__ZNSt6chrono3_V212steady_clock3nowEv() {
    ++fake_system.clock_reads;
    return fake_system.now_ns;
}
}
