// The slots in which threads name the listeners that they are running.
#pragma once

#include "hookif/listener.hpp"

#include <array>
#include <mutex>

namespace tactus::hookif {

struct Thread;
struct Wait;

// Serves one dispatch. Only its own thread stores a listener in it.
struct Slot {
    std::atomic<const Listener *> listener{nullptr};
    std::atomic<bool> owes_reclaim{false}; // data is waiting for this dispatch to end
    Thread *thread = nullptr;              // this and the link are under the lock
    Slot *next = nullptr;
};

struct Thread {
    enum class State : uint8_t { unknown, listed, exited };

    // Whether slots[0] is listed and may be written without a fence.
    bool is_fast = false;
    State state = State::unknown;
    std::array<Slot, 5> slots; // one for each level of nested dispatch

    const Wait *wait = nullptr; // under the lock: what it is blocked on
    bool visited = false;       // under the lock: for the search for a deadlock
};

// With glibc, initial-exec makes this one load even in a shared library.
#ifdef __GLIBC__
[[gnu::tls_model("initial-exec")]]
#endif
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

// Names a listener in a slot, ahead of the thread's next load of a version.
inline void publish(Slot &slot, const Listener *listener, bool is_fast) {
    if (is_fast) {
        slot.listener.store(listener, std::memory_order_release);
        std::atomic_signal_fence(std::memory_order_seq_cst); // flush_slots orders the processor
    } else {
        slot.listener.store(listener, std::memory_order_seq_cst);
    }
}

} // namespace tactus::hookif
