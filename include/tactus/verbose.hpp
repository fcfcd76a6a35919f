// Sends a log to any spdlog sink. A program that includes this links spdlog itself.
#pragma once

#include <tactus/verbose.h>

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/sink.h>

#include <cerrno>
#include <memory>

namespace tactus {

// For tactus_log_config::sink. Gives `sink` a pattern that adds nothing to the text, and flushes it
// after each write. It must last until the log has stopped.
//
// spdlog's file sinks throw on an error, but cannot take back what they wrote, so part of the text
// may then come twice. Its console and ostream sinks report no errors.
inline tactus_log_sink log_sink(spdlog::sinks::sink &sink) {
    sink.set_formatter(
        std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::utc, ""));
    const auto write = [](void *data, const char *text, size_t size) {
        auto &target = *static_cast<spdlog::sinks::sink *>(data);
        errno = 0; // spdlog's exceptions do not carry it
        try {
            target.log({"", spdlog::level::info, {text, size}});
            target.flush();
            return 0;
        } catch (...) {
            return errno != 0 ? errno : EIO;
        }
    };
    return {write, nullptr, &sink};
}

} // namespace tactus
