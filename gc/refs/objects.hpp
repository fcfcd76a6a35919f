// The collector's own kinds of heap object.
#pragma once

#include "gc/heap/space.hpp"

#include <utility>

struct tactus_ref {
    void *target;
    tactus_ref *next_queued; // the only strong slot
    void *data;
    tactus_ref_kind kind;
    uint32_t age; // full cycles since it was last read
};

struct tactus_ephemeron {
    void *key;
    void *value;
    tactus_ephemeron *next_waiting; // null when it is in no ring
};

namespace tactus::gc {

struct FinalizerRecord {
    FinalizerRecord *next;
    void *revived; // strong
    void *watched; // not traced
};

// Ephemerons whose keys are not marked yet, in a ring for each neighbourhood of keys. Marking an
// object wakes its neighbourhood's ring, so an ephemeron is looked at no more often than a
// neighbourhood has objects, 16, and a chain of them takes linear time. For one thread at a time.
class WaitingEphemerons {
public:
    explicit WaitingEphemerons(size_t capacity) : rings_(capacity / neighbourhood_bytes) {}

    void add(tactus_ephemeron &ephemeron, Offset key) {
        ephemeron.next_waiting = &ephemeron;
        join(ring(key), ephemeron);
        any_waiting_ = true;
    }

    void wake(Offset marked) {
        if (any_waiting_ && ring(marked) != nullptr) {
            join(woken_, *std::exchange(ring(marked), nullptr));
        }
    }

    tactus_ephemeron *next_woken() {
        if (woken_ == nullptr) {
            return nullptr;
        }
        tactus_ephemeron *next = woken_->next_waiting;
        woken_->next_waiting = next->next_waiting;
        woken_ = next != woken_ ? woken_ : nullptr;
        next->next_waiting = nullptr;
        return next;
    }

    // After marking, for each ephemeron whose key died.
    void forget(tactus_ephemeron &ephemeron, Offset key) {
        any_waiting_ = false;
        if (std::exchange(ephemeron.next_waiting, nullptr) != nullptr) {
            ring(key) = nullptr;
        }
    }

private:
    static constexpr size_t neighbourhood_bytes = 256;

    tactus_ephemeron *&ring(Offset key) { return rings_[key / neighbourhood_bytes]; }

    static void join(tactus_ephemeron *&ring, tactus_ephemeron &other) {
        if (ring != nullptr) {
            std::swap(ring->next_waiting, other.next_waiting);
        }
        ring = &other;
    }

    os::Table<tactus_ephemeron *> rings_;
    tactus_ephemeron *woken_ = nullptr;
    bool any_waiting_ = false;
};

} // namespace tactus::gc
