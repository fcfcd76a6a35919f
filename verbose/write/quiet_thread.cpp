#include "verbose/write/quiet_thread.hpp"

#include <csignal>
#include <system_error>

namespace tactus::verbose {

pthread_t start_quiet_thread(void *(*run)(void *), void *data) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const int error = pthread_create(&thread, nullptr, run, data);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start the log's thread");
    }
    const sched_param ordinary{};
    pthread_setschedparam(thread, SCHED_OTHER, &ordinary);
    return thread;
}

void CpuAvoider::avoid(int cpu) {
    cpu_set_t current;
    if (cpu < 0 || cpu == avoided_ || sched_getaffinity(0, sizeof current, &current) != 0) {
        return;
    }
    avoided_ = cpu;
    if (!CPU_EQUAL(&current, &chosen_)) {
        allowed_ = current; // inherited, or set from outside
    }
    chosen_ = allowed_;
    if (CPU_COUNT(&allowed_) > 1) {
        CPU_CLR(static_cast<size_t>(cpu), &chosen_);
        sched_setaffinity(0, sizeof chosen_, &chosen_);
    }
}

} // namespace tactus::verbose
