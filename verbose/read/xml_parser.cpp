#include "verbose/read/xml_parser.hpp"

#include "verbose/read/boundaries.hpp"

#include <tactus/replay.h>

namespace tactus::read {
namespace {

// pugixml expands only XML's five entities and character references, and reads no DTD. Comments
// are gone by now. The last four flags make nodes of what might otherwise hide a stanza unseen.
constexpr unsigned parse_flags = pugi::parse_escapes | pugi::parse_fragment | pugi::parse_pi |
                                 pugi::parse_declaration | pugi::parse_doctype | pugi::parse_cdata;

bool is_harmless(pugi::xml_node unknown) {
    const std::string_view name = unknown.name();
    const std::string_view value = unknown.value();
    return name != "verbosegc" && !name.starts_with("tactus") && value.find('<') == nowhere &&
           find_remnant(value) == nowhere;
}

} // namespace

Shape XmlParser::parse(std::string_view xml) {
    if (xml.size() > TACTUS_REPLAY_MAX_STANZA_BYTES || !load(xml)) {
        return Shape::malformed;
    }
    found_.clear();
    tags_seen_ = 0;
    for (pugi::xml_node node = first_node(); node; node = node.next_sibling()) {
        if (node.type() == pugi::node_element) {
            if (const Shape shape = shape_of(node, xml, 1); shape != Shape::sound) {
                return shape;
            }
            const std::string_view name = node.name();
            if (const Element *element = find_element(name)) {
                found_.push_back({element, node, offset_of(name)});
                continue;
            }
        }
        if (!is_harmless(node)) {
            return Shape::malformed;
        }
    }
    return Shape::sound;
}

// A boundary inside a stanza means that its end was lost, and the start of a later one as well.
Shape XmlParser::shape_of(pugi::xml_node element, std::string_view xml, int depth) {
    pugi::xml_node node = element.first_child();
    tags_seen_ += node ? 2U : 1U;
    for (; node; node = node.next_sibling()) {
        if (depth >= TACTUS_REPLAY_MAX_DEPTH) {
            return Shape::too_deep;
        }
        if (node.type() != pugi::node_element) {
            continue;
        }
        const std::string_view name = node.name();
        if (may_be_boundary(name) && is_boundary(xml, offset_of(name))) {
            return Shape::malformed;
        }
        if (const Shape shape = shape_of(node, xml, depth + 1); shape != Shape::sound) {
            return shape;
        }
    }
    return Shape::sound;
}

// Of the "<" before an element's name.
std::size_t XmlParser::offset_of(std::string_view name) const {
    return static_cast<std::size_t>(name.data() - scratch_.data()) - 1;
}

bool XmlParser::load(std::string_view xml) {
    // pugixml takes the buffer's last byte for its terminator.
    scratch_.assign(xml).push_back('\n');
    const pugi::xml_parse_result result = document_.load_buffer_inplace(
        scratch_.data(), scratch_.size(), parse_flags, pugi::encoding_utf8);
    if (result.status == pugi::status_out_of_memory) {
        throw std::bad_alloc();
    }
    return result;
}

} // namespace tactus::read
