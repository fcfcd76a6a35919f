#pragma once

#include <tactus/gc.hpp>

#include <boost/test/unit_test.hpp>

namespace cpp_api {

// The default reaction to a misuse aborts, which fails the test.
inline tactus_config small_heap(bool verify = true, bool stress = true) {
    tactus_config config = tactus_config_default();
    config.max_bytes = 16 << 20;
    config.verify = verify;
    config.stress = stress;
    config.stress_seed = 1;
    return config;
}

// Runs a test on a fresh heap in each mode.
inline void in_every_mode(void (*test)(tactus::Heap &)) {
    for (const tactus_config &config :
         {small_heap(false, false), small_heap(true, false), small_heap(true, true)}) {
        BOOST_TEST_CONTEXT("verify " << config.verify << ", stress " << config.stress) {
            tactus::Heap heap(config);
            const tactus::Mutator mutator(heap);
            test(heap);
        }
    }
}

#define HEAP_TEST(name)                                                                            \
    static void name##_on(tactus::Heap &heap);                                                     \
    BOOST_AUTO_TEST_CASE(name) { cpp_api::in_every_mode(name##_on); }                              \
    static void name##_on([[maybe_unused]] tactus::Heap &heap)

// Counts its live instances, so that a test sees both a leak and an early death.
struct Counted {
    explicit Counted(int its_value = 0) : value(its_value) { ++alive; }
    Counted(const Counted &) = delete;
    ~Counted() {
        --alive;
        value = -1;
    }

    static inline thread_local int alive = 0;
    int value;
    using Layout = tactus::Layout<Counted>;
};

inline int alive_after_collecting() {
    tactus::collect();
    return Counted::alive;
}

} // namespace cpp_api
