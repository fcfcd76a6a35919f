// Runs, sets of files, pipes and following.
#include "tests/replay/logs.hpp"
#include "tests/support/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <functional>

using namespace logs;
namespace fs = std::filesystem;

namespace {

using Texts = std::vector<std::string>;

struct Folder : support::TemporaryFolder {
    std::string add(const std::string &name, const std::string &text) const {
        std::ofstream(*this / name, std::ios::app | std::ios::binary) << text;
        return *this / name;
    }
};

void check_in_every_order(const Texts &files, std::size_t runs, const Durations &pauses,
                          bool finished) {
    const Folder folder;
    Texts paths;
    for (const std::string &text : files) {
        paths.push_back(folder.add(std::to_string(paths.size()), text));
    }
    do {
        const Replayed log(paths);
        BOOST_REQUIRE(log.pauses() == pauses);
        BOOST_REQUIRE_EQUAL(log.runs(), runs);
        BOOST_REQUIRE_EQUAL(log.events.count<MM_InitializedEvent>(), runs);
        BOOST_REQUIRE_EQUAL(log.finished(), finished);
        BOOST_REQUIRE(log.problems().empty());
    } while (std::ranges::next_permutation(paths).found);
}

// Does each step once the replay has raised the given number of pauses and then found nothing new.
// Gives up after many polls, so that a fault fails the test and does not hang it.
using Steps = std::vector<std::pair<std::size_t, std::function<void()>>>;
void follow(Replayed &log, const std::string &path, const Steps &steps) {
    std::size_t step = 0;
    int polls = 0;
    const auto listener = tactus::subscribe<tactus_progress_event>(log.replay.hooks(), [&](auto &) {
        if (step < steps.size() && log.pauses().size() == steps[step].first) {
            steps[step++].second();
        }
        if (step == steps.size() || ++polls > 100) {
            log.replay.stop();
        }
    });
    log.replay.follow(path);
    BOOST_TEST(step == steps.size());
}

} // namespace

BOOST_AUTO_TEST_SUITE(files)

BOOST_AUTO_TEST_CASE(a_rotated_set_is_one_run) {
    for (const bool repeats_settings : {true, false}) {
        Gencon writer;
        check_in_every_order({writer.file({1000, 2000}), writer.file({3000}, repeats_settings),
                              writer.file({4000}, repeats_settings),
                              writer.header(repeats_settings)},
                             1, {1000, 2000, 3000, 4000}, false);
    }
}

BOOST_AUTO_TEST_CASE(ids_decide_when_the_clock_was_set_back) {
    Gencon writer;
    Texts files = {writer.file({1000})};
    writer.set_clock_forward(-3600);
    files.insert(files.end(), {writer.file({2000}), writer.file({3000})});
    check_in_every_order(files, 1, {1000, 2000, 3000}, true);
}

BOOST_AUTO_TEST_CASE(runs_with_the_same_ids_stay_apart) {
    Gencon monday;
    Gencon tuesday(86'400);
    Gencon wednesday(2 * 86'400);
    check_in_every_order({monday.file({1000}), tuesday.file({2000}), tuesday.file({3000}),
                          wednesday.file({4000}), wednesday.header()},
                         3, {1000, 2000, 3000, 4000}, false);
}

BOOST_AUTO_TEST_CASE(earlier_copies_of_a_file_count_once) {
    Gencon writer;
    std::string early = writer.header();
    early += writer.pause(1000);
    const std::string whole = early + writer.pause(2000) + Gencon::footer;
    check_in_every_order({early, whole, whole, early.substr(0, early.size() - 20)}, 1, {1000, 2000},
                         true);
}

BOOST_AUTO_TEST_CASE(pauses_that_come_twice_are_a_problem) {
    Gencon writer;
    const std::string header = writer.header();
    const std::string pauses = writer.pauses({1000, 2000});
    const std::string once = header + pauses;
    for (const std::string &again : {pauses, once}) {
        const Texts problems = Replayed(once + again).problems();
        BOOST_REQUIRE(problems.size() == 1);
        BOOST_TEST(problems[0].ends_with("count twice"));
    }
}

BOOST_AUTO_TEST_CASE(a_file_missing_from_a_set_is_a_problem) {
    const Folder folder;
    Gencon writer;
    const std::string first = folder.add("first", writer.file({1000}));
    writer.file({2000});
    const std::string third = folder.add("third", writer.file({3000}));
    const Replayed log(Texts{third, first});
    BOOST_TEST(log.pauses() == (Durations{1000, 3000}));
    BOOST_REQUIRE(log.problems().size() == 1);
    BOOST_TEST(log.problems()[0].starts_with("1: a file is missing"));
    BOOST_TEST(Replayed(Texts{third}).problems().empty());
}

BOOST_AUTO_TEST_CASE(runs_in_one_file) {
    Gencon first;
    std::string text = first.header();
    text += first.pause(1000);
    text += first.file({2000}); // restored from a checkpoint
    const Replayed log(text + Gencon(50).file({3000}) + Gencon(90).header());
    BOOST_TEST(log.pauses() == (Durations{1000, 2000, 3000}));
    const auto ends = log.events.all<tactus_run_end_event>();
    BOOST_REQUIRE(ends.size() == 3);
    BOOST_TEST((ends[0].finished && ends[1].finished && !ends[2].finished));
    BOOST_TEST(ends[0].allocatedBytes == 1000U);
}

BOOST_AUTO_TEST_CASE(a_file_that_is_no_log_is_a_problem_unless_all_are) {
    const Folder folder;
    const std::string good = folder.add("good", Gencon().file({1000}));
    const std::string notes = folder.add("notes", "hello\n");
    const Replayed log(Texts{notes, good, good, folder / "absent", folder.path()});
    BOOST_TEST(log.pauses() == Durations{1000});
    BOOST_TEST(log.problems() ==
                   (Texts{"0: holds no GC log", "0: cannot be opened: No such file or directory",
                          "0: cannot be read: Is a directory"}),
               boost::test_tools::per_element());
    BOOST_TEST(log.events.all<tactus_problem_event>().at(0).file == notes);

    const std::string long_name = folder.add(std::string(250, 'n'), "[1s][info][gc] Using G1\n");
    BOOST_CHECK_EXCEPTION(
        Replayed(Texts{long_name, notes}), tactus::ReplayError,
        [](const auto &error) { return std::string_view(error.what()).contains("HotSpot"); });
    BOOST_CHECK_THROW(Replayed(Texts{}), tactus::ReplayError);
}

BOOST_AUTO_TEST_CASE(standard_input_takes_its_place_in_a_set) {
    const Folder folder;
    Gencon writer;
    const Texts files = {writer.file({1000}), writer.file({2000}), writer.file({3000})};
    int ends[2];
    BOOST_REQUIRE(pipe(ends) == 0);
    BOOST_REQUIRE(write(ends[1], files[1].data(), files[1].size()) > 0);
    const int saved = dup(STDIN_FILENO);
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
    const Replayed log(Texts{folder.add("c", files[2]), "-", folder.add("a", files[0])});
    dup2(saved, STDIN_FILENO);
    close(saved);
    BOOST_TEST(log.pauses() == (Durations{1000, 2000, 3000}));
    BOOST_TEST(log.runs() == 1U);
}

BOOST_AUTO_TEST_CASE(stopping_ends_the_run_and_leaves_the_replay_usable) {
    const std::string text = Gencon().file(Durations(1500, 1000));
    Replayed log;
    std::size_t seen = 0;
    const auto listener =
        tactus::subscribe<tactus_foreign_pause_event>(log.replay.hooks(), [&](auto &) {
            if (++seen == 700) {
                log.replay.stop();
            }
        });
    log.replay.read_bytes(text);
    BOOST_TEST(log.pauses().size() == 700U);
    BOOST_TEST(!log.finished());
    BOOST_TEST(log.problems().empty());
    log.replay.read_bytes(text);
    BOOST_TEST(log.pauses().size() == 2200U);
}

BOOST_AUTO_TEST_CASE(following_through_every_kind_of_rotation) {
    const Folder folder;
    Gencon writer;
    folder.add("gc.003", Gencon().file(Durations(9, 7))); // of an earlier run
    const std::string path = folder.add("gc.001", "");
    const std::string start = writer.header();
    const std::string first = writer.pause(1000);
    const std::string second = writer.pause(2000);
    Replayed log;
    follow(log, path,
           {{0, [&] { folder.add("gc.001", start + first + second.substr(0, 300)); }},
            {1, [&] { folder.add("gc.001", second.substr(300)); }},
            {2, [&] { support::write_file(path, writer.pauses({3000, 4000, 5000})); }},
            {5,
             [&] {
                 fs::rename(path, folder / "gc.old");
                 folder.add("gc.old", writer.pause(6000) + Gencon::footer);
                 folder.add("gc.001", writer.file({7000}));
             }},
            {7, [&] { folder.add("gc.002", writer.file({8000})); }},
            {8, [&] { support::write_file(path, writer.file({9000})); }},
            {9, [] {}}});
    BOOST_TEST(log.pauses() == (Durations{1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000}));
    BOOST_TEST(log.runs() == 1U);
    BOOST_TEST(log.problems().empty());
}

BOOST_AUTO_TEST_CASE(following_refuses_what_it_cannot_read) {
    const Folder folder;
    BOOST_CHECK_THROW(tactus::Replay().follow(folder / "absent"), tactus::ReplayError);
    BOOST_CHECK_THROW(tactus::Replay().follow(folder.add("g1", "[1s][info][gc] Using G1\n")),
                      tactus::ReplayError);
}

BOOST_AUTO_TEST_SUITE_END()
