// When the background markers hold back.
#include "gc/heap.hpp"
#include "tests/gc/fixture.hpp"

#include <climits>

using namespace gc_test;

BOOST_AUTO_TEST_SUITE(background)

// The thread that asks is itself runnable, so one CPU is never enough.
BOOST_FIXTURE_TEST_CASE(a_marker_waits_for_an_idle_cpu_only_if_told_how_many_there_are, TestHeap,
                        *boost::unit_test::precondition([](boost::unit_test::test_unit_id) {
                            return tactus::gc::os::runnable_threads() != 0;
                        })) {
    for (const unsigned shared_cpus : {0U, 1U, UINT_MAX}) {
        tactus::gc::Background markers(1, shared_cpus, heap->tracing, heap->space.blocks());
        markers.wake_if_needed();
        BOOST_TEST(markers.is_useful() == (shared_cpus != 1));
    }
}

BOOST_AUTO_TEST_CASE(a_marker_that_was_asked_for_does_not_wait) {
    const TestHeap gc([](tactus_config &config) { config.gc_threads = 2; });
    BOOST_TEST(gc.heap->settings->shared_cpus() == 0U);
}

BOOST_AUTO_TEST_SUITE_END()
