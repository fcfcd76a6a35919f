// The heap's clock, which never goes back.
#pragma once

#include "gc/os/system.hpp"

#include <tactus/heap.h>

#include <mutex>
#include <utility>

namespace tactus::gc {

class Clock {
public:
    explicit Clock(tactus_clock injected) : injected_(injected) {}

    [[nodiscard]] bool is_injected() const { return injected_.now_ns != nullptr; }
    uint64_t now() { return is_injected() ? injected_now() : os::monotonic_ns(); }

    // Whether the source has stepped back since the last call. Such a step counts as no time.
    bool take_step_back() {
        const std::lock_guard guard(lock_);
        return std::exchange(stepped_back_, false);
    }

    std::mutex &lock_for_fork() { return lock_; }

private:
    uint64_t injected_now() {
        const std::lock_guard guard(lock_);
        const uint64_t reading = injected_.now_ns(injected_.data);
        if (reading < last_reading_) {
            correction_ += last_reading_ - reading;
            stepped_back_ = true;
        }
        last_reading_ = reading;
        return reading + correction_;
    }

    tactus_clock injected_;
    std::mutex lock_;
    uint64_t last_reading_ = 0, correction_ = 0;
    bool stepped_back_ = false;
};

} // namespace tactus::gc
