#include "verbose/read/boundaries.hpp"

#include "verbose/read/elements.hpp"

#include <algorithm>

namespace tactus::read {
namespace {

constexpr std::size_t longest_name = 32;

bool is_framing(std::string_view name) {
    return name == "?tactus" || name == "?tactus-format" || name == "?xml" || name == "verbosegc" ||
           name == "/verbosegc";
}

// Whether an element of this name is a stanza wherever it stands.
bool is_never_nested(std::string_view name) {
    const Element *element = find_element(name);
    return element != nullptr && element->never_nested;
}

bool is_always_boundary(std::string_view tag, std::string_view name) {
    // Other programs print "<event" too.
    return is_framing(name) || is_never_nested(name) || tag.starts_with("<event id=\"");
}

// The one place where a gc-op is not a stanza. It looks no further back than a boundary, where
// the text may have been cut.
bool ends_inside_concurrent_end(std::string_view text) {
    constexpr std::size_t reach = 4096;
    const std::size_t floor = text.size() - std::min(text.size(), reach);
    for (std::size_t at = text.size(); at-- > floor;) {
        const std::string_view name = text[at] == '<' ? tag_name(text.substr(at)) : "";
        if (name == "/concurrent-end" || name == "gc-op" ||
            is_always_boundary(text.substr(at), name)) {
            return name == "concurrent-end" && stanza_size(text.substr(at)) == nowhere;
        }
    }
    return false;
}

std::size_t tag_size(std::string_view text) {
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        quoted = quoted != (text[at] == '"');
        if (text[at] == '>' && !quoted) {
            return at + 1;
        }
    }
    return nowhere;
}

} // namespace

std::string_view tag_name(std::string_view text) {
    const std::string_view rest = text.substr(1, longest_name);
    return rest.substr(0, rest.find_first_of(" \t\r\n>/<", 1));
}

bool may_be_boundary(std::string_view element_name) {
    return find_element(element_name) != nullptr || element_name == "verbosegc";
}

bool is_boundary(std::string_view text, std::size_t at) {
    if (text[at] != '<') {
        return false;
    }
    const std::string_view tag = text.substr(at);
    const std::string_view name = tag_name(tag);
    return name == "gc-op" ? !ends_inside_concurrent_end(text.substr(0, at))
                           : is_always_boundary(tag, name);
}

std::size_t next_boundary(std::string_view text, std::size_t from) {
    std::size_t at = text.find('<', from);
    while (at != nowhere && !is_boundary(text, at)) {
        at = text.find('<', at + 1);
    }
    return std::min(at, text.size());
}

std::size_t last_boundary(std::string_view text) {
    std::size_t at = std::min(text.find_last_of(" \t\r\n<>"), text.size());
    while (at-- > 0) {
        if (is_boundary(text, at)) {
            return at;
        }
    }
    return 0;
}

std::size_t stanza_size(std::string_view text) {
    const std::string_view name = tag_name(text);
    const std::size_t start_tag = tag_size(text);
    if (start_tag == nowhere || is_framing(name) || text[start_tag - 2] == '/') {
        return start_tag;
    }
    for (std::size_t at = text.find("</"); at != nowhere; at = text.find("</", at + 1)) {
        if (tag_name(text.substr(at + 1)) == name) {
            const std::size_t end_tag = tag_size(text.substr(at));
            return end_tag == nowhere ? nowhere : at + end_tag;
        }
    }
    return nowhere;
}

std::size_t find_remnant(std::string_view text) {
    std::size_t first = nowhere;
    for (const char *sign : {"contextid=\"", "durationms=\"", "intervalms=\"", "timems=\"",
                             "TimeMs=\"", " timestamp=\"2", " R0?>"}) {
        first = std::min(first, text.find(sign));
    }
    for (std::size_t at = text.find("</"); at < first; at = text.find("</", at + 1)) {
        const std::string_view name = tag_name(text.substr(at + 1));
        if (name == "gc-op" || is_never_nested(name)) {
            return at;
        }
    }
    return first;
}

} // namespace tactus::read
