#include "runtime/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tactus::runtime {
namespace {

// std::tolower follows the locale, and a Turkish one would break every name with an I.
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

} // namespace

std::optional<uint64_t> take_number(std::string_view &text) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc()) {
        return std::nullopt;
    }
    text.remove_prefix(static_cast<size_t>(end - text.data()));
    return number;
}

std::optional<uint64_t> take_size(std::string_view &text) {
    const std::optional<uint64_t> number = take_number(text);
    if (!number || text.empty()) {
        return number;
    }
    const size_t power = std::string_view("kmgt").find(lower(text.front()));
    const size_t shift = 10 * (power + 1);
    if (power == text.npos || *number > UINT64_MAX >> shift) {
        return std::nullopt;
    }
    text.remove_prefix(1);
    return *number << shift;
}

std::optional<uint64_t> parse_time(std::string_view text, uint64_t bare_unit) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    const std::string_view suffix = text.substr(digits.size());
    const char *const last = digits.data() + digits.size();
    double number = 0;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the end
    const auto [end, error] = std::from_chars(digits.data(), last, number);
    if (error != std::errc() || end != last) {
        return std::nullopt;
    }
    const std::pair<std::string_view, uint64_t> units[] = {{"", bare_unit},     {"ns", 1},
                                                           {"us", microsecond}, {"µs", microsecond},
                                                           {"ms", millisecond}, {"s", second}};
    for (const auto &[name, unit] : units) {
        const double ns = std::round(number * static_cast<double>(unit));
        if (suffix.size() == name.size() && starts_with_any_case(suffix, name) && ns < 0x1p63) {
            return static_cast<uint64_t>(ns);
        }
    }
    return std::nullopt;
}

bool starts_with_any_case(std::string_view text, std::string_view prefix) {
    return text.size() >= prefix.size() &&
           std::equal(prefix.begin(), prefix.end(), text.begin(),
                      [](char a, char b) { return lower(a) == lower(b); });
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t end = 0; end != text.npos; text.remove_prefix(end + 1)) {
        end = text.find(separator);
        parts.push_back(text.substr(0, end));
    }
    return parts;
}

std::optional<std::vector<std::string>> split_words(std::string_view text) {
    std::vector<std::string> words(1);
    char quote = 0;
    for (const char c : text) {
        if (quote == 0 && (c == '"' || c == '\'')) {
            quote = c;
        } else if (quote != 0 && c == quote) {
            quote = 0;
        } else if (quote == 0 && std::string_view(" \t\r\n").contains(c)) {
            words.emplace_back();
        } else {
            words.back() += c;
        }
    }
    std::erase(words, "");
    return quote == 0 ? std::optional(std::move(words)) : std::nullopt;
}

} // namespace tactus::runtime
