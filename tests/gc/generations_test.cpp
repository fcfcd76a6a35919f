// The choice between young and full cycles, without a heap.
#include "gc/pace/generations.hpp"

#include <boost/test/unit_test.hpp>

using namespace tactus::gc;

BOOST_AUTO_TEST_SUITE(generations)

BOOST_AUTO_TEST_CASE(a_full_cycle_soon_follows_a_young_one_that_freed_nothing) {
    constexpr uint64_t ms = 1'000'000;
    for (const size_t promoted : {0 * MiB, 16 * MiB}) {
        Generations generations;
        generations.begin_cycle(CycleKind::full, {0, 64 * MiB, 0});
        generations.end_full_cycle(64 * MiB, 0, {ms, 64 * MiB, 1'000'000});
        generations.begin_cycle(CycleKind::young, {4 * ms, 80 * MiB, 1'000'000});
        generations.end_young_cycle(64 * MiB + promoted, {5 * ms, 80 * MiB, 1'000'100});
        const CycleKind next = generations.choose({10 * ms, 100 * MiB, 1'000'100}, 100 * MiB, true);
        BOOST_TEST((next == CycleKind::full) == (promoted != 0));
    }
}

BOOST_AUTO_TEST_CASE(with_no_room_to_fail_a_young_cycle_needs_a_sign_that_objects_die_young) {
    const auto after_full_cycles = [](size_t live_before, size_t dead_old, bool has_room) {
        Generations generations;
        generations.begin_cycle(CycleKind::full, {0, 64 * MiB, 0});
        generations.end_full_cycle(live_before, 0, {});
        generations.begin_cycle(CycleKind::full, {0, 96 * MiB, 0});
        generations.end_full_cycle(64 * MiB, dead_old, {1'000'000, 96 * MiB, 0});
        const CycleKind next = generations.choose({1'000'000, 112 * MiB, 0}, 32 * MiB, has_room);
        return generations.wants_cards() ? next : CycleKind::full;
    };
    BOOST_TEST((after_full_cycles(64 * MiB, 0, false) == CycleKind::young));
    BOOST_TEST((after_full_cycles(32 * MiB, 0, false) == CycleKind::full));
    BOOST_TEST((after_full_cycles(32 * MiB, 0, true) == CycleKind::young));
    BOOST_TEST((after_full_cycles(64 * MiB, 32 * MiB, true) == CycleKind::full));
}

BOOST_AUTO_TEST_CASE(young_cycles_that_failed_are_tried_again_only_with_room_to_fail) {
    Generations generations;
    const auto run_full_cycle = [&] {
        generations.begin_cycle(CycleKind::full, {});
        generations.end_full_cycle(64 * MiB, 0, {});
    };
    run_full_cycle();
    generations.note_no_room_to_fail();
    BOOST_TEST(generations.wants_cards());
    generations.note_stamped(64 * MiB);
    BOOST_TEST(!generations.wants_cards());
    while (!generations.wants_cards()) {
        run_full_cycle();
    }
    generations.note_no_room_to_fail();
    BOOST_TEST(!generations.wants_cards());
}

BOOST_AUTO_TEST_SUITE_END()
