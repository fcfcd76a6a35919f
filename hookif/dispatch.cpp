// Dispatching where <tactus/hook_inline.h> does not: with tags or timing, nested, without
// membarrier, or after a removal.
#include "hookif/edit.hpp"

#include <chrono>

namespace tactus::hookif {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constexpr unsigned never_timed = 0;
constexpr unsigned longest_interval = 100; // as upstream, a greater tag turns timing off

// Every how many calls a listener is timed.
unsigned timing_interval(const Interface &interface, UDATA tagged_event) {
    const auto tag = static_cast<unsigned>((tagged_event & J9HOOK_TAG_SAMPLING_MASK) >> 16);
    if (interface.plain_events().load(relaxed) != 0 || tag > longest_interval) {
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
void deliver_after(J9HookInterface **hook, UDATA event, void *data, Position done,
                   unsigned interval) {
    Link *&head = Interface::of(hook).heads[event];
    const SlotLease lease;
    Slot &slot = lease.slot();
    const bool needs_fence = !slot.thread->is_fast;
    Listener *listener = follow(head);
    while (true) {
        if (needs_fence) {
            slot.listener().store(listener);
        } else {
            tactus_hook_publish(slot.shared, listener);
        }
        if (slot.stale().load() != 0) {
            slot.stale().exchange(0); // acquires every removal whose mark it clears
            listener = follow(head);
            continue;
        }
        if (listener == nullptr) {
            break;
        }
        if (is_before(done, listener->position)) {
            done = listener->position;
            call(*listener, hook, event, data, interval);
        }
        listener = follow(listener->next);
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

} // namespace
} // namespace tactus::hookif

using namespace tactus::hookif;

void tactus_hook_dispatch_slowly(J9HookInterface **hook, UDATA taggedEventNum, void *eventData) {
    Interface &interface = Interface::of(hook);
    const UDATA event = taggedEventNum & J9HOOK_EVENT_NUM_MASK;
    if (!interface.check(event) ||
        ((taggedEventNum & J9HOOK_TAG_ONCE) != 0 && !claim_once(interface, event))) {
        return;
    }
    if (follow(interface.heads[event]) != nullptr) {
        deliver_after(hook, event, eventData, {}, timing_interval(interface, taggedEventNum));
    }
}

void tactus_hook_dispatch_after(J9HookInterface **hook, UDATA eventNum, void *eventData,
                                tactus_hook_position done) {
    deliver_after(hook, eventNum, eventData, done, never_timed);
}
