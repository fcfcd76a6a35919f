// Barriers and tracing: what is reachable stays and the rest goes.
#include "tests/gc/fixture.hpp"

#include <algorithm>
#include <random>

using namespace gc_test;

namespace {

constexpr tactus_tagging low_bit{1, 1, ~uintptr_t{1}};
constexpr tactus_tagging nan_box{0xFFFF'0000'0000'0000, 0xFFFC'0000'0000'0000, 0xFFFF'FFFF'FFFF};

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
