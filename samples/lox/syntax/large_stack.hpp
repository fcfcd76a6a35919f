// Parsing and running both recurse, so they get a stack of a known size, whatever `ulimit -s` is.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <exception>
#include <system_error>

namespace tactus::lox {

// Guest calls may take this much. As much again is left for a tree of the greatest height.
constexpr std::size_t call_stack_bytes = 32UZ << 20;

// Runs `work` on a thread with such a stack, waits for it, and passes on its exception.
template <class Work>
void on_large_stack(Work work) {
    struct Job {
        Work &work;
        std::exception_ptr failure;
    } job{work, nullptr};
    const auto start = [](void *data) -> void * {
        try {
            static_cast<Job *>(data)->work();
        } catch (...) {
            static_cast<Job *>(data)->failure = std::current_exception();
        }
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * call_stack_bytes);
    pthread_t thread;
    const int error = pthread_create(&thread, &attributes, start, &job);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "Cannot start the Lox thread");
    }
    pthread_join(thread, nullptr);
    if (job.failure) {
        std::rethrow_exception(job.failure);
    }
}

} // namespace tactus::lox
