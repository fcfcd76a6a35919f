// The values that options take.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tactus::runtime {

constexpr uint64_t microsecond = 1000, millisecond = 1000 * microsecond,
                   second = 1000 * millisecond;

// These two remove what they read from `text`.
std::optional<uint64_t> take_number(std::string_view &text);
std::optional<uint64_t> take_size(std::string_view &text); // with k, m, g or t

// Nanoseconds. It may have a fraction, and without ns, us, ms or s it is in `bare_unit`.
std::optional<uint64_t> parse_time(std::string_view text, uint64_t bare_unit);

bool starts_with_any_case(std::string_view text, std::string_view prefix);
std::vector<std::string_view> split(std::string_view text, char separator);

// Splits at blanks outside quotes, and drops the quotes. Nothing if a quote is left open.
std::optional<std::vector<std::string>> split_words(std::string_view text);

} // namespace tactus::runtime
