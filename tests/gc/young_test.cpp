// Young cycles: what they keep, what they free, and when the collector chooses them.
#include "tests/gc/fixture.hpp"

#include <tactus/gc.hpp>

#include <span>
#include <thread>

using namespace gc_test;

namespace {

// Has enough old objects for young cycles to be tried, and a cycle behind it that kept cards.
class OldHeap : public TestHeap {
public:
    static constexpr size_t old_nodes = 8 * MiB / sizeof(Node);

    explicit OldHeap(const Adjust &adjust = nullptr)
        : TestHeap([&](tactus_config &config) {
              config.max_bytes = 64 * MiB;
              if (adjust) {
                  adjust(config);
              }
          }),
          old(mutator, list(old_nodes)) {
        collect();
        // A slow full cycle is not soon repeated just because time has passed.
        const uint64_t usual = clock.ns_per_reading.exchange(1000 * ms);
        collect();
        clock.ns_per_reading = usual;
    }

    [[nodiscard]] uint64_t full_cycles() const { return stats().cycles; }
    [[nodiscard]] uint64_t all_cycles() const { return stats().cycles + stats().young_cycles; }

    void run_until_a_cycle_ends() {
        for (const uint64_t before = all_cycles(); all_cycles() == before;) {
            make_garbage(16 * KiB);
        }
    }

    void run_young_cycle() {
        const uint64_t before = stats().young_cycles;
        run_until_a_cycle_ends();
        BOOST_REQUIRE(stats().young_cycles == before + 1);
    }

    Watched old_garbage() {
        const Watched garbage = watched();
        store(&old->other, garbage.node);
        run_young_cycle();
        store(&old->other, nullptr);
        return garbage;
    }

    Local<Node> old;
};

struct NativeHolder {
    void **reference;
};

bool trace_native(const void *object, size_t, tactus_visitor *visitor) {
    void **reference = static_cast<const NativeHolder *>(object)->reference;
    tactus_visit(visitor, reference != nullptr ? *reference : nullptr);
    return false;
}

tactus_type *native_holder_type(TestHeap &gc) {
    tactus_type_spec spec{};
    spec.name = "NativeHolder";
    spec.size = sizeof(NativeHolder);
    spec.trace = trace_native;
    return gc.type(spec);
}

struct Leaf {
    explicit Leaf(bool &flag) : destroyed(flag) {}
    ~Leaf() { destroyed = true; }
    bool &destroyed;
    using Layout = tactus::Layout<Leaf>;
};

// Turns old between its allocation and the making of its field.
struct SlowToBuild {
    explicit SlowToBuild(bool &flag) : leaf((tactus::collect(), tactus::make<Leaf>(flag))) {}
    tactus::Member<Leaf> leaf;
    using Layout = tactus::Layout<SlowToBuild, &SlowToBuild::leaf>;
};

} // namespace

BOOST_AUTO_TEST_SUITE(young_cycles)

BOOST_AUTO_TEST_CASE(a_young_cycle_frees_young_garbage_and_leaves_old_garbage_to_a_full_one) {
    OldHeap gc;
    const Watched once_kept = gc.old_garbage();
    const Watched never_kept = gc.watched();
    const auto &ends = gc.record<MM_GCPostCycleEndEvent>();
    gc.run_young_cycle();
    BOOST_TEST(never_kept.dead());
    BOOST_TEST(!once_kept.dead());
    BOOST_TEST(ends.at(0).cycleType == UDATA{TACTUS_CYCLE_SCAVENGE});

    while (!once_kept.dead()) {
        gc.make_garbage(1 * MiB);
        BOOST_REQUIRE(gc.stats().allocated_bytes < 256 * MiB);
    }
    gc.finish_cycle();
    BOOST_TEST(ends.back().cycleType == UDATA{TACTUS_CYCLE_GLOBAL});
    BOOST_TEST(is_intact_list(*gc.old, OldHeap::old_nodes));
}

BOOST_AUTO_TEST_CASE(a_young_sweep_passes_over_blocks_that_are_full_of_old_objects) {
    OldHeap gc([](tactus_config &config) { config.young_cycles = TACTUS_YOUNG_CYCLES_RANDOM; });
    size_t work = 0;
    gc.on<MM_MetronomeIncrementEndEvent>([&](const auto &event) { work += event.workDone; });
    while (gc.stats().young_cycles == 0) {
        work = 0;
        gc.run_cycle();
    }
    constexpr size_t old_blocks = OldHeap::old_nodes * sizeof(Node) / (16 * KiB);
    BOOST_TEST(work < old_blocks / 2);
}

BOOST_AUTO_TEST_CASE(a_native_stack_keeps_an_old_object_that_young_cycles_did_not_sweep) {
    OldHeap gc([](tactus_config &config) { config.conservative_stacks = true; });
    gc.run_young_cycle();
    Node *volatile head = *gc.old;
    for (size_t skipped = 0; skipped < OldHeap::old_nodes / 2; ++skipped) {
        head = head->next;
    }
    *gc.old = nullptr;
    gc.collect();
    BOOST_TEST(gc.stats().live_bytes >= OldHeap::old_nodes / 2 * sizeof(Node));
    BOOST_TEST(is_intact_list(head, OldHeap::old_nodes / 2));
}

BOOST_AUTO_TEST_CASE(a_program_that_allocates_slowly_gets_full_cycles) {
    OldHeap gc;
    gc.run_young_cycle();
    gc.clock.now_ns += 3'600'000 * ms;
    const uint64_t full = gc.full_cycles();
    gc.run_until_a_cycle_ends();
    BOOST_TEST(gc.full_cycles() == full + 1);
}

BOOST_AUTO_TEST_CASE(each_kind_of_store_into_any_part_of_an_old_array_is_remembered) {
    constexpr size_t length = 100'000;
    OldHeap gc;
    Local<void *> array(gc.mutator, gc.array(length));
    gc.run_young_cycle();
    std::vector<Watched> stored;
    for (const size_t index : {0UZ, 127UZ, 128UZ, 2048UZ, length - 1}) {
        gc.store(*array + index, stored.emplace_back(gc.watched()).node);
    }
    BOOST_TEST(tactus_compare_and_swap(gc.mutator, *array + 5000, nullptr,
                                       stored.emplace_back(gc.watched()).node));
    {
        constexpr size_t copied = 300;
        Local<Node, copied> source(gc.mutator);
        for (size_t i = 0; i < copied; ++i) {
            source[i] = stored.emplace_back(gc.watched()).node;
        }
        tactus_copy(gc.mutator, *array + 10'100, &source[0], copied, TACTUS_SLOT_PLAIN);
    }
    gc.run_young_cycle();
    gc.run_young_cycle();
    BOOST_TEST(std::ranges::count(stored, true, &Watched::dead) == 0);
}

BOOST_AUTO_TEST_CASE(a_lone_store_at_either_end_of_a_deck_is_remembered) {
    constexpr size_t deck_bytes = 1 * MiB, length = 4 * deck_bytes / sizeof(void *);
    OldHeap gc;
    Local<void *> array(gc.mutator, gc.array(length));
    gc.collect();
    const size_t to_boundary = -reinterpret_cast<uintptr_t>(*array) % deck_bytes;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): bytes to slots
    void **first_of_deck = *array + (to_boundary + 2 * deck_bytes) / sizeof(void *);
    for (void **slot : {first_of_deck, first_of_deck - 1}) {
        gc.run_young_cycle(); // takes the earlier stamps off
        const Watched young = gc.watched();
        gc.store(slot, young.node);
        gc.run_young_cycle();
        BOOST_TEST(!young.dead());
    }
}

BOOST_AUTO_TEST_CASE(leaves_that_an_array_held_during_their_first_cycle_leave_no_marks_behind) {
    constexpr size_t count = 20'000;
    OldHeap gc;
    Local<void *> array(gc.mutator, gc.array(count));
    tactus_step(gc.mutator, 1);
    tactus_no_collection_begin(gc.mutator);
    for (void *&slot : std::span(*array, count)) {
        gc.store(&slot, tactus_alloc_array(gc.mutator, gc.bytes_type, 8));
    }
    tactus_no_collection_end(gc.mutator);
    gc.finish_cycle();
    for (void *&slot : std::span(*array, count)) {
        gc.store(&slot, nullptr);
    }
    gc.run_young_cycle();

    Local<Node> in_their_place(gc.mutator, gc.list(count));
    gc.run_young_cycle();
    gc.run_young_cycle();
    BOOST_TEST(is_intact_list(*in_their_place, count));
}

BOOST_AUTO_TEST_CASE(what_is_born_during_a_cycle_stays_young) {
    OldHeap gc;
    tactus_start_cycle(gc.mutator);
    BOOST_REQUIRE(gc.stats().phase == TACTUS_PHASE_MARK);
    const Watched dropped = gc.watched(), kept = gc.watched();
    gc.store(&gc.old->other, kept.node);
    gc.finish_cycle();
    BOOST_TEST(!dropped.dead());
    gc.run_young_cycle();
    BOOST_TEST(dropped.dead());
    BOOST_TEST(!kept.dead());
}

BOOST_AUTO_TEST_CASE(an_old_object_may_gain_a_native_reference_with_no_barrier) {
    OldHeap gc;
    void *native = nullptr;
    Local<NativeHolder> holder(
        gc.mutator, static_cast<NativeHolder *>(tactus_alloc(gc.mutator, native_holder_type(gc))));
    holder->reference = &native;
    for (int i = 0; i < 4; ++i) {
        gc.run_young_cycle();
    }
    const Watched gained = gc.watched();
    native = gained.node;
    gc.run_young_cycle();
    BOOST_TEST(!gained.dead());
}

BOOST_AUTO_TEST_CASE(so_may_any_of_many_old_objects_that_lie_together) {
    OldHeap gc;
    tactus_type *type = native_holder_type(gc);
    std::vector<void *> references(6000);
    Local<void> head(gc.mutator);
    for (void *&reference : references) {
        auto *holder = static_cast<NativeHolder *>(tactus_alloc(gc.mutator, type));
        reference = std::exchange(*head, holder);
        holder->reference = &reference;
    }
    gc.collect();
    const Watched young = gc.watched();
    references[4000] = young.node;
    gc.run_young_cycle();
    BOOST_TEST(!young.dead());
}

BOOST_AUTO_TEST_CASE(a_store_by_a_thread_that_has_since_detached_is_remembered) {
    OldHeap gc;
    const Watched young = gc.watched();
    gc.store(&gc.old->other, young.node);
    tactus_leave(gc.mutator);
    std::thread([&] {
        tactus_mutator *second = tactus_attach(gc.heap, "second");
        Node *far = *gc.old;
        for (int i = 0; i < 10'000; ++i) {
            far = far->next;
        }
        tactus_store(second, &far->other, young.node);
        tactus_detach(second);
    }).join();
    tactus_enter(gc.mutator);
    gc.store(&gc.old->other, nullptr);
    gc.run_young_cycle();
    BOOST_TEST(!young.dead());
}

BOOST_AUTO_TEST_CASE(a_member_that_is_constructed_late_is_remembered) {
    bool destroyed = false;
    tactus_config config = tactus_config_default();
    config.young_cycles = TACTUS_YOUNG_CYCLES_RANDOM;
    tactus::Heap heap(config);
    const tactus::Mutator mutator(heap);
    tactus::Local<SlowToBuild> built;
    for (int round = 0; round < 8; ++round) {
        built = nullptr;
        tactus::collect();
        destroyed = false;
        built = tactus::make<SlowToBuild>(destroyed);
        while (tactus_step(mutator.get(), 1000)) {
        }
        BOOST_TEST(!destroyed);
    }
    BOOST_TEST(heap.stats().young_cycles > 0U);
}

BOOST_AUTO_TEST_CASE(the_verifier_finds_a_plain_write_to_an_old_object) {
    OldHeap gc([](tactus_config &config) { config.verify = true; });
    const Watched written = gc.watched();
    gc.old->other = written.node;
    gc.run_young_cycle();
    const std::string report = gc.take_misuses();
    BOOST_TEST(report.contains("missing barrier: the slot at offset 8"));
    BOOST_TEST(report.contains("written or overwritten without tactus_store"));
    BOOST_TEST(!written.dead());
}

BOOST_AUTO_TEST_CASE(cycles_that_the_host_starts_are_full) {
    OldHeap gc;
    gc.make_garbage(2 * MiB);
    const uint64_t young = gc.stats().young_cycles;
    tactus_start_cycle(gc.mutator);
    gc.make_garbage(2 * MiB);
    gc.finish_cycle();
    gc.run_cycle();
    BOOST_TEST(gc.stats().young_cycles == young);
}

BOOST_AUTO_TEST_CASE(an_explicit_collection_in_a_young_cycle_frees_old_garbage) {
    OldHeap gc;
    const Watched old = gc.old_garbage();
    while (gc.stats().phase == TACTUS_PHASE_IDLE) {
        gc.node();
    }
    gc.collect();
    BOOST_TEST(old.dead());
}

BOOST_AUTO_TEST_CASE(they_can_be_turned_off) {
    OldHeap gc([](tactus_config &config) { config.young_cycles = TACTUS_YOUNG_CYCLES_NEVER; });
    gc.make_garbage(64 * MiB);
    BOOST_TEST(gc.stats().cycles > 3U);
    BOOST_TEST(gc.stats().young_cycles == 0U);
}

BOOST_AUTO_TEST_CASE(they_stop_when_objects_outlive_them) {
    constexpr size_t length = 8 * KiB;
    OldHeap gc;
    Local<void *> ring(gc.mutator, gc.array(length));
    const auto churn_until = [&](uint64_t full_cycles) {
        for (size_t i = 0; gc.full_cycles() < full_cycles; ++i) {
            gc.store(*ring + i % length, tactus_alloc_array(gc.mutator, gc.bytes_type, 1000));
        }
    };
    churn_until(gc.full_cycles() + 2);
    const uint64_t young = gc.stats().young_cycles;
    churn_until(gc.full_cycles() + 5);
    BOOST_TEST(gc.stats().young_cycles == young);
}

BOOST_AUTO_TEST_CASE(they_stop_when_the_program_writes_all_over_the_old_objects) {
    OldHeap gc;
    const tactus_stats before = gc.stats();
    for (Node *node = *gc.old; node != nullptr; node = node->next) {
        gc.store(&node->other, node);
    }
    gc.run_until_a_cycle_ends();
    BOOST_TEST(gc.stats().young_cycles == before.young_cycles);
}

BOOST_AUTO_TEST_CASE(its_barrier_then_stops_stamping_in_mid_cycle_and_that_cycle_loses_nothing) {
    constexpr size_t length = 50'000;
    OldHeap gc;
    gc.store(&gc.old->other, gc.list(length));
    while (gc.stats().phase != TACTUS_PHASE_MARK) {
        gc.node();
    }
    const tactus_stats before = gc.stats();
    for (Node *node = gc.old->next; node != nullptr; node = node->next) {
        gc.store(&node->other, node);
    }
    while ((gc.mutator->barrier_jobs & TACTUS_BARRIER_STAMPS) != 0) {
        gc.node();
    }
    BOOST_TEST(gc.mutator->barrier_jobs == TACTUS_BARRIER_MARKS);

    gc.run_young_cycle();
    gc.run_until_a_cycle_ends();
    BOOST_TEST(gc.full_cycles() == before.cycles + 1);
    BOOST_TEST(is_intact_list(static_cast<Node *>(gc.old->other), length));
}

BOOST_AUTO_TEST_SUITE_END()
