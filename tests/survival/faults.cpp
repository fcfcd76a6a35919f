#include "tests/survival/faults.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>

// glibc's own names for these. dlsym would allocate.
extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
}

namespace faults {
namespace {

Call planned_call;
size_t planned_successes, planned_failures;
std::atomic<size_t> calls, failed;

bool fails(Call call, int error) {
    if (call != planned_call || planned_failures == 0) {
        return false;
    }
    const size_t number = calls++;
    if (number < planned_successes || number - planned_successes >= planned_failures) {
        return false;
    }
    ++failed;
    errno = error;
    return true;
}

template <class Function>
Function *real(const char *name) {
    return reinterpret_cast<Function *>(dlsym(RTLD_NEXT, name));
}

} // namespace

void plan(Call call, size_t successes, size_t failures) {
    planned_call = call;
    planned_successes = successes;
    planned_failures = failures;
    calls = failed = 0;
}

size_t failed_so_far() { return failed; }

} // namespace faults

using faults::Call;
using faults::fails;
using faults::real;

void *malloc(size_t size) noexcept {
    return fails(Call::malloc, ENOMEM) ? nullptr : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) noexcept {
    return fails(Call::malloc, ENOMEM) ? nullptr : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) noexcept {
    return fails(Call::malloc, ENOMEM) ? nullptr : __libc_realloc(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size) noexcept {
    return fails(Call::malloc, ENOMEM) ? nullptr : __libc_memalign(alignment, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) noexcept {
    return fails(Call::mmap, ENOMEM) ? MAP_FAILED
                                     : real<void *(void *, size_t, int, int, int, off_t)>("mmap")(
                                           address, size, protection, flags, file, offset);
}

int madvise(void *address, size_t size, int advice) noexcept {
    return fails(Call::madvise, EINVAL)
               ? -1
               : real<int(void *, size_t, int)>("madvise")(address, size, advice);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) noexcept {
    using Create = int(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    return fails(Call::thread_start, EAGAIN)
               ? EAGAIN
               : real<Create>("pthread_create")(thread, attributes, body, argument);
}

long syscall(long number, ...) noexcept {
    if (number == SYS_membarrier && fails(Call::membarrier, ENOSYS)) {
        return -1;
    }
    std::array<long, 6> words{};
    va_list arguments;
    va_start(arguments, number);
    for (long &word : words) {
        word = va_arg(arguments, long);
    }
    va_end(arguments);
    return real<long(long, ...)>("syscall")(number, words[0], words[1], words[2], words[3],
                                            words[4], words[5]);
}
