#include "verbose/write/health.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace tactus::verbose {
namespace {

// Stderr may be the very sink that hangs or has lost its reader, and stdio's lock may be taken.
void report(const char *what, const char *detail) {
    char line[512];
    const int length = std::snprintf(line, sizeof line, "tactus: %s: %s\n", what, detail);
    const size_t size = std::min(static_cast<size_t>(length), sizeof line - 1);
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
    std::replace_if(line, line + size - 1, is_control, '?');
    pollfd stream{STDERR_FILENO, POLLOUT, 0};
    if (poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT) {
        [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line, size);
    }
}

} // namespace

void Health::restart(std::chrono::milliseconds stall_limit) {
    stall_limit_ = stall_limit;
    failing_ = false;
    opened("");
}

void Health::opened(const char *file) {
    const std::lock_guard lock(mutex_);
    std::snprintf(file_, sizeof file_, "%s", file);
}

void Health::failed(const char *why) {
    {
        const std::lock_guard lock(mutex_);
        // The cause comes last, so a long path gives up its middle.
        const size_t length = std::strlen(why);
        constexpr int part = sizeof error_.message / 2 - 2;
        if (length < sizeof error_.message) {
            std::memcpy(error_.message, why, length + 1);
        } else {
            std::snprintf(error_.message, sizeof error_.message, "%.*s...%.*s", part, why, part,
                          why + length - part);
        }
        if (failing_.exchange(true)) {
            return;
        }
        lost_before_failure_ = lost_;
    }
    report("the GC log is failing", why);
}

void Health::worked() {
    if (!failing_.exchange(false)) {
        return;
    }
    char detail[64];
    {
        const std::lock_guard lock(mutex_);
        std::snprintf(detail, sizeof detail, "%" PRIu64 " events were lost",
                      lost_ - lost_before_failure_);
    }
    report("the GC log has resumed", detail);
}

bool Health::stalled() {
    const Clock::time_point began = io_began_;
    const std::chrono::milliseconds limit = stall_limit_;
    if (began == no_io ||
        std::chrono::floor<std::chrono::milliseconds>(Clock::now() - began) < limit) {
        return false;
    }
    char why[64];
    std::snprintf(why, sizeof why, "its sink has made no progress for %" PRId64 " ms",
                  static_cast<int64_t>(limit.count()));
    failed(why);
    return true;
}

void Health::describe(tactus_log_status &status) {
    stalled();
    const std::lock_guard lock(mutex_);
    status.failing = failing_;
    status.lost_events = lost_;
    status.error = error_;
    std::memcpy(status.file, file_, sizeof file_);
}

} // namespace tactus::verbose
