// Finds where stanzas begin and end, in text that need not be well-formed.
//
// A boundary is the "<" of a tag that no stanza holds inside it. It may stand anywhere in a line,
// so indented logs, logs with a prefix on each line and a header that follows a crash all split.
#pragma once

#include <string_view>

namespace tactus::read {

inline constexpr std::size_t nowhere = std::string_view::npos;
inline constexpr std::string_view blanks = " \t\r\n";

// What follows the "<" that `text` starts with: "gc-op", "/verbosegc" or "?xml".
std::string_view tag_name(std::string_view text);

// A quick test, for an element that has been parsed.
bool may_be_boundary(std::string_view element_name);

bool is_boundary(std::string_view text, std::size_t at);

// The first boundary at or after `from`, or the size of the text.
std::size_t next_boundary(std::string_view text, std::size_t from);

// The last boundary, or 0. A name at the very end does not count, since it may go on.
std::size_t last_boundary(std::string_view text);

// The size of the stanza that `text` starts with, or nowhere if it is not closed.
std::size_t stanza_size(std::string_view text);

// Where text that lies outside any stanza first shows that it was part of one, or nowhere.
std::size_t find_remnant(std::string_view text);

} // namespace tactus::read
