// Pauses as the program feels them, whatever their cause.
#pragma once

#include "bench/measure.hpp"

#include <array>
#include <utility>

namespace tactus::bench {

// The windows of an MMU curve.
inline constexpr std::array mmu_windows_ms{0.1,  0.15, 0.2,  0.3,  0.5,  0.7,  1.0,  1.5,  2.0,
                                           3.0,  5.0,  7.0,  10.0, 15.0, 20.0, 30.0, 50.0, 70.0,
                                           100., 150., 200., 300., 500., 700., 1000.};

// One thread's gaps: the intervals above 20 us between two of its own readings of the clock.
// Aligned, so that no two threads write to one cache line.
class alignas(64) Meter {
public:
    Meter() { gaps_.reserve(1UZ << 20); }

    void start(uint64_t now) {
        gaps_.clear();
        start_ns_ = last_ns_ = now;
    }

    void read(uint64_t now = now_ns()) {
        if (now - last_ns_ > longest_normal_ns) [[unlikely]] {
            gaps_.push_back({last_ns_, now});
        }
        last_ns_ = now;
    }

    // The thread chose to wait since the last reading, which is no gap. Returns for how long.
    uint64_t skip() {
        const uint64_t before = std::exchange(last_ns_, now_ns());
        return last_ns_ - before;
    }

    // The whole program chose to be idle: that is not work either.
    void resume() { idle_ns_ += skip(); }

    [[nodiscard]] double idle_seconds() const { return static_cast<double>(idle_ns_) / 1e9; }
    [[nodiscard]] std::vector<double> gaps_ms() const;

    // The least share of any window of this length that lies outside gaps.
    [[nodiscard]] double mmu(double window_ms) const;

private:
    static constexpr uint64_t longest_normal_ns = 20'000;

    struct Gap {
        uint64_t start_ns, end_ns;
    };
    uint64_t start_ns_ = 0, last_ns_ = 0, idle_ns_ = 0;
    std::vector<Gap> gaps_;
};

} // namespace tactus::bench
