#include "analysis/range_gate.hpp"

#include <cstddef>
#include <cstring>

namespace tactus::analysis {
namespace {

constexpr std::size_t timestamp_offset = offsetof(MM_InitializedEvent, timestamp);

#define TACTUS_HAS_TIMESTAMP(constant, payload, Name, name)                                        \
    static_assert(offsetof(payload, timestamp) == timestamp_offset);
TACTUS_EVENTS(TACTUS_HAS_TIMESTAMP)
#undef TACTUS_HAS_TIMESTAMP

} // namespace

RangeGate::RangeGate(J9HookInterface **source, Range range) : tracker_({this}, range) {
    tracker_.listen(source);
    for (UDATA event = TACTUS_HOOK_REGISTRATION + 1; event < TACTUS_EVENT_COUNT; ++event) {
        subscriptions_.push_back(subscribe<char>(
            source, event, [this, event](char &payload) { relay(event, payload); }));
    }
}

void RangeGate::relay(UDATA event, char &payload) {
    switch (event) {
    case TACTUS_HOOK_RUN_START: {
        const auto &start = reinterpret_cast<tactus_run_start_event &>(payload);
        writes_origin_ = start.source == TACTUS_SOURCE_TACTUS && start.hasSettings != 0;
        origin_.reset();
        break;
    }
    case TACTUS_HOOK_LOG_ORIGIN:
        origin_ = reinterpret_cast<tactus_log_origin_event &>(payload);
        return;
    case J9HOOK_MM_OMR_INITIALIZED:
        begin_run(reinterpret_cast<MM_InitializedEvent &>(payload));
        return;
    case TACTUS_HOOK_SETTINGS: {
        auto settings = reinterpret_cast<tactus_settings_event &>(payload);
        settings.timestamp = std::max<std::uint64_t>(settings.timestamp, range_start_);
        dispatch(hooks(), settings);
        return;
    }
    default:
        break;
    }
    std::uint64_t timestamp = 0;
    std::memcpy(&timestamp, &payload + timestamp_offset, sizeof timestamp);
    if (passes(event, timestamp)) {
        (*hooks())->J9HookDispatch(hooks(), event, &payload);
    }
}

void RangeGate::begin_run(MM_InitializedEvent event) {
    const Ns skipped = run_ != nullptr ? minus(run_->from, run_->start) : 0;
    first_timestamp_ = event.timestamp;
    range_start_ = plus(first_timestamp_, skipped);
    in_pause_ = in_cycle_ = false;
    if (skipped != 0 && writes_origin_) {
        constexpr std::uint64_t default_heartbeat_ms = 1000;
        origin_ = origin_.value_or(tactus_log_origin_event{
            nullptr, 0, TACTUS_HOOK_LOG_ORIGIN, 0, 0, 0, first_timestamp_, default_heartbeat_ms});
        origin_->timestamp = range_start_;
        // An id above 1 tells a reader that the run has allocated before.
        origin_->nextId = std::max<UDATA>(origin_->nextId, 2);
        origin_->cycleId = origin_->phase = 0; // a cycle that is open does not pass
    }
    if (origin_) {
        dispatch(hooks(), *origin_);
    }
    event.timestamp = range_start_;
    event.wallClockNs = static_cast<std::int64_t>(static_cast<Ns>(event.wallClockNs) + skipped);
    dispatch(hooks(), event);
}

bool RangeGate::passes(UDATA event, std::uint64_t timestamp) {
    switch (event) {
    case TACTUS_HOOK_RUN_START:
    case TACTUS_HOOK_POSITION:
    case TACTUS_HOOK_PROBLEM:
    case TACTUS_HOOK_PROGRESS:
    case TACTUS_HOOK_RUN_END:
        return true;
    case TACTUS_HOOK_MUTATORS_RESUMED:
    case J9HOOK_MM_PRIVATE_METRONOME_TRIGGER_END:
        return open_; // each trails what has just ended
    default:
        break;
    }
    if (!in_pause_ && !in_cycle_ && run_ != nullptr) {
        const Ns time = plus(run_->start, minus(timestamp, first_timestamp_));
        open_ = time >= run_->from && time < run_->to;
    }
    if (event == J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START) {
        in_pause_ = true;
    } else if (event == J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END) {
        in_pause_ = false;
    } else if (event == J9HOOK_MM_OMR_GC_CYCLE_START) {
        in_cycle_ = !in_pause_; // the other policies start their cycles inside a pause
    } else if (event == J9HOOK_MM_PRIVATE_GC_POST_CYCLE_END) {
        in_cycle_ = false;
    }
    return open_;
}

} // namespace tactus::analysis
