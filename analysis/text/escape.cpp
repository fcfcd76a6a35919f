#include "analysis/text/escape.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace tactus::analysis {
namespace {

bool is_control(unsigned code_point) {
    const auto within = [&](unsigned first, unsigned last) {
        return code_point >= first && code_point <= last;
    };
    return code_point < 0x20 || within(0x7F, 0x9F) || within(0x2028, 0x202E) ||
           within(0x2066, 0x2069);
}

} // namespace

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        rapidjson::MemoryStream stream(text.data(), text.size());
        unsigned code_point = 0;
        const bool valid = rapidjson::UTF8<>::Decode(stream, &code_point);
        const std::size_t length = valid ? stream.Tell() : 1;
        result += valid && !is_control(code_point) ? text.substr(0, length) : "\uFFFD";
        text.remove_prefix(length);
    }
    return result;
}

std::string html_text(std::string_view text) {
    std::string result;
    for (const char c : printable(text)) {
        if (!std::string_view("<>&\"'").contains(c)) {
            result += c;
        } else {
            result += "&#" + std::to_string(int{c}) + ';';
        }
    }
    return result;
}

std::string csv_field(std::string_view text) {
    std::string field = printable(text);
    const std::size_t first = field.find_first_not_of(' ');
    if (first != std::string::npos && field.find_first_of("=+-@") == first) {
        field.insert(0, 1, '\'');
    }
    // Some spreadsheets split at semicolons.
    if (field.find_first_of(",;\"") == std::string::npos) {
        return field;
    }
    std::string quoted = "\"";
    for (const char c : field) {
        quoted.append(c == '"' ? 2 : 1, c);
    }
    return quoted + '"';
}

} // namespace tactus::analysis
