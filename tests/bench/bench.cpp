// That the benchmark's arithmetic is right and its workloads run. Nothing here is about speed.
#include "bench/gc/meter.hpp"
#include "bench/table.hpp"
#include "tests/support/files.hpp"

#include <algorithm>
#include <random>
#include <set>

using namespace support;
using namespace tactus::bench;

namespace {

Outcome run_gc(const std::string &flags) {
    return run_shell(shell_word(program("tactus-bench")) + " gc --scale 0.01 --churn 0.002 " +
                     flags);
}

Table rows_of(const std::string &flags) {
    const Outcome outcome = run_gc("--json --runs 1 " + flags);
    BOOST_TEST_REQUIRE(outcome.exit_code == 0, outcome.err);
    return from_json(outcome.out);
}

std::set<std::string> distinct(const Table &table, const char *field) {
    std::set<std::string> texts;
    for (const Row &row : table) {
        if (row.find(field) != nullptr) {
            texts.insert(row.get<std::string>(field));
        }
    }
    return texts;
}

} // namespace

BOOST_AUTO_TEST_CASE(mmu_agrees_with_trying_every_window) {
    constexpr uint64_t tick_ns = 10'000; // so that three ticks or more are a gap
    std::mt19937 random(1);
    for (int run = 0; run < 50; ++run) {
        Meter meter;
        meter.start(0);
        std::vector<bool> in_gap;
        while (in_gap.size() < 400) {
            const size_t ticks = random() % 8 == 0 ? 1 + random() % 30 : 2;
            in_gap.insert(in_gap.end(), ticks, ticks > 2);
            meter.read(in_gap.size() * tick_ns);
        }
        for (const ptrdiff_t window : {25, 50, 100}) {
            ptrdiff_t worst = 0;
            for (auto end = in_gap.begin() + window; end <= in_gap.end(); ++end) {
                worst = std::max(worst, std::count(end - window, end, true));
            }
            const auto length = static_cast<double>(window);
            BOOST_TEST(meter.mmu(length / 100) == 1 - static_cast<double>(worst) / length);
        }
    }
}

BOOST_AUTO_TEST_CASE(medians_and_percentiles) {
    BOOST_TEST(median({4, 1, 9}) == 4);
    BOOST_TEST(median({4, 1, 9, 2}) == 3);
    BOOST_TEST(percentile({4, 1, 9, 2}, 0.75) == 4);
    BOOST_TEST(percentile({4, 1, 9, 2}, 0.999) == 9);
}

BOOST_AUTO_TEST_CASE(every_collector_reports_every_figure_and_one_checksum) {
    const TemporaryFolder folder;
    const Table table = rows_of("--plot " + shell_word(folder / "mmu.svg"));
    BOOST_TEST(table.size() == 3 * 7U);
    BOOST_TEST(distinct(table, "checksum").size() == 3U);
    for (const Row &row : table) {
        for (const char *figure :
             {"wall_s", "cpu_s", "max_gap_ms", "p999_gap_ms", "mmu_10ms", "peak_rss_mib"}) {
            BOOST_TEST(row.get(figure) >= 0);
        }
    }
    const std::string count_curves = "xmllint --xpath 'count(//*[@points])' ";
    BOOST_TEST(std::stoi(run_shell(count_curves + shell_word(folder / "mmu.svg")).out) == 3 * 7);
}

BOOST_AUTO_TEST_CASE(every_other_workload_runs) {
    const Table table = rows_of("--groups pauses,threads,untuned,marking,costs,interfaces");
    BOOST_TEST(distinct(table, "workload").size() == 26U);
    BOOST_TEST(rows_of("--groups crowded --workloads window").size() == 8U);
}

BOOST_AUTO_TEST_CASE(a_failed_run_fails_the_benchmark) {
    const Outcome outcome = run_gc("--workloads trees --collectors tactus --options=-Xnonsense");
    BOOST_TEST(outcome.exit_code == 1);
    BOOST_TEST(outcome.err.contains("-Xnonsense"));
}
