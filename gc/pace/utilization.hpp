// The pauses of the last window, to tell when another fits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tactus::gc {

class UtilizationTracker {
public:
    static constexpr size_t capacity = 512;

    // Forgets the pauses that ended before `time`.
    void forget_before(uint64_t time) {
        for (; count_ != 0 && oldest().end <= time; --count_, first_ = (first_ + 1) % capacity) {
            paused_ns_ -= oldest().end - oldest().start;
        }
    }

    // No less than the time paused since `time`.
    uint64_t paused_since(uint64_t time) {
        forget_before(time);
        return paused_ns_ - (count_ != 0 && oldest().start < time ? time - oldest().start : 0);
    }

    [[nodiscard]] bool is_full() const { return count_ == capacity; }

    // Joins neighbours, moving the earlier of each pair forward. That can only make the next pause
    // wait longer, so the target still holds.
    void compact() {
        for (size_t i = 0; i < count_ / 2; ++i) {
            const Pause earlier = at(2 * i), later = at(2 * i + 1);
            at(i) = {later.start - (earlier.end - earlier.start), later.end};
        }
        count_ /= 2;
    }

    void record(uint64_t start, uint64_t end) {
        at(count_++) = {start, end};
        paused_ns_ += end - start;
    }

private:
    struct Pause {
        uint64_t start, end;
    };

    Pause &at(size_t index) { return pauses_[(first_ + index) % capacity]; }
    Pause &oldest() { return at(0); }

    std::array<Pause, capacity> pauses_;
    size_t first_ = 0, count_ = 0;
    uint64_t paused_ns_ = 0;
};

} // namespace tactus::gc
