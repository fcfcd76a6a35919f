// Tactus's record lines are decoded directly. The XML between them goes to pugixml a slice at a
// time, and a slice that is anything but whole, well-formed stanzas is taken apart at its
// boundaries, so that damage costs only the stanza that it hit.
#include "verbose/read/block.hpp"

#include "verbose/format/records.hpp"
#include "verbose/read/boundaries.hpp"
#include "verbose/read/decode.hpp"
#include "verbose/read/elements.hpp"
#include "verbose/read/values.hpp"

#include <pugixml.hpp>
#include <tactus/replay.h>

#include <algorithm>

namespace tactus::read {
namespace {

// A slice's tree stays in the cache, and is too small for malloc to give its pages back to the
// system each time, which would cost more than the parsing.
constexpr std::size_t slice_bytes = 16 << 10;

// pugixml expands only XML's five entities and character references, and reads no DTD. Comments
// are gone by now. The last four flags make nodes of what might otherwise hide a stanza unseen.
constexpr unsigned parse_flags = pugi::parse_escapes | pugi::parse_fragment | pugi::parse_pi |
                                 pugi::parse_declaration | pugi::parse_doctype | pugi::parse_cdata;

std::uint64_t count_line_ends(std::string_view text) {
    // Counting in bytes lets the compiler use the whole of a vector register.
    constexpr std::size_t most_per_byte = 240;
    std::uint64_t total = 0;
    for (; !text.empty(); text.remove_prefix(std::min(text.size(), most_per_byte))) {
        std::uint8_t count = 0;
        for (const char byte : text.substr(0, most_per_byte)) {
            count = static_cast<std::uint8_t>(count + (byte == '\n' ? 1 : 0));
        }
        total += count;
    }
    return total;
}

// Keeps the lines that may be markup, in their places.
std::string without_other_output(std::string_view text) {
    std::string kept(text);
    for (std::size_t start = 0; start < text.size();) {
        const std::string_view whole = text.substr(start, text.find('\n', start) - start);
        std::string_view line = whole.substr(0, whole.find_last_not_of(blanks) + 1);
        line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
        const bool is_bare_tag =
            line.ends_with('>') && (line.find(' ') == nowhere || line.find("</") != nowhere);
        if (!is_bare_tag && line.find("=\"") == nowhere && find_remnant(line) == nowhere) {
            kept.replace(start, whole.size(), whole.size(), ' ');
        }
        start += whole.size() + 1;
    }
    return kept;
}

enum class Shape { sound, malformed, too_deep };

// Stanzas inside a stanza mean that its end was lost, and the start of a later one as well.
Shape shape_below(pugi::xml_node parent, int depth) {
    for (pugi::xml_node node = parent.first_child(); node; node = node.next_sibling()) {
        if (depth >= TACTUS_REPLAY_MAX_DEPTH) {
            return Shape::too_deep;
        }
        const std::string_view name = node.name();
        if (name == "gc-op" ? std::string_view(parent.name()) != "concurrent-end"
                            : is_never_nested(name)) {
            return Shape::malformed;
        }
        if (const Shape shape = shape_below(node, depth + 1); shape != Shape::sound) {
            return shape;
        }
    }
    return Shape::sound;
}

class BlockParser {
public:
    explicit BlockParser(Block &block)
        : block_(block), text_(block.text.data(), block.text.size()) {}

    void parse() {
        for (std::size_t at = 0; at < text_.size();) {
            at = text_.substr(at).starts_with(format::records_open) ? parse_records(at)
                                                                    : parse_slice(at);
        }
        block_.line_ends = line_at(text_.size());
    }

private:
    // Reads record lines for as long as they follow one another, and returns where they end.
    std::size_t parse_records(std::size_t start) {
        RecordStore &store = block_.records;
        Stanza stanza{{"", line_at(start)}, 0, {}, {}};
        Records records{&store, store.size(), store.size(), 0, {}};
        std::uint32_t line = 0;
        const auto keep = [&]<class Payload>(UDATA, const Payload &payload) {
            store.add(payload, line);
            records.last_timestamp = payload.timestamp;
            if constexpr (std::is_same_v<Payload, tactus_log_origin_event>) {
                stanza.id = payload.nextId;
            } else if constexpr (std::is_same_v<Payload, MM_InitializedEvent>) {
                stanza.id = std::max<std::uint64_t>(stanza.id, 1);
                records.epoch = static_cast<std::uint64_t>(payload.wallClockNs) - payload.timestamp;
            }
        };

        std::size_t at = start;
        bool sound = true;
        for (std::string_view rest = text_.substr(at); rest.starts_with(format::records_open);
             rest = text_.substr(at)) {
            const std::size_t close = rest.find('?', format::records_open.size());
            sound = close != nowhere && rest.substr(close).starts_with(format::instruction_close) &&
                    decode(rest.substr(0, close).substr(format::records_open.size()), keep);
            if (!sound) {
                store.truncate(records.end);
                break;
            }
            records.end = store.size();
            at += close + format::instruction_close.size();
            for (; at < text_.size() && (text_[at] == '\n' || text_[at] == '\r'); ++at) {
                line += text_[at] == '\n' ? 1U : 0U;
            }
        }

        counted_ = at;
        line_ += line;
        if (records.end > records.begin) {
            stanza.detail = records;
            block_.stanzas.push_back(std::move(stanza));
        }
        if (sound) {
            return at;
        }
        const std::size_t end = next_boundary(text_, at + 1);
        report_unclosed(at, end, "a line of records");
        return end;
    }

    // Most fields of a record are absent, and a call for each would cost more than the digits.
    template <class Keep>
    [[gnu::flatten]] bool decode(std::string_view body, const Keep &keep) {
        return decoder_.decode(body, keep);
    }

    std::size_t parse_slice(std::size_t start) {
        const std::size_t size =
            find_records(text_.substr(start, slice_bytes + format::records_open.size()));
        const std::size_t end =
            size < slice_bytes ? start + size : next_boundary(text_, start + slice_bytes);
        const std::string_view slice = text_.substr(start, end - start);
        if (parse_stanzas(slice, start) != Shape::sound) {
            for (std::size_t at = start, next = 0; at < end; at = next) {
                next = next_boundary(text_.substr(0, end), at + 1);
                recover(at, next);
            }
        }
        return end;
    }

    static std::size_t find_records(std::string_view text) {
        std::size_t at = text.find('?', 1);
        while (at != nowhere && !text.substr(at - 1).starts_with(format::records_open)) {
            at = text.find('?', at + 1);
        }
        return at == nowhere ? text.size() : at - 1;
    }

    // Adds the stanzas of `xml`, which stands for the text at `start`: all of them or none.
    Shape parse_stanzas(std::string_view xml, std::size_t start) {
        if (xml.size() > TACTUS_REPLAY_MAX_STANZA_BYTES || !load(xml)) {
            return Shape::malformed;
        }
        found_.clear();
        for (pugi::xml_node node = document_.first_child(); node; node = node.next_sibling()) {
            const bool is_element = node.type() == pugi::node_element;
            if (is_element) {
                if (const Shape shape = shape_below(node, 1); shape != Shape::sound) {
                    return shape;
                }
            }
            const std::string_view name = node.name();
            if (const Element *element = is_element ? find_element(name) : nullptr) {
                const auto offset = static_cast<std::size_t>(name.data() - scratch_.data());
                found_.push_back({element, node, start + offset});
            } else if (!is_harmless(node)) {
                return Shape::malformed;
            }
        }
        for (const Found &found : found_) {
            add(found.at, read_stanza(*found.element, found.node));
        }
        return Shape::sound;
    }

    static bool is_harmless(pugi::xml_node unknown) {
        const std::string_view name = unknown.name();
        const std::string_view value = unknown.value();
        return name != "verbosegc" && !name.starts_with("tactus") && value.find('<') == nowhere &&
               find_remnant(value) == nowhere;
    }

    // On failure the document holds what came before the error.
    bool load(std::string_view xml) {
        // pugixml takes the buffer's last byte for its terminator.
        scratch_.assign(xml).push_back('\n');
        const pugi::xml_parse_result result = document_.load_buffer_inplace(
            scratch_.data(), scratch_.size(), parse_flags, pugi::encoding_utf8);
        if (result.status == pugi::status_out_of_memory) {
            throw std::bad_alloc();
        }
        return result;
    }

    Shape parse_among_other_output(std::string_view xml, std::size_t start) {
        const Shape shape = parse_stanzas(xml, start);
        return shape == Shape::malformed ? parse_stanzas(without_other_output(xml), start) : shape;
    }

    // Reads from one boundary to the next: a stanza, then perhaps other elements or other output.
    void recover(std::size_t start, std::size_t end) {
        const std::string_view piece = text_.substr(start, end - start);
        if (!is_boundary(text_, start)) {
            recover_rest(start, end);
            return;
        }
        const std::string_view name = tag_name(piece);
        const std::string label = as_tag(name);
        const std::size_t size = stanza_size(piece);
        const std::string_view stanza = piece.substr(0, size);
        if (size > TACTUS_REPLAY_MAX_STANZA_BYTES) { // or it has no end
            salvage_settings(stanza, start);
            report_unclosed(start, start + stanza.size(), label);
        } else if (name == "?tactus") {
            report_unclosed(start, start + size, "a line of records");
        } else if (!read_framing(name, stanza, start)) {
            if (const Shape shape = parse_among_other_output(stanza, start);
                shape != Shape::sound) {
                salvage_settings(stanza, start);
                report_shape(start, shape, label, stanza.find("?>") != nowhere);
            }
        }
        recover_rest(start + stanza.size(), end);
    }

    void recover_rest(std::size_t start, std::size_t end) {
        const std::string_view rest = text_.substr(start, end - start);
        const std::size_t first = rest.find_first_not_of(blanks);
        if (first == nowhere) {
            return;
        }
        const Shape shape = parse_among_other_output(rest, start);
        const std::size_t last_line = rest.rfind('\n') + 1;
        if (shape == Shape::too_deep) {
            report_shape(start + first, shape, "an element", true);
        } else if (const std::size_t remnant = shape == Shape::sound ? nowhere : find_remnant(rest);
                   remnant != nowhere) {
            report_shape(start + remnant, shape, "a stanza", true);
        } else if (ends_file(end) && rest.substr(last_line).starts_with('<') &&
                   rest.find('>', last_line) == nowhere) {
            report_unclosed(start + last_line, end, "a stanza");
        }
    }

    bool read_framing(std::string_view name, std::string_view tag, std::size_t start) {
        if (name == "verbosegc") {
            load(tag);
            const pugi::xml_node root = document_.first_child();
            add(start, Header{as_utf8(root.attribute("version").value()),
                              root.attribute("xmlns").value() == format::xml_namespace});
        } else if (name == "/verbosegc") {
            add(start, Footer{});
        } else if (name == "?tactus-format") {
            const auto number =
                load(tag) ? parse_digits(document_.first_child().value()) : std::nullopt;
            if (!number) {
                return false;
            }
            add(start, FormatVersion{*number});
        } else {
            return name == "?xml";
        }
        return true;
    }

    // People cut the VM's arguments out by hand. The settings before them are still good.
    void salvage_settings(std::string_view stanza, std::size_t start) {
        const std::string_view whole_tags =
            stanza.substr(0, stanza.rfind('>', TACTUS_REPLAY_MAX_STANZA_BYTES) + 1);
        if (tag_name(stanza) == "initialized" && !whole_tags.empty()) {
            load(whole_tags);
            Stanza settings = read_stanza(*find_element("initialized"), document_.first_child());
            if (settings.as<Damage>() == nullptr) {
                add(start, std::move(settings));
            }
        }
    }

    void report_unclosed(std::size_t start, std::size_t end, const std::string &what) {
        if (end - start > TACTUS_REPLAY_MAX_STANZA_BYTES) {
            add(start, Damage{TACTUS_PROBLEM_DAMAGED, what + " is larger than the limit of 1 MiB"});
        } else if (ends_file(end)) {
            add(start, Damage{TACTUS_PROBLEM_CUT_SHORT, "the file ends inside " + what});
        } else {
            add(start, Damage{TACTUS_PROBLEM_DAMAGED, what + " is cut short or damaged"});
        }
    }

    void report_shape(std::size_t start, Shape shape, const std::string &what,
                      bool may_hold_records) {
        const std::string fault = shape == Shape::too_deep
                                      ? " is nested deeper than the limit of " +
                                            std::to_string(TACTUS_REPLAY_MAX_DEPTH) + " levels"
                                      : " is not well-formed";
        add(start, Damage{TACTUS_PROBLEM_DAMAGED, what + fault, may_hold_records});
    }

    [[nodiscard]] bool ends_file(std::size_t at) const {
        return block_.ends_file && at == text_.size();
    }

    void add(std::size_t at, Stanza::Detail &&detail) { add(at, {{}, 0, {}, std::move(detail)}); }
    void add(std::size_t at, Stanza &&stanza) {
        stanza.place.line = line_at(at);
        block_.stanzas.push_back(std::move(stanza));
    }

    std::uint64_t line_at(std::size_t at) {
        if (at > counted_) {
            line_ += count_line_ends(text_.substr(counted_, at - counted_));
            counted_ = at;
        }
        return line_;
    }

    struct Found {
        const Element *element;
        pugi::xml_node node;
        std::size_t at;
    };

    Block &block_;
    std::string_view text_;
    std::size_t counted_ = 0; // line_ is the line of this offset
    std::uint64_t line_ = 0;
    format::RecordDecoder decoder_;
    std::string scratch_; // parsing in place spoils the text, which recovery needs
    pugi::xml_document document_;
    std::vector<Found> found_;
};

} // namespace

void parse(Block &block) {
    block.stanzas.clear();
    block.records.clear();
    const std::string_view text(block.text.data(), block.text.size());
    // pugixml would stop at a NUL, which a crash or logrotate's copytruncate leaves in a file.
    if (text.find('\0') != nowhere) {
        std::ranges::replace(block.text, '\0', ' ');
    }
    if (text.find('\n') == nowhere) { // its lines end in CR alone
        std::ranges::replace(block.text, '\r', '\n');
    }
    BlockParser(block).parse();
}

} // namespace tactus::read
