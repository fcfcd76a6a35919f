// The guest's names and text, made safe for a terminal and for files of one record a line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tactus::instrument {

// Appends `text`, with each control character but tab, and each `reserved` one, written as \xNN.
inline void append_escaped(std::string &out, std::string_view text, char reserved = '\0') {
    const auto byte = [text](size_t i) {
        return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U;
    };
    // In UTF-8 the C1 controls are C2 80 to C2 9F.
    const auto starts_c1 = [&](size_t i) { return byte(i) == 0xC2 && byte(i + 1) >> 5 == 4; };
    size_t copied = 0;
    for (size_t i = 0; i < text.size(); ++i) {
        const unsigned c = byte(i);
        if ((c < 0x20 && c != '\t') || c == 0x7F || text[i] == reserved ||
            (c >= 0x80 && (starts_c1(i) || starts_c1(i - 1)))) {
            constexpr std::string_view hex = "0123456789abcdef";
            out.append(text, copied, i - copied).append({'\\', 'x', hex[c >> 4], hex[c & 15]});
            copied = i + 1;
        }
    }
    out.append(text, copied);
}

inline std::string escaped(std::string_view text) {
    std::string out;
    append_escaped(out, text);
    return out;
}

inline std::string location(std::string_view source, uint32_t line) {
    return std::string(source) + ':' + std::to_string(line);
}

} // namespace tactus::instrument
