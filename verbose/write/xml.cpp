#include "verbose/write/xml.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <chrono>

namespace tactus::verbose {
namespace {

// The length of the UTF-8 character that starts `text`, or 0 if XML forbids it or it is a control.
size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = static_cast<size_t>(std::countl_one(lead));
    if (length == 0) {
        return lead >= ' ' && lead != 0x7F ? 1 : 0;
    }
    if (length == 1 || length > std::min<size_t>(4, text.size())) {
        return 0;
    }
    uint32_t code = lead & (0x7FU >> length);
    for (const char c : text.substr(1, length - 1)) {
        const auto byte = static_cast<unsigned char>(c);
        if (std::countl_one(byte) != 1) {
            return 0;
        }
        code = code << 6 | (byte & 0x3FU);
    }
    constexpr uint32_t least[] = {0, 0, 0xA0, 0x800, 0x10000};
    const bool forbidden = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
    return code >= least[length] && code <= 0x10FFFF && !forbidden ? length : 0;
}

// Takes one character off `text` and returns what stands for it in an attribute.
std::string_view take_escaped(std::string_view &text) {
    const size_t length = printable_length(text);
    const std::string_view character = text.substr(0, std::max<size_t>(length, 1));
    text.remove_prefix(character.size());
    switch (character.front()) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    default:
        return length == 0 ? "\xEF\xBF\xBD" : character; // the replacement character
    }
}

} // namespace

void Xml::close(std::string_view name) {
    --depth_;
    begin_tag("</", name);
    out_ += ">\n";
}

void Xml::begin_tag(std::string_view bracket, std::string_view name) {
    out_.append(2 * depth_, ' ').append(bracket).append(name);
}

void Xml::begin_attribute(std::string_view name) { out_.append(" ").append(name).append("=\""); }

void Xml::put_digits(uint64_t number, size_t width, int base) {
    char digits[20];
    const char *const end = std::to_chars(digits, std::end(digits), number, base).ptr;
    const auto count = static_cast<size_t>(end - digits);
    out_.append(width - std::min(width, count), '0').append(digits, count);
}

void Xml::put(uint64_t number) { put_digits(number, 1); }

void Xml::put(Milliseconds duration) {
    put_digits(duration.ns / 1'000'000, 1);
    out_ += '.';
    put_digits(duration.ns / 1000 % 1000, 3);
}

void Xml::put(Hex number) {
    out_ += "0x";
    put_digits(number.value, 1, 16);
}

void Xml::put(Address address) {
    const uint64_t bits = reinterpret_cast<uintptr_t>(address.value);
    for (int shift = 60; shift >= 0; shift -= 4) {
        out_ += "0123456789ABCDEF"[bits >> shift & 15];
    }
}

void Xml::put(LocalTime time) {
    using namespace std::chrono;
    const auto instant = floor<milliseconds>(sys_time<nanoseconds>(nanoseconds(time.ns)));
    const year_month_day date(floor<days>(instant));
    const hh_mm_ss clock(instant - floor<days>(instant));
    const auto part = [&](auto number, size_t width, std::string_view after) {
        put_digits(static_cast<uint64_t>(number), width);
        out_ += after;
    };
    part(int{date.year()}, 4, "-");
    part(unsigned{date.month()}, 2, "-");
    part(unsigned{date.day()}, 2, "T");
    part(clock.hours().count(), 2, ":");
    part(clock.minutes().count(), 2, ":");
    part(clock.seconds().count(), 2, ".");
    part(clock.subseconds().count(), 3, "");
}

void Xml::put(Abridged text) {
    while (!text.text.empty()) {
        const std::string_view escaped = take_escaped(text.text);
        if (escaped.size() > text.max_bytes) {
            out_ += "...";
            return;
        }
        out_ += escaped;
        text.max_bytes -= escaped.size();
    }
}

} // namespace tactus::verbose
