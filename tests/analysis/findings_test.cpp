// Each finding fires on a run planted with its fault, and on no other.
#include "analysis/output/summary.hpp"
#include "analysis/tracker.hpp"
#include "tests/analysis/planted.hpp"

#include <tactus/replay.hpp>

#include <boost/test/unit_test.hpp>

#include <functional>
#include <random>

using namespace tactus::analysis;
using planted::Collection;
using planted::Heap;
using planted::Log;

namespace {

struct Judgement {
    std::string findings; // their ids
    std::string verdicts;
    std::string text;
};

Judgement judgement_of(const Summarizer &summarizer) {
    const Summary summary = summarizer.summary();
    BOOST_TEST(summary.problems.empty());
    Judgement judgement;
    for (const Finding &finding : summary.findings) {
        judgement.findings.append(judgement.findings.empty() ? "" : " ").append(finding.id);
        judgement.text += finding.title + '\n' + finding.evidence + '\n' + finding.advice + '\n';
    }
    for (const Verdict &verdict : summary.verdicts) {
        judgement.verdicts.append(judgement.verdicts.empty() ? "" : ", ")
            .append(name_of(verdict.outcome));
        judgement.text += verdict.evidence + '\n';
    }
    return judgement;
}

Judgement judge_run(const std::function<void(Heap &)> &script,
                    const std::vector<const char *> &options = {}) {
    const tactus::Hooks hooks;
    Summarizer summarizer;
    Tracker tracker(summarizer.observers());
    tracker.listen(hooks);
    Heap heap(hooks, options);
    script(heap);
    heap.shut_down();
    return judgement_of(summarizer);
}

Judgement judge_text(const std::string &text) {
    tactus::Replay replay;
    Summarizer summarizer;
    Tracker tracker(summarizer.observers());
    tracker.listen(replay.hooks());
    replay.read_bytes(text);
    return judgement_of(summarizer);
}

Judgement judge_log(const Log &log) { return judge_text(log.finished()); }

void expect(const Judgement &judgement, const std::string &findings, const std::string &evidence) {
    BOOST_TEST(judgement.findings == findings);
    BOOST_CHECK_MESSAGE(judgement.text.contains(evidence), "no \"" << evidence << "\" in:\n"
                                                                   << judgement.text);
}

void repeat(unsigned count, const std::function<void()> &action) {
    for (unsigned i = 0; i < count; ++i) {
        action();
    }
}

Collection with(const std::function<void(Collection &)> &change) {
    Collection collection;
    change(collection);
    return collection;
}

} // namespace

BOOST_AUTO_TEST_CASE(faults_within_a_cycle) {
    const struct {
        const char *name;
        std::function<void(Heap &)> fault;
        const char *findings, *verdicts, *evidence;
    } cases[] = {
        {"none", [](Heap &) {}, "", "held, held", ""},
        {"donated time", [](Heap &h) { h.pause(8 * millisecond, TACTUS_CAUSE_DONATED, 80'000); },
         "", "held, held", ""},
        {"one preemption", [](Heap &h) { h.pause(6 * millisecond, TACTUS_CAUSE_SCHEDULED, 400); },
         "", "mostly held, mostly held", ""},
        {"a long stall", [](Heap &h) { h.pause(80 * millisecond, TACTUS_CAUSE_SCHEDULED, 400); },
         "overrun", "missed, missed", "The longest took 80 ms"},
        {"frequent preemption",
         [](Heap &h) {
             repeat(20, [&] {
                 h.run(20 * millisecond);
                 h.pause(millisecond, TACTUS_CAUSE_SCHEDULED, 400);
             });
             h.run(20 * millisecond);
         },
         "overrun", "missed, held", "Most did little work"},
        {"too much work in one increment",
         [](Heap &h) {
             h.start_sweep();
             h.keep_time(10);
             h.pause(500 * microsecond, TACTUS_CAUSE_SCHEDULED, 5000);
         },
         "overrun", "missed, held", "in the sweep phase"},
        {"extra increments",
         [](Heap &h) {
             repeat(4000, [&] {
                 h.run(Heap::quantum);
                 h.pause(Heap::quantum, TACTUS_CAUSE_BEHIND);
             });
         },
         // 420 ms of pauses need 980 ms beside them: 1.2 * (64 + 2 * 98) = 312 MiB.
         "falling-behind", "held, missed", "-Xmx320m"},
        {"one extra increment", [](Heap &h) { h.pause(Heap::quantum, TACTUS_CAUSE_BEHIND); }, "",
         "held, held", ""},
        {"a full heap",
         [](Heap &h) { h.collect_synchronously(OUT_OF_MEMORY_TRIGGER, 30 * millisecond); },
         "synchronous-gc", "missed, missed", "The longest took 30 ms"},
        {"an explicit GC", [](Heap &h) { h.collect_synchronously(SYSTEM_GC_TRIGGER, millisecond); },
         "explicit-gc", "missed, missed", "1 explicit GC"},
        {"the last cycle at shutdown",
         [](Heap &h) { h.collect_synchronously(VM_SHUTDOWN, 30 * millisecond); }, "", "held, held",
         ""},
        {"a slow thread",
         [](Heap &h) { h.pause(Heap::quantum, TACTUS_CAUSE_SCHEDULED, 1000, 40 * millisecond); },
         "slow-stop", "held, missed", "at worst 40 ms"},
    };
    for (const auto &test : cases) {
        BOOST_TEST_INFO_SCOPE(test.name);
        const Judgement judgement = judge_run([&](Heap &heap) {
            repeat(4, [&] { heap.healthy_cycle(); });
            heap.run(500 * millisecond);
            heap.start_cycle();
            heap.keep_time(100);
            test.fault(heap);
            heap.keep_time(100);
            heap.end_cycle();
        });
        expect(judgement, test.findings, test.evidence);
        BOOST_TEST(judgement.verdicts == test.verdicts);
    }
}

BOOST_AUTO_TEST_CASE(a_debugging_option_is_named_in_place_of_preemption) {
    const auto script = [](Heap &heap) {
        heap.start_cycle();
        heap.keep_time(100);
        heap.pause(6 * millisecond, TACTUS_CAUSE_SCHEDULED, 400);
        heap.end_cycle();
    };
    expect(judge_run(script, {"-Xverbosegclog:stress.xml"}), "", "probably preempted");
    const std::pair<const char *, std::string> options[] = {
        {"-Xcheck:gc", "-Xcheck:gc"}, {"-Xgc:threads=1,Stress=7", "stress mode"}};
    for (const auto &[option, name] : options) {
        const Judgement judgement = judge_run(script, {option});
        expect(judgement, "overrun", "The run had " + name + " on.");
        expect(judgement, "overrun", "up to 6 ms, with " + name + " on.");
        expect(judgement, "overrun", "%, with " + name + " on.");
        BOOST_TEST(!judgement.text.contains("preempt"));
    }
}

BOOST_AUTO_TEST_CASE(advice_names_the_ceiling_that_held_the_heap_back) {
    const auto script = [](Heap &heap) {
        heap.start_cycle();
        repeat(400, [&] {
            heap.run(Heap::quantum);
            heap.pause(Heap::quantum, TACTUS_CAUSE_BEHIND);
        });
        heap.end_cycle();
    };
    // 40 ms of pauses need 93 ms beside them: 1.2 * (64 + 2 * 9.3) = 99 MiB.
    expect(judge_run(script), "falling-behind", "default ceiling, which follows the live data");
    expect(judge_run(script), "falling-behind", "try -Xmx112m.");
    expect(judge_run(script, {"-Xmx256m"}), "falling-behind", "the limit is 256 MiB: try -Xms112m");
    expect(judge_run(script, {"-Xmx256m", "-Xsoftmx80m"}), "falling-behind", "try -Xsoftmx112m.");
}

BOOST_AUTO_TEST_CASE(a_live_set_rises_only_if_it_keeps_rising) {
    const auto judge = [](unsigned cycles, const std::function<Bytes(unsigned)> &megabytes) {
        return judge_run([&](Heap &heap) {
            for (unsigned i = 0; i < cycles; ++i) {
                heap.healthy_cycle(megabytes(i) * mebibyte, 1);
            }
        });
    };
    // A cycle takes 0.5004 seconds.
    expect(judge(40, [](unsigned i) { return 20 + i; }), "rising-live-set", "119.9 MiB a minute");
    expect(judge(2000, [](unsigned i) { return 100 + i / 50 + i * 7 % 30; }), "rising-live-set",
           "fill the 256 MiB heap");
    expect(judge(40, [](unsigned i) { return std::min(100U, 10 + 5 * i); }), "", "");
    expect(judge(40, [](unsigned i) { return 20 + i % 10 * 8; }), "", "");
    std::mt19937 random(1);
    repeat(20, [&] { expect(judge(30, [&](unsigned) { return 100 + random() % 20; }), "", ""); });
}

BOOST_AUTO_TEST_CASE(later_young_cycles_can_show_that_a_rise_is_over) {
    const auto judge = [](unsigned young_cycles, Bytes growth_of_each) {
        return judge_run([&](Heap &heap) {
            Bytes live = 0;
            repeat(8, [&] { heap.healthy_cycle(live += 5 * mebibyte, 1); });
            repeat(young_cycles,
                   [&] { heap.healthy_cycle(live += growth_of_each, 1, TACTUS_CYCLE_SCAVENGE); });
        });
    };
    expect(judge(20, 0), "", "");
    expect(judge(20, 5 * mebibyte), "rising-live-set", "from 5 MiB to 40 MiB");
    expect(judge(1, 0), "rising-live-set", "from 5 MiB to 40 MiB");
}

BOOST_AUTO_TEST_CASE(young_cycles_tell_the_live_data_only_for_want_of_better) {
    const auto old_data_grows = [](bool with_global_cycles) {
        return judge_run([&](Heap &heap) {
            for (unsigned i = 0; i < 40; ++i) {
                heap.healthy_cycle((100 + 2 * i) * mebibyte, 1, TACTUS_CYCLE_SCAVENGE);
                if (with_global_cycles && i % 5 == 0) {
                    heap.healthy_cycle(20 * mebibyte, 1);
                }
            }
        });
    };
    expect(old_data_grows(true), "", "");
    expect(old_data_grows(false), "rising-live-set", "some of it may be garbage");

    const auto fall_behind = [](Heap &heap, UDATA type, Bytes live) {
        heap.start_cycle(type);
        repeat(400, [&] {
            heap.run(Heap::quantum);
            heap.pause(Heap::quantum, TACTUS_CAUSE_BEHIND);
        });
        heap.end_cycle(live);
    };
    const Judgement young =
        judge_run([&](Heap &heap) { fall_behind(heap, TACTUS_CYCLE_SCAVENGE, 64 * mebibyte); });
    expect(young, "falling-behind", "behind in 1 of 1 finished cycle");
    expect(young, "falling-behind", "(up to 64 MiB)");
    expect(judge_run([&](Heap &heap) {
               fall_behind(heap, TACTUS_CYCLE_SCAVENGE, 200 * mebibyte);
               fall_behind(heap, TACTUS_CYCLE_GLOBAL, 64 * mebibyte);
           }),
           "falling-behind", "try -Xmx112m.");
}

BOOST_AUTO_TEST_CASE(a_cycle_never_ends_only_if_it_keeps_working) {
    const auto judge = [](unsigned increments) {
        return judge_run([&](Heap &heap) {
            heap.healthy_cycle();
            heap.start_cycle();
            repeat(increments, [&] {
                heap.run(second);
                heap.pause(Heap::quantum);
            });
            heap.run(100 * second);
        });
    };
    expect(judge(30), "endless-cycle", "with 30 pauses");
    expect(judge(1), "", "");
}

BOOST_AUTO_TEST_CASE(faults_in_a_stop_the_world_log) {
    const auto warning = [](const char *ending) {
        return fmt::format("<event id=\"0\">\n  <warning details=\"excessive gc activity detected, "
                           "will {}\" />\n</event>\n",
                           ending);
    };
    const struct {
        Collection collection;
        const char *findings, *evidence;
    } cases[] = {
        {{}, "", ""},
        {with([](auto &c) { c.pause_ms = 900, c.collecting_ms = 890; }), "", ""},
        {with([](auto &c) { c.pause_ms = 900; }), "pause-outside-collection",
         "lasted 900 ms, of which collecting took 3.5 ms"},
        {with([](auto &c) { c.stop_ms = 700, c.thread = "worker-3"; }), "slow-stop",
         "\"worker-3\""},
        {with([](auto &c) { c.cause = R"(<sys-start id="0" reason="explicit" />)"; }),
         "explicit-gc", "-Xdisableexplicitgc"},
        {with([](auto &c) { c.cause = R"(<sys-start id="0" reason="vm idle" />)"; }), "", ""},
        {with([&](auto &c) { c.also = warning("attempt aggressive gc"); }), "excessive-gc",
         "1 warning, 0 of them fatal"},
        {with([&](auto &c) { c.also = warning("fail on allocate"); }), "excessive-gc",
         "1 of them fatal"},
        {with([](auto &c) { c.also = "<af-end id=\"0\" success=\"false\" />\n"; }), "out-of-memory",
         "1 allocation failed"},
    };
    for (const auto &test : cases) {
        Log log;
        repeat(10, [&] { log.collect(); });
        expect(judge_log(log.collect(test.collection).collect()), test.findings, test.evidence);
    }
}

BOOST_AUTO_TEST_CASE(trends_in_a_stop_the_world_log) {
    const auto judge = [](const char *kind, Bytes step, double pause_ms) {
        Log log;
        for (unsigned i = 0; i < 20; ++i) {
            log.collect(with([&](Collection &c) {
                c.kind = kind;
                c.after += i * step * mebibyte;
                c.pause_ms = c.collecting_ms = pause_ms;
            }));
        }
        return judge_log(log);
    };
    expect(judge("global", 5, 4), "rising-live-set", "300 MiB a minute");
    expect(judge("scavenge", 5, 4), "", ""); // old garbage, waiting for a global collection
    expect(judge("scavenge", 35, 4), "rising-live-set", "may be garbage");
    expect(judge("global", 0, 800), "excessive-gc", "Pauses took");
}

BOOST_AUTO_TEST_CASE(advice_never_shrinks_a_heap_of_unknown_limit) {
    Log log;
    repeat(20, [&] {
        log.collect(with([](Collection &c) {
            c.kind = "global";
            c.pause_ms = c.collecting_ms = 800;
        }));
    });
    const std::string text = log.finished();
    // 900 MiB were in use before each collection, and 100 MiB after it.
    expect(judge_text(text.substr(text.find("<exclusive-start"))), "excessive-gc", "-Xmx1536m");
}

BOOST_AUTO_TEST_CASE(faults_in_heartbeats) {
    const auto cycle = [](double longest_sweep_ms) {
        Log log("metronome");
        return log.start_cycle().heartbeat("mark").heartbeat("sweep", longest_sweep_ms).end_cycle();
    };
    const Judgement healthy = judge_log(cycle(3.3));
    expect(healthy, "", "");
    BOOST_TEST(healthy.verdicts == "held, undecided");
    expect(judge_log(cycle(9)), "overrun", "in the sweep phase");

    Log endless = cycle(3).start_cycle();
    repeat(60, [&] { endless.heartbeat("mark"); });
    expect(judge_log(endless), "endless-cycle", "5,400 pauses");
}
