// The XML elements that the reader knows, and what it takes from each.
#pragma once

#include "verbose/read/stanza.hpp"

#include <string_view>

namespace pugi {
class xml_node;
}

namespace tactus::read {

class Attributes;

struct Element {
    std::string_view name;
    bool never_nested;
    Stanza::Detail (*read)(Attributes attributes);
};

// Null for an element that tells the reader nothing.
const Element *find_element(std::string_view name);

inline std::string as_tag(std::string_view name) { return std::string("<").append(name) += '>'; }

// Gives Damage if a value is missing or malformed.
Stanza read_stanza(const Element &element, pugi::xml_node node);

Stanza::Detail read_settings(Attributes initialized);
Stanza::Detail read_heartbeat(Attributes operation);
Stanza::Detail read_sync_gc(Attributes operation);

} // namespace tactus::read
