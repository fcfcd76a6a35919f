// Scopes, global roots, fibers and conservative stacks: what they hold stays.
#include "tests/gc/fixture.hpp"

#include <ucontext.h>

#include <algorithm>

using namespace gc_test;

namespace {

// A fiber with one scope. Precise scanning needs no real stack.
struct Fiber {
    tactus_fiber *handle = nullptr;
    tactus_scope scope{};
    void *slot = nullptr;

    void start(tactus_mutator *mutator, void *object) {
        handle = tactus_fiber_create(mutator, nullptr, 0);
        tactus_fiber_switch(mutator, handle);
        slot = object;
        tactus_scope_open(mutator, &scope, &slot, 1, TACTUS_SLOT_PLAIN);
        tactus_fiber_switch(mutator, nullptr);
    }
};

} // namespace

BOOST_AUTO_TEST_SUITE(roots)

BOOST_FIXTURE_TEST_CASE(scopes_nest_resize_and_close_together, TestHeap) {
    void *outer_slots[2] = {}, *inner_slot = nullptr;
    tactus_scope outer, inner;
    tactus_scope_open(mutator, &outer, outer_slots, 1, TACTUS_SLOT_PLAIN);
    tactus_scope_open(mutator, &inner, &inner_slot, 1, TACTUS_SLOT_PLAIN);
    const Watched in_inner = watched();
    inner_slot = in_inner.node;
    const Watched beyond = watched();
    outer_slots[1] = beyond.node;
    collect();
    BOOST_TEST(beyond.dead());

    const Watched added = watched();
    outer_slots[1] = added.node;
    tactus_scope_resize(&outer, outer_slots, 2);
    collect();
    BOOST_TEST((!added.dead() && !in_inner.dead()));

    tactus_scope_close(mutator, &outer);
    collect();
    BOOST_TEST((added.dead() && in_inner.dead()));
}

BOOST_FIXTURE_TEST_CASE(a_million_global_roots_are_scanned_in_pieces, TestHeap) {
    Local<Node> taken(mutator);
    std::vector<tactus_root *> roots(1'000'000);
    std::vector<Watched> held;
    for (size_t i = 0; i < roots.size(); ++i) {
        roots[i] = tactus_root_create(mutator, i % 111'111 == 0 ? held.emplace_back(watched()).node
                                                                : nullptr);
    }
    const auto dead = [&] { return std::ranges::count_if(held, &Watched::dead); };

    // Setting and destroying a root are barriers, wherever the scan has got to.
    step_until(TACTUS_PHASE_MARK);
    for (const size_t i : {0UZ, 1UZ, 8UZ, 9UZ}) {
        tactus_root *&root = roots[i * 111'111];
        BOOST_TEST(tactus_root_get(root) == held[i].node);
        store(&held[i].node->next, *taken);
        *taken = held[i].node;
        if (i % 2 == 0) {
            tactus_root_set(mutator, root, nullptr);
        } else {
            tactus_root_destroy(mutator, root);
            root = tactus_root_create(mutator, nullptr);
        }
    }
    BOOST_TEST(finish_cycle(1000) > 100U);
    BOOST_TEST(dead() == 0);

    for (tactus_root *root : roots) {
        tactus_root_destroy(mutator, root);
    }
    collect();
    BOOST_TEST(dead() == 6);
}

BOOST_FIXTURE_TEST_CASE(fibers_are_scanned_in_pieces_and_resuming_one_is_a_barrier, TestHeap) {
    std::vector<Fiber> fibers(10'000);
    std::vector<Watched> held;
    for (Fiber &fiber : fibers) {
        fiber.start(mutator, held.emplace_back(watched()).node);
    }
    const auto dead = [&] { return std::ranges::count_if(held, &Watched::dead); };
    Local<void, 4> taken(mutator);
    BOOST_TEST(run_cycle(100) > 50U);
    BOOST_TEST(dead() == 0);

    step_until(TACTUS_PHASE_MARK);
    for (const size_t end : {0UZ, 1UZ}) {
        Fiber &resumed = fibers[end * 9999], &destroyed = fibers[1 + end * 9997];
        tactus_fiber_switch(mutator, resumed.handle);
        void *object = std::exchange(resumed.slot, nullptr);
        tactus_fiber_switch(mutator, nullptr);
        taken[end] = object;
        taken[2 + end] = destroyed.slot;
        tactus_fiber_destroy(mutator, destroyed.handle);
        destroyed.start(mutator, nullptr);
    }
    finish_cycle();
    BOOST_TEST(dead() == 0);

    for (Fiber &fiber : fibers) {
        tactus_fiber_destroy(mutator, fiber.handle);
    }
    collect();
    BOOST_TEST(dead() == 10'000 - 4);
}

BOOST_FIXTURE_TEST_CASE(a_threads_own_scopes_are_roots_while_it_runs_a_fiber, TestHeap) {
    const Watched own = watched();
    Local<Node> root(mutator, own.node);
    Fiber fiber;
    const Watched fibers = watched();
    fiber.start(mutator, fibers.node);
    tactus_fiber_switch(mutator, fiber.handle);
    collect();
    tactus_fiber_switch(mutator, nullptr);
    BOOST_TEST((!own.dead() && !fibers.dead()));
    tactus_fiber_destroy(mutator, fiber.handle);
}

namespace {

void conservative(tactus_config &config) { config.conservative_stacks = true; }

// Out of line, so that the object's first byte is known to no frame that is still in use.
[[gnu::noinline]] char *inside_new_node(TestHeap &gc, const bool *&dead) {
    const Watched made = gc.watched();
    dead = made.flag;
    return reinterpret_cast<char *>(made.node) + sizeof(Node) - 1;
}

[[gnu::noinline]] char *inside_new_bytes(TestHeap &gc, size_t size) {
    char *last =
        static_cast<char *>(tactus_alloc_array(gc.mutator, gc.bytes_type, size)) + size - 1;
    *last = 42;
    return last;
}

[[gnu::noinline]] void wipe_unused_stack() {
    volatile char stack[16 * KiB];
    std::ranges::fill(stack, 0);
}

} // namespace

BOOST_AUTO_TEST_CASE(conservative_scanning_follows_interior_pointers) {
    TestHeap gc(conservative);
    const bool *dead = nullptr;
    char *volatile in_node = inside_new_node(gc, dead);
    char *volatile in_arrays[] = {inside_new_bytes(gc, 100), inside_new_bytes(gc, 5000),
                                  inside_new_bytes(gc, MiB)};
    wipe_unused_stack();
    gc.collect();
    for (const size_t size : {100UZ, 5000UZ, MiB}) {
        tactus_alloc_array(gc.mutator, gc.bytes_type, size);
    }
    BOOST_TEST(!*dead);
    BOOST_TEST(
        (in_node != nullptr && *in_arrays[0] == 42 && *in_arrays[1] == 42 && *in_arrays[2] == 42));
}

BOOST_AUTO_TEST_CASE(conservative_scanning_ignores_words_that_point_at_no_object) {
    TestHeap gc(conservative);
    std::vector<uintptr_t> hidden;
    hidden.reserve(500);
    for (size_t i = 0; i < 500; ++i) {
        hidden.push_back(word(i % 2 == 0 ? static_cast<void *>(gc.list(20)) : gc.array(i * 20)));
    }
    wipe_unused_stack();
    gc.collect();
    const size_t pinned = gc.stats().live_bytes;
    BOOST_TEST(pinned < MiB / 2);

    volatile uintptr_t stale[500];
    std::ranges::copy(hidden, stale);
    gc.collect();
    BOOST_TEST(gc.stats().live_bytes <= pinned);
}

BOOST_AUTO_TEST_CASE(conservative_scanning_covers_a_suspended_fibers_stack,
                     *only_if(!sanitized, "the sanitizers do not follow swapcontext")) {
    TestHeap gc(conservative);
    std::vector<char> stack(256 * KiB);
    static struct {
        TestHeap *gc;
        tactus_fiber *fiber;
        ucontext_t thread_context, fiber_context;
        const bool *dead;
    } shared;
    shared.gc = &gc;
    shared.fiber = tactus_fiber_create(gc.mutator, stack.data(), stack.size());
    getcontext(&shared.fiber_context);
    shared.fiber_context.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
    void (*body)() = [] {
        [[maybe_unused]] char *volatile held = inside_new_node(*shared.gc, shared.dead);
        shared.gc->collect();
        tactus_fiber_switch(shared.gc->mutator, nullptr);
        swapcontext(&shared.fiber_context, &shared.thread_context);
    };
    makecontext(&shared.fiber_context, body, 0);

    const bool *threads_dead = nullptr;
    [[maybe_unused]] char *volatile held = inside_new_node(gc, threads_dead);
    tactus_fiber_switch(gc.mutator, shared.fiber);
    swapcontext(&shared.thread_context, &shared.fiber_context);
    gc.collect();
    BOOST_TEST((!*shared.dead && !*threads_dead));

    tactus_fiber_destroy(gc.mutator, shared.fiber);
    wipe_unused_stack();
    gc.collect();
    BOOST_TEST(*shared.dead);
}

BOOST_AUTO_TEST_SUITE_END()
