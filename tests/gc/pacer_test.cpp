// The pacer against a simulated heap: no memory, no threads and no real clock.
#include "gc/heap/geometry.hpp"
#include "gc/pace/pacer.hpp"
#include "gc/pace/utilization.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <deque>
#include <random>
#include <utility>
#include <vector>

using namespace tactus::gc;

namespace {

constexpr double mebibyte = MiB;
constexpr double target = 0.7;

struct Program {
    double live = 64 * mebibyte;
    double (*bytes_per_ns)(double seconds) = [](double) { return 0.5; };
    HeapSizes sizes{.limit = 256 * MiB, .ceiling = 256 * MiB};
    double background_speed = 0; // work per ns; increments do 0.1
    double donated_share = 0;
    double speed_while_marking = 1;
    double bytes_per_work = 32;
    double faulting_ns_per_byte = 0; // in the background
};

struct Result {
    double worst_utilization = 1; // over 10 ms
    double forced_ns = 0;
    double peak = 0;
    int cycles = 0;
};

// Time passes in short steps, each split between the program and the collector as the pacer asks.
class Simulation {
public:
    explicit Simulation(const Program &program)
        : program_(program), pacer_(program.sizes, target, 0) {}

    Result run(double seconds) {
        for (; now_ < seconds * 1e9; now_ += step_ns) {
            commit();
            observe();
            const double donated = program_.donated_share * step_ns;
            pacer_.note_offer(static_cast<uint64_t>(donated));
            const double share = collect(donated);
            const double bytes = program_.bytes_per_ns(now_ / 1e9) *
                                 (is_marking_ ? program_.speed_while_marking : 1) * (1 - share) *
                                 step_ns;
            occupied_ += bytes;
            allocated_ += bytes;
            measure(share);
        }
        return result_;
    }

private:
    static constexpr double step_ns = 100e3, increment_speed = 0.1;

    void observe() {
        pacer_.observe({.now_ns = static_cast<uint64_t>(now_),
                        .occupied = static_cast<size_t>(occupied_),
                        .committed = static_cast<size_t>(committed_),
                        .allocated = static_cast<uint64_t>(allocated_),
                        .increment_work = static_cast<uint64_t>(increment_work_),
                        .background_work = static_cast<uint64_t>(background_work_),
                        .faulting_ns = static_cast<uint64_t>(faulting_ns_),
                        .has_background = program_.background_speed > 0});
    }

    void commit() {
        committed_ = std::max(committed_, occupied_);
        const double wanted = static_cast<double>(pacer_.bytes_to_commit()) - committed_;
        if (program_.background_speed > 0 && wanted > 0) {
            const double ns_per_byte = std::max(program_.faulting_ns_per_byte, 1e-6);
            const double bytes = std::min(wanted, step_ns / ns_per_byte);
            committed_ += bytes;
            faulting_ns_ += bytes * ns_per_byte;
        }
    }

    double collect(double donated_ns) {
        if (!is_marking_ && pacer_.bytes_until_cycle() == 0) {
            pacer_.begin_cycle();
            is_marking_ = true;
            live_ = std::min(allocated_, program_.live); // the first bytes are the ones that stay
            garbage_ = occupied_ - live_;
            work_left_ = live_ / program_.bytes_per_work;
        } else if (is_marking_ && work_left_ <= 0) {
            pacer_.enter(Stage::sweeping);
            occupied_ -= garbage_;
            is_marking_ = false;
            is_swept_ = true;
        }
        if (std::exchange(is_swept_, false)) {
            observe();
            pacer_.end_cycle(static_cast<size_t>(live_));
            ++result_.cycles;
        }
        if (!is_marking_) {
            return 0;
        }
        const double share = pacer_.share(false);
        pacer_.note_pause(static_cast<uint64_t>(share * step_ns), false);
        pacer_.note_pause(static_cast<uint64_t>(donated_ns), true);
        const double in_pauses = (share * step_ns + donated_ns) * increment_speed;
        increment_work_ += in_pauses;
        background_work_ += program_.background_speed * step_ns;
        work_left_ -= in_pauses + program_.background_speed * step_ns;
        return share;
    }

    void measure(double share) {
        constexpr size_t window_steps = 100;
        window_.push_back(share);
        in_window_ += share;
        if (window_.size() > window_steps) {
            in_window_ -= window_.front();
            window_.pop_front();
        }
        result_.worst_utilization =
            std::min(result_.worst_utilization, 1 - in_window_ / window_steps);
        result_.forced_ns += share * step_ns;
        result_.peak = std::max(result_.peak, occupied_);
    }

    Program program_;
    Pacer pacer_;
    Result result_;
    bool is_marking_ = false, is_swept_ = false;
    double now_ = 0, occupied_ = 0, allocated_ = 0, live_ = 0, garbage_ = 0;
    double committed_ = 0, faulting_ns_ = 0;
    double work_left_ = 0, increment_work_ = 0, background_work_ = 0;
    std::deque<double> window_;
    double in_window_ = 0;
};

Result simulate(const Program &program) { return Simulation(program).run(8); }

void check_holds_target(const Program &program) {
    const Result result = simulate(program);
    BOOST_TEST(result.cycles >= 5);
    BOOST_TEST(result.worst_utilization >= target);
    BOOST_TEST(result.peak <= static_cast<double>(program.sizes.limit));
}

double stepped(double seconds) { return seconds < 4 ? 0.1 : 0.8; }
double bursty(double seconds) { return static_cast<int>(seconds * 50) % 10 < 2 ? 1.5 : 0.1; }

} // namespace

BOOST_AUTO_TEST_SUITE(pacer)

BOOST_AUTO_TEST_CASE(holds_its_target_on_a_steady_load) { check_holds_target({}); }

BOOST_AUTO_TEST_CASE(holds_its_target_on_a_stepped_load) {
    check_holds_target({.bytes_per_ns = stepped});
}

BOOST_AUTO_TEST_CASE(holds_its_target_on_a_bursty_load) {
    check_holds_target({.bytes_per_ns = bursty});
}

BOOST_AUTO_TEST_CASE(a_program_that_marking_slows_down_still_uses_its_room) {
    const Program program{.bytes_per_ns = [](double) { return 1.0; }, .speed_while_marking = 0.5};
    check_holds_target(program);
    BOOST_TEST(simulate(program).peak >= 220 * mebibyte);
}

BOOST_AUTO_TEST_CASE(a_background_marker_takes_over_the_work) {
    const Result alone = simulate({});
    const Result helped = simulate({.background_speed = 0.1});
    BOOST_TEST(helped.cycles >= 5);
    BOOST_TEST(helped.forced_ns < alone.forced_ns / 10);
}

BOOST_AUTO_TEST_CASE(a_starved_background_marker_is_not_relied_on) {
    check_holds_target({.background_speed = 0.001});
}

BOOST_AUTO_TEST_CASE(donated_time_replaces_forced_time) {
    BOOST_TEST(simulate({.donated_share = 0.5}).forced_ns < simulate({}).forced_ns / 5);
}

BOOST_AUTO_TEST_CASE(a_tight_heap_costs_utilization_but_does_not_fill) {
    const Result result = simulate({.bytes_per_ns = [](double) { return 3.0; },
                                    .sizes = {.limit = 96 * MiB, .ceiling = 96 * MiB}});
    BOOST_TEST(result.worst_utilization < target);
    BOOST_TEST(result.peak <= 96 * mebibyte);
}

BOOST_AUTO_TEST_CASE(without_a_ceiling_the_heap_stays_within_three_times_the_live_data) {
    const Result result = simulate({.sizes = {.limit = 8 * GiB}});
    BOOST_TEST(result.worst_utilization >= target);
    BOOST_TEST(result.peak <= 3 * 64 * mebibyte);
}

BOOST_AUTO_TEST_CASE(slow_pages_are_taken_only_as_fast_as_marking_pays_for_them) {
    for (const double background_speed : {0.0, 0.1}) {
        const auto peak_after = [&](double seconds, double bytes_per_work) {
            const Result result = Simulation({.bytes_per_ns = [](double) { return 2.0; },
                                              .background_speed = background_speed,
                                              .bytes_per_work = bytes_per_work,
                                              .faulting_ns_per_byte = 1.2})
                                      .run(seconds);
            BOOST_TEST(result.worst_utilization >= target);
            return result.peak / Program().live;
        };
        BOOST_TEST(peak_after(0.3, 4096) < 1.6);
        BOOST_TEST(peak_after(0.3, 64) > 2);
        BOOST_TEST(peak_after(20, 4096) > 2);
    }
}

BOOST_AUTO_TEST_CASE(running_out_of_blocks_takes_all_the_time_whatever_cells_are_free) {
    Pacer pacer({.limit = 256 * MiB, .ceiling = 256 * MiB}, target, 0);
    pacer.observe({.now_ns = 1, .occupied = 64 * MiB});
    pacer.begin_cycle();
    BOOST_TEST(pacer.share(false) < 1);
    pacer.observe({.now_ns = 2, .occupied = 64 * MiB, .is_running_out = true});
    BOOST_TEST(pacer.share(false) == 1);
}

BOOST_AUTO_TEST_CASE(a_young_cycle_that_may_free_nothing_leaves_room_for_a_full_one) {
    constexpr size_t limit = 256 * MiB, live = 100 * MiB, young = 80 * MiB;
    constexpr double step_ns = 100e3, bytes_per_ns = 2, work_per_ns = 0.1, work_per_byte = 1.0 / 32;
    Pacer pacer({.limit = limit, .ceiling = limit}, target, 0);
    Load load{.occupied = live, .has_young_cycles = true};
    const auto mark = [&](size_t bytes, double allocation_rate) {
        for (double left = static_cast<double>(bytes) * work_per_byte; left > 0;) {
            const double paused_ns = pacer.share(true) * step_ns;
            const auto allocated = static_cast<size_t>((step_ns - paused_ns) * allocation_rate);
            load.now_ns += static_cast<uint64_t>(step_ns);
            load.occupied += allocated;
            load.allocated += allocated;
            load.increment_work += static_cast<uint64_t>(paused_ns * work_per_ns);
            left -= paused_ns * work_per_ns;
            pacer.note_pause(static_cast<uint64_t>(paused_ns), false);
            pacer.observe(load);
        }
        pacer.enter(Stage::sweeping);
    };
    pacer.observe(load);
    pacer.begin_cycle();
    mark(live, 0);
    pacer.end_cycle(live);

    load.occupied += young;
    pacer.observe(load);
    pacer.begin_young_cycle(young);
    mark(young, bytes_per_ns);
    BOOST_TEST(limit - load.occupied > (limit - live - young) / 3);

    // Nor may its sweep take the last of the heap at leisure.
    BOOST_TEST(pacer.share(false) < pacer.allowed_share());
    load.occupied = limit - MiB;
    pacer.observe(load);
    BOOST_TEST(pacer.share(false) == 1);
}

BOOST_AUTO_TEST_CASE(the_tracker_never_understates_the_pauses_in_a_window) {
    std::mt19937_64 random(1);
    UtilizationTracker tracker;
    std::vector<std::pair<uint64_t, uint64_t>> pauses;
    int compactions = 0;
    for (uint64_t now = 100'000; pauses.size() < 2000;) {
        const uint64_t since = now - 100'000;
        uint64_t exact = 0;
        for (const auto &[start, end] : pauses) {
            exact += std::max(end, since) - std::max(start, since);
        }
        const uint64_t tracked = tracker.paused_since(since);
        BOOST_REQUIRE(compactions == 0 ? tracked == exact : tracked >= exact);
        if (tracker.is_full()) {
            tracker.compact();
            ++compactions;
        }
        const uint64_t start = now + random() % (pauses.size() < 1000 ? 1000 : 100);
        now = start + 1 + random() % 50;
        tracker.record(start, now);
        pauses.emplace_back(start, now);
    }
    BOOST_TEST(compactions > 0);
}

BOOST_AUTO_TEST_SUITE_END()
