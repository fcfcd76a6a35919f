// Typed reading of an element's attributes.
#pragma once

#include "verbose/read/decode.hpp"
#include "verbose/read/values.hpp"

#include <pugixml.hpp>

namespace tactus::read {

// The first attribute of a stanza that was malformed, or required and absent.
struct BadAttribute {
    const char *name = nullptr;
};

// An element that is absent reads as one with no attributes.
class Attributes {
public:
    Attributes(pugi::xml_node node, BadAttribute &bad) : node_(node), bad_(&bad) {}

    explicit operator bool() const { return !node_.empty(); }
    [[nodiscard]] Attributes child(const char *name) const { return {node_.child(name), *bad_}; }
    [[nodiscard]] Attributes child(const char *name, const char *key, const char *value) const {
        return {node_.find_child_by_attribute(name, key, value), *bad_};
    }
    [[nodiscard]] Attributes next(const char *name) const {
        return {node_.next_sibling(name), *bad_};
    }

    std::string_view word(const char *name) const { return node_.attribute(name).value(); }
    std::string text(const char *name) const { return as_utf8(word(name)); }

    std::optional<std::uint64_t> number_if_any(const char *name) const {
        return parsed(name, parse_number);
    }
    // One that has wrapped counts as absent.
    std::optional<std::uint64_t> duration_if_any(const char *name) const {
        const std::optional<std::uint64_t> duration = parsed(name, parse_duration);
        return duration == wrapped_duration ? std::nullopt : duration;
    }
    std::optional<std::int64_t> time_if_any(const char *name) const {
        return parsed(name, parse_timestamp);
    }

    std::uint64_t number_or_zero(const char *name) const { return number_if_any(name).value_or(0); }
    std::uint64_t duration_or_zero(const char *name) const {
        return duration_if_any(name).value_or(0);
    }
    std::uint64_t address(const char *name) const {
        return parse_digits(word(name), 16).value_or(0);
    }

    std::uint64_t number(const char *name) const { return required(name, number_if_any(name)); }
    std::uint64_t duration(const char *name) const { return required(name, duration_if_any(name)); }

private:
    template <class Value>
    std::optional<Value> parsed(const char *name,
                                std::optional<Value> (*parse)(std::string_view)) const {
        const pugi::xml_attribute attribute = node_.attribute(name);
        if (attribute.empty()) {
            return std::nullopt;
        }
        return required(name, parse(attribute.value()));
    }

    template <class Value>
    Value required(const char *name, std::optional<Value> value) const {
        if (!value && bad_->name == nullptr) {
            bad_->name = name;
        }
        return value.value_or(0);
    }

    pugi::xml_node node_;
    BadAttribute *bad_;
};

} // namespace tactus::read
