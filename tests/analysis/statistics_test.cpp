#include "analysis/series.hpp"
#include "analysis/statistics.hpp"
#include "analysis/text/escape.hpp"
#include "analysis/text/words.hpp"
#include "tests/analysis/planted.hpp"

#include <tactus/replay.hpp>
#include <tactus/statistics.h>

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <random>

using namespace tactus::analysis;

namespace {

using Listener = std::unique_ptr<tactus_statistics, void (*)(tactus_statistics *)>;

Listener listen(J9HookInterface **hooks, const MM_InitializedEvent *initialized = nullptr) {
    return {tactus_statistics_create(hooks, initialized), tactus_statistics_destroy};
}

tactus_figures figures_of(const std::string &log) {
    tactus::Replay replay;
    const Listener listener = listen(replay.hooks());
    replay.read_bytes(log);
    return tactus_statistics_figures(listener.get());
}

// Tries a window at every tick.
Ns most_paused(const std::vector<bool> &paused, std::size_t window) {
    Ns within = 0;
    Ns most = 0;
    for (std::size_t tick = 0; tick < paused.size(); ++tick) {
        within += paused[tick] ? 1U : 0U;
        within -= tick >= window && paused[tick - window] ? 1U : 0U;
        most = std::max(most, within);
    }
    return most;
}

} // namespace

BOOST_AUTO_TEST_CASE(mmu_equals_that_of_trying_every_window) {
    for (unsigned seed = 1; seed <= 12; ++seed) {
        std::mt19937 random(seed);
        Mmu mmu({1, 7, 60, 500, 4000});
        std::vector<bool> paused;
        for (unsigned i = 0; i < 5000; ++i) {
            // The gaps shrink, so that the worst windows come after old pauses are forgotten.
            paused.insert(paused.end(), random() % (seed + 20 - i / 300), false);
            const Ns duration = random() % (seed + 2);
            mmu.add(paused.size(), duration, {});
            paused.insert(paused.end(), duration, true);
        }
        for (const Mmu::Window &window : mmu.windows()) {
            BOOST_CHECK_MESSAGE(window.worst_paused == most_paused(paused, window.length),
                                "seed " << seed << ", window " << window.length);
        }
    }
}

BOOST_AUTO_TEST_CASE(no_window_spans_two_runs) {
    Mmu mmu({100});
    mmu.add(970, 30, {});
    mmu.start_run();
    mmu.add(1000, 40, {});
    BOOST_TEST(mmu.windows()[0].worst_paused == 40U);
}

BOOST_AUTO_TEST_CASE(percentiles_are_within_one_percent_at_every_scale) {
    std::mt19937_64 random(1);
    for (const std::size_t count : {1U, 2U, 101U, 20'000U}) {
        Histogram histogram;
        std::vector<Ns> values(count);
        for (Ns &value : values) {
            const Ns bits = random();
            histogram.add(value = bits >> (random() % 64));
        }
        std::sort(values.begin(), values.end());
        for (const std::size_t per_mille : {1U, 250U, 500U, 990U, 999U, 1000U}) {
            const Ns exact = values[whole(std::ceil(real(count * per_mille) / 1000)) - 1];
            BOOST_TEST(histogram.percentile(per_mille) - exact <= exact / 100);
        }
    }
}

BOOST_AUTO_TEST_CASE(thinning_keeps_the_extreme_and_bounds_the_size) {
    Series series(Series::Keep::highest, 100);
    for (Ns time = 0; time < 100'000; ++time) {
        series.add(time, time == 54'321 ? 1000 : time % 17);
    }
    BOOST_TEST(series.points().size() <= 100U);
    BOOST_TEST(series.points().size() >= 50U);
    BOOST_TEST(std::ranges::max(series.points(), {}, &Series::Point::value).time == 54'321U);
}

BOOST_AUTO_TEST_CASE(a_live_run_gives_the_expected_figures) {
    const tactus::Hooks hooks;
    const Listener listener = listen(hooks);
    planted::Heap heap(hooks);
    heap.healthy_cycle(64 * mebibyte, 98);
    heap.run(second);
    heap.start_cycle();
    heap.pause(600 * microsecond, TACTUS_CAUSE_DONATED, 1000, 200 * microsecond);
    heap.run(20 * millisecond);
    BOOST_TEST(tactus_statistics_figures(listener.get()).mmu.over_1ms == 0.2,
               boost::test_tools::tolerance(1e-9));
    heap.collect_synchronously(OUT_OF_MEMORY_TRIGGER, 4 * millisecond);
    heap.end_cycle(80 * mebibyte);
    BOOST_TEST(!tactus_statistics_figures(listener.get()).finished);
    heap.shut_down();

    const tactus_figures figures = tactus_statistics_figures(listener.get());
    BOOST_TEST((figures.runs == 1 && figures.finished && figures.cycles == 2));
    BOOST_TEST(figures.policy == "metronome");
    BOOST_TEST(figures.elapsed_ms == 1564);
    BOOST_TEST(figures.sync_gcs == 1U);
    BOOST_TEST(figures.pauses.count == 100U);
    BOOST_TEST(figures.pauses.total_ms == 14.4);
    BOOST_TEST(figures.pauses.p50_ms == 0.1);
    BOOST_TEST(figures.pauses.p99_ms == 0.6);
    BOOST_TEST(figures.pauses.p999_ms == 4);
    BOOST_TEST(figures.time_to_stop.max_ms == 0.2);
    BOOST_TEST(figures.mmu.over_1ms == 0);
    BOOST_TEST(figures.mmu.over_10ms == 0.6);
    BOOST_TEST(figures.heap.max_bytes == planted::Heap::limit);
    BOOST_TEST(figures.heap.peak_after_gc_bytes == 80 * mebibyte);
}

BOOST_AUTO_TEST_CASE(what_a_log_cannot_tell_is_unknown) {
    const tactus_figures figures = figures_of(
        planted::Log("metronome").start_cycle().heartbeat("mark").heartbeat("sweep", 4).so_far());
    BOOST_TEST(figures.pauses.count == 180U);
    BOOST_TEST(figures.pauses.total_ms == 540);
    BOOST_TEST(figures.pauses.max_ms == 4);
    BOOST_TEST(std::isnan(figures.pauses.p50_ms));
    BOOST_TEST(std::isnan(figures.mmu.over_1s));
    BOOST_TEST(figures.allocated_bytes == TACTUS_UNKNOWN_BYTES);
    BOOST_TEST(figures.heap.peak_after_gc_bytes == TACTUS_UNKNOWN_BYTES);
    BOOST_TEST(!figures.finished);
}

BOOST_AUTO_TEST_CASE(times_are_read_and_said) {
    BOOST_TEST(parse_duration("300us") == 300 * microsecond);
    BOOST_TEST(parse_duration("0.29ms") == 290 * microsecond);
    BOOST_TEST(parse_duration("1.5min") == 90 * second);
    BOOST_TEST(parse_moment("1970-01-02 00:00:01.25").time == 86'401'250 * millisecond);
    for (const char *wrong : {"", "5", "-1ms", "1 parsec", "nanms", "1,5ms", "2026-02-30T10:00"}) {
        BOOST_CHECK_THROW(parse_moment(wrong), std::invalid_argument);
    }
    BOOST_CHECK_THROW(parse_percent("0.7"), std::invalid_argument);
    BOOST_CHECK_THROW(parse_percent("101%"), std::invalid_argument);
    BOOST_TEST(say_duration(41'250'000) == "41.25 ms");
    BOOST_TEST(say_duration(7500 * second) == "2 h 5 min");
    BOOST_TEST(say_duration(999'900, 3) == "1 ms");
    BOOST_TEST(say_bytes(1536) == "1.5 KiB");
    BOOST_TEST(say_count(1'234'567, "pause") == "1,234,567 pauses");
}

BOOST_AUTO_TEST_CASE(text_stays_text) {
    BOOST_TEST(printable("é\033[2J\xff\u009b\u202e\u202c\xe2\x82") ==
               "é\uFFFD[2J\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD");
    BOOST_TEST(html_text("<a href='x'>&") == "&#60;a href=&#39;x&#39;&#62;&#38;");
    BOOST_TEST(csv_field("mark") == "mark");
    BOOST_TEST(csv_field(" @SUM(A1)") == "' @SUM(A1)");
    BOOST_TEST(csv_field("=F(\"a\",1)") == "\"'=F(\"\"a\"\",1)\"");
}
