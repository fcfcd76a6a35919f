// Roots, barriers and tracing: what is reachable stays and the rest goes.
#include "tests/gc/fixture.hpp"

#include <ucontext.h>

#include <algorithm>
#include <random>

using namespace gc_test;

namespace {

constexpr tactus_tagging low_bit{1, 1, ~uintptr_t{1}};
constexpr tactus_tagging nan_box{0xFFFF'0000'0000'0000, 0xFFFC'0000'0000'0000, 0xFFFF'FFFF'FFFF};

uintptr_t word(const void *object) { return reinterpret_cast<uintptr_t>(object); }

void with_low_bit_tags(tactus_config &config) { config.tagging = low_bit; }

tactus_type *tagged_array_type(TestHeap &gc) {
    static constexpr size_t first[] = {0};
    tactus_type_spec spec{};
    spec.name = "TaggedArray";
    spec.element_size = sizeof(uintptr_t);
    spec.element_layout = {nullptr, 0, first, 1};
    return gc.type(spec);
}

Node *last_of(Node *node) {
    while (node->next != nullptr) {
        node = node->next;
    }
    return node;
}

// An object whose references lie in native memory, a hundred to a slice.
struct Table {
    std::vector<void *> *entries;

    static tactus_type *type(TestHeap &gc) {
        tactus_type_spec spec{};
        spec.name = "Table";
        spec.size = sizeof(Table);
        spec.trace = [](const void *object, size_t slice, tactus_visitor *visitor) {
            const auto *all = static_cast<const Table *>(object)->entries;
            const size_t end = all != nullptr ? std::min(all->size(), (slice + 1) * 100) : 0;
            for (size_t i = slice * 100; i < end; ++i) {
                tactus_visit(visitor, (*all)[i]);
            }
            return all != nullptr && end < all->size();
        };
        return gc.type(spec);
    }
};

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

BOOST_AUTO_TEST_SUITE(marking)

BOOST_FIXTURE_TEST_CASE(a_cycle_of_garbage_is_freed_and_a_rooted_one_is_not, TestHeap) {
    const Watched a = watched();
    Local<Node> root(mutator, a.node);
    const Watched b = watched();
    store(&a.node->next, b.node);
    store(&b.node->next, a.node);
    run_cycle();
    BOOST_TEST((!a.dead() && !b.dead()));
    *root = nullptr;
    run_cycle();
    BOOST_TEST((a.dead() && b.dead()));
    BOOST_TEST(stats().used_bytes == 0U);
}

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

BOOST_AUTO_TEST_CASE(only_tagged_words_are_references) {
    for (const tactus_tagging tagging : {low_bit, nan_box}) {
        TestHeap gc([&](tactus_config &config) { config.tagging = tagging; });
        uintptr_t roots[3] = {};
        tactus_scope scope;
        tactus_scope_open(gc.mutator, &scope, roots, 3, TACTUS_SLOT_TAGGED);
        auto *slots =
            static_cast<uintptr_t *>(tactus_alloc_array(gc.mutator, tagged_array_type(gc), 4));
        roots[0] = word(slots) | tagging.test_value;
        const Watched tagged = gc.watched();
        tactus_store_tagged(gc.mutator, &slots[0], word(tagged.node) | tagging.test_value);
        const Watched number = gc.watched();
        tactus_store_tagged(gc.mutator, &slots[1], roots[1] = word(number.node));
        tactus_store_tagged(gc.mutator, &slots[2], roots[2] = word(&gc) | tagging.test_value);
        tactus_store_tagged(gc.mutator, &slots[3], tagging.test_value);
        gc.run_cycle();
        BOOST_TEST(!tagged.dead());
        BOOST_TEST(number.dead());
        tactus_scope_close(gc.mutator, &scope);
    }
}

// Each takes the only reference to an object out of a slot that marking has yet to reach.
BOOST_AUTO_TEST_CASE(every_barrier_keeps_what_it_overwrites) {
    static constexpr uintptr_t empty = 0;
    using Mutator = tactus_mutator *;
    const struct {
        bool tagged;
        void (*clear)(Mutator, uintptr_t *slot);
    } barriers[] = {
        {false, [](Mutator m, uintptr_t *slot) { tactus_store(m, slot, nullptr); }},
        {true, [](Mutator m, uintptr_t *slot) { tactus_store_tagged(m, slot, 0); }},
        {false,
         [](Mutator m, uintptr_t *slot) {
             tactus_compare_and_swap(m, slot, tactus_load(slot), nullptr);
         }},
        {true,
         [](Mutator m, uintptr_t *slot) { tactus_compare_and_swap_tagged(m, slot, *slot, 0); }},
        {false,
         [](Mutator m, uintptr_t *slot) { tactus_copy(m, slot, &empty, 1, TACTUS_SLOT_PLAIN); }},
        {true,
         [](Mutator m, uintptr_t *slot) { tactus_copy(m, slot, &empty, 1, TACTUS_SLOT_TAGGED); }},
    };
    for (const auto &barrier : barriers) {
        BOOST_TEST_INFO_SCOPE("barrier " << &barrier - barriers);
        TestHeap gc(with_low_bit_tags);
        Local<Node, 2> roots(gc.mutator, gc.list(5000));
        auto *slot = static_cast<uintptr_t *>(tactus_alloc_array(
            gc.mutator, barrier.tagged ? tagged_array_type(gc) : gc.array_type, 1));
        gc.store(&last_of(roots[0])->other, slot);
        const Watched moved = gc.watched();
        gc.finish_cycle();
        *slot = word(moved.node) | (barrier.tagged ? 1 : 0);

        gc.step_until(TACTUS_PHASE_MARK);
        roots[1] = moved.node;
        barrier.clear(gc.mutator, slot);
        BOOST_TEST(*slot == 0U);
        gc.finish_cycle();
        BOOST_TEST(!moved.dead());
    }
}

BOOST_FIXTURE_TEST_CASE(a_failed_compare_and_swap_changes_nothing, TestHeap) {
    Local<Node> head(mutator, list(3));
    BOOST_TEST(!tactus_compare_and_swap(mutator, &head->next, *head, nullptr));
    BOOST_TEST(!tactus_compare_and_swap_tagged(mutator, &head->next, 0, 2));
    BOOST_TEST(is_intact_list(*head, 3));
}

BOOST_FIXTURE_TEST_CASE(shifting_an_array_while_it_is_scanned_loses_nothing, TestHeap) {
    constexpr size_t length = 3000;
    Local<void *> slots(mutator, array(length));
    std::vector<Watched> elements;
    for (size_t i = 0; i < length; ++i) {
        store(&(*slots)[i], elements.emplace_back(watched()).node);
    }
    for (const bool down : {true, false}) {
        while (tactus_step(mutator, 50)) {
            void *carried = (*slots)[down ? 0 : length - 1];
            tactus_copy(mutator, *slots + !down, *slots + down, length - 1, TACTUS_SLOT_PLAIN);
            store(&(*slots)[down ? length - 1 : 0], carried);
            std::rotate(elements.begin(), down ? elements.begin() + 1 : elements.end() - 1,
                        elements.end());
        }
    }
    BOOST_TEST(
        std::equal(elements.begin(), elements.end(), *slots, [](Watched element, void *held) {
            return !element.dead() && element.node == held;
        }));
}

BOOST_FIXTURE_TEST_CASE(an_object_made_in_any_phase_survives_the_cycle, TestHeap) {
    Local<Node, 2> roots(mutator, list(3000));
    make_garbage(MiB);
    finish_cycle();
    size_t length = 0;
    for (; tactus_step(mutator, 10); ++length) {
        Node *first = node(length);
        first->next = roots[1];
        roots[1] = first;
    }
    make_garbage(2 * MiB);
    BOOST_TEST(length > 10U);
    BOOST_TEST(is_intact_list(roots[1], length));
}

BOOST_FIXTURE_TEST_CASE(a_trace_callback_stops_and_resumes_and_has_a_barrier, TestHeap) {
    std::vector<void *> entries(20'000);
    Local<void, 2> roots(mutator, tactus_alloc(mutator, Table::type(*this)));
    collect(); // traces it while it is all zero
    static_cast<Table *>(roots[0])->entries = &entries;
    const Watched kept = watched();
    entries[entries.size() - 2] = kept.node;
    const Watched moved = watched();
    entries.back() = moved.node;

    step_until(TACTUS_PHASE_MARK);
    roots[1] = moved.node;
    tactus_shade(mutator, std::exchange(entries.back(), nullptr));
    BOOST_TEST(finish_cycle(200) > 20U);
    BOOST_TEST((!kept.dead() && !moved.dead()));
}

// The marker streams through such objects until one turns out to have too much to report.
BOOST_AUTO_TEST_CASE(a_long_trace_among_many_short_ones_loses_nothing) {
    for (const size_t width : {63U, 64U, 99U, 250U}) {
        BOOST_TEST_INFO_SCOPE("width " << width);
        TestHeap gc;
        tactus_type *type = Table::type(gc);
        std::vector<std::vector<void *>> entries(6000);
        Local<void> head(gc.mutator);
        tactus_no_collection_begin(gc.mutator);
        for (std::vector<void *> &own : entries) {
            own = {*head};
            *head = tactus_alloc(gc.mutator, type);
            static_cast<Table *>(*head)->entries = &own;
        }
        std::vector<Watched> kept;
        for (const size_t index : {0U, 4000U, 5000U}) {
            while (entries[index].size() < width) {
                entries[index].push_back(kept.emplace_back(gc.watched()).node);
            }
        }
        tactus_no_collection_end(gc.mutator);
        gc.collect();
        BOOST_TEST(std::ranges::count(kept, true, &Watched::dead) == 0);
    }
}

BOOST_FIXTURE_TEST_CASE(a_long_array_is_scanned_in_pieces, TestHeap) {
    Local<void *> slots(mutator, array(1'000'000));
    const Watched last = watched();
    store(&(*slots)[999'999], last.node);
    BOOST_TEST(run_cycle(1000) > 100U);
    BOOST_TEST(!last.dead());
}

// Each size reuses the blocks of the one before, whose marks lay in the other part of the table.
BOOST_FIXTURE_TEST_CASE(an_array_keeps_just_its_leaves_whatever_their_size_and_order, TestHeap) {
    constexpr size_t count = 1500;
    for (const size_t cell_bytes : {16U, 256U, 240U, 4096U, 32U, 1024U}) {
        Local<void *> leaves(mutator, array(count));
        collect();
        const size_t without = stats().used_bytes;
        for (size_t i = 0; i < count; ++i) {
            if (i == count / 2) {
                finish_cycle();
                tactus_step(mutator, 1); // the rest are born marked
                tactus_no_collection_begin(mutator);
            }
            store(&(*leaves)[i], tactus_alloc_array(mutator, bytes_type, cell_bytes - 8));
        }
        tactus_no_collection_end(mutator);
        finish_cycle();
        BOOST_TEST(stats().used_bytes == without + count * cell_bytes);

        std::shuffle(*leaves + count / 3, *leaves + count / 2, std::mt19937(1));
        for (size_t i = 0; i < count; i += 3) {
            store(&(*leaves)[i], nullptr);
        }
        run_cycle();
        BOOST_TEST(stats().used_bytes == without + count / 3 * 2 * cell_bytes);
    }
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
    for (const size_t i : {size_t{0}, size_t{1}, size_t{8}, size_t{9}}) {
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
    for (const size_t end : {size_t{0}, size_t{1}}) {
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
    for (const size_t size : {size_t{100}, size_t{5000}, MiB}) {
        tactus_alloc_array(gc.mutator, gc.bytes_type, size);
    }
    BOOST_TEST(!*dead);
    BOOST_TEST(
        (in_node != nullptr && *in_arrays[0] == 42 && *in_arrays[1] == 42 && *in_arrays[2] == 42));
}

BOOST_AUTO_TEST_CASE(conservative_scanning_ignores_words_that_point_at_no_object) {
    TestHeap gc(conservative);
    std::vector<uintptr_t> hidden;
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

BOOST_AUTO_TEST_CASE(a_full_mark_stack_loses_nothing) {
    for (const unsigned threads : {1U, 2U}) {
        TestHeap gc([&](tactus_config &config) {
            config.mark_stack_bytes = 1;
            config.gc_threads = threads;
        });
        const auto &cycles = gc.record<MM_GCPostCycleEndEvent>();
        // Whichever way a marker goes along this comb, the teeth pile up behind it.
        constexpr size_t length = 400, width = 241;
        Local<void *> spine(gc.mutator);
        for (size_t i = 0; i < length; ++i) {
            void **next = gc.array(width);
            gc.store(&next[width / 2], *spine);
            *spine = next;
            for (size_t slot = 0; slot < width; ++slot) {
                if (slot != width / 2) {
                    Node *tooth = gc.list(2);
                    gc.store(&next[slot], tooth);
                }
            }
        }
        gc.run_cycle();
        BOOST_TEST(cycles.back().workStackOverflowOccured == 1U);
        BOOST_TEST(cycles.back().workStackOverflowCount > 0U);

        gc.make_garbage(4 * MiB);
        size_t intact = 0;
        for (void **at = *spine; at != nullptr; at = static_cast<void **>(at[width / 2])) {
            for (size_t slot = 0; slot < width; ++slot) {
                intact += slot != width / 2 && is_intact_list(static_cast<Node *>(at[slot]), 2);
            }
        }
        BOOST_TEST(intact == length * (width - 1));
    }
}

BOOST_AUTO_TEST_SUITE_END()
