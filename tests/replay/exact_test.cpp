// Tactus's own logs replay exactly.
#include "tests/replay/logs.hpp"
#include "tests/support/files.hpp"
#include "verbose/format/records.hpp"

#include <tactus/gc.h>
#include <tactus/verbose.h>

#include <algorithm>
#include <optional>
#include <random>

using namespace logs;
namespace format = tactus::format;

namespace {

using Texts = std::vector<std::string>;

// The verbose handler, writing to memory or to files.
class Log {
public:
    explicit Log(J9HookInterface **hooks, tactus_log_config config = {})
        : log_(tactus_log_create(), tactus_log_destroy) {
        if (config.file == nullptr) {
            config.sink.data = &text_;
            config.sink.write = [](void *text, const char *more, size_t size) {
                static_cast<std::string *>(text)->append(more, size);
                return 0;
            };
        }
        BOOST_REQUIRE(tactus_log_attach(log_.get(), hooks, nullptr));
        BOOST_REQUIRE(tactus_log_start(log_.get(), &config, nullptr));
    }

    std::string finish() {
        BOOST_REQUIRE(tactus_log_stop(log_.get()));
        return text_;
    }

private:
    std::string text_;
    std::unique_ptr<tactus_log, void (*)(tactus_log *)> log_;
};

std::string rewritten(const std::string &text) {
    tactus::Replay replay;
    Log log(replay.hooks());
    replay.read_bytes(text);
    return log.finish();
}

// Every value of every logged event, spelled out without the record encoder.
class Transcript {
public:
    explicit Transcript(J9HookInterface **hooks) {
#define LISTEN(letter, constant, Payload, fields) listen<Payload>(hooks);
        TACTUS_RECORDS(LISTEN)
#undef LISTEN
    }

    Texts lines;

private:
    template <class Payload>
    void listen(J9HookInterface **hooks) {
        const J9HookFunction note = [](J9HookInterface **, UDATA event, void *data, void *self) {
            auto &payload = *static_cast<Payload *>(data);
            std::string line = tactus::event_name(event) + spell(payload.timestamp);
            format::Record<Payload>::fields(
                payload, [&](const auto &...field) { ((line += spell(field)), ...); });
            static_cast<Transcript *>(self)->lines.push_back(line);
        };
        if (tactus::event_number<Payload> != TACTUS_HOOK_LOG_ORIGIN) {
            (*hooks)->J9HookRegister(hooks, tactus::event_number<Payload>, note, this);
        }
    }

    static std::string spell(std::integral auto number) { return std::to_string(number) + ','; }
    static std::string spell(const char *text) { return std::string(text) + ','; }
    static std::string spell(void *id) { return spell(reinterpret_cast<std::uintptr_t>(id)); }
    static std::string spell(MM_CommonGCData *data) {
        return {reinterpret_cast<const char *>(data), sizeof *data};
    }
    static std::string spell(format::TextList<const char *const *, UDATA> list) {
        std::string text;
        std::for_each_n(list.items, list.count, [&](const char *item) { text += spell(item); });
        return text;
    }
};

// Raises events in an order that a heap might, with any values at all.
class RandomHeap {
public:
    explicit RandomHeap(unsigned seed) : random_(seed) {}

    void run(int cycles) {
        raise<MM_InitializedEvent>();
        while (cycles-- > 0) {
            raise<MM_MetronomeTriggerStartEvent>();
            raise<MM_GCCycleStartEvent>();
            begin_pause();
            phase<MM_MarkStartEvent, MM_MarkEndEvent>();
            if (one_in(3)) {
                phase<MM_ClassUnloadingStartEvent, MM_ClassUnloadingEndEvent>();
            }
            phase<MM_SweepStartEvent, MM_SweepEndEvent>();
            if (std::exchange(synchronous_, false)) {
                raise<MM_MetronomeSynchronousGCEndEvent>();
            }
            raise<MM_MetronomeIncrementEndEvent>();
            raise<MM_GCPostCycleEndEvent>();
            raise<MM_MetronomeTriggerEndEvent>();
            raise<tactus_mutators_resumed_event>();
            sometimes<MM_OutOfMemoryEvent>();
        }
        raise<tactus_shutdown_event>();
    }

    tactus::Hooks hooks;

private:
    template <class Start, class End>
    void phase() {
        raise<Start>();
        while (!synchronous_ && !one_in(4)) {
            raise<MM_MetronomeIncrementEndEvent>();
            raise<tactus_mutators_resumed_event>();
            sometimes<tactus_slow_stop_event>();
            sometimes<tactus_settings_event>();
            sometimes<MM_UtilizationTrackerOverflowEvent>();
            sometimes<MM_NonMonotonicTimeEvent>();
            begin_pause();
        }
        raise<End>();
    }

    void begin_pause() {
        synchronous_ = one_in(15);
        if (synchronous_) {
            raise<MM_MetronomeSynchronousGCStartEvent>();
        }
        raise<MM_MetronomeIncrementStartEvent>();
    }

    template <class Payload>
    void sometimes() {
        if (one_in(12)) {
            raise<Payload>();
        }
    }

    template <class Payload>
    void raise() {
        Payload payload{};
        payload.timestamp = now_ += one_in(20) ? random_() % 2'000'000'000 : random_() % 300'000;
        format::Record<Payload>::fields(payload, [&](auto &&...field) { (fill(field), ...); });
        if constexpr (std::is_same_v<Payload, MM_InitializedEvent>) {
            payload.wallClockNs = static_cast<std::int64_t>(random_() % (std::uint64_t{1} << 61));
            payload.utcOffsetSeconds = static_cast<std::int64_t>(random_() % 25) * 3600 - 43'200;
        }
        tactus::dispatch(hooks, payload);
    }

    bool one_in(unsigned chances) { return random_() % chances == 0; }
    std::uint64_t number() {
        return one_in(2) ? 0 : one_in(20) ? UINT64_MAX : random_() >> random_() % 64;
    }
    const char *text(std::string start = "") {
        static const char *const awkward[] = {"?>", "<!--", "-->", "<gc-end ", "\n", " -D", "%"};
        while (!one_in(6)) {
            start += one_in(2) ? awkward[random_() % std::size(awkward)]
                               : std::string(1, static_cast<char>(1 + random_() % 255));
        }
        return texts_.emplace_front(start).c_str();
    }

    template <std::integral Number>
    void fill(Number &field) {
        field = static_cast<Number>(number());
    }
    void fill(void *&id) { id = reinterpret_cast<void *>(number()); }
    void fill(const char *&field) { field = text(); }
    void fill(MM_CommonGCData *&data) {
        format::common_fields(common_, [&](auto &...field) { (fill(field), ...); });
        data = &common_;
    }
    void fill(format::TextList<const char *const *, UDATA> list) {
        options_ = {text("-Xverbosegclog:"), "-Xcheck:gc", "-Xmx1m"};
        list.items = options_.data();
        list.count = options_.size();
    }

    std::mt19937_64 random_;
    std::uint64_t now_ = 0;
    bool synchronous_ = false;
    MM_CommonGCData common_{};
    std::forward_list<std::string> texts_;
    std::vector<const char *> options_;
};

// A real heap on a virtual clock.
std::string log_of_a_program(unsigned seed) {
    std::uint64_t now = 0;
    std::optional<Log> log;
    tactus_config config = tactus_config_default();
    config.clock = {[](void *time) { return *static_cast<std::uint64_t *>(time) += 7000; }, &now};
    config.subscribe = [](J9HookInterface **hooks, void *data) {
        static_cast<std::optional<Log> *>(data)->emplace(hooks);
    };
    config.subscribe_data = &log;
    const char *const arguments[] = {"--not-the-collectors", "-Xmx4m"};
    config.vmargs = arguments;
    config.vmarg_count = std::size(arguments);
    config.gc_threads = 1;
    config.max_bytes = 4 << 20;
    tactus_heap *heap = tactus_heap_create(&config, nullptr);
    BOOST_REQUIRE(heap != nullptr);
    tactus_mutator *mutator = tactus_attach(heap, "main");
    tactus_type_spec bytes{};
    bytes.name = "bytes";
    bytes.element_size = 1;
    tactus_type *type = tactus_type_create(mutator, &bytes, nullptr);

    std::mt19937 random(seed);
    std::vector<tactus_root *> roots(2000);
    std::ranges::generate(roots, [&] { return tactus_root_create(mutator, nullptr); });
    for (int step = 0; step < 40'000; ++step) {
        tactus_root *root = roots[random() % roots.size()];
        tactus_root_set(mutator, root, tactus_alloc_array(mutator, type, random() % 600));
    }
    tactus_collect(mutator);
    tactus_heap_destroy(heap);
    return log->finish();
}

std::string version_1() {
    return support::read_file(support::source_file("tests/replay/logs/format-1.xml"));
}

std::string without_line(const std::string &text, std::size_t inside) {
    return text.substr(0, text.rfind('\n', inside)) + text.substr(text.find('\n', inside));
}

} // namespace

BOOST_AUTO_TEST_SUITE(exact)

BOOST_AUTO_TEST_CASE(any_events_replay_as_they_were_and_give_the_same_bytes) {
    for (unsigned seed = 1; seed <= 40; ++seed) {
        BOOST_TEST_CONTEXT("seed " << seed) {
            RandomHeap heap(seed);
            Transcript live(heap.hooks);
            tactus_log_config config{};
            config.heartbeat_ms = seed % 3;
            Log log(heap.hooks, config);
            heap.run(seed == 1 ? 400 : 5);
            const std::string text = log.finish();

            Replayed replayed;
            Transcript again(replayed.replay.hooks());
            replayed.replay.read_bytes(text);
            BOOST_TEST((again.lines == live.lines));
            BOOST_TEST(replayed.problems() == Texts{}, boost::test_tools::per_element());
            BOOST_TEST((rewritten(text) == text));
        }
    }
}

BOOST_AUTO_TEST_CASE(a_rotated_set_replays_whole_and_file_by_file) {
    const support::TemporaryFolder folder;
    const std::string name = folder / "gc";
    RandomHeap heap(99);
    Transcript live(heap.hooks);
    tactus_log_config config{};
    config.file = name.c_str();
    config.file_count = 9;
    config.cycles_per_file = 2;
    Log log(heap.hooks, config);
    heap.run(7);
    log.finish();

    const Texts paths = {name + ".003", name + ".001", name + ".004", name + ".002"};
    Replayed set;
    Transcript again(set.replay.hooks());
    set.replay.read(paths);
    BOOST_TEST((again.lines == live.lines));
    BOOST_TEST(set.runs() == 1U);
    BOOST_TEST(set.problems().empty());
    for (const std::string &path : paths) {
        BOOST_TEST((rewritten(support::read_file(path)) == support::read_file(path)), path);
    }

    const Replayed gapped(Texts{paths[0], paths[1]});
    BOOST_TEST(gapped.runs() == 1U);
    BOOST_TEST(gapped.events.all<tactus_problem_event>().at(0).kind == TACTUS_PROBLEM_MISSING);
}

BOOST_AUTO_TEST_CASE(the_same_program_and_seed_give_the_same_log) {
    const std::string text = log_of_a_program(1);
    BOOST_TEST((log_of_a_program(1) == text));
    BOOST_TEST((log_of_a_program(2) != text));
    BOOST_TEST((rewritten(text) == text));
    BOOST_TEST(Replayed(text).events.count<MM_GCPostCycleEndEvent>() > 2U);
    BOOST_TEST(Replayed(text + text).runs() == 2U);
}

// The file was written by Tactus 0.1.0. Never write it again: every later version must open it.
BOOST_AUTO_TEST_CASE(format_version_1_opens_whole) {
    const Replayed log(version_1());
    const Durations pauses = log.pauses();
    BOOST_TEST(log.problems().empty());
    BOOST_TEST(log.finished());
    BOOST_TEST(log.events.all<tactus_run_start_event>().at(0).source == TACTUS_SOURCE_TACTUS);
    BOOST_TEST(pauses.size() == 31U);
    BOOST_TEST(std::ranges::max(pauses) == 186U);
    BOOST_TEST(log.events.count<MM_GCPostCycleEndEvent>() == 3U);
    BOOST_TEST(log.events.count<MM_MetronomeSynchronousGCEndEvent>() == 2U);
    BOOST_TEST(log.events.all<MM_InitializedEvent>().at(0).maxHeapSize == 4U << 20);
    BOOST_TEST(log.events.all<tactus_run_end_event>().at(0).allocatedBytes == 2626048U);
}

BOOST_AUTO_TEST_CASE(windows_line_ends_and_other_output_change_nothing) {
    const std::string text = version_1();
    for (const std::string &changed :
         {replaced(text, "\n", "\r\n"), replaced(text, "\n", "\nwhy? <this> happens\n"),
          replaced(text, "\n", "\n12:00:01 stderr F ")}) {
        BOOST_TEST((rewritten(changed) == rewritten(text)));
    }
}

BOOST_AUTO_TEST_CASE(records_are_found_wherever_a_slice_of_xml_ends) {
    const std::string text = version_1();
    const std::size_t pauses = Replayed(text).pauses().size();
    const std::size_t at = text.find("<?tactus I", text.find("<?tactus R"));
    constexpr std::size_t slice = 16 << 10;
    for (std::size_t noise = slice - 12; noise < slice + 12; ++noise) {
        const Replayed log(std::string(text).insert(at, noise, '.'));
        BOOST_TEST(log.pauses().size() == pauses, noise);
    }
}

BOOST_AUTO_TEST_CASE(a_lost_line_never_makes_a_false_pause) {
    const std::string text = version_1();
    const Durations all = Replayed(text).pauses();
    for (auto at = text.find("<?tactus I"); at != text.npos; at = text.find("<?tactus I", at + 1)) {
        std::string damaged = text;
        damaged[at + 11] = '#';
        const Replayed log(damaged);
        const Durations rest = log.pauses();
        BOOST_REQUIRE_EQUAL(rest.size(), all.size() - 1);
        BOOST_REQUIRE(std::ranges::max(rest) <= std::ranges::max(all));
        BOOST_REQUIRE_EQUAL(log.problems().size(), 1U);
        BOOST_REQUIRE_EQUAL(log.events.all<tactus_problem_event>()[0].line, line_of(damaged, "#"));
    }
    const Replayed deleted(without_line(text, text.find("<?tactus I", text.find("heartbeat"))));
    BOOST_TEST(deleted.events.all<tactus_problem_event>().at(0).kind == TACTUS_PROBLEM_MISSING);
}

BOOST_AUTO_TEST_CASE(a_damaged_stanza_loses_no_event) {
    const Replayed log(replaced(version_1(), "<quanta ", "<quanta <"));
    BOOST_TEST(log.pauses() == Replayed(version_1()).pauses());
    BOOST_TEST(!log.problems().empty());
}

BOOST_AUTO_TEST_CASE(cut_at_either_end) {
    const std::string text = version_1();
    const Durations all = Replayed(text).pauses();
    for (std::size_t at = text.find("<?tactus I"); at < text.rfind("<?tactus I"); at += 37) {
        const Durations head = Replayed(std::string_view(text).substr(0, at)).pauses();
        const Replayed tail(std::string_view(text).substr(at));
        const Durations rest = tail.pauses();
        BOOST_REQUIRE(std::equal(head.begin(), head.end(), all.begin()));
        BOOST_REQUIRE(std::equal(rest.rbegin(), rest.rend(), all.rbegin()));
        BOOST_REQUIRE(head.size() + rest.size() + 1 >= all.size());
        BOOST_REQUIRE(tail.events.count<tactus_heartbeat_summary_event>() == 0);
        BOOST_REQUIRE(tail.runs() == 1 && tail.events.count<MM_InitializedEvent>() == 1);
    }
}

BOOST_AUTO_TEST_CASE(a_metronome_log_keeps_its_heartbeats_when_written_again) {
    const std::string text =
        support::read_file(support::source_file("tests/fuzz/seeds/log/metronome.xml"));
    const Replayed again(rewritten(text));
    BOOST_TEST(again.order() == Replayed(text).order());
    BOOST_TEST(again.pauses() == Durations{20'500});
    BOOST_TEST(again.events.all<tactus_heartbeat_summary_event>().at(0).quantumCount == 12U);
}

BOOST_AUTO_TEST_SUITE_END()
