// A fork is a pause: with every heap stopped and its markers gone, no thread is halfway through
// anything, and the child can drop the others as if they had detached.
//
// A thread that is not attached waits for no mutator, as a heap's only one need never poll. If it
// forks while some thread is inside a heap, the child abandons that heap.
#include "gc/fork.hpp"

#include "gc/heap.hpp"

namespace tactus::gc {

namespace {

struct Watched {
    tactus_heap *heap;
    bool is_stopped = false;
};

struct Registry {
    std::mutex lock;
    std::vector<Watched> heaps; // by address
    bool has_handlers = false;
};

// Never destroyed, as a heap may outlive static destructors.
Registry &registry() {
    alignas(Registry) static std::array<std::byte, sizeof(Registry)> storage;
    static auto *instance = new (storage.data()) Registry;
    return *instance;
}

// A fork from inside a callback can only go on to exec, so that heap is left as it is.
Mutator *forker_in(const tactus_heap &heap) {
    Mutator *own = heap.current_mutator();
    return own != nullptr && !own->in_callback ? own : nullptr;
}

// Visits this thread's mutators by their heaps' addresses, and holds no lock meanwhile. No other
// thread may destroy those heaps.
template <typename Visit>
void for_each_own_mutator(Visit visit) {
    const auto next_after = [](const tactus_heap *previous) {
        const std::lock_guard guard(registry().lock);
        const auto &heaps = registry().heaps;
        const auto next = std::ranges::find_if(heaps, [&](const Watched &watched) {
            return std::less<>()(previous, watched.heap) && forker_in(*watched.heap) != nullptr;
        });
        return next != heaps.end() ? forker_in(*next->heap) : nullptr;
    };
    for (Mutator *own = next_after(nullptr); own != nullptr; own = next_after(&own->heap)) {
        visit(*own);
    }
}

void before_fork() {
    // Leave them all first, or stopping one could wait for a thread that waits for us in another.
    for_each_own_mutator([](Mutator &own) {
        own.left_to_fork = own.is_inside;
        if (own.left_to_fork) {
            own.heap.world.leave(own);
        }
    });
    for_each_own_mutator([](Mutator &own) {
        while (!own.heap.world.stop(nullptr)) {
        }
    });

    // A thread inside a heap may block on this lock, so its holder waits for no mutator.
    registry().lock.lock();
    for (Watched &watched : registry().heaps) {
        tactus_heap &heap = *watched.heap;
        watched.is_stopped = forker_in(heap) != nullptr || heap.world.stop_if_empty();
        if (watched.is_stopped) {
            heap.background.stop();
            heap.clock.lock_for_fork().lock();
        }
    }
}

void drop_other_threads(tactus_heap &heap) {
    std::list<Mutator> &mutators = heap.world.mutators();
    for (auto next = mutators.begin(); next != mutators.end();) {
        if (Mutator &mutator = *next++; &mutator != heap.current_mutator()) {
            heap.dismiss(mutator);
        }
    }
    heap.world.forget_other_threads();
}

template <bool in_child>
void after_fork() {
    for (const Watched &watched : registry().heaps) {
        if (watched.is_stopped) {
            watched.heap->clock.lock_for_fork().unlock();
            if (in_child) {
                drop_other_threads(*watched.heap);
            }
            watched.heap->world.resume();
        } else if (in_child) {
            watched.heap->is_abandoned = true;
        }
    }
    if (in_child) {
        std::erase_if(registry().heaps, [](const Watched &watched) { return !watched.is_stopped; });
    }
    registry().lock.unlock();
    for_each_own_mutator([](Mutator &own) {
        if (own.left_to_fork) {
            own.heap.world.enter(own);
        }
    });
}

} // namespace

void watch_forks(tactus_heap &heap) {
    Registry &all = registry();
    const std::lock_guard guard(all.lock);
    all.has_handlers =
        all.has_handlers || os::at_fork(before_fork, after_fork<false>, after_fork<true>);
    if (!all.has_handlers) {
        throw std::bad_alloc();
    }
    all.heaps.insert(std::ranges::lower_bound(all.heaps, &heap, {}, &Watched::heap), {&heap});
}

void unwatch_forks(tactus_heap &heap) {
    const std::lock_guard guard(registry().lock);
    std::erase_if(registry().heaps, [&](const Watched &watched) { return watched.heap == &heap; });
}

} // namespace tactus::gc
