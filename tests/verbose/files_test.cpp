// Where the log goes: names, rotation, other logs, and the life of the process.
#include "tests/verbose/fixture.hpp"

#include "verbose/write/file_name.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <thread>

using namespace fixture;
using support::read_file;
namespace fs = support::fs;

namespace {

constexpr std::string_view footer = "</verbosegc>\n\n";

struct InFolder {
    [[nodiscard]] std::string names() const {
        std::set<std::string> sorted;
        for (const auto &entry : fs::directory_iterator(folder.path())) {
            sorted.insert(entry.path().filename());
        }
        std::string list;
        for (const std::string &name : sorted) {
            list += (list.empty() ? "" : " ") + name;
        }
        return list;
    }

    void run(int cycles, unsigned file_count = 0, unsigned cycles_per_file = 0) const {
        Source source;
        source.start(file, file_count, cycles_per_file);
        source.initialize();
        for (int index = 0; index < cycles; ++index) {
            source.cycle();
        }
    }

    [[nodiscard]] size_t cycles_in(const std::string &suffix) const {
        const std::string log = read_file(file + suffix);
        BOOST_TEST(log.ends_with(footer), suffix);
        return count(log, "<cycle-end ");
    }

    support::TemporaryFolder folder;
    std::string file = folder / "gc.xml";
    std::string pid = std::to_string(getpid());
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(log_files, InFolder)

BOOST_AUTO_TEST_CASE(tokens_are_filled_in) {
    std::tm local{};
    local.tm_year = 105, local.tm_mon = 2, local.tm_mday = 4;
    local.tm_hour = 15, local.tm_min = 6, local.tm_sec = 7, local.tm_isdst = -1;
    const std::time_t now = std::mktime(&local);
    const std::tuple<const char *, unsigned, std::string> cases[] = {
        {"/%Y-%y-%m-%b-%d_%H%M%S", 0, "/2005-05-03-Mar-04_150607"},
        {"/%pid.%p.%pi", 0, '/' + pid + '.' + pid + '.' + pid + 'i'},
        {"/%%pid%home%last%q%job%", 0, "/%pid%q%job%"},
        {"/#%#%seq", 0, "/#%#0000"},
        {"/#-%#-%seq", 7, "/007-007-007"},
        {"/gc", 1234, "/gc.1234"},
        {"", 0, fs::current_path() / ("verbosegc.20050304.150607." + pid + ".txt")}};
    for (const auto &[pattern, number, name] : cases) {
        BOOST_TEST(tactus::verbose::FileName(pattern, number != 0, now).numbered(number) == name);
    }
    const std::string name = tactus::verbose::FileName("/%uid %tick", false, now).numbered(0);
    BOOST_TEST(name.starts_with(support::run_shell("printf '/%s ' $(id -un || id -u)").out));
    BOOST_TEST(std::stoull(name.substr(name.rfind(' '))) > 0U);
}

BOOST_AUTO_TEST_CASE(folders_are_made) {
    file = folder / "a/b/gc.xml";
    run(1);
    BOOST_TEST(cycles_in("") == 1U);
}

BOOST_AUTO_TEST_CASE(earlier_runs_are_kept) {
    support::write_file(file, ""); // not worth keeping
    for (int cycles = 1; cycles <= 4; ++cycles) {
        run(cycles);
    }
    BOOST_TEST(names() == "gc.xml gc.xml.old gc.xml.old.1 gc.xml.old.2");
    BOOST_TEST(cycles_in("") == 4U);
    BOOST_TEST(cycles_in(".old") == 3U);
    BOOST_TEST(cycles_in(".old.1") == 1U);
}

BOOST_AUTO_TEST_CASE(a_symbolic_link_stays) {
    support::write_file(folder / "real", "earlier");
    fs::create_symlink("real", file);
    run(1);
    BOOST_TEST(fs::is_symlink(file));
    BOOST_TEST(read_file(folder / "real.old") == "earlier");
    BOOST_TEST(cycles_in("") == 1U);
}

BOOST_AUTO_TEST_CASE(a_log_being_written_is_left_alone) {
    {
        Source first;
        Source second;
        first.start(file);
        second.start(file);
        BOOST_TEST(std::string(second.status().file) == file + '.' + pid);
        run(3);
        first.cycle();
    }
    BOOST_TEST(cycles_in("") == 1U);
    BOOST_TEST(cycles_in('.' + pid) == 0U);
    BOOST_TEST(cycles_in('.' + pid + "-2") == 3U);
}

BOOST_AUTO_TEST_CASE(so_is_the_file_of_a_writer_that_takes_no_lock) {
    std::ofstream other(file);
    other << "theirs" << std::flush;
    run(1);
    BOOST_TEST(read_file(file) == "theirs");
    BOOST_TEST(cycles_in('.' + pid) == 1U);
}

BOOST_AUTO_TEST_CASE(a_named_pipe_gets_the_log) {
    BOOST_REQUIRE(mkfifo(file.c_str(), 0600) == 0);
    std::string log;
    std::thread reader([&] { log = read_file(file); });
    run(200);
    reader.join();
    BOOST_TEST(count(log, "<cycle-end ") == 200U);
    BOOST_TEST(names() == "gc.xml");
}

BOOST_AUTO_TEST_CASE(a_pipe_with_no_reader_yet_does_not_stall_the_start) {
    BOOST_REQUIRE(mkfifo(file.c_str(), 0600) == 0);
    Source source;
    source.start(file);
    source.initialize();
    BOOST_TEST(!source.status().failing);
    std::string log;
    std::thread reader([&] { log = read_file(file); });
    BOOST_TEST(tactus_log_stop(source.log));
    reader.join();
    BOOST_TEST(log.contains("</initialized>"));
}

BOOST_AUTO_TEST_CASE(stderr_is_the_default) {
    const CapturedStderr captured;
    Source source;
    BOOST_REQUIRE(tactus_log_start(source.log, nullptr, nullptr));
    source.cycle();
    BOOST_TEST(tactus_log_reopen(source.log));
    BOOST_TEST(tactus_log_stop(source.log));
    BOOST_TEST(is_well_formed(captured.text()));
}

BOOST_AUTO_TEST_CASE(the_log_does_not_become_a_closed_stream) {
    BOOST_TEST(0 == in_child([&] {
                   close(STDOUT_FILENO);
                   Source source;
                   source.start(file);
                   [[maybe_unused]] const ssize_t refused = write(STDOUT_FILENO, "stray", 5);
               }));
    BOOST_TEST(read_file(file).starts_with("<?xml"));
}

BOOST_AUTO_TEST_CASE(each_rotated_file_stands_alone) {
    {
        Source source;
        source.start(file, 3, 2);
        source.initialize();
        source.raise<tactus_settings_event>({nullptr, 0, 0, 250, 10'000, 50, 1 << 20});
        for (int index = 0; index < 7; ++index) {
            source.cycle();
        }
    }
    BOOST_TEST(names() == "gc.xml.001 gc.xml.002 gc.xml.003");
    const std::tuple<const char *, size_t, const char *> files[] = {
        {".002", 2, "12"}, {".003", 2, "23"}, {".001", 1, "34"}};
    for (const auto &[suffix, cycles, id] : files) {
        const std::string log = read_file(file + suffix);
        BOOST_TEST(cycles_in(suffix) == cycles);
        BOOST_TEST(count(log, "<trigger-end ") == cycles);
        BOOST_TEST(log.contains("<initialized id=\"" + std::string(id) + '"'));
        BOOST_TEST(log.contains(R"("beatsPerMeasure" value="250")"));
        BOOST_TEST(is_well_formed(log));
        BOOST_TEST(rewritten(log) == log);
    }
}

BOOST_AUTO_TEST_CASE(a_rotation_starts_at_an_unused_number_or_else_the_oldest) {
    run(1, 3, 9);
    run(2, 3, 9);
    run(3, 3, 9);
    fs::last_write_time(file + ".002", fs::file_time_type::clock::now() - std::chrono::hours(1));
    run(4, 3, 9);
    BOOST_TEST(cycles_in(".001") == 1U);
    BOOST_TEST(cycles_in(".002") == 4U);
    BOOST_TEST(cycles_in(".003") == 3U);
}

BOOST_AUTO_TEST_CASE(two_rotations_do_not_share_files) {
    Source first;
    first.start(file, 2, 1);
    run(3, 2, 1);
    BOOST_TEST(names() == "gc.xml.001 gc.xml.001." + pid + " gc.xml.002." + pid);
}

BOOST_AUTO_TEST_CASE(reopening_follows_logrotate_and_splits_no_pause) {
    Source source;
    source.start(file);
    source.initialize();
    source.raise<MM_GCCycleStartEvent>();
    source.pause();
    fs::rename(file, file + ".1");
    source.begin_pause();
    bool reopened = false;
    std::thread logrotate([&] { reopened = tactus_log_reopen(source.log); });
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    source.end_pause(us);
    source.resume();
    logrotate.join();
    BOOST_TEST(reopened);
    BOOST_TEST(read_file(file).contains("</initialized>"));
    source.raise<MM_GCPostCycleEndEvent>();
    BOOST_TEST(tactus_log_stop(source.log));

    BOOST_TEST(read_file(file + ".1").contains(R"(quantumCount="2")"));
    BOOST_TEST(read_file(file).contains(R"(<cycle-end id="5" type="global" contextid="2")"));
    for (const std::string &log : {read_file(file), read_file(file + ".1")}) {
        BOOST_TEST(rewritten(log) == log);
    }
}

BOOST_AUTO_TEST_CASE(a_log_can_start_late_and_again) {
    Source source;
    source.initialize();
    source.cycle();
    source.raise<tactus_settings_event>({nullptr, 0, 0, 250, 10'000, 50, 1 << 20});
    for (int round = 0; round < 2; ++round) {
        BOOST_TEST(!source.status().running);
        source.start(file);
        BOOST_TEST(source.status().running);
        source.cycle();
        BOOST_TEST(tactus_log_stop(source.log));
        source.cycle();
    }
    for (const std::string &log : {read_file(file), read_file(file + ".old")}) {
        BOOST_TEST(pauses_in(log) == 3U);
        BOOST_TEST(log.contains(R"("beatsPerMeasure" value="250")"));
        BOOST_TEST(rewritten(log) == log);
    }
    BOOST_TEST(read_file(file).contains(R"(<initialized id="8")")); // after 6: some are missing
    BOOST_TEST(source.status().lost_events == 0U);
}

BOOST_AUTO_TEST_CASE(a_buffered_log_still_writes_out_of_memory_at_once) {
    Source source;
    tactus_log_config config{};
    config.file = file.c_str();
    config.buffered = true;
    source.start(config);
    source.cycle();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    BOOST_TEST(read_file(file).empty());
    source.raise<MM_OutOfMemoryEvent>();
    BOOST_TEST(read_file(file).contains("<out-of-memory "));
}

BOOST_AUTO_TEST_CASE(exit_closes_the_document) {
    BOOST_TEST(0 == in_child([&] {
                   static Source *source = new Source;
                   std::atexit([] { source->cycle(); });
                   source->start(file);
                   source->cycle();
               }));
    BOOST_TEST(cycles_in("") == 2U);
}

BOOST_AUTO_TEST_CASE(a_process_that_dies_at_once_leaves_its_settings) {
    const int status = in_child([&] {
        Source source;
        source.start(file);
        source.initialize();
        raise(SIGKILL);
    });
    BOOST_TEST(WTERMSIG(status) == SIGKILL);
    BOOST_TEST(read_file(file).ends_with("</initialized>\n\n"));
    BOOST_TEST(is_well_formed(read_file(file).append(footer)));
}

BOOST_AUTO_TEST_CASE(a_killed_process_leaves_every_finished_pause) {
    for (const bool resumes : {true, false}) {
        fs::remove(file);
        const int status = in_child([&] {
            Source source;
            source.resumes = resumes;
            source.start(file);
            source.raise<MM_GCCycleStartEvent>();
            source.pause();
            source.pause();
            eventually([&] { return pauses_in(read_file(file)) == 2; }); // with no flush
            raise(SIGKILL);
        });
        BOOST_TEST(WTERMSIG(status) == SIGKILL);
        BOOST_TEST(pauses_in(read_file(file)) == 2U);
        BOOST_TEST(is_well_formed(read_file(file).append(footer)));
    }
}

BOOST_AUTO_TEST_CASE(a_forked_child_leaves_the_log_alone) {
    Source source;
    source.start(file);
    source.initialize();
    source.cycle();
    for (const bool destroys : {false, true}) {
        BOOST_TEST(0 == in_child([&] {
                       source.cycle(5000); // more than the buffer holds
                       source.raise<MM_OutOfMemoryEvent>();
                       const bool inert = !source.status().running && tactus_log_reopen(source.log);
                       if (destroys) {
                           source.owner.reset();
                       }
                       std::exit(inert ? 0 : 1);
                   }));
    }
    source.cycle();
    BOOST_TEST(tactus_log_stop(source.log));
    BOOST_TEST(names() == "gc.xml");
    BOOST_TEST(pauses_in(read_file(file)) == 6U);
    BOOST_TEST(is_well_formed(read_file(file)));
}

#ifndef __SANITIZE_THREAD__ // which allows no new thread after such a fork
BOOST_AUTO_TEST_CASE(a_forked_child_can_start_its_own,
                     *support::needs_native("qemu allows no new thread after a threaded fork")) {
    Source source;
    source.initialize();
    source.start(file);
    BOOST_TEST(tactus_log_flush(source.log));
    BOOST_TEST(0 == in_child([&] {
                   source.start(file + ".child");
                   source.cycle();
               }));
    BOOST_TEST(cycles_in(".child") == 1U);
    BOOST_TEST(read_file(file + ".child").contains("<initialized "));
}
#endif

BOOST_AUTO_TEST_SUITE_END()
