// Sinks that are slow, hang or fail, and a system that refuses.
#include "tests/verbose/fixture.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <thread>

using namespace fixture;
using support::read_file;

namespace {

constexpr int many = 12'000; // pauses: more than the ring and the kept text hold together

// Counts down the calls below, from any thread, and fails the one that finds it at 0.
std::atomic<int> calls_until_failure = -1;
thread_local int locks_taken = 0;

bool fails() { return calls_until_failure >= 0 && calls_until_failure-- == 0; }

// A sink's writes wait here while it is shut.
struct Gate {
    int pass() {
        ++arrivals;
        eventually([&] { return open.load(); });
        return 0;
    }
    std::atomic<bool> open = false;
    std::atomic<int> arrivals = 0;
};

// Every event raised is in the log or in its count of those lost.
void check_accounts(const Source &source, const std::string &log) {
    const uint64_t lost = source.status().lost_events;
    BOOST_TEST(lost > 0U);
    BOOST_TEST(log.contains("<warning details=\"events were lost here\" count=\"" +
                            std::to_string(lost) + '"'));
    BOOST_TEST(events_in(log).size() - 1 + lost == 3 * source.pauses);
    BOOST_TEST(is_well_formed(log));
    BOOST_TEST((rewritten(log) == log));
}

void pause_often(Source &source, int pauses = many) {
    for (int index = 0; index < pauses; ++index) {
        source.pause();
    }
}

} // namespace

// The linker's --wrap sends calls of X here, and __real_X to the real one.
extern "C" {
#define TACTUS_WRAP(Result, name, parameters, arguments, failure)                                  \
    Result __real_##name parameters;                                                               \
    Result __wrap_##name parameters { return fails() ? (failure) : __real_##name arguments; }
// clang-format off
TACTUS_WRAP(void *, _Znwm, (size_t size), (size), throw std::bad_alloc()) // operator new
TACTUS_WRAP(void *, malloc, (size_t size), (size), nullptr)
TACTUS_WRAP(void *, mmap, (void *at, size_t size, int protection, int flags, int file, off_t offset),
            (at, size, protection, flags, file, offset), MAP_FAILED)
TACTUS_WRAP(int, pthread_create, (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *data),
            (thread, how, run, data), EAGAIN)
TACTUS_WRAP(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size), (errno = EIO, -1))
// clang-format on

int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
    ++locks_taken;
    return __real_pthread_mutex_lock(mutex);
}
}

BOOST_AUTO_TEST_SUITE(log_failures)

BOOST_AUTO_TEST_CASE(a_slow_sink_holds_up_the_mutator_only_outside_pauses) {
    MemorySink sink;
    sink.before_write = [] {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        return 0;
    };
    Source source;
    source.start(sink.config());
    source.pause();
    int locks_in_pauses = 0; // there is no waiting, and no waking, without the lock
    int locks_outside = 0;
    for (int index = 0; index < 5000; ++index) {
        locks_taken = 0;
        source.begin_pause();
        source.end_pause(us);
        locks_in_pauses += std::exchange(locks_taken, 0);
        source.resume();
        locks_outside += locks_taken;
    }
    BOOST_TEST(tactus_log_stop(source.log));
    BOOST_TEST(locks_in_pauses == 0);
    BOOST_TEST(locks_outside > 0);
    BOOST_TEST(pauses_in(sink.text()) == source.pauses);
    BOOST_TEST(sink.closes == 1);
}

BOOST_AUTO_TEST_CASE(a_source_that_never_resumes_loses_nothing) {
    MemorySink sink;
    sink.before_write = [] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return 0;
    };
    Source source;
    source.resumes = false;
    source.start(sink.config());
    pause_often(source);
    BOOST_TEST(tactus_log_flush(source.log));
    BOOST_TEST(pauses_in(sink.text()) == source.pauses);
}

BOOST_AUTO_TEST_CASE(threads_may_raise_events_and_control_the_log_at_once) {
    const support::TemporaryFolder folder;
    Source source;
    source.start(folder / "gc.#", 100, 1000);
    std::vector<std::thread> threads;
    const auto repeat = [&](int times, const std::function<void()> &step) {
        threads.emplace_back([=] {
            for (int index = 0; index < times; ++index) {
                step();
            }
        });
    };
    repeat(20, [&] { tactus::dispatch(source.hooks, MM_OutOfMemoryEvent{}); });
    repeat(20'000, [&] { tactus::dispatch(source.hooks, tactus_mutators_resumed_event{}); });
    repeat(10, [&] { tactus_log_reopen(source.log); });
    repeat(50, [&] { static_cast<void>(source.status()); });
    pause_often(source, 5000);
    for (std::thread &thread : threads) {
        thread.join();
    }
    BOOST_TEST(tactus_log_stop(source.log));
    size_t events = 0;
    for (const auto &entry : support::fs::directory_iterator(folder.path())) {
        const std::string log = read_file(entry.path());
        events += events_in(log).size() - count(log, "<?tactus F");
    }
    BOOST_TEST(events == 20 + 20'000 + 3 * 5000U);
}

BOOST_AUTO_TEST_CASE(a_failing_sink_is_reported_once_and_the_log_resumes) {
    const CapturedStderr captured;
    std::atomic<int> error = ENOSPC;
    MemorySink sink;
    sink.before_write = [&] { return error.load(); };
    Source source;
    source.start(sink.config());
    pause_often(source);
    BOOST_TEST(!tactus_log_flush(source.log));
    BOOST_TEST(source.status().failing);
    BOOST_TEST(source.error() == "cannot write to the sink: No space left on device");

    error = 0;
    BOOST_TEST(eventually([&] { return !source.status().failing; }));
    pause_often(source, 10);
    BOOST_TEST(tactus_log_stop(source.log));
    check_accounts(source, sink.text());
    BOOST_TEST(captured.text() ==
               "tactus: the GC log is failing: cannot write to the sink: No space left on device\n"
               "tactus: the GC log has resumed: " +
                   std::to_string(source.status().lost_events) + " events were lost\n");
}

BOOST_AUTO_TEST_CASE(a_hung_sink_counts_as_failed_and_the_log_resumes) {
    const CapturedStderr captured;
    Gate gate;
    MemorySink sink;
    sink.before_write = [&] { return gate.pass(); };
    tactus_log_config config = sink.config();
    config.stall_ms = 100;
    Source source;
    source.start(config);
    pause_often(source);
    BOOST_TEST(!tactus_log_flush(source.log));
    BOOST_TEST(source.error() == "its sink has made no progress for 100 ms");
    BOOST_TEST(count(captured.text(), "\n") == 1U);

    gate.open = true;
    BOOST_TEST(eventually([&] { return !source.status().failing; }));
    pause_often(source, 10);
    tactus_log_stop(source.log);
    BOOST_TEST(eventually([&] { return sink.closes == 1; }));
    check_accounts(source, sink.text());
    BOOST_TEST(captured.text().contains(std::to_string(source.status().lost_events) +
                                        " events were lost"));
}

BOOST_AUTO_TEST_CASE(a_log_can_leave_a_hung_sink_behind) {
    const CapturedStderr captured;
    Gate gate;
    MemorySink hung;
    MemorySink next;
    hung.before_write = [&] { return gate.pass(); };
    tactus_log_config config = hung.config();
    config.stall_ms = 50;
    {
        Source source;
        source.start(config);
        source.pause();
        BOOST_TEST(!tactus_log_stop(source.log));
        source.start(next.config());
        source.cycle();
    }
    BOOST_TEST(pauses_in(next.text()) == 3U);
    BOOST_TEST(hung.closes == 0);
    gate.open = true;
    BOOST_TEST(eventually([&] { return hung.closes == 1; }));
    BOOST_TEST(pauses_in(hung.text()) == 1U);
}

BOOST_AUTO_TEST_CASE(a_file_that_cannot_be_opened_is_tried_again) {
    const CapturedStderr captured;
    const support::TemporaryFolder folder;
    const std::string file = folder / "blocked/gc.xml";
    support::write_file(folder / "blocked", "");
    Source source;
    source.start(file);
    BOOST_TEST(source.error() == "cannot open " + file + ": Not a directory");
    source.cycle();
    BOOST_TEST(!tactus_log_reopen(source.log));
    BOOST_TEST(count(captured.text(), "\n") == 1U);

    support::fs::remove(folder / "blocked");
    BOOST_TEST(tactus_log_stop(source.log));
    BOOST_TEST(pauses_in(read_file(file)) == 3U);
    BOOST_TEST(source.status().lost_events == 0U);
}

BOOST_AUTO_TEST_CASE(what_a_failed_log_still_holds_when_it_stops_is_counted) {
    const CapturedStderr captured;
    MemorySink sink;
    sink.before_write = []() -> int { throw std::runtime_error("broken"); };
    Source source;
    source.start(sink.config());
    pause_often(source, 7);
    BOOST_TEST(!tactus_log_stop(source.log));
    BOOST_TEST(source.status().lost_events == 21U);
    BOOST_TEST(captured.text() == "tactus: the GC log is failing: broken\n");
}

BOOST_AUTO_TEST_CASE(a_full_disk_leaves_whole_stanzas) {
    const support::TemporaryFolder folder;
    const std::string file = folder / "gc.xml";
    BOOST_TEST(0 == in_child([&] {
                   const CapturedStderr captured;
                   rlimit limit{};
                   getrlimit(RLIMIT_FSIZE, &limit);
                   const rlimit small{5000, limit.rlim_max};
                   setrlimit(RLIMIT_FSIZE, &small);
                   Source source;
                   source.start(file);
                   for (int index = 0; index < 500; ++index) {
                       source.cycle();
                   }
                   const bool flushed = tactus_log_flush(source.log);
                   support::write_file(folder / "when-full", read_file(file));
                   setrlimit(RLIMIT_FSIZE, &limit);
                   if (flushed || !tactus_log_stop(source.log) ||
                       !captured.text().contains("File too large")) {
                       throw std::runtime_error("the failure went unreported");
                   }
               }));
    const std::string when_full = read_file(folder / "when-full");
    BOOST_TEST(when_full.size() > 4500U);
    BOOST_TEST(is_well_formed(when_full + "</verbosegc>"));
    BOOST_TEST(is_well_formed(read_file(file)));
    BOOST_TEST(count(read_file(file), "<warning ") == 1U);
}

BOOST_AUTO_TEST_CASE(a_closed_pipe_is_an_error_and_no_signal) {
    BOOST_TEST(
        0 == in_child([&] {
            int ends[2];
            BOOST_REQUIRE(pipe(ends) == 0);
            dup2(ends[1], STDERR_FILENO);
            close(ends[0]);
            Source source;
            source.start("stderr");
            source.cycle();
            _exit(!tactus_log_stop(source.log) && source.error().contains("Broken pipe") ? 0 : 1);
        }));
}

BOOST_AUTO_TEST_CASE(a_bad_config_is_refused) {
    Source source;
    MemorySink sink;
    tactus_error error{};
    tactus_log_config config = sink.config();
    config.file = "gc.xml";
    BOOST_TEST(!tactus_log_start(source.log, &config, &error));
    BOOST_TEST(error.message == "a log takes a file or a sink, not both");
    config = {};
    config.file_count = 2;
    BOOST_TEST(!tactus_log_start(source.log, &config, &error));
    BOOST_TEST(std::string_view(error.message).contains("cycles_per_file"));

    const tactus::Hooks too_few(3);
    BOOST_TEST(!tactus_log_attach(source.log, too_few, nullptr));
    BOOST_TEST(!tactus_hook_is_hooked(too_few, 1));
}

// Each allocation, mapping, thread start and write fails in turn.
BOOST_AUTO_TEST_CASE(any_call_may_fail) {
    const CapturedStderr captured;
    std::string all_logs = "<all>";
    int refusals = 0;
    int turn = 0;
    for (bool reached = true; reached; ++turn) {
        const support::TemporaryFolder folder;
        const std::string pattern = folder / "gc.#";
        const tactus_log_config config{pattern.c_str(), 9, 1, {}, 0, 0, false};
        Source source;
        source.owner.reset();
        tactus_error error{};

        calls_until_failure = turn;
        source.owner.reset(source.log = tactus_log_create());
        const bool attached =
            source.log != nullptr && tactus_log_attach(source.log, source.hooks, nullptr);
        const bool started = attached && tactus_log_start(source.log, &config, &error);
        source.raise<MM_InitializedEvent>();
        source.cycle();
        source.cycle();
        const bool stopped = started && tactus_log_stop(source.log);
        reached = calls_until_failure.exchange(-1) < 0;

        BOOST_TEST_CONTEXT("turn " << turn) {
            refusals += started ? 0 : 1;
            BOOST_TEST((started || !attached || error.message[0] != '\0'));
            uint64_t pauses = 0;
            for (const auto &entry : support::fs::directory_iterator(folder.path())) {
                std::string log = read_file(entry.path());
                pauses += pauses_in(log);
                if (!log.empty()) {
                    log += log.contains("</verbosegc>") ? "" : "</verbosegc>";
                    all_logs += log.substr(log.find('\n'));
                }
            }
            if (started && (pauses != 6 || !stopped)) {
                BOOST_TEST(!source.error().empty());
                BOOST_TEST((pauses == 6 || source.status().lost_events > 0));
            }
        }
    }
    BOOST_TEST(is_well_formed(all_logs + "</all>"));
    BOOST_TEST(refusals > 5);
    BOOST_TEST(turn > refusals + 5);
}

BOOST_AUTO_TEST_SUITE_END()
