#include "verbose/read/values.hpp"

#include <chrono>

namespace tactus::read {
namespace {

// The digits after a decimal point, as parts of `one`.
std::optional<std::uint64_t> parse_fraction(std::string_view digits, std::uint64_t one) {
    std::uint64_t parts = 0;
    for (const char digit : digits) {
        if (digit < '0' || digit > '9') {
            return std::nullopt;
        }
        one /= 10;
        parts += one * static_cast<std::uint64_t>(digit - '0');
    }
    return parts;
}

} // namespace

std::optional<std::uint64_t> parse_duration(std::string_view text) {
    const std::size_t point = text.find('.');
    const auto whole = parse_digits(text.substr(0, point));
    const auto fraction =
        point == text.npos ? 0 : parse_fraction(text.substr(point + 1), ns_per_ms);
    if (!whole || !fraction) {
        return std::nullopt;
    }
    return *whole > longest_duration_ms ? wrapped_duration : *whole * ns_per_ms + *fraction;
}

std::optional<std::int64_t> parse_timestamp(std::string_view text) {
    using namespace std::chrono;
    constexpr std::size_t up_to_seconds = std::string_view("YYYY-MM-DDTHH:MM:SS").size();
    if (text.size() < up_to_seconds || text[4] != '-' || text[7] != '-' || text[10] != 'T' ||
        text[13] != ':' || text[16] != ':') {
        return std::nullopt;
    }
    bool valid = true;
    const auto two_digits = [&](std::size_t at, unsigned most = 99) {
        const auto tens = static_cast<unsigned>(text[at] - '0');
        const auto ones = static_cast<unsigned>(text[at + 1] - '0');
        valid = valid && tens <= 9 && ones <= 9 && tens * 10 + ones <= most;
        return valid ? tens * 10 + ones : 0;
    };
    const year_month_day date(year(static_cast<int>(two_digits(0) * 100 + two_digits(2))),
                              month(two_digits(5)), day(two_digits(8)));
    const seconds time =
        hours(two_digits(11, 23)) + minutes(two_digits(14, 59)) + seconds(two_digits(17, 60));
    const std::string_view rest = text.substr(up_to_seconds);
    const auto fraction = rest.empty()     ? 0
                          : rest[0] == '.' ? parse_fraction(rest.substr(1), 1000)
                                           : std::nullopt;
    // Within these years a wall clock, and the span between two, fits in 63 bits of nanoseconds.
    if (!valid || !fraction || !date.ok() || date.year() < year(1960) || date.year() > year(2250)) {
        return std::nullopt;
    }
    return (sys_days(date).time_since_epoch() + time + milliseconds(*fraction)).count();
}

} // namespace tactus::read
