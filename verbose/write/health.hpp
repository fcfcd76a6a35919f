// How a log's writing is going. The writer tells it; any thread may ask.
#pragma once

#include <tactus/verbose.h>

#include <atomic>
#include <chrono>
#include <mutex>

namespace tactus::verbose {

// None of this allocates, since running out of memory is one of the things that it reports.
class Health {
public:
    using Clock = std::chrono::steady_clock;

    // Marks a call that may hang.
    class Io {
    public:
        explicit Io(Health &health) : health_(health) { health_.io_began_ = Clock::now(); }
        Io(const Io &) = delete;
        Io &operator=(const Io &) = delete;
        ~Io() { health_.io_began_ = no_io; }

    private:
        Health &health_;
    };

    void restart(std::chrono::milliseconds stall_limit);
    void opened(const char *file);
    void lost(uint64_t events) { lost_ += events; }

    // Each change between these two is reported once on stderr.
    void failed(const char *why);
    void worked();

    // Whether a call has hung for the stall limit, which is then reported as a failure.
    bool stalled();

    [[nodiscard]] bool failing() const { return failing_; }
    void describe(tactus_log_status &status);

private:
    static constexpr Clock::time_point no_io = Clock::time_point::max();

    std::atomic<Clock::time_point> io_began_ = no_io;
    std::atomic<std::chrono::milliseconds> stall_limit_{};
    std::atomic<bool> failing_ = false;
    std::atomic<uint64_t> lost_ = 0;

    std::mutex mutex_; // guards the rest
    uint64_t lost_before_failure_ = 0;
    tactus_error error_{};
    char file_[sizeof(tactus_log_status::file)]{};
};

} // namespace tactus::verbose
