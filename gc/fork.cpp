// A fork is a pause: with every heap stopped and its markers gone, no thread is halfway through
// anything, and the child can drop the others as if they had detached.
#include "gc/fork.hpp"

#include "gc/heap.hpp"

namespace tactus::gc {

namespace {

struct Watched {
    tactus_heap *heap;
    bool forker_was_inside = false;
    bool is_stopped = false;
};

struct Registry {
    std::mutex lock;
    std::vector<Watched> heaps;
    bool has_handlers = false;
};

// Never destroyed, as a heap may outlive static destructors.
Registry &registry() {
    alignas(Registry) static std::array<std::byte, sizeof(Registry)> storage;
    static auto *instance = new (storage.data()) Registry;
    return *instance;
}

void before_fork() {
    registry().lock.lock();
    // Leave them all first, or stopping one could wait for a thread that waits for us in another.
    for (Watched &watched : registry().heaps) {
        Mutator *own = watched.heap->current_mutator();
        // A fork from inside a callback can only go on to exec.
        watched.is_stopped = own == nullptr || !own->in_callback;
        watched.forker_was_inside = watched.is_stopped && own != nullptr && own->is_inside;
        if (watched.forker_was_inside) {
            watched.heap->world.leave(*own);
        }
    }
    for (const Watched &watched : registry().heaps) {
        if (watched.is_stopped) {
            while (!watched.heap->world.stop(nullptr)) {
            }
            watched.heap->background.stop();
            watched.heap->clock.lock_for_fork().lock();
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
        }
    }
    for (const Watched &watched : registry().heaps) {
        if (watched.forker_was_inside) {
            watched.heap->world.enter(*watched.heap->current_mutator());
        }
    }
    registry().lock.unlock();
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
    all.heaps.push_back({&heap});
}

void unwatch_forks(tactus_heap &heap) {
    const std::lock_guard guard(registry().lock);
    std::erase_if(registry().heaps, [&](const Watched &watched) { return watched.heap == &heap; });
}

} // namespace tactus::gc
