// The log's numbers and times, read without regard to the locale or the time zone.
#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace tactus::read {

inline constexpr std::uint64_t ns_per_us = 1'000;
inline constexpr std::uint64_t ns_per_ms = 1'000'000;

// About 30 years. OpenJ9 writes more only when a subtraction has wrapped.
inline constexpr std::uint64_t longest_duration_ms = 1'000'000'000'000;

inline std::uint64_t saturating_sum(std::uint64_t a, std::uint64_t b) {
    return a + b < a ? std::numeric_limits<std::uint64_t>::max() : a + b;
}

inline std::uint64_t saturating_difference(std::uint64_t a, std::uint64_t b) {
    return a > b ? a - b : 0;
}

inline std::optional<std::uint64_t> parse_digits(std::string_view text, int base = 10) {
    std::uint64_t value = 0;
    const char *end = text.data() + text.size();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the end
    const auto [stop, error] = std::from_chars(text.data(), end, value, base);
    return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

// Decimal, or hexadecimal after "0x".
inline std::optional<std::uint64_t> parse_number(std::string_view text) {
    return text.starts_with("0x") ? parse_digits(text.substr(2), 16) : parse_digits(text);
}

// Milliseconds with any number of decimals, as nanoseconds. Anything past the longest duration is
// `wrapped_duration`.
inline constexpr std::uint64_t wrapped_duration = std::numeric_limits<std::uint64_t>::max();
std::optional<std::uint64_t> parse_duration(std::string_view text);

// YYYY-MM-DDTHH:MM:SS.mmm, as milliseconds since 1970 with no zone.
std::optional<std::int64_t> parse_timestamp(std::string_view text);

} // namespace tactus::read
