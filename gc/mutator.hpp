// An attached thread. It owns all of this while it is inside the heap; otherwise a pause does.
#pragma once

#include "gc/heap/runs.hpp"
#include "gc/mark/barrier.hpp"
#include "gc/roots/roots.hpp"

#include <list>

namespace tactus::gc {

using ThreadName = std::array<char, 64>;

struct Mutator : tactus_mutator {
    Mutator(tactus_heap &owner, Space &space, Tracing &shared)
        : tactus_mutator{}, heap(owner), tracing(shared), allocator(space, *this),
          barrier(shared, *this), marker(shared, Audience::increments) {}

    static Mutator &from(tactus_mutator *mutator) { return *static_cast<Mutator *>(mutator); }

    [[nodiscard]] StackRoots &roots_of(tactus_fiber *which) {
        return which != nullptr ? which->stack : own_stack;
    }

    // Makes its stack ready to be scanned.
    void publish_stack() {
        roots_of(fiber).set_scopes(scopes);
        if (own_stack.has_native_stack()) {
            roots_of(native_fiber).capture_native();
        }
    }

    tactus_heap &heap;
    Tracing &tracing;
    Runs allocator;
    Barrier barrier;
    ptrdiff_t bytes_until_pacing = 0;
    bool is_inside = false;
    bool left_to_fork = false;
    bool in_callback = false; // the collector is calling the embedder's code on this thread
    size_t no_collection_depth = 0;
    void *newborn = nullptr; // allocated, but not yet returned; it has no references

    tactus_fiber *fiber = nullptr;        // null: the thread's own stack
    tactus_fiber *native_fiber = nullptr; // differs where a fiber has no native stack of its own
    StackRoots own_stack;                 // has a native part only if scanning is conservative

    ThreadName name{};
    std::list<Mutator>::iterator position;
    Marker marker;
};

// While one of these lives, the thread's allocations and safepoints are reported as misuse.
class CallbackScope {
public:
    explicit CallbackScope(Mutator &mutator)
        : mutator_(mutator), was_in_callback_(std::exchange(mutator.in_callback, true)) {
        if (mutator.is_inside) {
            mutator.allocator.seal();
        }
    }
    CallbackScope(const CallbackScope &) = delete;
    CallbackScope &operator=(const CallbackScope &) = delete;
    ~CallbackScope() { mutator_.in_callback = was_in_callback_; }

private:
    Mutator &mutator_;
    bool was_in_callback_;
};

} // namespace tactus::gc
