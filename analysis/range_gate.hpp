// Passes on the events of a range of time, from a replay to another interface.
//
// Subscribers expect each end to follow its start, so a pause, or a cycle made of pauses, passes
// whole if it starts in the range. So do the events that frame a run. A run that began
// before the range is made to begin with it, as a rotated file does.
#pragma once

#include "analysis/tracker.hpp"

namespace tactus::analysis {

class RangeGate final : private Observer {
public:
    RangeGate(J9HookInterface **source, Range range);

    [[nodiscard]] J9HookInterface **hooks() const { return output_; }

private:
    void relay(UDATA event, char &payload);
    void begin_run(MM_InitializedEvent event);
    bool passes(UDATA event, std::uint64_t timestamp);
    void on_run_start(const Run &run) override { run_ = &run; }

    Hooks output_;
    const Run *run_ = nullptr;
    std::uint64_t first_timestamp_ = 0;
    std::uint64_t range_start_ = 0; // on the run's clock
    bool writes_origin_ = false;
    std::optional<tactus_log_origin_event> origin_;
    bool open_ = true;
    bool in_pause_ = false, in_cycle_ = false;
    Tracker tracker_;
    std::vector<Subscription> subscriptions_;
};

} // namespace tactus::analysis
