#include "analysis/report/profile.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <map>
#include <system_error>
#include <tuple>

namespace tactus::analysis {
namespace {

constexpr std::ptrdiff_t most_by_allocated = 5;
constexpr std::ptrdiff_t most_lines = 8;

std::string_view trim(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\uFEFF";
    text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

// Adds a stack's bytes to its innermost frame. False if the text is no folded stack.
bool add_stack(std::string_view text, std::map<std::string, Profile::Line> &lines) {
    const std::size_t space = text.find_last_of(" \t");
    const bool live = text.starts_with("live;");
    if (space == std::string_view::npos || !(live || text.starts_with("allocated;"))) {
        return false;
    }
    Bytes bytes = 0;
    const auto [end, error] = std::from_chars(text.begin() + space + 1, text.end(), bytes);
    if (error != std::errc{} || end != text.end()) {
        return false;
    }
    const std::string_view stack = trim(text.substr(0, space));
    Profile::Line &line = lines[std::string(stack.substr(stack.rfind(';') + 1))];
    grow(live ? line.live : line.allocated, bytes);
    return true;
}

// A carriage return ends a stack too.
bool add_stacks(std::string_view text, std::map<std::string, Profile::Line> &lines) {
    while (!text.empty()) {
        const std::size_t end = std::min(text.find('\r'), text.size() - 1) + 1;
        if (const std::string_view stack = trim(text.substr(0, end));
            !stack.empty() && !add_stack(stack, lines)) {
            return false;
        }
        text.remove_prefix(end);
    }
    return true;
}

} // namespace

Profile read_profile(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    std::map<std::string, Profile::Line> by_frame;
    std::string text;
    for (std::uint64_t number = 1; std::getline(file, text); ++number) {
        if (!add_stacks(text, by_frame)) {
            throw std::runtime_error(path + ":" + std::to_string(number) +
                                     ": not a folded stack in UTF-8, such as "
                                     "\"live;main (a.lox:3);make (a.lox:10) 4096\"");
        }
    }
    if (!file.eof()) {
        throw std::system_error(errno, std::generic_category(), path);
    }

    Profile profile;
    std::vector<Profile::Line> &lines = profile.top_lines;
    for (const auto &[frame, line] : by_frame) {
        lines.push_back({frame, line.allocated, line.live});
        grow(profile.total.allocated, line.allocated);
        grow(profile.total.live, line.live);
    }
    std::sort(lines.begin(), lines.end(), [](const auto &a, const auto &b) {
        return std::tie(b.allocated, a.frame) < std::tie(a.allocated, b.frame);
    });
    if (std::ssize(lines) > most_lines) {
        std::sort(lines.begin() + most_by_allocated, lines.end(), [](const auto &a, const auto &b) {
            return std::tie(b.live, b.allocated, a.frame) < std::tie(a.live, a.allocated, b.frame);
        });
        lines.resize(most_lines);
    }
    return profile;
}

} // namespace tactus::analysis
