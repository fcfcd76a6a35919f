// Raises events by hand, as a heap would, and collects what a log makes of them.
#pragma once

#include "tests/support/files.hpp"

#include <tactus/hook.hpp>
#include <tactus/verbose.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace fixture {

constexpr uint64_t us = 1000, ms = 1000 * us;

// A log attached to an interface of its own, with a clock that the test moves.
struct Source {
    Source();

    template <class Payload>
    void raise(Payload payload = {}) {
        payload.timestamp = now;
        tactus::dispatch(hooks, payload);
    }

    void start(const tactus_log_config &config);
    void start(const std::string &file, unsigned file_count = 0, unsigned cycles_per_file = 0);
    void initialize(std::vector<const char *> vmargs = {});

    void begin_pause(uint64_t stop_us = 0);
    void end_pause(uint64_t length_ns, MM_MetronomeIncrementEndEvent end = {});
    void resume();
    void pause(uint64_t length_ns = 100 * us); // the three above
    void cycle(int pauses = 3);

    [[nodiscard]] tactus_log_status status() const;
    [[nodiscard]] std::string error() const { return status().error.message; }

    tactus::Hooks hooks;
    std::unique_ptr<tactus_log, void (*)(tactus_log *)> owner;
    tactus_log *log;
    uint64_t now = 1000 * ms;
    bool resumes = true;
    uint64_t pauses = 0;
};

struct MemorySink {
    tactus_log_config config();
    std::string text();

    std::function<int()> before_write = [] { return 0; }; // an errno value fails the write
    std::mutex mutex;
    std::string written;
    std::atomic<int> closes = 0;
};

// Collects what is written to stderr while it lasts.
class CapturedStderr {
public:
    CapturedStderr();
    CapturedStderr(const CapturedStderr &) = delete;
    CapturedStderr &operator=(const CapturedStderr &) = delete;
    ~CapturedStderr();
    [[nodiscard]] std::string text() const { return support::read_file(folder_ / "stderr"); }

private:
    support::TemporaryFolder folder_;
    int saved_;
};

size_t count(std::string_view text, std::string_view part);
std::string stanzas_of(const std::string &log); // after `initialized`, without records or footer
std::vector<UDATA> events_in(const std::string &log);
uint64_t pauses_in(const std::string &log);
bool is_well_formed(const std::string &log);

// Dispatches a log's records into a new log, and returns that.
std::string rewritten(const std::string &log);

// Polls for up to 30 seconds.
bool eventually(const std::function<bool()> &holds);

// Runs `body` in a child process, then exit(0), and returns the wait status.
int in_child(const std::function<void()> &body);

} // namespace fixture
