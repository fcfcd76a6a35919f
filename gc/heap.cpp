#include "gc/heap.hpp"

#include <cstdio>

using namespace tactus::gc;

namespace {

Type &make_loader_type(Types &types) {
    const size_t slot = offsetof(tactus_loader, owner);
    tactus_type_spec spec{};
    spec.name = "loader";
    spec.size = sizeof(tactus_loader);
    spec.layout = {&slot, 1, nullptr, 0};
    return types.create(spec);
}

void detach_at_thread_exit(void *slot_value) {
    auto &mutator = *static_cast<Mutator *>(slot_value);
    mutator.heap.detach(mutator);
}

} // namespace

tactus_heap::tactus_heap(std::unique_ptr<Settings> &given)
    : clock(given->config().clock), reporter(given->config()),
      types(given->capacity(), given->targets().limit),
      space(given->capacity(), given->targets().limit, types, clock),
      pool(given->config().mark_stack_bytes, space),
      tracing{space, pool, given->config().tagging, Cards(space),
              WaitingEphemerons(given->capacity())},
      world(clock, given->machine().usable_cpus), roots(space, tracing.tagging),
      references(tracing, types), sampler(space, reporter, clock),
      background(given->config().gc_threads - 1, given->shared_cpus(), tracing, space.blocks()),
      cycle(parts(), given->config()), scheduler(parts(), cycle, *given),
      loader_type(make_loader_type(types)), initialized(given->describe()),
      own_mutator(detach_at_thread_exit) {
    undertaker.emplace_back(*this, space, tracing);
    settings = std::move(given);
}

CycleParts tactus_heap::parts() {
    return {space, types, tracing, world, roots, references, sampler, background, reporter, clock};
}

void tactus_heap::announce() {
    const tactus_config &config = settings->config();
    Blocks &blocks = space.blocks();
    while (blocks.committed_bytes() + 2 * huge_page_bytes <= config.min_bytes &&
           blocks.prefault_next()) {
    }
    initialized.gcTrigger = scheduler.first_trigger();
    initialized.timestamp = clock.now();
    if (!clock.is_injected()) {
        initialized.wallClockNs = os::wall_clock_ns();
        initialized.utcOffsetSeconds = os::utc_offset_seconds();
    }
    J9HookInterface **hooks = reporter.hooks();
    if (config.subscribe != nullptr) {
        config.subscribe(hooks, config.subscribe_data);
    }
    MM_InitializedEvent event = initialized;
    (*hooks)->J9HookDispatch(hooks, J9HOOK_MM_OMR_INITIALIZED, &event);
}

Mutator &tactus_heap::attach(const char *name) {
    std::list<Mutator> arrival;
    Mutator &mutator = arrival.emplace_back(*this, space, tracing);
    std::snprintf(mutator.name.data(), mutator.name.size(), "%s",
                  name != nullptr ? name : "(unnamed)");
    if (settings->config().conservative_stacks) {
        mutator.own_stack = StackRoots(os::own_stack());
        if (!mutator.own_stack.has_native_stack()) {
            throw std::bad_alloc();
        }
    }
    if (!own_mutator.set(&mutator)) {
        throw std::bad_alloc();
    }
    return admit(arrival);
}

Mutator &tactus_heap::admit(std::list<Mutator> &arrival) {
    Mutator &mutator = arrival.front();
    world.enter(mutator);
    mutator.barrier.set(cycle.is_marking());
    world.add(arrival);
    return mutator;
}

void tactus_heap::detach(Mutator &mutator) {
    if (!mutator.is_inside) {
        world.enter(mutator);
    }
    own_mutator.set(nullptr);
    const std::list<Mutator> departure = dismiss(mutator);
    world.leave(mutator);
}

std::list<Mutator> tactus_heap::dismiss(Mutator &mutator) {
    if (mutator.fiber != nullptr) {
        mutator.fiber->is_running = false;
    }
    // What it was running will not be scanned again: the frames may be gone.
    mutator.roots_of(mutator.fiber).set_scopes(mutator.scopes = nullptr);
    mutator.allocator.retire_all();
    mutator.barrier.flush();
    scheduler.allow_collection(mutator.no_collection_depth);
    return world.remove(mutator);
}

void tactus_heap::shut_down() {
    Mutator *mutator = current_mutator();
    if (mutator == nullptr) {
        own_mutator.set(&undertaker.front());
        mutator = &admit(undertaker);
    } else if (!mutator->is_inside) {
        world.enter(*mutator);
    }
    scheduler.finish_for_shutdown(*mutator);
    mutator->in_callback = true;
    cycle.destroy_all();
    reporter.raise<tactus_shutdown_event>(
        mutator, clock.now(), [&](auto &event) { event.allocatedBytes = space.allocated_bytes(); });
    for (; !farewells.empty(); farewells.pop_back()) {
        farewells.back().function(farewells.back().data);
    }
}

bool tactus::gc::may_reach_safepoint(Mutator &mutator, const char *action) {
    if (mutator.is_inside && !mutator.in_callback) [[likely]] {
        return true;
    }
    std::array<char, 160> message{};
    std::snprintf(message.data(), message.size(), "%s %s", action,
                  mutator.in_callback
                      ? "is not allowed inside a hook listener, trace callback or destructor"
                      : "is not allowed outside the heap: call tactus_enter first");
    mutator.heap.reporter.misuse(message.data());
    return false;
}
