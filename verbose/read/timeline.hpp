// Makes a steady clock out of OpenJ9's timestamps, which are local time in whole milliseconds and
// jump when the system's clock is set or summer time begins or ends.
#pragma once

#include "verbose/read/values.hpp"

#include <algorithm>
#include <cstdlib>

namespace tactus::read {

class Timeline {
public:
    struct Moment {
        std::uint64_t time; // nanoseconds since the run's log began
        bool stepped_back = false;
    };

    // The wall clock reads `wall_ms` at `time`.
    Timeline(std::int64_t wall_ms, std::uint64_t time) : wall_ms_(wall_ms), time_(time) {}

    // The time of a timestamp, were the clock not to have jumped.
    [[nodiscard]] std::uint64_t estimate(std::int64_t wall_ms) const {
        const auto distance = static_cast<std::uint64_t>(std::abs(wall_ms - wall_ms_)) * ns_per_ms;
        return wall_ms >= wall_ms_ ? saturating_sum(time_, distance)
                                   : saturating_difference(time_, distance);
    }

    // For a stanza between pauses. One that is a little early only waited for the output lock.
    Moment place(std::int64_t wall_ms, std::uint64_t now) {
        constexpr std::int64_t longest_wait_ms = 1000;
        if (wall_ms < wall_ms_ - longest_wait_ms) {
            return {anchor(wall_ms, now), true};
        }
        const std::uint64_t time = estimate(wall_ms);
        return {wall_ms > wall_ms_ ? anchor(wall_ms, time) : time};
    }

    // For the start of a pause. The interval since the previous one is on a finer clock that does
    // not jump, but is of use only if that pause is in the log.
    Moment place_pause(std::int64_t wall_ms, std::optional<std::uint64_t> interval_ns,
                       std::uint64_t now) {
        const std::optional<std::uint64_t> expected = expected_start(interval_ns);
        const std::uint64_t by_wall = estimate(wall_ms);
        const std::int64_t jump_ms = expected ? excess_ms(wall_ms, *interval_ns) : 0;
        const bool went_back = pause_ && wall_ms < pause_->wall_ms;
        Moment moment{by_wall};
        if (went_back || is_change_of_zone(jump_ms)) {
            const std::uint64_t time = expected.value_or(now);
            // A stanza between the pauses may have shown the step already.
            moment = {time, wall_ms < wall_ms_ || by_wall + rounding_ns < time};
            anchor(wall_ms, time);
        } else {
            anchor(wall_ms, by_wall);
            if (expected &&
                std::max(*expected, by_wall) - std::min(*expected, by_wall) <= rounding_ns) {
                moment.time = *expected;
            }
        }
        pause_ = {wall_ms, moment.time};
        return moment;
    }

    // Whether more time has passed since the previous pause in the log than the interval says.
    [[nodiscard]] bool skips_a_pause(std::int64_t wall_ms,
                                     std::optional<std::uint64_t> interval_ns) const {
        return pause_ && interval_ns && excess_ms(wall_ms, *interval_ns) > rounding_ms;
    }

private:
    static constexpr std::int64_t rounding_ms = 2;
    static constexpr std::uint64_t rounding_ns = rounding_ms * ns_per_ms;

    static bool is_change_of_zone(std::int64_t jump_ms) {
        constexpr std::int64_t half_hour_ms = 30 * 60 * 1000;
        const std::int64_t size = std::abs(jump_ms);
        return std::abs(size - half_hour_ms) <= rounding_ms ||
               std::abs(size - 2 * half_hour_ms) <= rounding_ms;
    }

    [[nodiscard]] std::optional<std::uint64_t>
    expected_start(std::optional<std::uint64_t> interval_ns) const {
        return pause_ && interval_ns ? std::optional(saturating_sum(pause_->time, *interval_ns))
                                     : std::nullopt;
    }

    [[nodiscard]] std::int64_t excess_ms(std::int64_t wall_ms, std::uint64_t interval_ns) const {
        return wall_ms - pause_->wall_ms - static_cast<std::int64_t>(interval_ns / ns_per_ms);
    }

    std::uint64_t anchor(std::int64_t wall_ms, std::uint64_t time) {
        wall_ms_ = wall_ms;
        return time_ = time;
    }

    struct Pause {
        std::int64_t wall_ms;
        std::uint64_t time;
    };

    std::int64_t wall_ms_; // the latest timestamp,
    std::uint64_t time_;   // and its time
    std::optional<Pause> pause_;
};

} // namespace tactus::read
