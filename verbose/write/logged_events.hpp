// The events that reach the log.
#pragma once

#include "verbose/format/fields.hpp"

namespace tactus::verbose {

// Those with a record, and three that only a replay raises.
#define TACTUS_LOGGED_EVENTS(X)                                                                    \
    TACTUS_RECORDS(X)                                                                              \
    X(, TACTUS_HOOK_RUN_START, tactus_run_start_event, )                                           \
    X(, TACTUS_HOOK_HEARTBEAT_SUMMARY, tactus_heartbeat_summary_event, )                           \
    X(, TACTUS_HOOK_PROBLEM, tactus_problem_event, )

// Calls `use` with the payload as its own type, if the event is a logged one.
template <class Use>
void with_payload(UDATA event, const void *payload, Use &&use) {
    switch (event) {
#define TACTUS_USE(letter, constant, Payload, fields)                                              \
    case constant:                                                                                 \
        return use(*static_cast<const Payload *>(payload));
        TACTUS_LOGGED_EVENTS(TACTUS_USE)
#undef TACTUS_USE
    default:
        return;
    }
}

} // namespace tactus::verbose
