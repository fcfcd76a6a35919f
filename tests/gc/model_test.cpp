// The seeded model test. TACTUS_TEST_SEED picks other seeds.
#include "tests/gc/fixture.hpp"
#include "tests/gc/model/model.hpp"

using namespace gc_test;

namespace {

void run_model(size_t threads, uint64_t rounds, const TestHeap::Adjust &adjust = nullptr) {
    const uint64_t first_seed = from_environment("TACTUS_TEST_SEED", 1);
    TestHeap gc([&](tactus_config &config) {
        config.max_bytes = 4 * MiB * threads;
        config.tagging = World::tagging;
        config.soft_reference_age = 3;
        config.young_cycles = TACTUS_YOUNG_CYCLES_RANDOM;
        if (adjust) {
            adjust(config);
        }
    });
    World world(gc.mutator, threads);

    for (uint64_t round = 0; round < rounds; ++round) {
        run_models(gc.mutator, world, threads, first_seed + round * threads);
    }

    gc.collect();
    gc.collect();
    size_t reachable_bytes = 0;
    const auto add = [](const tactus_type *, size_t, size_t bytes, void *sum) {
        *static_cast<size_t *>(sum) += bytes;
    };
    BOOST_TEST(tactus_census(gc.mutator, add, &reachable_bytes));
    BOOST_TEST(gc.stats().used_bytes == reachable_bytes);
    BOOST_TEST(reachable_bytes < 32 * KiB); // the board
    BOOST_TEST(gc.stats().cycles > 4 * rounds);
}

void with_markers(tactus_config &config) {
    config.gc_threads = 3;
    config.clock = {};
}

constexpr uint64_t rounds = sanitized ? 3 : 12;

} // namespace

BOOST_AUTO_TEST_SUITE(model)

BOOST_AUTO_TEST_CASE(one_mutator) { run_model(1, 2 * rounds); }

BOOST_AUTO_TEST_CASE(one_mutator_with_full_cycles_only) {
    run_model(1, rounds,
              [](tactus_config &config) { config.young_cycles = TACTUS_YOUNG_CYCLES_NEVER; });
}

BOOST_AUTO_TEST_CASE(one_mutator_with_background_markers) { run_model(1, rounds, with_markers); }

BOOST_AUTO_TEST_CASE(one_mutator_under_stress_and_verification) {
    run_model(1, 1, [](tactus_config &config) { config.stress = config.verify = true; });
}

BOOST_AUTO_TEST_CASE(one_mutator_with_the_least_mark_stack) {
    run_model(1, rounds, [](tactus_config &config) { config.mark_stack_bytes = 1; });
}

BOOST_AUTO_TEST_CASE(four_mutators) { run_model(4, rounds / 3); }

BOOST_AUTO_TEST_CASE(four_mutators_with_background_markers) {
    run_model(4, rounds / 3, with_markers);
}

BOOST_AUTO_TEST_SUITE_END()
