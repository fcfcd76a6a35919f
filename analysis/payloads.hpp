// Puts the fields of event payloads in the terms of the records.
#pragma once

#include "analysis/records.hpp"

#include <tactus/events.h>

namespace tactus::analysis::payloads {

inline std::string_view text(const char *string) { return string != nullptr ? string : ""; }

inline Targets targets_of(UDATA beat_us, UDATA window_us, UDATA percent) {
    return {times(beat_us, microsecond), times(window_us, microsecond), real(percent) / 100};
}

inline std::optional<Bytes> used_in(const tactus_heap_use &heap) {
    return heap.totalBytes != 0 ? std::optional<Bytes>(heap.usedBytes) : std::nullopt;
}

inline bool is_young(UDATA type) {
    return type == TACTUS_CYCLE_SCAVENGE || type == TACTUS_CYCLE_PARTIAL;
}

inline std::string_view cycle_name(UDATA type) {
    static constexpr std::string_view names[] = {
        "other",  "global", "scavenge", "partial gc", "global mark phase", "global garbage collect",
        "epsilon"};
    return names[type < std::size(names) ? type : 0];
}

inline Cause increment_cause(UDATA cause) {
    static constexpr Cause causes[] = {Cause::scheduled, Cause::behind, Cause::donated,
                                       Cause::unknown, Cause::stress};
    return cause < std::size(causes) ? causes[cause] : Cause::unknown;
}

inline Cause synchronous_cause(UDATA reason) {
    switch (reason) {
    case OUT_OF_MEMORY_TRIGGER:
        return Cause::heap_full;
    case SYSTEM_GC_TRIGGER:
        return Cause::explicit_gc;
    case VM_SHUTDOWN:
        return Cause::shutdown;
    default:
        return Cause::unknown;
    }
}

inline Cause foreign_cause(const tactus_foreign_pause_event &event) {
    const std::string_view reason = text(event.reason);
    switch (event.cause) {
    case TACTUS_PAUSE_ALLOCATION:
    case TACTUS_PAUSE_TAXATION:
        return Cause::allocation;
    case TACTUS_PAUSE_CONCURRENT:
        return Cause::concurrent;
    case TACTUS_PAUSE_EXPLICIT:
        // Before J9 2.7 no reason was logged.
        return reason.empty() || reason.starts_with("explicit") ? Cause::explicit_gc
                                                                : Cause::vm_request;
    default:
        return Cause::unknown;
    }
}

inline MM_InitializedEvent settings_unknown_at(std::uint64_t timestamp) {
    MM_InitializedEvent event{};
    event.timestamp = timestamp;
    return event;
}

inline std::string describe_system(const MM_InitializedEvent &event) {
    std::string system;
    for (const char *part : {event.os, event.osVersion, event.architecture}) {
        if (!text(part).empty()) {
            system.append(system.empty() ? "" : " ").append(part);
        }
    }
    if (event.numCPUs != 0) {
        system.append(system.empty() ? "" : ", ").append(std::to_string(event.numCPUs));
        system += event.numCPUs == 1 ? " CPU" : " CPUs";
    }
    return system;
}

} // namespace tactus::analysis::payloads
