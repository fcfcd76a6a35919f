#include "verbose/write/file_name.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <optional>

namespace tactus::verbose {
namespace {

constexpr std::string_view default_pattern = "verbosegc.%Y%m%d.%H%M%S.%pid.txt";

std::string padded(unsigned number, size_t digits) {
    const std::string text = std::to_string(number);
    return std::string(digits - std::min(digits, text.size()), '0') + text;
}

std::string user_name() {
    passwd entry{};
    passwd *found = nullptr;
    char texts[4096];
    getpwuid_r(getuid(), &entry, texts, sizeof texts, &found);
    return found != nullptr ? found->pw_name : std::to_string(getuid());
}

bool take(std::string_view &text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

// Takes a token off the pattern and returns its value. Where one begins another, the longer wins.
std::optional<std::string> take_token(std::string_view &pattern, const std::tm &time) {
    if (take(pattern, "%pid") || take(pattern, "%p")) {
        return std::to_string(getpid());
    }
    if (take(pattern, "%uid")) {
        return user_name();
    }
    if (take(pattern, "%tick")) {
        return std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
    }
    if (take(pattern, "%home") || take(pattern, "%last")) {
        return "";
    }
    if (take(pattern, "%%")) {
        return "%";
    }
    if (take(pattern, "%b")) { // strftime would follow the locale
        return std::string(&"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * time.tm_mon], 3);
    }
    const std::pair<std::string_view, int> numbers[] = {
        {"%Y", time.tm_year + 1900}, {"%y", time.tm_year % 100}, {"%m", time.tm_mon + 1},
        {"%d", time.tm_mday},        {"%H", time.tm_hour},       {"%M", time.tm_min},
        {"%S", time.tm_sec}};
    for (const auto &[token, number] : numbers) {
        if (take(pattern, token)) {
            return padded(static_cast<unsigned>(number), 2);
        }
    }
    return std::nullopt;
}

} // namespace

FileName::FileName(std::string_view pattern, bool rotating, std::time_t now)
    : pieces_(1), digits_(rotating ? 3 : 4) {
    std::tm time{};
    localtime_r(&now, &time);
    pattern = pattern.empty() ? default_pattern : pattern;
    while (!pattern.empty()) {
        if (take(pattern, "%seq") || (rotating && (take(pattern, "%#") || take(pattern, "#")))) {
            pieces_.emplace_back();
        } else if (const auto value = take_token(pattern, time)) {
            pieces_.back() += *value;
        } else {
            pieces_.back() += pattern.front();
            pattern.remove_prefix(1);
        }
    }
    if (rotating && pieces_.size() == 1) {
        pieces_.back() += '.';
        pieces_.emplace_back();
    }
    char folder[PATH_MAX];
    if (!pieces_.front().starts_with('/') && getcwd(folder, sizeof folder) != nullptr) {
        pieces_.front().insert(0, std::string(folder) + '/');
    }
}

std::string FileName::numbered(unsigned number) const {
    std::string name = pieces_.front();
    for (size_t index = 1; index < pieces_.size(); ++index) {
        name += padded(number, digits_) + pieces_[index];
    }
    return name;
}

} // namespace tactus::verbose
