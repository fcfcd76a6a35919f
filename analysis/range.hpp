// The stretch of time that --from and --to select.
#pragma once

#include "analysis/units.hpp"

namespace tactus::analysis {

// A time on the timeline, or on the log's wall clock.
struct Moment {
    Ns time = 0;
    bool on_wall_clock = false;

    // Where it falls on the timeline, for a run that starts at these two times.
    [[nodiscard]] Ns resolve(Ns run_start, Ns wall_start) const {
        return on_wall_clock ? plus(run_start, minus(time, wall_start)) : time;
    }
};

// Includes `from` and leaves out `to`.
struct Range {
    Moment from{0};
    Moment to{forever};

    [[nodiscard]] bool is_everything() const { return from.time == 0 && to.time == forever; }
};

} // namespace tactus::analysis
