// Text for a terminal or a plain file.
#pragma once

#include "analysis/text/escape.hpp"

namespace tactus::analysis {

// The values are a terminal's SGR codes.
enum class Tone { plain = 0, strong = 1, faint = 2, bad = 31, good = 32, caution = 33 };

struct Style {
    bool colour = false;

    // Makes the text printable too.
    [[nodiscard]] std::string operator()(std::string_view text, Tone tone = Tone::plain) const {
        if (!colour || tone == Tone::plain) {
            return printable(text);
        }
        return "\033[" + std::to_string(static_cast<int>(tone)) + 'm' + printable(text) + "\033[0m";
    }
};

} // namespace tactus::analysis
