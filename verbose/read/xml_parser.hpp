// Finds the known elements in a stretch of XML, with pugixml.
#pragma once

#include "verbose/read/elements.hpp"

#include <pugixml.hpp>

#include <span>

namespace tactus::read {

enum class Shape { sound, malformed, too_deep };

// Each call replaces the nodes of the one before.
class XmlParser {
public:
    struct Found {
        const Element *element;
        pugi::xml_node node;
        std::size_t offset;
    };

    // Sound means whole stanzas, with nothing between them that looks like the remains of one.
    Shape parse(std::string_view xml);

    // These two describe the latest parse, if it was sound.
    [[nodiscard]] std::span<const Found> found() const { return found_; }
    [[nodiscard]] std::size_t tags_seen() const { return tags_seen_; } // never too many

    // Takes any text. On failure the first node holds what came before the error.
    bool load(std::string_view xml);
    [[nodiscard]] pugi::xml_node first_node() const { return document_.first_child(); }

private:
    Shape shape_of(pugi::xml_node element, std::string_view xml, int depth);
    [[nodiscard]] std::size_t offset_of(std::string_view name) const;

    std::string scratch_; // parsing in place spoils the text, which recovery needs
    pugi::xml_document document_;
    std::vector<Found> found_;
    std::size_t tags_seen_ = 0;
};

} // namespace tactus::read
