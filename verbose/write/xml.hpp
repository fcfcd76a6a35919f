// Writes tags in OpenJ9's layout, whatever the locale and whatever bytes a text holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tactus::verbose {

// The forms of an attribute's value, beside text and plain numbers.
struct Milliseconds {
    uint64_t ns;
};
struct Hex {
    uint64_t value;
};
struct Address {
    const void *value;
};
struct LocalTime {
    int64_t ns; // since 1970, with the UTC offset added
};
struct Abridged {
    std::string_view text;
    size_t max_bytes; // once escaped; "..." stands for the rest
};

class Xml {
public:
    explicit Xml(std::string &out) : out_(out) {}

    // Attributes are given as name, value, name, value and so on.
    void open(std::string_view name, const auto &...attributes) {
        tag(name, attributes...);
        out_ += ">\n";
        ++depth_;
    }
    void empty(std::string_view name, const auto &...attributes) {
        tag(name, attributes...);
        out_ += " />\n";
    }
    void close(std::string_view name);
    void blank_line() { out_ += '\n'; }

private:
    void tag(std::string_view name, const auto &...attributes) {
        begin_tag("<", name);
        put_attributes(attributes...);
    }
    void put_attributes() {}
    void put_attributes(std::string_view name, const auto &value, const auto &...rest) {
        begin_attribute(name);
        put(value);
        out_ += '"';
        put_attributes(rest...);
    }

    void begin_tag(std::string_view bracket, std::string_view name);
    void begin_attribute(std::string_view name);
    void put(std::string_view text) { put(Abridged{text, SIZE_MAX}); }
    void put(uint64_t number);
    void put(Milliseconds duration);
    void put(Hex number);
    void put(Address address);
    void put(LocalTime time);
    void put(Abridged text);
    void put_digits(uint64_t number, size_t width, int base = 10);

    std::string &out_;
    size_t depth_ = 0;
};

} // namespace tactus::verbose
