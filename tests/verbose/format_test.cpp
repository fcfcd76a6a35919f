// What the log says: its stanzas, its records, and that the records say it all.
#include "tests/verbose/fixture.hpp"

#include "verbose/format/records.hpp"

#include <list>
#include <random>

using namespace fixture;
namespace format = tactus::format;

namespace {

struct Logged : MemorySink, Source {
    explicit Logged(uint64_t heartbeat_ms = 0) {
        tactus_log_config chosen = config();
        chosen.heartbeat_ms = heartbeat_ms;
        start(chosen);
    }

    std::string finish() {
        BOOST_TEST(tactus_log_stop(log));
        return text();
    }
};

// Gives each logged field any value, the awkward ones often.
class RandomFields {
public:
    explicit RandomFields(unsigned seed) : random_(seed) {}

    uint64_t below(uint64_t limit) { return random_() % limit; }

    template <class Payload>
    Payload make() {
        Payload payload{};
        format::Record<Payload>::fields(payload, [&](auto &&...field) { (fill(field), ...); });
        return payload;
    }

private:
    void fill(uint64_t &number) {
        const uint64_t choices[] = {0, 0, UINT64_MAX, below(6), random_() >> below(64)};
        number = choices[below(std::size(choices))];
    }
    void fill(int64_t &number) { number = static_cast<int64_t>(random_()) >> below(64); }
    void fill(void *&id) { id = reinterpret_cast<void *>(random_()); }
    void fill(const char *&text) {
        std::string &bytes = texts_.emplace_front(below(2) == 0 ? "?>" : "");
        for (uint64_t left = below(20); left > 0; --left) {
            bytes += static_cast<char>(1 + below(255));
        }
        text = below(10) == 0 ? nullptr : bytes.c_str();
    }
    void fill(MM_CommonGCData *&data) {
        format::common_fields(common_, [&](auto &...field) { (fill(field), ...); });
        data = below(10) == 0 ? nullptr : &common_;
    }
    void fill(format::TextList<const char *const *, UDATA> list) {
        fill(list_[0]);
        fill(list_[1]);
        list.items = list_;
        list.count = below(3);
    }

    std::mt19937_64 random_;
    std::forward_list<std::string> texts_;
    MM_CommonGCData common_{};
    const char *list_[2]{};
};

// Events in any order, at any time.
void raise_random_events(Source &source, unsigned seed) {
    RandomFields random(seed);
    std::vector<std::function<void()>> raisers;
#define TACTUS_RAISER(letter, constant, Payload, fields)                                           \
    if ((letter) != 'A' && (letter) != 'F') {                                                      \
        raisers.emplace_back([&] { source.raise(random.make<Payload>()); });                       \
    }
    TACTUS_RECORDS(TACTUS_RAISER)
#undef TACTUS_RAISER
    if (seed % 4 != 0) {
        source.raise(random.make<MM_InitializedEvent>());
    }
    for (int step = 0; step < 300; ++step) {
        source.now += random.below(20) == 0 ? 0 - random.below(ms) : random.below(5 * ms);
        raisers[random.below(random.below(2) == 0 ? 3 : raisers.size())]();
    }
}

} // namespace

BOOST_AUTO_TEST_SUITE(log_format)

BOOST_AUTO_TEST_CASE(a_cycle_gives_upstreams_stanzas) {
    Logged source;
    source.initialize();
    source.now += 999 * ms;
    source.raise<MM_MetronomeTriggerStartEvent>();
    source.raise<MM_GCCycleStartEvent>();
    MM_MetronomeIncrementEndEvent end{};
    end.heapFree = 100;
    end.weakReferenceClearCount = 5;
    source.begin_pause(2);
    source.raise<MM_MarkStartEvent>();
    source.end_pause(100'999, end);
    source.resume();

    end = {nullptr, 0, 0, 203, 0, 1, 2, 3, 4, 5, 6, 7, 8, 32, 9, 10, 11, 12, 13, 0};
    source.begin_pause(7);
    source.raise<MM_MarkEndEvent>();
    source.raise<MM_SweepStartEvent>();
    source.end_pause(3007 * us, end);
    source.resume();

    source.raise<MM_MetronomeSynchronousGCStartEvent>(
        {nullptr, 0, 0, OUT_OF_MEMORY_TRIGGER, 48, 16, 0, 1, 2, 3});
    source.begin_pause(30);
    source.raise<MM_SweepEndEvent>();
    source.raise<MM_MetronomeSynchronousGCEndEvent>(
        {nullptr, 0, 0, 32, 0, 5, 7, 9, 1, 2, 32, 3, 4, 5, 6, 7});
    source.end_pause(41'250 * us);
    source.raise<MM_GCPostCycleEndEvent>();
    source.raise<MM_MetronomeTriggerEndEvent>();
    source.raise<MM_OutOfMemoryEvent>(
        {nullptr, 0, 0, reinterpret_cast<void *>(0xAB), "Metronome", 48});
    source.raise<MM_UtilizationTrackerOverflowEvent>({nullptr, 0, 0, nullptr, nullptr, 100});
    source.raise<MM_NonMonotonicTimeEvent>({nullptr, 0, 0, "clock"});

    const std::string log = source.finish();
    BOOST_TEST(log.starts_with(R"(<?xml version="1.0" ?>

<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="test">

<?tactus-format 1?>
)"));
    BOOST_TEST(log.contains(R"(<initialized id="1" timestamp="2024-02-29T23:59:59.000">
  <attribute name="gcPolicy" value="-Xgcpolicy:metronome" />
  <attribute name="maxHeapSize" value="0x4000000" />
)"));
    BOOST_TEST(log.contains("\n<?tactus I1999000000,2 M0 i100999,100,0,0,0,5?>\n"));
    BOOST_TEST(log.ends_with("/>\n</verbosegc>\n\n"));
    BOOST_TEST(stanzas_of(log) == R"(<trigger-start id="2" timestamp="2024-02-29T23:59:59.999" />
<cycle-start id="3" type="global" contextid="0" timestamp="2024-02-29T23:59:59.999" intervalms="999.000" />
<gc-op id="4" type="heartbeat" contextid="3" timestamp="2024-03-01T00:00:00.002">
  <quanta quantumCount="2" quantumType="mark" minTimeMs="0.100" meanTimeMs="1.553" maxTimeMs="3.007" maxTimestampMs="0.400" />
  <exclusiveaccess-info minTimeMs="0.002" meanTimeMs="0.004" maxTimeMs="0.007" />
  <classunload-info classloadersunloaded="1" classesunloaded="2" anonymousclassesunloaded="3" />
  <references type="soft" cleared="8" dynamicThreshold="9" maxThreshold="32" />
  <references type="weak" cleared="12" />
  <references type="phantom" cleared="10" />
  <finalization enqueued="11" />
  <work-packet-overflow packetCount="12" directObjectCount="13" />
  <nondeterministic-sweep maxTimeMs="0.006" totalRegions="4" maxRegions="5" />
  <free-mem type="heap" minBytes="100" meanBytes="151" maxBytes="203" />
  <thread-priority maxPriority="11" minPriority="11" />
</gc-op>
<gc-op id="5" type="syncgc" timems="41.250" contextid="3" timestamp="2024-03-01T00:00:00.043">
  <syncgc-info reason="out of memory" totalBytesRequested="48" exclusiveaccessTimeMs="0.030" threadPriority="11" />
  <free-mem-delta type="heap" bytesBefore="16" bytesAfter="32" />
  <work-packet-overflow packetCount="6" directObjectCount="7" />
  <classunload-info classloadersunloaded="4" classesunloaded="5" anonymousclassesunloaded="6" />
  <references type="soft" cleared="2" dynamicThreshold="3" maxThreshold="32" />
  <references type="weak" cleared="1" />
  <references type="phantom" cleared="4" />
  <finalization enqueued="5" />
</gc-op>
<cycle-end id="6" type="global" contextid="3" timestamp="2024-03-01T00:00:00.043" />
<trigger-end id="7" timestamp="2024-03-01T00:00:00.043" />

<out-of-memory id="8" timestamp="2024-03-01T00:00:00.043" memorySpaceName="Metronome" memorySpaceAddress="00000000000000AB" />
<utilization-tracker-overflow id="9" timestamp="2024-03-01T00:00:00.043" utilizationTrackerAddress="0000000000000000" timeSliceDurationArrayAddress="0000000000000000" timeSliceCursor="100" />
<non-monotonic-time timerDescription="clock" id="10" timestamp="2024-03-01T00:00:00.043" />
)");
}

BOOST_AUTO_TEST_CASE(a_heartbeat_ends_when_its_period_has_passed) {
    Logged source(2);
    source.initialize();
    source.cycle(13); // each 0.4 ms, so the sixth ends after 2.1 ms
    const std::string log = source.finish();
    BOOST_TEST(count(log, R"(quantumCount="6" quantumType="mark")") == 2U);
    BOOST_TEST(count(log, R"(quantumCount="1")") == 1U);
    BOOST_TEST(count(log, R"(maxTimestampMs="0.000")") == 3U); // the earliest, on a tie
}

BOOST_AUTO_TEST_CASE(an_overflow_in_a_pause_flushes_only_finished_quanta) {
    Logged source;
    source.initialize();
    source.pause(200 * us);
    source.begin_pause();
    source.raise<MM_UtilizationTrackerOverflowEvent>();
    source.end_pause(700 * us);
    const std::string log = source.finish();
    const size_t overflow = log.find("<utilization-tracker-overflow");
    BOOST_TEST(log.find(R"(quantumCount="1" quantumType="unknown" minTimeMs="0.200")") < overflow);
    BOOST_TEST(log.substr(overflow).contains(
        R"(quantumCount="1" quantumType="unknown" minTimeMs="0.700")"));
}

BOOST_AUTO_TEST_CASE(time_that_runs_backwards_is_a_warning_and_zero) {
    Logged source;
    source.initialize();
    source.now -= ms;
    source.raise<MM_GCCycleStartEvent>();
    source.raise<MM_MetronomeSynchronousGCStartEvent>();
    source.now -= ms;
    source.raise<MM_MetronomeSynchronousGCEndEvent>();
    const std::string log = stanzas_of(source.finish());
    BOOST_TEST(log.contains("inaccurate\" />\n<cycle-start"));
    BOOST_TEST(log.contains(R"(intervalms="0.000")"));
    BOOST_TEST(log.contains("inaccurate\" />\n<gc-op id=\"3\" type=\"syncgc\" timems=\"0.000\""));
}

BOOST_AUTO_TEST_CASE(any_bytes_give_well_formed_xml) {
    const std::string bad = "\xEF\xBF\xBD";
    const std::pair<std::string, std::string> cases[] = {
        {"<a b=\"c\">&?>", "&lt;a b=&quot;c&quot;&gt;&amp;?&gt;"},
        {"é€😀", "é€😀"},
        {"a\n\x1B\x7F", "a" + bad + bad + bad},
        {"caf\xE9", "caf" + bad},
        {"\xC0\xAF|", bad + bad + '|'},              // overlong
        {"\xC2\x9B-", bad + bad + '-'},              // a C1 control
        {"\xED\xA0\x80", bad + bad + bad},           // a surrogate
        {"\xEF\xBF\xBF!", bad + bad + bad + '!'},    // not a character
        {"\xF4\x90\x80\x80", bad + bad + bad + bad}, // above U+10FFFF
        {std::string(122, 'x') + "é", std::string(122, 'x') + "..."},
        {std::string(5000, 'y'), std::string(123, 'y') + "..."}};
    std::list<std::string> options;
    std::vector<const char *> vmargs;
    for (const auto &[given, written] : cases) {
        vmargs.push_back(options.emplace_back("-Xgc" + given).c_str());
    }
    Logged source;
    source.initialize(vmargs);
    const std::string log = source.finish();
    for (const auto &[given, written] : cases) {
        BOOST_CHECK_MESSAGE(log.contains("<vmarg name=\"-Xgc" + written + "\" />"), written);
    }
    BOOST_TEST(is_well_formed(log));
    BOOST_TEST(rewritten(log) == log);
}

BOOST_AUTO_TEST_CASE(only_the_collectors_options_are_written) {
    Logged source;
    source.initialize({"-Ddb.password=hunter2", "-Xmx1m", "script.lox"});
    const std::string log = source.finish();
    BOOST_TEST(log.contains("<vmargs>\n    <vmarg name=\"-Xmx1m\" />\n  </vmargs>"));
    BOOST_TEST(log.contains(",1,-Xmx1m?>"));
    BOOST_TEST(!log.contains("hunter2"));
}

BOOST_AUTO_TEST_CASE(the_longest_options_fit) {
    const std::string option = "-Xgc" + std::string(format::max_text_bytes, '\1');
    Logged source;
    source.initialize(std::vector(1000, option.c_str()));
    const std::string log = source.finish();
    BOOST_TEST(count(log, "<vmarg ") == 16U);
    BOOST_TEST((rewritten(log) == log));
}

BOOST_AUTO_TEST_CASE(records_give_back_the_same_bytes) {
    for (unsigned seed = 0; seed < 60; ++seed) {
        Logged source(seed % 3 * 7);
        raise_random_events(source, seed);
        const std::string log = source.finish();
        BOOST_TEST(events_in(log).size() >= 300U);
        BOOST_CHECK_MESSAGE((rewritten(log) == log), "seed " << seed);
    }
}

BOOST_AUTO_TEST_CASE(any_events_give_a_valid_log, *support::needs_reference_files()) {
    const support::TemporaryFolder folder;
    for (unsigned seed = 0; seed < 8; ++seed) {
        Logged source;
        raise_random_events(source, seed);
        support::write_file(folder / "gc.xml", source.finish());
        const support::Outcome outcome = support::validate_log(folder / "gc.xml");
        BOOST_CHECK_MESSAGE(outcome.exit_code == 0, "seed " << seed << ": " << outcome.err);
    }
}

// Every word after the head is in the record, unless it is a pointer that is followed.
BOOST_AUTO_TEST_CASE(no_field_is_left_out_of_a_record) {
    const auto check = []<class Payload>(char letter, Payload payload) {
        size_t words = 3;
        format::Record<Payload>::fields(payload,
                                        [&](auto &&...field) { words += sizeof...(field); });
        words += letter == 'A' ? 1 : 0; // the list is two words
        BOOST_CHECK_MESSAGE(words * sizeof(UDATA) == sizeof payload, "record " << letter);
    };
#define TACTUS_CHECK(letter, constant, Payload, fields)                                            \
    check(letter, std::type_identity_t<Payload>{});
    TACTUS_RECORDS(TACTUS_CHECK)
#undef TACTUS_CHECK
}

BOOST_AUTO_TEST_CASE(the_decoder_skips_the_unknown_and_refuses_the_malformed) {
    const std::pair<const char *, int> cases[] = {// events decoded, or -1
                                                  {"R1", 1},       {"I5,1 q7,a%20b,3 R0", 2},
                                                  {"R1,2,new", 1}, {"R18446744073709551615", 1},
                                                  {"", -1},        {"R", -1},
                                                  {"I1,", -1},     {"I1,x", -1},
                                                  {"R1R2", -1},    {"R1  R2", -1},
                                                  {"91", -1},      {"R18446744073709551616", -1},
                                                  {"N1,%4", -1},   {"N1,%zz", -1},
                                                  {"N1,a<b", -1}};
    for (const auto &[body, expected] : cases) {
        int events = 0;
        const bool sound = format::RecordDecoder().decode(body, [&](UDATA, auto &) { ++events; });
        BOOST_CHECK_MESSAGE((sound ? events : -1) == expected, body);
    }
}

BOOST_AUTO_TEST_CASE(a_replay_of_openj9_gives_stanzas_only) {
    Logged source;
    source.raise<tactus_run_start_event>({nullptr, 0, 0, 1, TACTUS_SOURCE_OPENJ9, 1});
    source.initialize();
    tactus_heartbeat_summary_event beat{};
    beat.quantumType = "sweep";
    beat.quantumCount = 40;
    source.raise(beat);
    const std::string log = source.finish();
    BOOST_TEST(log.contains(R"(<quanta quantumCount="40" quantumType="sweep")"));
    BOOST_TEST(!log.contains("<?tactus"));
}

BOOST_AUTO_TEST_CASE(a_copy_of_a_damaged_log_shows_each_gap_once) {
    Logged source;
    source.initialize();
    source.raise<tactus_log_gap_event>({nullptr, 0, 0, 12});
    source.raise<tactus_problem_event>({nullptr, 0, 0, "", 1, "", TACTUS_PROBLEM_MISSING});
    source.pause();
    source.raise<tactus_problem_event>({nullptr, 0, 0, "", 1, "", TACTUS_PROBLEM_DAMAGED});
    const std::string log = source.finish();
    BOOST_TEST(count(log, "<warning") == 2U);
    BOOST_TEST(log.contains(R"(<warning details="events were lost here" count="12" />)"));
}

BOOST_AUTO_TEST_SUITE_END()
