// Tactus's record lines are decoded directly. The XML between them is read in pieces, from one
// boundary to the next, so that damage costs only the stanza that it hit. For speed, a slice of
// many pieces is parsed at once where that is sure to give the same stanzas.
#include "verbose/read/block.hpp"

#include "verbose/format/records.hpp"
#include "verbose/read/boundaries.hpp"
#include "verbose/read/decode.hpp"
#include "verbose/read/values.hpp"
#include "verbose/read/xml_parser.hpp"

#include <tactus/replay.h>

#include <algorithm>

namespace tactus::read {
namespace {

// A slice's tree stays in the cache, and is too small for malloc to give its pages back to the
// system each time, which would cost more than the parsing.
constexpr std::size_t slice_bytes = 16 << 10;

// Parsing pauses at either of these. A real block stays below them, but dense text can take a
// hundred times its size.
constexpr std::size_t most_record_bytes = 3 << 20;
constexpr std::size_t most_stanzas = 6000;

constexpr std::string_view line_ends = "\r\n";

std::uint64_t count_of(char wanted, std::string_view text) {
    // Counting in bytes lets the compiler use the whole of a vector register.
    constexpr std::size_t most_per_byte = 240;
    std::uint64_t total = 0;
    for (; !text.empty(); text.remove_prefix(std::min(text.size(), most_per_byte))) {
        std::uint8_t count = 0;
        for (const char byte : text.substr(0, most_per_byte)) {
            count = static_cast<std::uint8_t>(count + (byte == wanted ? 1 : 0));
        }
        total += count;
    }
    return total;
}

// Keeps the lines that may be markup, in their places.
std::string without_other_output(std::string_view text) {
    std::string kept(text);
    for (std::size_t start = 0; start < text.size();) {
        const std::string_view whole =
            text.substr(start, text.find_first_of(line_ends, start) - start);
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

// Whether a line of records is an origin or an initialized event.
bool opens_document(std::string_view line) {
    line.remove_prefix(format::records_open.size());
    return line.starts_with(format::Record<tactus_log_origin_event>::letter) ||
           line.starts_with(format::Record<MM_InitializedEvent>::letter);
}

class BlockParser {
public:
    explicit BlockParser(Block &block)
        : block_(block), store_(*block.records), text_(block.text.data(), block.text.size()),
          counted_(block.parsed) {}

    void parse() {
        std::size_t &at = block_.parsed;
        while (at < text_.size() && has_room()) {
            at = starts_records(at) ? parse_records(at) : parse_slice(at);
        }
        block_.line_ends = line_at(at);
    }

private:
    [[nodiscard]] bool has_room() const {
        return store_.footprint() < most_record_bytes && block_.stanzas.size() < most_stanzas;
    }

    [[nodiscard]] bool starts_records(std::size_t at) const {
        return text_.substr(at).starts_with(format::records_open);
    }

    // Reads record lines for as long as they follow one another, and returns where they end. A line
    // that opens a document stands alone, since a new run may begin with it.
    std::size_t parse_records(std::size_t start) {
        const bool stands_alone = opens_document(text_.substr(start));
        Stanza stanza{{"", line_at(start)}, 0, {}, {}};
        Records records{block_.records, store_.size(), store_.size(), 0, {}};
        std::uint32_t line = 0;
        std::size_t at = start;
        Line read{};
        do {
            read = parse_line(at, line);
            if (read.end == nowhere) {
                store_.truncate(records.end);
                break;
            }
            if (store_.size() > records.end) {
                records.end = store_.size();
                records.last_timestamp = read.last_timestamp;
            }
            for (at = read.end; at < text_.size() && (text_[at] == '\n' || text_[at] == '\r');
                 ++at) {
                line += text_[at] == '\n' ? 1U : 0U;
            }
        } while (!stands_alone && starts_records(at) && !opens_document(text_.substr(at)) &&
                 has_room());

        counted_ = at;
        line_ += line;
        if (records.end > records.begin) {
            stanza.id = stands_alone ? identify(records) : 0;
            stanza.detail = std::move(records);
            block_.stanzas.push_back(std::move(stanza));
        }
        if (read.end != nowhere) {
            return at;
        }
        const std::size_t end = next_boundary(text_, at + 1);
        if (read.too_large) {
            report_too_large(at, "a line of records");
        } else {
            report_unclosed(at, end, "a line of records");
        }
        return end;
    }

    struct Line {
        std::size_t end = nowhere; // unless it is sound
        std::uint64_t last_timestamp = 0;
        bool too_large = false;
    };

    Line parse_line(std::size_t start, std::uint32_t number) {
        Line line;
        const std::size_t full = store_.footprint() + TACTUS_REPLAY_MAX_STANZA_BYTES;
        const auto keep = [&](UDATA, const auto &payload) {
            if (store_.footprint() <= full) {
                store_.add(payload, number);
                line.last_timestamp = payload.timestamp;
            }
        };
        const std::size_t body = start + format::records_open.size();
        const std::size_t close = text_.find('?', body);
        if (close != nowhere && text_.substr(close).starts_with(format::instruction_close) &&
            decode(text_.substr(body, close - body), keep)) {
            line.too_large = store_.footprint() > full;
            line.end = line.too_large ? nowhere : close + format::instruction_close.size();
        }
        return line;
    }

    // Gives a line that opens a document its epoch, and returns its id.
    std::uint64_t identify(Records &records) {
        RecordStore::Entry &first = store_.at(records.begin);
        if (first.event == TACTUS_HOOK_LOG_ORIGIN) {
            return first.as<tactus_log_origin_event>().nextId;
        }
        const auto &initialized = first.as<MM_InitializedEvent>();
        records.epoch = static_cast<std::uint64_t>(initialized.wallClockNs) - initialized.timestamp;
        return 1;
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
        // A "<" that was not seen as a tag, as in an attribute's value, may be a boundary.
        if (xml_.parse(slice) == Shape::sound && xml_.tags_seen() == count_of('<', slice)) {
            add_found(start);
            return end;
        }
        for (std::size_t at = start, next = 0; at < end; at = next) {
            next = next_boundary(text_, at + 1);
            if (parse_stanzas(text_.substr(at, next - at), at) != Shape::sound) {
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
        const Shape shape = xml_.parse(xml);
        if (shape == Shape::sound) {
            add_found(start);
        }
        return shape;
    }

    void add_found(std::size_t start) {
        for (const XmlParser::Found &found : xml_.found()) {
            Stanza stanza = read_stanza(*found.element, found.node);
            if (stanza.as<Other>() == nullptr || stanza.id != 0 || stanza.wall_ms) {
                add(start + found.offset, std::move(stanza));
            }
        }
    }

    Shape parse_among_other_output(std::string_view xml, std::size_t start) {
        const Shape shape = parse_stanzas(xml, start);
        return shape == Shape::malformed ? parse_stanzas(without_other_output(xml), start) : shape;
    }

    // Saves what it can of a piece: a stanza, then perhaps other elements or other output.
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
        const std::size_t last_line = rest.find_last_of(line_ends) + 1;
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
            xml_.load(tag);
            const pugi::xml_node root = xml_.first_node();
            add(start, Header{as_utf8(root.attribute("version").value()),
                              root.attribute("xmlns").value() == format::xml_namespace});
        } else if (name == "/verbosegc") {
            add(start, Footer{});
        } else if (name == "?tactus-format") {
            const auto number =
                xml_.load(tag) ? parse_digits(xml_.first_node().value()) : std::nullopt;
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
            xml_.load(whole_tags);
            Stanza settings = read_stanza(*find_element("initialized"), xml_.first_node());
            if (settings.as<Damage>() == nullptr) {
                add(start, std::move(settings));
            }
        }
    }

    void report_too_large(std::size_t start, const std::string &what) {
        add(start, Damage{TACTUS_PROBLEM_DAMAGED, what + " is larger than the limit of 1 MiB"});
    }

    void report_unclosed(std::size_t start, std::size_t end, const std::string &what) {
        if (end - start > TACTUS_REPLAY_MAX_STANZA_BYTES) {
            report_too_large(start, what);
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
            line_ += count_of('\n', text_.substr(counted_, at - counted_));
            counted_ = at;
        }
        return line_;
    }

    Block &block_;
    RecordStore &store_;
    std::string_view text_;
    std::size_t counted_; // line_ is the line of this offset
    std::uint64_t line_ = 0;
    format::RecordDecoder decoder_;
    XmlParser xml_;
};

} // namespace

void parse(Block &block) {
    block.stanzas.clear();
    block.records->clear();
    BlockParser(block).parse();
}

} // namespace tactus::read
