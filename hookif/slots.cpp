#include "hookif/slots.hpp"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <optional>
#include <thread>

__thread tactus_hook_slot tactus_hook_first_slot TACTUS_HOOK_TLS_MODEL = {nullptr, UINTPTR_MAX};

namespace tactus::hookif {

constinit thread_local Thread this_thread;

namespace {

constinit std::mutex lock;

// Under the lock.
Slot *first_slot = nullptr;
std::optional<bool> has_membarrier;
std::optional<pthread_key_t> exit_key;

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

void list(Slot &slot) {
    const bool is_first = this_thread.is_fast && &slot == this_thread.slots.data();
    slot.shared = is_first ? &tactus_hook_first_slot : &slot.own;
    slot.thread = &this_thread;
    slot.next = first_slot;
    first_slot = &slot;
}

template <class Predicate>
void unlist_if(Predicate matches) {
    for (Slot **link = &first_slot; *link != nullptr;) {
        if (matches(**link)) {
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
    }
}

// Thread-local destructors that run after this one can still dispatch, with a spare slot.
void on_thread_exit(void *) {
    const std::lock_guard guard(lock);
    unlist_if([](const Slot &slot) { return slot.thread == &this_thread; });
    this_thread.state = Thread::State::exited;
    this_thread.is_fast = false;
    tactus_hook_first_slot.stale = stale_mark;
}

void list_this_thread() {
    const std::lock_guard guard(lock);
    if (!exit_key || pthread_setspecific(*exit_key, &this_thread) != 0) {
        return;
    }
    this_thread.is_fast = has_membarrier == true;
    for (Slot &slot : this_thread.slots) {
        list(slot);
    }
    this_thread.state = Thread::State::listed;
}

// The child inherits the registration for membarrier along with the address space.
void after_fork_in_child() {
    unlist_if([](const Slot &slot) { return slot.thread != &this_thread; });
    lock.unlock();
}

// Registered at load time, so that this lock is taken last before a fork and freed first after it.
[[gnu::constructor(101)]] void on_load() {
    pthread_atfork([] { lock.lock(); }, [] { lock.unlock(); }, after_fork_in_child);
}

// A thread that exits after dlclose must not call into code that has gone.
[[gnu::destructor(101)]] void on_unload() {
    const std::lock_guard guard(lock);
    if (exit_key) {
        pthread_key_delete(*exit_key);
        exit_key.reset();
    }
}

} // namespace

std::mutex &writers_lock() { return lock; }

Slot *all_slots() { return first_slot; }

void prepare_slots() {
    if (!has_membarrier) {
        has_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    }
    if (pthread_key_t key{}; !exit_key && pthread_key_create(&key, on_thread_exit) == 0) {
        exit_key = key;
    }
}

void flush_slots() {
    bool is_needed = false;
    for (const Slot *slot = first_slot; slot != nullptr && !is_needed; slot = slot->next) {
        is_needed = slot->thread != &this_thread && slot->thread->is_fast;
    }
    if (is_needed && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
        // A sandbox has taken the call away since. New threads will fence; for the others, wait
        // thousands of times as long as a processor holds on to a store.
        has_membarrier = false;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
}

SlotLease::SlotLease() {
    if (this_thread.state == Thread::State::unknown) {
        list_this_thread();
    }
    if (this_thread.state == Thread::State::listed) {
        for (Slot &slot : this_thread.slots) {
            if (slot.listener().load(std::memory_order_relaxed) == nullptr) {
                slot_ = &slot;
                return;
            }
        }
    }
    const std::lock_guard guard(lock);
    list(spare_);
}

SlotLease::~SlotLease() {
    slot_->listener().store(nullptr, std::memory_order_release);
    if (slot_ == &spare_) {
        const std::lock_guard guard(lock);
        unlist_if([this](const Slot &slot) { return &slot == &spare_; });
    }
}

} // namespace tactus::hookif
