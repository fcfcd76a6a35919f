// Threads, and waiting.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

namespace tactus::gc::os {

inline void spin_pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

void yield_cpu();
void sleep_for(uint64_t ns); // less than a second

using ThreadId = int;
ThreadId own_thread_id();

// How long a thread of this process has been ready to run but had no CPU. 0 if that is unknown.
uint64_t waited_for_cpu_ns(ThreadId thread);

// How many threads of the whole machine are running or waiting for a CPU. 0 if that is unknown.
uint64_t runnable_threads();

// std::atomic's own waiting yields the CPU first, which costs a whole time slice on a busy machine.
// Sleeping may end early for no reason.
void sleep_while_equal(const std::atomic<uint32_t> &word, uint32_t value);
void wake_all(const std::atomic<uint32_t> &word);

// A thread that takes no signals and never preempts the thread that wakes it. Unlike std::thread
// it can be forgotten, as it must be in a forked child.
class WorkerThread {
public:
    bool start(void *(*body)(void *), void *argument);
    void join();

    // Keeps the worker off the calling thread's CPU.
    void keep_away();

private:
    pthread_t thread_{};
    cpu_set_t allowed_{};
    int avoided_cpu_ = -1;
};

// A pointer per thread, with a function that runs if a thread exits while its own is set.
class ThreadSlot {
public:
    explicit ThreadSlot(void (*at_exit)(void *)); // throws std::system_error
    ThreadSlot(const ThreadSlot &) = delete;
    ThreadSlot &operator=(const ThreadSlot &) = delete;
    ~ThreadSlot();

    [[nodiscard]] void *get() const;
    bool set(void *value) const;

private:
    pthread_key_t key_{};
};

bool at_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

} // namespace tactus::gc::os
