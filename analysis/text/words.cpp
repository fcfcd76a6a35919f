#include "analysis/text/words.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <ctime>
#include <stdexcept>

namespace tactus::analysis {
namespace {

constexpr Ns minute = 60 * second;
constexpr Ns hour = 60 * minute;

// Takes a number that is not negative from the front of the text.
std::optional<double> take_number(std::string_view &text) {
    double number = 0;
    const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || !std::isfinite(number) || number < 0) {
        return std::nullopt;
    }
    text = {rest, text.end()};
    text.remove_prefix(text.starts_with(' ') ? 1 : 0);
    return number;
}

std::optional<Ns> read_duration(std::string_view text) {
    constexpr std::pair<std::string_view, Ns> units[] = {
        {"ns", 1},     {"us", microsecond}, {"µs", microsecond}, {"ms", millisecond},
        {"s", second}, {"m", minute},       {"min", minute},     {"h", hour}};
    if (const std::optional<double> number = take_number(text)) {
        for (const auto &[name, length] : units) {
            if (text == name || (text.empty() && *number == 0)) {
                return whole(std::round(*number * real(length)));
            }
        }
    }
    return std::nullopt;
}

std::optional<Ns> read_timestamp(std::string text) {
    std::replace(text.begin(), text.end(), ' ', 'T');
    for (const char *format : {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d"}) {
        std::tm fields{};
        const char *end = strptime(text.c_str(), format, &fields);
        if (end == nullptr) {
            continue;
        }
        std::string_view rest = end;
        const double fraction = rest.starts_with('.') ? take_number(rest).value_or(0) : 0;
        const int day = fields.tm_mday;
        const std::time_t seconds = timegm(&fields); // turns 30 February into a day of March
        if (rest.empty() && seconds >= 0 && fields.tm_mday == day) {
            return plus(times(static_cast<Ns>(seconds), second),
                        whole(std::round(fraction * real(second))));
        }
    }
    return std::nullopt;
}

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
    throw std::invalid_argument(fmt::format("'{}' is not {}", text, expected));
}

} // namespace

std::string say_duration(Ns time, int digits) {
    if (time >= hour) {
        return fmt::format("{} h {} min", time / hour, time % hour / minute);
    }
    if (time >= 2 * minute) {
        return fmt::format("{} min {} s", time / minute, time % minute / second);
    }
    constexpr std::pair<const char *, Ns> units[] = {
        {"s", second}, {"ms", millisecond}, {"µs", microsecond}};
    for (const auto &[name, length] : units) {
        // What would round up to 1000 takes the larger unit.
        if (real(time) >= real(length) * (1 - 0.5 * std::pow(10, -digits))) {
            return fmt::format("{:.{}g} {}", real(time) / real(length), digits, name);
        }
    }
    return time == 0 ? "0" : fmt::format("{} ns", time);
}

std::string say_bytes(double bytes) {
    constexpr const char *units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < std::size(units); ++unit) {
        bytes /= 1024;
    }
    return fmt::format("{:.4g} {}", bytes, units[unit]);
}

std::string say_byte_rate(double bytes_per_second) { return say_bytes(bytes_per_second) + "/s"; }

std::string say_percent(double fraction) {
    return fmt::format("{:g}%", std::round(fraction * 10'000) / 100);
}

std::string say_number(std::uint64_t number) {
    std::string digits = std::to_string(number);
    for (std::size_t end = digits.size(); end > 3; end -= 3) {
        digits.insert(end - 3, 1, ',');
    }
    return digits;
}

std::string say_count(std::uint64_t count, std::string_view singular) {
    return fmt::format("{} {}{}", say_number(count), singular, count == 1 ? "" : "s");
}

std::string say_place(const Place &place) {
    return place.line == 0 ? std::string(place.file) : fmt::format("{}:{}", place.file, place.line);
}

std::string say_problem(const Problem &problem) {
    return say_place({problem.file, problem.line}) + ": " + problem.message;
}

std::string_view WallClock::at(const Run &run, Ns time) {
    const Ns wall = plus(run.wall_start, minus(time, run.start));
    if (const auto seconds = static_cast<std::time_t>(wall / second); seconds != second_) {
        std::tm fields{};
        char text[32];
        text_.assign(text, std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S.000",
                                         gmtime_r(&seconds, &fields)));
        second_ = seconds;
    }
    Ns milliseconds = wall % second / millisecond;
    for (auto digit = text_.rbegin(); *digit != '.'; ++digit, milliseconds /= 10) {
        *digit = static_cast<char>('0' + milliseconds % 10);
    }
    return text_;
}

Ns parse_duration(std::string_view text) {
    if (const std::optional<Ns> time = read_duration(text)) {
        return *time;
    }
    refuse(text, "a time with a unit (ns, us, ms, s, min or h), such as 300us");
}

double parse_percent(std::string_view text) {
    std::string_view rest = text;
    if (const std::optional<double> number = take_number(rest);
        rest == "%" && number && *number <= 100) {
        return *number / 100;
    }
    refuse(text, "a percentage from 0% to 100%, such as 70%");
}

Moment parse_moment(std::string_view text) {
    if (const std::optional<Ns> time = read_duration(text)) {
        return {*time, false};
    }
    if (const std::optional<Ns> time = read_timestamp(std::string(text))) {
        return {*time, true};
    }
    refuse(text, "a time from the log's start, such as 90s, or a timestamp as the log has them, "
                 "such as 2026-03-01T10:00:00");
}

} // namespace tactus::analysis
