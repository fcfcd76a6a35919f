// The dispatcher's data, and how a list is read without a lock.
//
// Writers hold one lock. A dispatch holds none: before it touches a listener it names it in a slot
// of its own thread (a hazard pointer), and then checks that the list's version has not changed.
// To remove a listener a writer
//   1. unlinks it and raises the version,
//   2. makes every thread's slots visible, with a barrier that costs the readers nothing,
//   3. frees it once no slot names it.
// So either the writer sees the slot, or the reader sees the new version and finds its place again
// from the head. tests/models/unregister.pml checks this.
#pragma once

#include <tactus/hook.h>

#include <atomic>
#include <compare>
#include <cstdint>
#include <memory>

namespace tactus::hookif {

using Listener = ::tactus_subscription;
using Interface = ::tactus_hook_state;

// A place in the order of delivery. The default comes before every listener.
struct Position {
    UDATA rank = 0; // the agent id, or its complement in reverse order
    uint64_t arrival = 0;

    friend auto operator<=>(const Position &, const Position &) = default;
};

struct ListenerList {
    std::atomic<Listener *> head{nullptr}; // sorted by position
    std::atomic<uint64_t> version{0};      // counts removals
};

struct Timing {
    std::atomic<uint64_t> calls{0}, timed_calls{0}, total_ns{0}, longest_ns{0};
};

} // namespace tactus::hookif

struct tactus_subscription {
    // Dispatch reads these; only `next` changes once the listener is linked.
    std::atomic<tactus_subscription *> next{nullptr};
    J9HookFunction function = nullptr;
    void *user_data = nullptr;
    tactus::hookif::Position position;

    // The rest, but for `timing`, belongs to the holder of the lock.
    tactus::hookif::Interface *interface = nullptr; // null once no dispatch can be using it
    UDATA event = 0;
    UDATA agent = 0;
    const char *callsite = nullptr;
    void (*release)(void *) = nullptr;
    bool has_handle = false;
    UDATA registrations = 1;
    uint64_t removal = 0; // its number among all removals; 0 while it is linked
    tactus_subscription *next_removed = nullptr;

    tactus::hookif::Timing timing;
};

struct tactus_hook_state {
    // A tagged event below this needs nothing but delivery. It is 0 while timing is on.
    std::atomic<UDATA> plain_events{0};
    std::unique_ptr<tactus::hookif::ListenerList[]> lists;
    UDATA event_count = 0;
    J9HookInterface **hook = nullptr;
    bool owns_hook = false;

    UDATA next_agent = J9HOOK_AGENTID_DEFAULT + 1; // under the lock
    uint64_t arrivals = 0;                         // under the lock
    std::atomic<UDATA> errors{0};

    static tactus_hook_state &of(J9HookInterface **handle) {
        return *reinterpret_cast<J9CommonHookInterface *>(handle)->state;
    }

    // Counts an error if there is no such event.
    bool check(UDATA event) {
        if (event >= event_count) {
            errors.fetch_add(1, std::memory_order_relaxed);
        }
        return event < event_count;
    }

    [[nodiscard]] bool has_flag(UDATA event, unsigned flags) const {
        return (tactus_hook_flags(hook, event) & flags) != 0;
    }

    // Needs the lock.
    void change_flags(UDATA event, unsigned set, unsigned clear) {
        uint8_t *flags = reinterpret_cast<uint8_t *>(hook) + sizeof(J9CommonHookInterface);
        const auto changed = static_cast<uint8_t>((tactus_hook_flags(hook, event) | set) & ~clear);
        __atomic_store_n(&flags[event], changed, __ATOMIC_RELAXED);
    }
};
