// Delivering an event. listener.hpp explains why this needs no lock.
#include "hookif/dispatch.hpp"

#include "hookif/edit.hpp"

#include <chrono>

namespace tactus::hookif {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;

constexpr unsigned never_timed = 0;

// Every how many calls a listener is timed.
unsigned timing_interval(const Interface &interface, UDATA tagged_event) {
    const auto tag = static_cast<unsigned>((tagged_event & J9HOOK_TAG_SAMPLING_MASK) >> 16);
    if (interface.plain_events.load(relaxed) != 0 || tag > 100) {
        return never_timed;
    }
    return tag == 0 ? 1 : tag;
}

void call(Listener &listener, J9HookInterface **hook, UDATA event, void *data, unsigned interval) {
    Timing &timing = listener.timing;
    if (interval == never_timed || (timing.calls.fetch_add(1, relaxed) + 1) % interval != 0) {
        listener.function(hook, event, data, listener.user_data);
        return;
    }
    const auto start = std::chrono::steady_clock::now();
    listener.function(hook, event, data, listener.user_data);
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;

    const auto ns = static_cast<uint64_t>(elapsed.count());
    timing.timed_calls.fetch_add(1, relaxed);
    timing.total_ns.fetch_add(ns, relaxed);
    uint64_t longest = timing.longest_ns.load(relaxed);
    while (longest < ns && !timing.longest_ns.compare_exchange_weak(longest, ns, relaxed)) {
    }
}

// Calls the listeners that come after `done`, whatever happens to the list meanwhile.
[[gnu::noinline]] void deliver_after(J9HookInterface **hook, UDATA event, void *data, Position done,
                                     unsigned interval) {
    ListenerList &list = Interface::of(hook).lists[event];
    const SlotLease lease;
    Slot &slot = lease.slot();
    uint64_t version = list.version.load();
    Listener *listener = list.head.load(acquire);
    while (true) {
        publish(slot, listener, this_thread.is_fast);
        if (const uint64_t now = list.version.load(); now != version) {
            version = now;
            listener = list.head.load(acquire);
            continue;
        }
        if (listener == nullptr) {
            break;
        }
        if (done < listener->position) {
            done = listener->position;
            call(*listener, hook, event, data, interval);
        }
        listener = listener->next.load(acquire);
    }
    if (slot.owes_reclaim.load(relaxed)) {
        slot.owes_reclaim.store(false, relaxed);
        Edit().reclaim();
    }
}

// Whether this is the one dispatch that gets to deliver a ONCE event.
bool claim_once(Interface &interface, UDATA event) {
    if (interface.has_flag(event, J9HOOK_FLAG_DISABLED)) {
        return false;
    }
    const Edit edit; // a registration that has succeeded must not miss the event
    const bool is_first = !interface.has_flag(event, J9HOOK_FLAG_DISABLED);
    interface.change_flags(event, J9HOOK_FLAG_DISABLED, J9HOOK_FLAG_HOOKED | J9HOOK_FLAG_RESERVED);
    return is_first;
}

[[gnu::noinline]] void dispatch_slowly(J9HookInterface **hook, UDATA tagged_event, void *data) {
    Interface &interface = Interface::of(hook);
    const UDATA event = tagged_event & J9HOOK_EVENT_NUM_MASK;
    if (!interface.check(event) ||
        ((tagged_event & J9HOOK_TAG_ONCE) != 0 && !claim_once(interface, event))) {
        return;
    }
    if (interface.lists[event].head.load(relaxed) != nullptr) {
        deliver_after(hook, event, data, Position{}, timing_interval(interface, tagged_event));
    }
}

// Empties the thread's first slot, also when the thread is cancelled inside a listener.
struct FirstSlotGuard {
    ~FirstSlotGuard() { this_thread.slots[0].listener.store(nullptr, std::memory_order_release); }
};

} // namespace

// The common case: no tag, no timing, no nesting and no removal under way.
void dispatch(J9HookInterface **hook, UDATA tagged_event, void *data) {
    const Interface &interface = Interface::of(hook);
    Slot &slot = this_thread.slots[0];
    if (TACTUS_UNLIKELY(tagged_event >= interface.plain_events.load(relaxed) ||
                        !this_thread.is_fast || slot.listener.load(relaxed) != nullptr)) {
        return dispatch_slowly(hook, tagged_event, data);
    }
    const UDATA event = tagged_event;
    const ListenerList &list = interface.lists[event];
    const uint64_t version = list.version.load(acquire);
    const Listener *listener = list.head.load(acquire);
    Position done;
    {
        const FirstSlotGuard guard;
        publish(slot, listener, true);
        while (!TACTUS_UNLIKELY(list.version.load(acquire) != version)) {
            if (listener == nullptr) {
                return;
            }
            listener->function(hook, event, data, listener->user_data);
            done = listener->position;
            listener = listener->next.load(acquire);
            publish(slot, listener, true);
        }
    }
    deliver_after(hook, event, data, done, never_timed);
}

} // namespace tactus::hookif
