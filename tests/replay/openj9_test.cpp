// What OpenJ9's stanzas become.
#include "tests/replay/logs.hpp"
#include "tests/support/files.hpp"

#include <cmath>

using namespace logs;

namespace {

constexpr std::uint64_t largest = UINT64_MAX;

const std::string metronome =
    support::read_file(support::source_file("tests/fuzz/seeds/log/metronome.xml"));

tactus_foreign_pause_event only_pause(const Replayed &log) {
    const auto pauses = log.events.all<tactus_foreign_pause_event>();
    BOOST_REQUIRE(pauses.size() == 1);
    return pauses[0];
}

std::string with_inside(const std::string &stanzas) { return Gencon().pause(4000, stanzas); }

} // namespace

BOOST_AUTO_TEST_SUITE(openj9)

BOOST_AUTO_TEST_CASE(a_pause_is_an_increment) {
    const Replayed log(Gencon().file({4250}));
    BOOST_TEST(log.order() == "run_start initialized increment_start cycle_start collection "
                              "cycle_end foreign_pause increment_end mutators_resumed run_end");
    BOOST_TEST(log.pauses() == Durations{4250});
    BOOST_TEST(log.pause_starts() == Durations{1'000'000});
    BOOST_TEST(log.events.all<MM_MetronomeIncrementStartEvent>()[0].exclusiveAccessTime == 50U);
    BOOST_TEST(log.events.all<MM_GCCycleStartEvent>()[0].commonData->tenureFreeBytes == 1000U);
    BOOST_TEST(log.finished());

    const auto pause = only_pause(log);
    BOOST_TEST(pause.kind == "scavenge");
    BOOST_TEST(pause.cycleType == TACTUS_CYCLE_SCAVENGE);
    BOOST_TEST(pause.cause == TACTUS_PAUSE_ALLOCATION);
    BOOST_TEST(pause.reason == "nursery");
    BOOST_TEST(pause.requestedBytes == 24U);
    BOOST_TEST(pause.collectionNs == 500'000U);
    BOOST_TEST(pause.before.usedBytes == 7000U);
    BOOST_TEST(pause.after.usedBytes == 6000U);
    BOOST_TEST(pause.after.totalBytes == 9000U);
    BOOST_TEST(pause.allocatedBytes == 500U);
    BOOST_TEST(pause.lastThread == "main");
}

BOOST_AUTO_TEST_CASE(settings_carry_only_the_collectors_options) {
    const Replayed log(replaced(Gencon().file({}), "<vmargs>",
                                R"(<vmargs><vmarg name="-Xms8k -Dkey=secret" />
        <vmarg name="-verbose:class" /><vmarg name="-Xlog:class+load:file=secret" />
        <vmarg name="-Xmxcl9" /><vmarg name="-verbose:gc" /><vmarg name="-Xmaxf0.6" />
        <vmarg name="-Xmso1m" /><vmarg name="-XX:OnOutOfMemoryError=notify secret" />)"));
    const auto settings = log.events.all<MM_InitializedEvent>().at(0);
    BOOST_TEST(settings.gcPolicy == "-Xgcpolicy:gencon");
    BOOST_TEST(settings.version == "5e1f0c2_CMPRSS");
    BOOST_TEST(settings.maxHeapSize == 0x4000U);
    BOOST_TEST(settings.numCPUs == 4U);
    BOOST_TEST(settings.wallClockNs == 1'772'323'200'000'000'000);
    const std::vector<std::string> options(settings.vmargs, settings.vmargs + settings.vmargCount);
    BOOST_TEST(options ==
               (std::vector<std::string>{"-Xms8k", "-verbose:gc", "-Xmaxf0.6", "-Xmx16k"}));
}

BOOST_AUTO_TEST_CASE(what_the_log_lacks_is_unknown) {
    const Replayed log(
        R"(<exclusive-end id="9" timestamp="2026-03-01T00:00:01.000" durationms="2.5" />)");
    BOOST_TEST(log.pauses() == Durations{2500});
    BOOST_TEST(!log.events.all<tactus_run_start_event>()[0].hasSettings);
    BOOST_TEST(log.events.all<MM_InitializedEvent>().at(0).gcPolicy == "");
    BOOST_TEST(!only_pause(log).hasStopTime);
    BOOST_TEST(only_pause(log).collections == 0U);
    BOOST_TEST(!log.events.all<tactus_run_end_event>()[0].hasAllocatedBytes);
    BOOST_TEST(!log.finished());
}

BOOST_AUTO_TEST_CASE(causes) {
    const std::string start = R"(<exclusive-start id="2" timestamp="2026-03-01T00:00:01.000" />)";
    const std::string end = R"(<exclusive-end id="4" durationms="1.000" />)";
    const std::pair<std::string, tactus_pause_cause> cases[] = {
        {start + R"(<sys-start reason="explicit" id="3" />)", TACTUS_PAUSE_EXPLICIT},
        {start + R"(<allocation-taxation id="3" />)", TACTUS_PAUSE_TAXATION},
        {start + R"(<concurrent-global-final id="3" />)", TACTUS_PAUSE_CONCURRENT},
        {start + R"(<concurrent-collection-start id="3" />)", TACTUS_PAUSE_CONCURRENT},
        {R"(<concurrent-kickoff id="1" />)" + start, TACTUS_PAUSE_CONCURRENT},
        {start, TACTUS_PAUSE_UNKNOWN}};
    for (const auto &[stanzas, cause] : cases) {
        BOOST_TEST(only_pause(Replayed(stanzas + end)).cause == cause, stanzas);
    }
}

BOOST_AUTO_TEST_CASE(a_pause_holds_several_collections) {
    const Replayed log(with_inside(R"(<percolate-collect id="#" from="nursery" to="global" />
<cycle-start id="#" type="global" />
<gc-start id="#" type="global"><mem-info id="#" free="3000" total="9000" /></gc-start>
<allocation-stats totalBytes="7" />
<gc-op id="#" type="scavenge"><copy-failed type="nursery" objects="1" bytes="8" /></gc-op>
<gc-end id="#" type="global" durationms="2.000"><mem-info id="#" free="8000" total="9000" /></gc-end>
<cycle-end id="#" type="global" />
)"));
    const auto pause = only_pause(log);
    BOOST_TEST(log.events.count<MM_GCPostCycleEndEvent>() == 2U);
    BOOST_TEST(pause.collections == 2U);
    BOOST_TEST(pause.kind == "global");
    BOOST_TEST(pause.collectionNs == 2'500'000U);
    BOOST_TEST(pause.before.usedBytes == 7000U);
    BOOST_TEST(pause.after.usedBytes == 1000U);
    BOOST_TEST(pause.allocatedBytes == 507U);
    BOOST_TEST(pause.copyFailed);
}

BOOST_AUTO_TEST_CASE(a_global_mark_does_not_count_allocation_twice) {
    Gencon writer;
    std::string text = replaced(writer.pause(1000), "\"scavenge\"", "\"global mark phase\"");
    text += replaced(writer.pause(1000), "\"scavenge\"", "\"partial gc\"");
    BOOST_TEST(Replayed(text).events.all<tactus_run_end_event>()[0].allocatedBytes == 500U);
}

BOOST_AUTO_TEST_CASE(concurrent_work_is_no_pause) {
    Gencon writer;
    std::string text = writer.header();
    text += writer.pause(1000);
    text += R"(<concurrent-end id="12" type="scavenge" timestamp="2026-03-01T00:00:01.500">
<gc-op id="13" type="scavenge" timems="311.867" contextid="4">
  <trace-info scanbytes="254708852" />
</gc-op>
</concurrent-end>
)";
    const Replayed log(text + writer.pause(2000));
    BOOST_TEST(log.pauses() == (Durations{1000, 2000}));
    BOOST_TEST(log.problems().empty());
}

BOOST_AUTO_TEST_CASE(a_failed_allocation_counts_once) {
    const std::string unsatisfied = R"(<allocation-unsatisfied id="#" bytesRequested="24" />)";
    const std::string failed = R"(<af-end id="#" success="false" />)";
    for (const std::string &stanzas : {unsatisfied, failed, unsatisfied + failed}) {
        const auto failures = Replayed(with_inside(stanzas)).events.all<MM_OutOfMemoryEvent>();
        BOOST_REQUIRE(failures.size() == 1);
        BOOST_TEST(failures[0].requestedBytes == 24U);
    }
    const Replayed satisfied(with_inside(R"(<af-end id="#" success="true" />)"));
    BOOST_TEST(satisfied.events.count<MM_OutOfMemoryEvent>() == 0U);
}

BOOST_AUTO_TEST_CASE(excessive_gc) {
    const std::string event = R"(<event id="#" timestamp="@">
  <warning details="excessive gc activity detected, will attempt aggressive gc" />
</event>)";
    const Replayed log(
        with_inside(event + replaced(event, "attempt aggressive gc", "fail on allocate")));
    const auto warnings = log.events.all<tactus_excessive_gc_event>();
    BOOST_REQUIRE(warnings.size() == 2);
    BOOST_TEST(!warnings[0].fatal);
    BOOST_TEST(warnings[1].fatal);
}

BOOST_AUTO_TEST_CASE(a_heartbeat_is_a_summary_and_a_syncgc_a_pause) {
    const Replayed log(metronome);
    BOOST_TEST(log.order() ==
               "run_start initialized trigger_start cycle_start heartbeat_summary sync_gc_start "
               "increment_start sync_gc_end increment_end mutators_resumed cycle_end out_of_memory "
               "util_tracker_overflow trigger_end run_end");
    BOOST_TEST(log.problems().empty());
    BOOST_TEST(log.pauses() == Durations{20'500});
    BOOST_TEST(log.pause_starts() == Durations{2'979'500});
    BOOST_TEST(log.events.all<MM_InitializedEvent>()[0].beat == 3000U);

    const auto heartbeat = log.events.all<tactus_heartbeat_summary_event>()[0];
    BOOST_TEST(heartbeat.quantumType == "mark");
    BOOST_TEST(heartbeat.quantumCount == 12U);
    BOOST_TEST(heartbeat.minNs == 250'000U);
    BOOST_TEST(heartbeat.meanNs == 2'900'000U);
    BOOST_TEST(heartbeat.maxNs == 3'100'000U);
    BOOST_TEST(heartbeat.maxStopNs == 70'000U);
    BOOST_TEST(heartbeat.weakReferenceClearCount == 9U);
    BOOST_TEST(heartbeat.timestamp - heartbeat.earliestTimestamp == 1'000'000'000U);

    const auto sync = log.events.all<MM_MetronomeSynchronousGCStartEvent>()[0];
    BOOST_TEST(sync.reason == OUT_OF_MEMORY_TRIGGER);
    BOOST_TEST(sync.reasonParameter == 4096U);
    BOOST_TEST(log.events.all<MM_MetronomeSynchronousGCEndEvent>()[0].heapFree == 2048U);
}

BOOST_AUTO_TEST_CASE(numbers_up_to_the_largest) {
    const std::string digits = std::to_string(largest);
    const Replayed sizes(
        replaced(Gencon().pauses({1000, 1000}), "Bytes=\"500", "Bytes=\"" + digits));
    BOOST_TEST(sizes.events.all<tactus_run_end_event>()[0].allocatedBytes == largest);
    BOOST_TEST(sizes.problems().empty());

    const Replayed wrapped(replaced(metronome, "\"0.250\"", "\"18446744073709551.615\""));
    BOOST_TEST(wrapped.events.all<tactus_heartbeat_summary_event>().at(0).minNs == 3'100'000U);
    BOOST_TEST(wrapped.problems().empty());
}

BOOST_AUTO_TEST_CASE(time_is_steady_when_the_clock_is_set) {
    for (const std::int64_t seconds : {-3600, 3600, -7, -86'400 * 400}) {
        Gencon writer;
        std::string text = writer.header();
        text += writer.pause(1000);
        writer.set_clock_forward(seconds);
        const Replayed log(text + writer.pauses({2000, 3000}));
        BOOST_TEST_CONTEXT(seconds) {
            BOOST_TEST(log.pause_starts() == (Durations{1'000'000, 2'000'000, 3'000'000}));
            BOOST_TEST(log.events.count<MM_NonMonotonicTimeEvent>() == (seconds < 0 ? 1U : 0U));
            BOOST_TEST(log.problems().empty());
        }
    }
}

BOOST_AUTO_TEST_CASE(intervals_are_finer_than_timestamps) {
    const Replayed log(replaced(Gencon().file({1000, 1000}), "1000.000", "1000.250"));
    BOOST_TEST(log.pause_starts() == (Durations{1'000'000, 2'000'250}));
}

BOOST_AUTO_TEST_CASE(positions_name_each_stanzas_line) {
    const std::string text = Gencon().file({1000});
    std::vector<std::uint64_t> lines;
    for (const auto &position : Replayed(text).events.all<tactus_position_event>()) {
        lines.push_back(position.line);
    }
    std::vector<std::uint64_t> expected;
    for (const char *tag : {"<initialized", "<exclusive-start", "<cycle-start", "<gc-end",
                            "<cycle-end", "<exclusive-end"}) {
        expected.push_back(line_of(text, tag));
    }
    BOOST_TEST(lines == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(real_logs_give_the_right_figures, *support::needs_reference_files()) {
    std::istringstream table(support::read_file(support::reference_file("logs/expected.tsv")));
    std::string name;
    std::getline(table, name);
    std::uint64_t count = 0;
    double total_ms = 0;
    double max_ms = 0;
    int files = 0;
    for (; table >> name >> count >> total_ms >> max_ms; ++files) {
        const Replayed log(std::vector<std::string>{support::reference_file("logs/" + name)});
        Durations pauses = log.pauses();
        std::uint64_t longest = 0;
        for (const auto &beat : log.events.all<tactus_heartbeat_summary_event>()) {
            pauses.insert(pauses.end(), beat.quantumCount, beat.meanNs / 1000);
            longest = std::max(longest, beat.maxNs / 1000);
        }
        std::uint64_t total = 0;
        for (const std::uint64_t pause : pauses) {
            total += pause;
            longest = std::max(longest, pause);
        }
        BOOST_TEST_CONTEXT(name) {
            BOOST_TEST(pauses.size() == count);
            BOOST_TEST(static_cast<double>(total) == std::round(total_ms * 1000));
            BOOST_TEST(static_cast<double>(longest) == std::round(max_ms * 1000));
            const bool is_damaged = name.ends_with("cut-by-hand.log") ||
                                    name.ends_with("fragment.log") ||
                                    name.ends_with("mark-excerpt.log");
            BOOST_TEST(log.problems().empty() == !is_damaged);
        }
    }
    BOOST_TEST(files > 0);
    const std::string old =
        support::read_file(support::reference_file("logs/real/j9-2.4-old-format.log"));
    BOOST_TEST(refusal(old).contains("pre-2011"));
}

BOOST_AUTO_TEST_SUITE_END()
