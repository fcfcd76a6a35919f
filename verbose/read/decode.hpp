// Undoes compression and wide encodings.
#pragma once

#include "verbose/read/source.hpp"

namespace tactus::read {

// Reads the first bytes to learn how the source is stored, and gives its text.
std::unique_ptr<Source> decoded(std::unique_ptr<Source> stored);

// OpenJ9 writes names in whatever bytes the program gave. What is not UTF-8 is taken for Latin-1.
std::string as_utf8(std::string_view text);

} // namespace tactus::read
