#include "tests/cli/workspace.hpp"

#include <rapidjson/reader.h>

#include <algorithm>

using namespace tactus::analysis;
using planted::Collection;
using planted::Heap;
using planted::Log;

namespace {

struct Logs : Workspace {
    Logs() {
        // Ten pauses, one a second, of 1 to 10 ms.
        Log gencon;
        for (int i = 1; i <= 10; ++i) {
            Collection collection;
            collection.pause_ms = collection.collecting_ms = i;
            gencon.collect(collection);
        }
        write("gencon.xml", gencon.finished());
        write("cut.xml", gencon.so_far().substr(0, gencon.so_far().size() - 20));
        write("empty.xml", Log().so_far());
        write("heartbeats.xml", Log("metronome")
                                    .start_cycle()
                                    .heartbeat("mark")
                                    .heartbeat("sweep")
                                    .end_cycle()
                                    .finished());
        write("text.txt", "no log\n");
        // Four cycles, each of 100 pauses of 100 µs after half a second.
        write_tactus_log("tactus.xml", [](Heap &heap) {
            for (int i = 0; i < 4; ++i) {
                heap.healthy_cycle();
            }
        });
    }
};

bool is_json(const std::string &text) {
    rapidjson::StringStream stream(text.c_str());
    rapidjson::BaseReaderHandler<> ignore;
    return !rapidjson::Reader()
                .Parse<rapidjson::kParseValidateEncodingFlag>(stream, ignore)
                .IsError();
}

std::vector<std::string> lines_of(const std::string &text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line);
    }
    return lines;
}

long count_of(const std::string &text, const std::string &part) {
    const std::vector<std::string> lines = lines_of(text);
    return std::ranges::count_if(lines, [&](auto &line) { return bool(contains(line, part)); });
}

} // namespace

BOOST_FIXTURE_TEST_CASE(summary_prints_one_object, Logs) {
    BOOST_TEST(output_of("tactus summary --json - <tactus.xml") ==
               R"({"runs":1,"policy":"metronome","finished":true,"elapsed_ms":2160.0,"cycles":4,)"
               R"("young_cycles":0,"sync_gcs":0,"sync_gcs_at_shutdown":0,"out_of_memory":0,)"
               R"("allocated_bytes":222298104,)"
               R"("pauses":{"count":400,"total_ms":40.0,"max_ms":0.1,"p50_ms":0.1,"p99_ms":0.1,)"
               R"("p999_ms":0.1},"time_to_stop":{"total_ms":0.0,"max_ms":0.0},)"
               R"("mmu":{"1ms":0.7,"10ms":0.75,"100ms":0.9,"1s":0.98},)"
               R"("heap":{"max_bytes":268435456,"peak_after_gc_bytes":67108864},)"
               R"("problems":[],"findings":[]})"
               "\n");
}

BOOST_FIXTURE_TEST_CASE(commands_answer_with_the_right_code_and_words, Logs) {
    const struct {
        const char *arguments;
        int exit_code;
        const char *out, *err = "";
    } cases[] = {
        {"--version", 0, "tactus " TACTUS_VERSION},
        {"check --help", 0, "Examples:"},
        {"", 2, "", "summary"},
        {"sumary gencon.xml", 2, "", "sumary"},
        {"summary", 2, "", "LOG"},
        {"summary absent.xml", 2, "", "absent.xml"},
        {"summary text.txt", 2, "", "text.txt"},
        {"summary gencon.xml >/dev/full", 2, "", "No space left"},
        {"summary tactus.xml", 0, "No findings"},
        {"summary --json heartbeats.xml", 0, R"("p50_ms":null)"},
        {"summary --json cut.xml", 0, R"("problems":[{"file":"cut.xml")", "cut.xml:"},
        {"summary --json gencon.xml tactus.xml", 0, R"("count":410)"},
        {"summary --json gencon.xml heartbeats.xml", 0, R"("allocated_bytes":null)"},

        {"summary --json gencon.xml --from 2.5s --to 5.5s", 0, R"("count":3,"total_ms":12.0)"},
        {"summary --json gencon.xml --from 2.5s --to 5.5s", 0, R"("elapsed_ms":3000.0,"cycles":3)"},
        {"summary --json gencon.xml --from 2026-03-01T10:00:08.5", 0,
         R"("allocated_bytes":2000000)"},
        {"summary --json gencon.xml --from 1h", 0, R"("count":0)", "nothing in the log"},
        {"summary gencon.xml --from 5s --to 2s", 2, "", "--from must"},
        {"summary gencon.xml --from 5", 2, "", "such as 90s"},

        {"check gencon.xml", 2, "", "limit"},
        {"check gencon.xml --max-pause 10", 2, "", "unit"},
        {"check gencon.xml --min-mmu 70%", 2, "", "70%@10ms"},
        {"check --max-pause 10ms --max-p99 10ms --no-oom --no-sync-gc gencon.xml", 0, "held"},
        {"check gencon.xml --max-pause 8.5ms", 1, "pause of 9 ms"},
        {"check gencon.xml --max-pause 9.999ms", 1, "  gencon.xml:1"},
        {"check gencon.xml --max-pause 8.5ms --to 8.5s", 0, "held"},
        {"check gencon.xml --max-p99 9ms", 1, "1 of 10 pauses"},
        {"check gencon.xml --max-gc-share 1%", 0, "0.55%"},
        {"check gencon.xml --max-gc-share 0.5%", 1, "missed"},
        {"check --min-mmu 75%@10ms --min-mmu 98%@1s tactus.xml", 0, "75%"},
        {"check tactus.xml --min-mmu 75.1%@10ms --min-mmu 98%@1s", 1, "2.5 ms paused"},
        {"check tactus.xml --min-mmu 50%@10s", 2, "as long as the window"},
        {"check heartbeats.xml --max-pause 4ms", 0, "held"},
        {"check heartbeats.xml --max-pause 3ms", 1, "heartbeat"},
        {"check heartbeats.xml --max-p99 1s", 2, "undecided"},
        {"check heartbeats.xml --min-mmu 1%@1s", 2, "undecided"},
        {"check cut.xml --no-oom", 2, "damaged", "cut.xml"},
        {"check cut.xml --no-oom --max-pause 1ms", 1, "missed", "cut.xml"},
        {"check empty.xml --max-pause 1ms", 2, "undecided", "unfinished"},
        {"check gencon.xml --max-pause 1ms --from 1h", 2, "undecided", "nothing in the log"},

        {"compare gencon.xml tactus.xml", 0, "10 ms        100 µs   -99.0% better"},
        {"compare 'tact*' - <gencon.xml", 0, "-75.00 points worse"},
        {"compare gencon.xml", 2, "", "AFTER"},
        {"export --format xml gencon.xml", 2, "", "csv"},
        {"export --format csv text.txt", 2, "", "text.txt"},
        {"replay gencon.xml", 2, "", "only Metronome and Tactus"},
        {"replay heartbeats.xml", 0, R"(quantumCount="90")"},
        {"replay tactus.xml --subscriber text.txt", 2, "", "text.txt"},
    };
    for (const auto &test : cases) {
        BOOST_TEST_INFO_SCOPE("tactus " << test.arguments);
        const support::Outcome outcome = run(std::string("tactus ") + test.arguments);
        BOOST_TEST(outcome.exit_code == test.exit_code);
        BOOST_TEST(contains(outcome.out, test.out));
        BOOST_TEST(contains(outcome.err, test.err));
        BOOST_TEST(outcome.out.empty() == (*test.out == '\0'));
        BOOST_TEST(outcome.err.empty() == (*test.err == '\0'), outcome.err);
    }
}

BOOST_FIXTURE_TEST_CASE(check_finds_synchronous_gcs_and_failed_allocations, Workspace) {
    write_tactus_log("sync.xml", [](Heap &heap) {
        heap.start_cycle();
        heap.collect_synchronously(OUT_OF_MEMORY_TRIGGER, 2 * millisecond);
        heap.end_cycle();
    });
    write("oom.xml", Log("metronome").open("out-of-memory", "memorySpaceName=\"m\"").finished());
    BOOST_TEST(run("tactus check sync.xml --no-sync-gc").exit_code == 1);
    BOOST_TEST(run("tactus check sync.xml --no-oom").exit_code == 0);
    const support::Outcome outcome = run("tactus check oom.xml --no-oom");
    BOOST_TEST(outcome.exit_code == 1);
    BOOST_TEST(contains(outcome.out, "oom.xml:16: out of memory"));
}

BOOST_FIXTURE_TEST_CASE(the_collection_at_shutdown_is_set_apart, Workspace) {
    write_tactus_log("gc.xml", [](Heap &heap) {
        heap.healthy_cycle(mebibyte, 10);
        heap.start_cycle();
        heap.collect_synchronously(VM_SHUTDOWN, 200 * millisecond);
        heap.end_cycle();
    });
    const support::Outcome outcome = run("tactus check gc.xml --no-sync-gc --max-pause 100us "
                                         "--max-p99 100us --min-mmu 70%@10ms --max-gc-share 1%");
    BOOST_TEST(outcome.exit_code == 0, outcome.out);
    BOOST_TEST(contains(outcome.err, "left out 1 synchronous GC at shutdown, of up to 200 ms"));
    BOOST_TEST(contains(output_of("tactus summary gc.xml | tr -s ' '"),
                        "Synchronous GCs 1\n at shutdown 1\n"));
    BOOST_TEST(contains(output_of("tactus summary --json gc.xml"),
                        R"("sync_gcs":1,"sync_gcs_at_shutdown":1,)"));
}

BOOST_FIXTURE_TEST_CASE(young_cycles_are_logged_and_shown_as_such, Workspace) {
    write_tactus_log("gc.xml", [](Heap &heap) {
        heap.healthy_cycle(mebibyte, 7, TACTUS_CYCLE_SCAVENGE);
        heap.healthy_cycle(mebibyte, 7, TACTUS_CYCLE_SCAVENGE);
        heap.healthy_cycle();
    });
    BOOST_TEST(count_of(read("gc.xml"), R"( type="scavenge" )") == 4);
    BOOST_TEST(output_of("tactus replay gc.xml") == read("gc.xml"));
    BOOST_TEST(
        contains(output_of("tactus summary --json gc.xml"), R"("cycles":3,"young_cycles":2,)"));
    BOOST_TEST(contains(output_of("tactus report gc.xml -o -"), "in 3 cycles, 2 young"));
    BOOST_TEST(count_of(output_of("tactus export --format jsonl gc.xml"),
                        R"("kind":"scavenge","pauses":7,)") == 2);
}

BOOST_FIXTURE_TEST_CASE(a_long_export_is_whole_and_in_order, Workspace) {
    write_tactus_log("long.xml", [](Heap &heap) { heap.healthy_cycle(mebibyte, 50'000); });
    BOOST_TEST(output_of("tactus export --format csv long.xml -o pauses.csv && "
                         "sed 1d pauses.csv | cut -d, -f3 | sort -nuc && wc -l <pauses.csv") ==
               "50001\n");
}

BOOST_FIXTURE_TEST_CASE(exports_hold_every_pause, Logs) {
    const std::vector<std::string> rows =
        lines_of(output_of("tactus export --format csv gencon.xml"));
    BOOST_REQUIRE(rows.size() == 11);
    BOOST_TEST(rows[1] == "1,2026-03-01T10:00:01.000,1000,scavenge,allocation,1,1,1,0.05,"
                          "943718400,104857600,gencon.xml,11");
    BOOST_TEST(count_of(output_of("tactus export --format csv heartbeats.xml"), ",90,270,3.2,") ==
               2);

    for (const std::string log : {"tactus.xml", "cut.xml", "heartbeats.xml"}) {
        for (const std::string &line : lines_of(output_of("tactus export --format jsonl " + log))) {
            BOOST_REQUIRE_MESSAGE(is_json(line), line);
        }
        BOOST_TEST(is_json(output_of("tactus export --format perfetto " + log)));
    }
    const std::string events = output_of("tactus export --format jsonl tactus.xml");
    BOOST_TEST(count_of(events, R"("event":"pause")") == 400);
    BOOST_TEST(count_of(events, R"("event":"cycle")") == 4);
    const std::string trace = output_of("tactus export --format perfetto --to 1s tactus.xml");
    BOOST_TEST(count_of(trace, R"("ph":"X")") == 100);
    BOOST_TEST(contains(trace, R"("ts":500300,"dur":100,)"));
}

BOOST_FIXTURE_TEST_CASE(promtool_accepts_the_metrics, Logs, *needs_program("promtool")) {
    for (const std::string log : {"heartbeats.xml", "tactus.xml"}) {
        output_of("tactus export --format prometheus -o metrics " + log +
                  " && promtool check metrics <metrics");
    }
    BOOST_TEST(contains(read("metrics"), "tactus_gc_pause_seconds{quantile=\"0.99\"} 0.0001\n"));
}

BOOST_FIXTURE_TEST_CASE(replay_writes_the_same_log_or_a_part_of_it, Logs) {
    BOOST_TEST(output_of("tactus replay tactus.xml") == read("tactus.xml"));
    output_of("tactus replay tactus.xml --from 0.52s --to 1.59s -o part.xml");
    BOOST_TEST(contains(output_of("tactus summary --json part.xml"), R"("count":200)"));
    BOOST_TEST(count_of(read("part.xml"), "<cycle-end") == 2);

    const std::string subscriber =
        " --subscriber " + support::shell_word(TACTUS_BINARY_DIR "/tests/libpause_counter.so");
    BOOST_TEST(output_of("tactus replay tactus.xml" + subscriber) == "400 pauses\n");
    BOOST_TEST(output_of("tactus replay gencon.xml --from 7.5s" + subscriber) == "3 pauses\n");
}

BOOST_FIXTURE_TEST_CASE(a_part_of_a_log_begins_with_its_range, Logs) {
    const std::string part =
        output_of("tactus replay tactus.xml --from 1s --to 1.59s | tactus summary --json -");
    const auto figure = [&](const std::string &name) {
        return std::stod(part.substr(part.find(name) + name.size() + 2));
    };
    // The last cycle ends at 1.62 s. The program runs for 560 ms from the first one's start.
    BOOST_TEST(figure("elapsed_ms") == 620);
    BOOST_TEST(figure("allocated_bytes") == 56.0 * (1 << 20), boost::test_tools::tolerance(0.001));
    BOOST_TEST(contains(part, R"("problems":[])"));
}

BOOST_FIXTURE_TEST_CASE(a_line_of_records_pasted_twice_is_a_problem, Logs) {
    BOOST_TEST(
        contains(output_of("sed 100p tactus.xml | tactus summary --json -"), "counts twice"));
}

BOOST_FIXTURE_TEST_CASE(losing_the_header_adds_no_finding, Workspace) {
    write_tactus_log("gc.xml", [](planted::Heap &heap) {
        heap.start_cycle();
        heap.keep_time(100);
        heap.pause(planted::Heap::quantum, TACTUS_CAUSE_BEHIND);
        heap.keep_time(100);
        heap.end_cycle();
    });
    BOOST_TEST(contains(output_of("sed '1,/<.initialized>/d' gc.xml | tactus summary --json -"),
                        R"("findings":[])"));
}

BOOST_FIXTURE_TEST_CASE(a_failed_run_leaves_every_file_as_it_was, Logs) {
    write("kept", "precious");
    output_of("ln -s tactus.xml link");
    const std::string state = "ls -A; cat kept tactus.xml";
    const std::string before = output_of(state);
    for (const char *command : {
             "tactus report text.txt -o kept",
             "tactus report tactus.xml --profile text.txt -o kept",
             "tactus report tactus.xml --from 1h -o kept",
             "tactus export --format csv absent.xml -o kept",
             "trap '' XFSZ; ulimit -f 4; tactus export --format jsonl tactus.xml -o kept",
             "tactus replay gencon.xml -o kept",
             "tactus replay tactus.xml -o tactus.xml",
             "tactus replay tactus.xml -o link",
             "tactus replay - -o tactus.xml <tactus.xml",
             "tactus replay tactus.xml >>tactus.xml",
             "tactus report tactus.xml -o absent/report.html",
         }) {
        BOOST_TEST_INFO_SCOPE(command);
        BOOST_TEST(run(command).exit_code == 2);
        BOOST_TEST((output_of(state) == before));
    }
}

BOOST_FIXTURE_TEST_CASE(a_closed_pipe_is_quiet, Workspace) {
    write_tactus_log("long.xml", [](Heap &heap) { heap.healthy_cycle(mebibyte, 100'000); });
    for (const std::string command : {"export --format csv", "replay", "report -o -"}) {
        BOOST_TEST(run("trap '' PIPE; tactus " + command + " long.xml | head -c 1").err == "");
    }
}

BOOST_FIXTURE_TEST_CASE(colour_needs_a_terminal, Logs, *needs_program("script")) {
    const std::string on_terminal = " TERM=xterm script -qec 'tactus summary gencon.xml' /dev/null";
    BOOST_TEST(contains(output_of("NO_COLOR=" + on_terminal), "\033[1m"));
    BOOST_TEST(!contains(output_of("NO_COLOR=1" + on_terminal), "\033"));
    BOOST_TEST(!contains(output_of("NO_COLOR= TERM=xterm tactus summary gencon.xml"), "\033"));
}

BOOST_FIXTURE_TEST_CASE(no_output_leaks_an_argument_or_obeys_the_log, Workspace) {
    Collection odd;
    odd.kind = "=1+1&lt;/script>&lt;b>";
    odd.thread = "&#27;[2J&lt;/script>&lt;b>";
    odd.stop_ms = 500;
    write("a\033[2J<b>.xml", Log("&#27;[2J&lt;b>").collect(odd).finished());
    for (const std::string command :
         {"summary", "summary --json", "check --max-pause 1ms", "compare a*", "follow --to 1.002s",
          "export --format csv", "export --format jsonl", "export --format perfetto",
          "export --format prometheus", "report -o -"}) {
        BOOST_TEST_INFO_SCOPE(command);
        const support::Outcome outcome = run("tactus " + command + " a*");
        BOOST_TEST(outcome.exit_code < 2);
        BOOST_TEST(!contains(outcome.out + outcome.err, "hunter2"));
        BOOST_TEST(!contains(outcome.out + outcome.err, "\033"));
    }
    BOOST_TEST(contains(output_of("tactus export --format csv a*"), ",'=1+1"));
    const std::string page = output_of("tactus report -o - a*");
    BOOST_TEST(contains(page, "-Xmx1g"));
    BOOST_TEST(!contains(page, "</script><b>"));
    BOOST_TEST(!contains(page, "2J<b>"));
}

BOOST_FIXTURE_TEST_CASE(follow_prints_cycles_as_they_come_and_across_rotation, Workspace) {
    Log log;
    write("gc.xml", log.collect().so_far());
    const std::size_t first_part = log.so_far().size();
    write("more", log.collect().finished().substr(first_part));
    write("next", Log().collect().finished());
    const std::string printed = output_of(R"(
        : >out; tactus follow gc.xml >out & follower=$!
        await() { for i in $(seq 3000); do [ $(grep -c cycle out) = $1 ] && return; sleep 0.01; done; }
        await 1; cat more >>gc.xml
        await 2; mv gc.xml rotated; mv next gc.xml
        await 3; kill $follower; cat out)");
    BOOST_TEST(count_of(printed, "900 MiB -> 100 MiB") == 3);
    BOOST_TEST(contains(printed, "2026-03-01T10:00:02.00"));
}

BOOST_FIXTURE_TEST_CASE(the_manual_names_every_option, Workspace) {
    const std::string manual =
        output_of("tr -d '\\\\' <" + support::shell_word(support::source_file("cli/tactus.1")));
    const std::string options = output_of(
        "for c in summary report check compare export follow replay; do tactus $c --help; done"
        " | grep -o -- '--[a-z0-9-]*' | sort -u");
    BOOST_TEST(lines_of(options).size() > 10U);
    for (const std::string &option : lines_of(options)) {
        BOOST_TEST(contains(manual, option));
    }
}

BOOST_FIXTURE_TEST_CASE(real_logs_give_the_known_figures, Workspace,
                        *support::needs_reference_files()) {
    std::ifstream table(support::reference_file("logs/expected.tsv"));
    std::string name;
    std::getline(table, name);
    unsigned count = 0;
    for (double total = 0, longest = 0; table >> name >> count >> total >> longest;) {
        BOOST_TEST_INFO_SCOPE(name);
        const std::string json =
            output_of("tactus summary --json " +
                      support::shell_word(support::reference_file("logs/" + name)));
        BOOST_TEST(is_json(json));
        BOOST_TEST(contains(json, fmt::format(R"("count":{},"total_ms":{})", count, total)));
        BOOST_TEST(contains(json, fmt::format(R"("max_ms":{})", longest)));
    }
    BOOST_TEST(count > 0U);
}
