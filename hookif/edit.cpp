#include "hookif/edit.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace tactus::hookif {

// The removed listeners that a thread is waiting for: one, or an interface's up to a moment.
struct Wait {
    const Listener *listener = nullptr;
    const Interface *interface = nullptr;
    uint64_t last_removal = 0;

    [[nodiscard]] bool covers(const Listener &removed) const {
        return &removed == listener ||
               (removed.interface == interface && removed.removal <= last_removal);
    }
};

namespace {

// Reclaiming interrupts every running thread, so unregistering does it for this many at once.
constexpr uint64_t removals_per_reclaim = 64;

// Under the lock.
Listener *first_removed = nullptr; // unlinked, but perhaps still running
uint64_t removals = 0;
uint64_t flushed_removals = 0;

bool names(const Slot &slot, const Listener &listener) {
    return slot.listener().load(std::memory_order_seq_cst) == &listener;
}

bool is_running(const Listener &listener, const Thread *only_on = nullptr) {
    for (const Slot *slot = all_slots(); slot != nullptr; slot = slot->next) {
        if (names(*slot, listener) && (only_on == nullptr || slot->thread == only_on)) {
            return true;
        }
    }
    return false;
}

// In the list of the listener's event, the link to the first one at or after `position`.
Link *&link_to(const Listener &listener, Position position) {
    Link **link = &listener.interface->heads[listener.event];
    while (*link != nullptr && is_before((*link)->position, position)) {
        link = &(*link)->next;
    }
    return *link;
}

// A listener that removes itself and registers a successor hands on its place. At the end of the
// list the successor would hear the same event, and one that re-arms itself would do so for ever.
uint64_t choose_arrival(const Listener &listener) {
    for (const Listener *old = first_removed; old != nullptr; old = old->next_removed) {
        if (old->interface == listener.interface && old->event == listener.event &&
            old->position.rank == listener.position.rank && is_running(*old, &this_thread)) {
            const Link *occupant = link_to(listener, old->position);
            if (occupant == nullptr || is_before(old->position, occupant->position)) {
                return old->position.arrival;
            }
        }
    }
    return ++listener.interface->arrivals;
}

// Whether `thread` is the caller, or is blocked on it through a chain of waits.
bool depends_on_caller(Thread &thread) {
    if (&thread == &this_thread) {
        return true;
    }
    if (thread.wait == nullptr || std::exchange(thread.visited, true)) {
        return false;
    }
    for (const Listener *old = first_removed; old != nullptr; old = old->next_removed) {
        for (const Slot *slot = all_slots(); slot != nullptr; slot = slot->next) {
            if (thread.wait->covers(*old) && names(*slot, *old) &&
                depends_on_caller(*slot->thread)) {
                return true;
            }
        }
    }
    return false;
}

bool would_deadlock(Thread &thread) {
    for (const Slot *slot = all_slots(); slot != nullptr; slot = slot->next) {
        slot->thread->visited = false;
    }
    return depends_on_caller(thread);
}

// Whether the listener is running only on threads that the caller must not wait for. Those threads
// reclaim it when they have finished.
bool hand_over(const Listener &listener) {
    bool handed_over = false;
    for (Slot *slot = all_slots(); slot != nullptr; slot = slot->next) {
        if (names(*slot, listener)) {
            if (!would_deadlock(*slot->thread)) {
                return false;
            }
            slot->owes_reclaim.store(true, std::memory_order_relaxed);
            handed_over = true;
        }
    }
    return handed_over;
}

// Polling spares dispatch from having to wake anyone.
void back_off(unsigned attempt) {
    if (attempt < 16) {
        std::this_thread::yield();
    } else {
        std::this_thread::sleep_for(std::chrono::microseconds(std::min(attempt * 2, 1000U)));
    }
}

bool wait_for(Wait wait) {
    for (unsigned attempt = 0;; ++attempt) {
        {
            Edit edit;
            if (attempt == 0) {
                wait.last_removal = removals;
            }
            edit.reclaim();
            bool is_complete = true;
            this_thread.wait = nullptr;
            for (const Listener *old = first_removed; old != nullptr; old = old->next_removed) {
                if (wait.covers(*old)) {
                    is_complete = false;
                    this_thread.wait = hand_over(*old) ? this_thread.wait : &wait;
                }
            }
            if (this_thread.wait == nullptr) {
                return is_complete;
            }
        }
        back_off(attempt);
    }
}

} // namespace

Edit::Edit() { writers_lock().lock(); }

Edit::~Edit() {
    writers_lock().unlock();
    while (discarded_ != nullptr) {
        const std::unique_ptr<Listener> listener(discarded_);
        discarded_ = listener->next_removed;
        if (listener->release != nullptr) {
            listener->release(listener->user_data);
        }
    }
}

void Edit::insert(Listener &listener) {
    listener.position.arrival = choose_arrival(listener);
    Link *&link = link_to(listener, listener.position);
    listener.next = link;
    std::atomic_ref(link).store(&listener);
    listener.interface->change_flags(listener.event, J9HOOK_FLAG_HOOKED | J9HOOK_FLAG_RESERVED, 0);
}

void Edit::remove(Listener &listener) {
    std::atomic_ref(link_to(listener, listener.position)).store(listener.next);
    for (const Slot *slot = all_slots(); slot != nullptr; slot = slot->next) {
        slot->stale().store(stale_mark);
    }
    if (listener.interface->heads[listener.event] == nullptr) {
        listener.interface->change_flags(listener.event, 0, J9HOOK_FLAG_HOOKED);
    }
    listener.removal = ++removals;
    listener.next_removed = std::exchange(first_removed, &listener);
    if (removals - flushed_removals >= removals_per_reclaim) {
        reclaim();
    }
}

template <class Predicate>
void Edit::detach_removed_if(Predicate matches) {
    for (Listener **link = &first_removed; *link != nullptr;) {
        if (matches(**link)) {
            detach(*std::exchange(*link, (*link)->next_removed));
        } else {
            link = &(*link)->next_removed;
        }
    }
}

void Edit::reclaim() {
    if (std::exchange(flushed_removals, removals) != removals) {
        flush_slots();
    }
    detach_removed_if([](const Listener &old) { return !is_running(old); });
}

void Edit::abandon(Interface &interface) {
    detach_removed_if([&](const Listener &old) { return old.interface == &interface; });
    for (UDATA event = 0; event < interface.event_count; ++event) {
        for (Listener *at = follow(interface.heads[event]); at != nullptr; at = follow(at->next)) {
            detach(*at);
        }
    }
}

// A listener is discarded when both its interface and its handle have let go of it.
void Edit::detach(Listener &listener) {
    listener.interface = nullptr;
    if (!listener.has_handle) {
        listener.next_removed = std::exchange(discarded_, &listener);
    }
}

void Edit::drop_handle(Listener &listener) {
    listener.has_handle = false;
    if (listener.interface == nullptr) {
        detach(listener);
    }
}

bool wait_for_removed(const Interface &interface) { return wait_for({.interface = &interface}); }

bool wait_for_removed(const Listener &listener) { return wait_for({.listener = &listener}); }

} // namespace tactus::hookif
