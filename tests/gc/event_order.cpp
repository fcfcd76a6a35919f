#include "tests/gc/event_order.hpp"

#include <cstddef>
#include <cstring>
#include <utility>

namespace gc_test {
namespace {

bool may_overlap_others(UDATA event) {
    return event == J9HOOK_MM_PRIVATE_OUT_OF_MEMORY || event == TACTUS_HOOK_ALLOCATION_SAMPLE ||
           event == TACTUS_HOOK_MUTATORS_RESUMED;
}

uint64_t timestamp_of(const void *payload) {
    uint64_t timestamp = 0;
    std::memcpy(&timestamp,
                static_cast<const char *>(payload) + offsetof(MM_MarkStartEvent, timestamp),
                sizeof timestamp);
    return timestamp;
}

bool open(bool &flag) { return !std::exchange(flag, true); }
bool close(bool &flag) { return std::exchange(flag, false); }

} // namespace

const char *EventOrder::name(UDATA event) {
#define EVENT_NAME(constant, payload, Name, name) #name,
    static constexpr std::array names{"registration", TACTUS_EVENTS(EVENT_NAME)};
#undef EVENT_NAME
    return names.at(event);
}

void EventOrder::watch(tactus_config &config) {
    config.subscribe_data = this;
    config.subscribe = [](J9HookInterface **hooks, void *self) {
        for (UDATA event = TACTUS_HOOK_REGISTRATION + 1; event < TACTUS_EVENT_COUNT; ++event) {
            (*hooks)->J9HookRegister(hooks, event, listen, self);
        }
    };
}

void EventOrder::listen(J9HookInterface **, UDATA event, void *payload, void *self) {
    auto &order = *static_cast<EventOrder *>(self);
    order.counts_.at(event).fetch_add(1, std::memory_order_relaxed);
    if (may_overlap_others(event)) {
        return;
    }
    const bool in_order = !order.shut_down_ && order.accept(event, payload);
    const uint64_t timestamp = timestamp_of(payload);
    const bool in_time = timestamp >= std::exchange(order.last_timestamp_, timestamp);
    if (!(in_order && in_time) && order.violation_.empty()) {
        order.violation_ = std::string(name(event)) + " number " +
                           std::to_string(order.count(event)) +
                           (in_order ? " went back in time" : " came out of order");
    }
}

bool EventOrder::advance(Stage from, Stage to) { return std::exchange(stage_, to) == from; }

bool EventOrder::accept(UDATA event, const void *payload) {
    switch (event) {
    case J9HOOK_MM_OMR_INITIALIZED:
        return count(event) == 1 && count(J9HOOK_MM_OMR_GC_CYCLE_START) == 0;
    case J9HOOK_MM_PRIVATE_METRONOME_TRIGGER_START:
        return stage_ == Stage::none && open(triggered_);
    case J9HOOK_MM_OMR_GC_CYCLE_START:
        return !in_increment_ && advance(Stage::none, Stage::begun);
    case J9HOOK_MM_PRIVATE_METRONOME_SYNCHRONOUS_GC_START:
        return stage_ != Stage::none && !in_increment_ && open(synchronous_);
    case J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START: {
        const UDATA cause = static_cast<const MM_MetronomeIncrementStartEvent *>(payload)->cause;
        return stage_ != Stage::none && (cause == TACTUS_CAUSE_SYNCHRONOUS) == synchronous_ &&
               open(in_increment_);
    }
    case J9HOOK_MM_PRIVATE_MARK_START:
        return in_increment_ && advance(Stage::begun, Stage::marking);
    case J9HOOK_MM_PRIVATE_MARK_END:
        return in_increment_ && advance(Stage::marking, Stage::marked);
    case J9HOOK_MM_PRIVATE_CLASS_UNLOADING_START:
        return in_increment_ && advance(Stage::marked, Stage::unloading);
    case J9HOOK_MM_CLASS_UNLOADING_END:
        return in_increment_ && advance(Stage::unloading, Stage::unloaded);
    case J9HOOK_MM_PRIVATE_SWEEP_START:
        return in_increment_ &&
               advance(stage_ == Stage::marked ? Stage::marked : Stage::unloaded, Stage::sweeping);
    case J9HOOK_MM_PRIVATE_SWEEP_END:
        return in_increment_ && advance(Stage::sweeping, Stage::swept);
    case J9HOOK_MM_PRIVATE_METRONOME_SYNCHRONOUS_GC_END:
        return in_increment_ && stage_ == Stage::swept && close(synchronous_);
    case J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END:
        return !synchronous_ && close(in_increment_);
    case J9HOOK_MM_PRIVATE_GC_POST_CYCLE_END:
        return !in_increment_ && advance(Stage::swept, Stage::none);
    case J9HOOK_MM_PRIVATE_METRONOME_TRIGGER_END:
        return stage_ == Stage::none && close(triggered_);
    case TACTUS_HOOK_SAMPLE_FREED:
        return in_increment_;
    case TACTUS_HOOK_SHUTDOWN:
        return stage_ == Stage::none && !triggered_ && open(shut_down_);
    default: // the notices that precede an increment
        return !in_increment_;
    }
}

} // namespace gc_test
