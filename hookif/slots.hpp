// The slots in which threads name the listeners that they are running.
#pragma once

#include "hookif/listener.hpp"

#include <array>
#include <mutex>

namespace tactus::hookif {

struct Thread;
struct Wait;

constexpr uintptr_t stale_mark = UINTPTR_MAX;

// A slot, with what only the slow paths need.
struct Slot {
    [[nodiscard]] auto listener() const { return std::atomic_ref(shared->listener); }
    [[nodiscard]] auto stale() const { return std::atomic_ref(shared->stale); }

    tactus_hook_slot own{};                // what `shared` points at, but for a thread's first slot
    tactus_hook_slot *shared = nullptr;    // set on listing, like the last two
    std::atomic<bool> owes_reclaim{false}; // data is waiting for this dispatch to end
    Thread *thread = nullptr;
    Slot *next = nullptr;
};

struct Thread {
    enum class State : uint8_t { unknown, listed, exited };

    State state = State::unknown;
    bool is_fast = false;      // it is listed, and may write its slots without a fence
    std::array<Slot, 4> slots; // one for each level of nested dispatch

    const Wait *wait = nullptr; // under the lock: what it is blocked on
    bool visited = false;       // under the lock: for the search for a deadlock
};

extern constinit thread_local Thread this_thread;

// The lock of every writer, on every interface. It is never held while a callback runs.
std::mutex &writers_lock();

// Gets the process ready for dispatching. Needs the lock.
void prepare_slots();

// The slots of all threads, as a list. Needs the lock.
Slot *all_slots();

// Afterwards, a dispatch either shows in its slot or will see the caller's stores. Needs the lock.
void flush_slots();

// A slot for a dispatch that cannot take the fast path. It is one of the thread's own where
// possible; otherwise it lives here and is listed under the lock. Neither can fail.
class SlotLease {
public:
    SlotLease();
    SlotLease(const SlotLease &) = delete;
    SlotLease &operator=(const SlotLease &) = delete;
    ~SlotLease();

    [[nodiscard]] Slot &slot() const { return *slot_; }

private:
    Slot spare_;
    Slot *slot_ = &spare_;
};

} // namespace tactus::hookif
