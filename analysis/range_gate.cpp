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
        subscriptions_.push_back(subscribe<char>(source, event, [this, event](char &payload) {
            std::uint64_t timestamp = 0;
            std::memcpy(&timestamp, &payload + timestamp_offset, sizeof timestamp);
            if (passes(event, timestamp)) {
                (*hooks())->J9HookDispatch(hooks(), event, &payload);
            }
        }));
    }
}

bool RangeGate::passes(UDATA event, std::uint64_t timestamp) {
    switch (event) {
    case J9HOOK_MM_OMR_INITIALIZED:
        first_timestamp_ = timestamp;
        in_pause_ = in_cycle_ = false;
        return true;
    case TACTUS_HOOK_RUN_START:
    case TACTUS_HOOK_LOG_ORIGIN:
    case TACTUS_HOOK_SETTINGS:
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
