// <tactus/heap.h>
#include "gc/heap.hpp"
#include "gc/api/errors.hpp"
#include "gc/fork.hpp"

#include <system_error>

using namespace tactus::gc;

namespace {

std::unique_ptr<tactus_heap> make_heap(const tactus_config &config) {
    for (auto settings = std::make_unique<Settings>(config);;) {
        try {
            return std::make_unique<tactus_heap>(settings);
        } catch (const std::system_error &) {
            if (!settings->lower_capacity()) {
                throw;
            }
        }
    }
}

// Runs `function` on the scheduler, if the thread may be at a safepoint.
template <typename Function>
bool drive(tactus_mutator *thread, const char *action, Function function) {
    Mutator &mutator = Mutator::from(thread);
    if (may_reach_safepoint(mutator, action)) {
        function(mutator.heap.scheduler, mutator);
    }
    return !mutator.heap.scheduler.is_idle();
}

} // namespace

tactus_config tactus_config_default() {
    tactus_config config{};
    config.headroom_bytes = 1 * MiB;
    config.quantum_ns = 100'000;
    config.utilization = 70;
    config.soft_reference_age = 32;
    config.synchronous_gc_on_oom = true;
    config.explicit_gc = true;
    config.tagging = {0, 0, UINTPTR_MAX};
    return config;
}

tactus_heap *tactus_heap_create(const tactus_config *config, tactus_error *error) {
    return or_error(error, [&] {
        auto heap = make_heap(config != nullptr ? *config : tactus_config_default());
        watch_forks(*heap);
        heap->announce();
        return heap.release();
    });
}

void tactus_heap_destroy(tactus_heap *heap) {
    if (heap == nullptr || heap->is_abandoned) {
        return;
    }
    Mutator *own = heap->current_mutator();
    if (own != nullptr && own->in_callback) {
        may_reach_safepoint(*own, "destroying the heap");
    } else if (heap->world.attached() > (own != nullptr ? 1U : 0U)) {
        heap->reporter.misuse("the heap is being destroyed while another thread is attached");
    } else {
        if (own != nullptr && own->is_inside) {
            heap->world.leave(*own); // a fork on another thread may be waiting for it
        }
        unwatch_forks(*heap);
        heap->shut_down();
        delete heap;
    }
}

bool tactus_heap_at_destroy(tactus_heap *heap, void (*function)(void *data), void *data) {
    return or_error(nullptr, [&] {
        const std::lock_guard guard(heap->farewells_lock);
        heap->farewells.push_back({function, data});
        return true;
    });
}

J9HookInterface **tactus_heap_hooks(tactus_heap *heap) { return heap->reporter.hooks(); }

const MM_InitializedEvent *tactus_heap_initialized(const tactus_heap *heap) {
    return &heap->initialized;
}

bool tactus_heap_set_quantum(tactus_heap *heap, uint64_t quantum_ns) {
    return heap->settings->set_quantum(quantum_ns);
}

bool tactus_heap_set_utilization(tactus_heap *heap, unsigned percent) {
    return heap->settings->set_utilization(percent);
}

bool tactus_heap_set_limit(tactus_heap *heap, size_t max_bytes) {
    const bool accepted = heap->settings->set_limit(max_bytes);
    heap->space.set_limit(heap->settings->targets().limit);
    return accepted;
}

void tactus_heap_sample_allocations(tactus_heap *heap, size_t mean_bytes) {
    heap->sampler.set_mean(mean_bytes);
}

tactus_mutator *tactus_attach(tactus_heap *heap, const char *name) {
    if (heap->is_abandoned) {
        heap->reporter.misuse("this process cannot use the heap: it was forked by a thread that "
                              "was not attached, while another was inside");
        return nullptr;
    }
    if (heap->current_mutator() != nullptr) {
        return nullptr;
    }
    return or_error(nullptr, [&] { return &heap->attach(name); });
}

void tactus_detach(tactus_mutator *thread) {
    Mutator &mutator = Mutator::from(thread);
    if (!mutator.in_callback || may_reach_safepoint(mutator, "detaching")) {
        mutator.heap.detach(mutator);
    }
}

tactus_mutator *tactus_current_mutator(const tactus_heap *heap) { return heap->current_mutator(); }

tactus_heap *tactus_mutator_heap(const tactus_mutator *mutator) {
    return &static_cast<const Mutator *>(mutator)->heap;
}

void tactus_leave(tactus_mutator *thread) {
    Mutator &mutator = Mutator::from(thread);
    if (may_reach_safepoint(mutator, "leaving the heap")) {
        mutator.heap.world.leave(mutator);
    }
}

void tactus_enter(tactus_mutator *thread) {
    Mutator &mutator = Mutator::from(thread);
    if (mutator.in_callback) {
        may_reach_safepoint(mutator, "entering the heap");
    } else if (mutator.is_inside) {
        mutator.heap.reporter.misuse("tactus_enter was called by a thread inside the heap");
    } else {
        mutator.heap.world.enter(mutator);
    }
}

uint64_t tactus_now(tactus_heap *heap) { return heap->clock.now(); }

void tactus_poll_slow(tactus_mutator *thread) noexcept {
    drive(thread, "polling", [](Scheduler &scheduler, Mutator &self) { scheduler.poll(self); });
}

void tactus_collect(tactus_mutator *thread) {
    drive(thread, "collecting",
          [](Scheduler &scheduler, Mutator &self) { scheduler.collect(self); });
}

void tactus_start_cycle(tactus_mutator *thread) {
    drive(thread, "starting a cycle",
          [](Scheduler &scheduler, Mutator &self) { scheduler.start_cycle(self); });
}

bool tactus_work_until(tactus_mutator *thread, uint64_t deadline_ns) {
    return drive(thread, "collecting", [&](Scheduler &scheduler, Mutator &self) {
        scheduler.work_until(self, deadline_ns);
    });
}

bool tactus_step(tactus_mutator *thread, size_t work) {
    return drive(thread, "collecting",
                 [&](Scheduler &scheduler, Mutator &self) { scheduler.step(self, work); });
}

void tactus_no_collection_begin(tactus_mutator *thread) {
    drive(thread, "beginning a scope without collection", [](Scheduler &scheduler, Mutator &self) {
        ++self.no_collection_depth;
        scheduler.hold_collection();
        scheduler.poll(self); // a leader that has missed the hold sees it once all have stopped
    });
}

void tactus_no_collection_end(tactus_mutator *thread) {
    Mutator &mutator = Mutator::from(thread);
    if (mutator.no_collection_depth == 0) {
        mutator.heap.reporter.misuse("tactus_no_collection_end has no matching begin");
        return;
    }
    --mutator.no_collection_depth;
    mutator.heap.scheduler.allow_collection(1);
}

void tactus_external_add(tactus_mutator *thread, size_t bytes) {
    drive(thread, "adding external bytes", [&](Scheduler &scheduler, Mutator &self) {
        scheduler.add_external(bytes);
        scheduler.pace(self);
    });
}

void tactus_external_remove(tactus_heap *heap, size_t bytes) {
    heap->scheduler.remove_external(bytes);
}
