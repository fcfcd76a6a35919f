#include "gc/os/threads.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace tactus::gc::os {

namespace {

// The number that follows `spaces` spaces in a short file, or 0. It allocates nothing.
uint64_t read_field(const char *path, int spaces) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return 0;
    }
    std::array<char, 96> text{};
    const char *field = read(file, text.data(), text.size() - 1) > 0 ? text.data() : nullptr;
    close(file);
    for (; field != nullptr && spaces > 0; --spaces) {
        field = std::strchr(field + 1, ' ');
    }
    return field != nullptr ? std::strtoull(field, nullptr, 10) : 0;
}

} // namespace

void yield_cpu() { sched_yield(); }

void sleep_for(uint64_t ns) {
    const timespec length{0, static_cast<long>(ns)};
    nanosleep(&length, nullptr);
}

ThreadId own_thread_id() { return gettid(); }

// The file holds the time run, the time waited and the count of turns.
uint64_t waited_for_cpu_ns(ThreadId thread) {
    std::array<char, 48> path{};
    std::snprintf(path.data(), path.size(), "/proc/self/task/%d/schedstat", thread);
    return read_field(path.data(), 1);
}

// The file holds three load averages, then "runnable/all".
uint64_t runnable_threads() { return read_field("/proc/loadavg", 3); }

void sleep_while_equal(const std::atomic<uint32_t> &word, uint32_t value) {
    // Entering the heap follows a blocking call whose errno the host has yet to read.
    const int saved = errno;
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr);
    errno = saved;
}

void wake_all(const std::atomic<uint32_t> &word) {
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool WorkerThread::start(void *(*body)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const bool started = pthread_create(&thread_, nullptr, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (started) {
        const sched_param priority{};
        pthread_setschedparam(thread_, SCHED_BATCH, &priority);
        // The process's CPUs, as the starting thread may be pinned to one of them.
        sched_getaffinity(getpid(), sizeof allowed_, &allowed_);
        avoided_cpu_ = -1;
    }
    return started;
}

void WorkerThread::join() { pthread_join(thread_, nullptr); }

void WorkerThread::keep_away() {
    const int cpu = sched_getcpu();
    if (cpu < 0 || cpu == avoided_cpu_) {
        return;
    }
    avoided_cpu_ = cpu;
    cpu_set_t others = allowed_;
    CPU_CLR(static_cast<size_t>(cpu), &others);
    pthread_setaffinity_np(thread_, sizeof others, &others);
}

ThreadSlot::ThreadSlot(void (*at_exit)(void *)) {
    if (const int error = pthread_key_create(&key_, at_exit); error != 0) {
        throw std::system_error(error, std::generic_category(), "no thread-specific key is left");
    }
}

ThreadSlot::~ThreadSlot() { pthread_key_delete(key_); }
void *ThreadSlot::get() const { return pthread_getspecific(key_); }
bool ThreadSlot::set(void *value) const { return pthread_setspecific(key_, value) == 0; }

bool at_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
    return pthread_atfork(before, in_parent, in_child) == 0;
}

} // namespace tactus::gc::os
