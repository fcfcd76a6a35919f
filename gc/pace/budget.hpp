// How much an increment may still do.
#pragma once

#include "gc/clock.hpp"

#include <algorithm>

namespace tactus::gc {

// Work is counted in units of roughly one reference followed: 2 ns in the cache, 100 ns out of it.
class Budget {
public:
    static constexpr uint64_t no_deadline = UINT64_MAX;

    Budget(Clock &clock, uint64_t start, uint64_t deadline, size_t most_work = SIZE_MAX)
        : clock_(clock), deadline_(deadline), most_work_(most_work), last_look_(start),
          look_every_ns_((deadline - start) / looks_per_increment) {}

    // Returns whether to go on.
    bool spend(size_t work) {
        work_ += work;
        if (work_ >= std::min(next_look_, most_work_)) {
            look_at_clock();
        }
        return !spent_;
    }

    // For a step whose cost the units do not predict.
    bool spend_and_look(size_t work) {
        next_look_ = 0;
        return spend(work);
    }

    [[nodiscard]] bool is_spent() const { return spent_; }
    [[nodiscard]] size_t batch() const { return std::min(batch_, most_work_ - work_); }
    [[nodiscard]] size_t work() const { return work_; }
    [[nodiscard]] uint64_t deadline() const { return deadline_; }
    [[nodiscard]] bool is_timed() const { return most_work_ == SIZE_MAX; }

private:
    static constexpr size_t looks_per_increment = 16;
    static constexpr size_t least_batch = 16;
    static constexpr size_t most_batch = 256; // bounds the overrun when work suddenly gets slow

    void look_at_clock() {
        if (!is_timed()) {
            spent_ = work_ >= most_work_;
        } else if (deadline_ == no_deadline) {
            batch_ = most_batch;
        } else {
            const uint64_t now = clock_.now();
            const uint64_t took = now - std::exchange(last_look_, now);
            batch_ = std::clamp(took > look_every_ns_ ? batch_ / 2 : batch_ * 2, least_batch,
                                most_batch);
            spent_ = now + std::min(took, look_every_ns_) >= deadline_;
        }
        next_look_ = work_ + batch_;
    }

    Clock &clock_;
    uint64_t deadline_;
    size_t most_work_;
    uint64_t last_look_;
    uint64_t look_every_ns_;
    size_t work_ = 0;
    size_t batch_ = 4 * least_batch;
    size_t next_look_ = batch_;
    bool spent_ = false;
};

} // namespace tactus::gc
