// The dispatcher's data, and how a list is read without a lock.
//
// Writers hold one lock. A dispatch holds none: before it touches a listener it names it in a slot
// of its own thread (a hazard pointer), and then checks that the slot has not been marked stale.
// To remove a listener a writer
//   1. unlinks it and marks every slot stale,
//   2. makes every thread's slots visible, with a barrier that costs the readers nothing,
//   3. frees it once no slot names it.
// So either the writer sees the slot, or the reader sees the mark and finds its place again from
// the head of the list. tests/models/unregister.pml checks this.
#pragma once

#include <tactus/hook.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <tuple>

namespace tactus::hookif {

using Listener = ::tactus_subscription;
using Interface = ::tactus_hook_state;

using Link = ::tactus_hook_link;
using Position = ::tactus_hook_position;

inline bool is_before(Position a, Position b) {
    return std::tie(a.rank, a.arrival) < std::tie(b.rank, b.arrival);
}

struct Timing {
    std::atomic<uint64_t> calls{0}, timed_calls{0}, total_ns{0}, longest_ns{0};
};

} // namespace tactus::hookif

struct tactus_subscription : tactus_hook_link {
    // These, but for `timing`, belong to the holder of the lock.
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
    std::unique_ptr<tactus_hook_link *[]> heads;
    UDATA event_count = 0;
    J9HookInterface **hook = nullptr;
    bool owns_hook = false;

    UDATA next_agent = J9HOOK_AGENTID_DEFAULT + 1; // under the lock
    uint64_t arrivals = 0;                         // under the lock
    std::atomic<UDATA> errors{0};

    static tactus_hook_state &of(J9HookInterface **handle) {
        return *reinterpret_cast<J9CommonHookInterface *>(handle)->state;
    }

    [[nodiscard]] std::atomic_ref<UDATA> plain_events() const {
        return std::atomic_ref(reinterpret_cast<J9CommonHookInterface *>(hook)->plainEvents);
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

namespace tactus::hookif {

// The listener that a head or a `next` leads to.
inline Listener *follow(Link *&link) {
    return static_cast<Listener *>(std::atomic_ref(link).load(std::memory_order_acquire));
}

} // namespace tactus::hookif
