// <tactus/gc.h>: barriers, global roots and fibers.
#include "gc/api/errors.hpp"
#include "gc/heap.hpp"

using namespace tactus::gc;

namespace {

bool compare_and_swap(tactus_mutator *mutator, void *slot, uintptr_t expected, uintptr_t desired,
                      tactus_slot_kind kind) {
    if (!__sync_bool_compare_and_swap(static_cast<tactus_tagged_slot *>(slot), expected, desired)) {
        return false;
    }
    Mutator::from(mutator).tracing.cards.stamp(slot);
    Mutator::from(mutator).barrier.shade(expected, kind);
    return true;
}

// A fiber's slots change without the barrier once it runs, and vanish when it is destroyed.
void shade_fiber(Mutator &mutator, tactus_fiber &fiber) {
    if (mutator.barrier.marks()) {
        mutator.heap.roots.scan_fiber(
            fiber, SIZE_MAX, [&](const void *reference) { mutator.barrier.shade(reference); });
    }
}

} // namespace

void tactus_barrier_slow(tactus_mutator *mutator) noexcept {
    Mutator::from(mutator).barrier.flush();
}

void tactus_shade(tactus_mutator *mutator, const void *overwritten) {
    Mutator::from(mutator).barrier.shade(overwritten);
}

void tactus_shade_tagged(tactus_mutator *mutator, uintptr_t overwritten) {
    Mutator::from(mutator).barrier.shade(overwritten, TACTUS_SLOT_TAGGED);
}

bool tactus_compare_and_swap(tactus_mutator *mutator, void *slot, const void *expected,
                             const void *desired) {
    return compare_and_swap(mutator, slot, reinterpret_cast<uintptr_t>(expected),
                            reinterpret_cast<uintptr_t>(desired), TACTUS_SLOT_PLAIN);
}

bool tactus_compare_and_swap_tagged(tactus_mutator *mutator, void *slot, uintptr_t expected,
                                    uintptr_t desired) {
    return compare_and_swap(mutator, slot, expected, desired, TACTUS_SLOT_TAGGED);
}

// Word by word, as memmove may tear a slot that a marker or another mutator is reading.
void tactus_copy(tactus_mutator *thread, void *to, const void *from, size_t count,
                 tactus_slot_kind kind) {
    Mutator &mutator = Mutator::from(thread);
    if (mutator.barrier.stamps()) {
        mutator.tracing.cards.stamp(to, count * word_bytes);
    }
    auto *target = static_cast<tactus_tagged_slot *>(to);
    const auto *source = static_cast<const tactus_tagged_slot *>(from);
    for (size_t i = 0; mutator.barrier.marks() && i < count; ++i) {
        mutator.barrier.shade(__atomic_load_n(target + i, __ATOMIC_ACQUIRE), kind);
    }
    const bool backwards = std::greater<const void *>()(to, from);
    for (size_t step = 0; step < count; ++step) {
        const size_t i = backwards ? count - 1 - step : step;
        __atomic_store_n(target + i, __atomic_load_n(source + i, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
    }
}

tactus_root *tactus_root_create(tactus_mutator *mutator, void *object) {
    return or_error(nullptr, [&] { return &Mutator::from(mutator).heap.roots.add_handle(object); });
}

void tactus_root_destroy(tactus_mutator *mutator, tactus_root *root) {
    if (root != nullptr) {
        tactus_shade(mutator, root->object);
        Mutator::from(mutator).heap.roots.remove_handle(*root);
    }
}

tactus_fiber *tactus_fiber_create(tactus_mutator *mutator, const void *stack, size_t stack_bytes) {
    void *low = const_cast<void *>(stack);
    std::span<const uintptr_t> words;
    if (stack != nullptr && std::align(word_bytes, word_bytes, low, stack_bytes) != nullptr) {
        words = {static_cast<const uintptr_t *>(low), stack_bytes / word_bytes};
    }
    return or_error(nullptr, [&] { return &Mutator::from(mutator).heap.roots.add_fiber(words); });
}

void tactus_fiber_switch(tactus_mutator *thread, tactus_fiber *to) {
    Mutator &mutator = Mutator::from(thread);
    if (to != nullptr && to != mutator.fiber && to->is_running) {
        mutator.heap.reporter.misuse("the fiber is running on another thread");
        return;
    }
    mutator.publish_stack();
    if (mutator.fiber != nullptr) {
        mutator.fiber->is_running = false;
    }
    if (to != nullptr) {
        shade_fiber(mutator, *to);
        to->is_running = true;
    }
    mutator.fiber = to;
    mutator.scopes = mutator.roots_of(to).scopes();
    if (to == nullptr || to->stack.has_native_stack()) {
        mutator.native_fiber = to;
    }
}

void tactus_fiber_destroy(tactus_mutator *thread, tactus_fiber *fiber) {
    Mutator &mutator = Mutator::from(thread);
    if (fiber == nullptr) {
        return;
    }
    if (fiber->is_running || fiber == mutator.native_fiber) {
        mutator.heap.reporter.misuse("a running fiber cannot be destroyed");
        return;
    }
    shade_fiber(mutator, *fiber);
    mutator.heap.roots.remove_fiber(*fiber);
}
