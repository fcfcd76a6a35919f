// Small OpenJ9 logs for the tests, and the figures that a replay gives.
#pragma once

#include <tactus/recorder.hpp>
#include <tactus/replay.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace logs {

using Durations = std::vector<std::uint64_t>; // microseconds

// A replay with all its events recorded.
struct Replayed {
    Replayed();
    explicit Replayed(std::string_view text);
    explicit Replayed(const std::vector<std::string> &paths);

    [[nodiscard]] Durations pauses() const;
    [[nodiscard]] Durations pause_starts() const;
    [[nodiscard]] std::vector<std::string> problems() const; // each as "LINE: message"
    [[nodiscard]] std::size_t runs() const;
    [[nodiscard]] bool finished() const;
    [[nodiscard]] std::string order() const; // the names, without position and progress

    tactus::Replay replay;
    tactus::Recorder events;
};

// The message with which a text is refused; empty if it is read.
std::string refusal(std::string_view text);

std::string replaced(std::string text, std::string_view from, std::string_view to);

// The line on which `part` first begins.
std::size_t line_of(std::string_view text, std::string_view part);

// Writes a gencon log a piece at a time. A pause starts every second.
class Gencon {
public:
    explicit Gencon(std::int64_t first_second = 0) : second_(first_second) {}

    std::string header(bool with_settings = true);
    std::string pause(std::uint64_t duration_us, const std::string &inside = "");
    std::string pauses(const Durations &durations);
    std::string file(const Durations &durations, bool with_settings = true);
    void set_clock_forward(std::int64_t seconds) { second_ += seconds; }

    static constexpr const char *footer = "</verbosegc>\n";

private:
    std::string fill(std::string text);

    std::uint64_t id_ = 1;
    std::int64_t second_;
};

} // namespace logs
