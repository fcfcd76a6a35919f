// Makes text from a log safe for where it is going.
#pragma once

#include <string>
#include <string_view>

namespace tactus::analysis {

// Valid UTF-8 on one line, with U+FFFD for each control character, change of direction or stray
// byte. The others build on this.
std::string printable(std::string_view text);

std::string html_text(std::string_view text);

// A field that a spreadsheet shows and never evaluates.
std::string csv_field(std::string_view text);

} // namespace tactus::analysis
