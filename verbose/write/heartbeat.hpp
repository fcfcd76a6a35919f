// Sums up a series of increments in one phase.
#pragma once

#include "verbose/format/names.hpp"

namespace tactus::verbose {

// Upstream logs its collector thread's priority, which starts at this. We have no such thread.
constexpr UDATA thread_priority = 11;

// A time that ran backwards counts as none.
constexpr uint64_t elapsed(uint64_t from, uint64_t to) { return to > from ? to - from : 0; }

struct Increment {
    uint64_t start_ns, stop_ns; // when it began, and how long the mutators took to stop
    format::Phase phase;        // in which it began
};

class Heartbeat {
public:
    void add(const Increment &increment, const MM_MetronomeIncrementEndEvent &end);

    [[nodiscard]] bool empty() const { return totals_.quantumCount == 0; }
    [[nodiscard]] format::Phase phase() const { return phase_; }
    [[nodiscard]] uint64_t start_ns() const { return totals_.earliestTimestamp; }
    [[nodiscard]] tactus_heartbeat_summary_event summary() const;

private:
    __extension__ using Sum = unsigned __int128;

    tactus_heartbeat_summary_event totals_{}; // but for the means
    Sum pause_ns_ = 0, stop_ns_ = 0, free_bytes_ = 0;
    format::Phase phase_ = format::Phase::unknown;
};

} // namespace tactus::verbose
