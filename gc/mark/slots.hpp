// Reading an object's references, a slice at a time. The marker and the heap walk share it.
#pragma once

#include "gc/heap/space.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace tactus::gc {

// Few enough to take some microseconds, and enough to keep the prefetch queue full.
constexpr size_t slice_slots = 256;

inline const void *read_slot(const void *slot, tactus_slot_kind kind,
                             const tactus_tagging &tagging) {
    const uintptr_t word = tactus_load_tagged(slot);
    return kind == TACTUS_SLOT_TAGGED ? tactus_untag(&tagging, word)
                                      : reinterpret_cast<const void *>(word);
}

inline size_t slot_count(const Type &type, size_t length) {
    return type.slots.size() + length * type.element_slots.size();
}

// Calls visit(reference, byte offset) for the slots numbered [first, end) of an object that has a
// layout. The fixed part's come first, then each element's.
template <typename Visit>
void visit_slots(const char *object, const Type &type, size_t first, size_t end,
                 const tactus_tagging &tagging, Visit visit) {
    const auto visit_slot = [&](size_t offset, tactus_slot_kind kind) {
        visit(read_slot(object + offset, kind, tagging), offset);
    };
    const size_t fixed = type.slots.size();
    for (; first < std::min(end, fixed); ++first) {
        visit_slot(type.slots[first].offset, type.slots[first].kind);
    }
    const size_t per_element = type.element_slots.size();
    if (per_element == 1) {
        const Slot slot = type.element_slots.front();
        const size_t stride = type.element_size;
        size_t offset = type.bytes_for(first - fixed) + slot.offset;
        for (; first < end; ++first, offset += stride) {
            visit_slot(offset, slot.kind);
        }
    }
    for (; first < end; ++first) {
        const Slot &slot = type.element_slots[(first - fixed) % per_element];
        visit_slot(type.bytes_for((first - fixed) / per_element) + slot.offset, slot.kind);
    }
}

// What a trace callback reports to. References collect here and are passed on in batches.
struct Visitor : tactus_visitor {
    std::array<uintptr_t, 64> references;
    void (*pass_on)(Visitor &self);
};

// Runs a slice of a trace callback with visit(reference), and returns whether another follows.
template <typename Visit>
bool visit_by_callback(const char *object, const Type &type, size_t slice,
                       const tactus_tagging &tagging, Visit visit) {
    struct Adapter : Visitor {
        Visit *function;

        void drain() {
            for (const uintptr_t word :
                 std::span(references.data(), std::exchange(next, references.data()))) {
                (*function)(reinterpret_cast<const void *>(word));
            }
        }
    };
    Adapter adapter;
    adapter.next = adapter.references.data();
    adapter.end = adapter.next + adapter.references.size();
    adapter.tagging = &tagging;
    adapter.pass_on = [](Visitor &self) { static_cast<Adapter &>(self).drain(); };
    adapter.function = &visit;
    const bool has_more = type.trace(object, slice, &adapter);
    adapter.drain();
    return has_more;
}

} // namespace tactus::gc
