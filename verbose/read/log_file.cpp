#include "verbose/read/log_file.hpp"

#include "verbose/format/names.hpp"
#include "verbose/read/decode.hpp"
#include "verbose/read/run_head.hpp"

#include <algorithm>
#include <utility>

namespace tactus::read {
namespace {

constexpr const char *old_j9 =
    "is in the pre-2011 J9 format (J9 2.4 and older, or -Xgc:verboseFormat=deprecated), which "
    "Tactus does not read";
constexpr const char *hotspot = "is a HotSpot GC log; Tactus reads only its own logs and OpenJ9's";

struct Sign {
    std::string_view text;
    const char *meaning;
};

constexpr Sign first_bytes[] = {
    {"PK\x03\x04", "is a zip archive; unpack it first"},
    {"BZh", "is compressed with bzip2; Tactus reads gzip and zstd"},
    {"\xFD\x37zXZ", "is compressed with xz; Tactus reads gzip and zstd"},
    {"\x1F\x8B", "is compressed twice; unpack it first"},
    {"\x4C\x6F\xA7\x94\x93", "is in EBCDIC; convert it with iconv -f IBM-1047"},
};

constexpr Sign phrases[] = {
    {"<af type=", old_j9},    {"<sys id=", old_j9},       {"<con event=", old_j9},
    {"<gc type=", old_j9},    {"<AF[", old_j9},           {"<verbosegc version=", old_j9},
    {"][gc", hotspot},        {"[GC ", hotspot},          {"[Full GC", hotspot},
    {"[GC]", hotspot},        {") Pause Young", hotspot}, {"CommandLine flags: -XX", hotspot},
    {"{Heap before", hotspot}};

// What kind of file this is, if its text tells.
const char *recognise(std::string_view text, bool starts_file) {
    for (const Sign &sign : first_bytes) {
        if (starts_file && text.starts_with(sign.text)) {
            return sign.meaning;
        }
    }
    for (const Sign &sign : phrases) {
        if (text.contains(sign.text)) {
            return sign.meaning;
        }
    }
    return nullptr;
}

bool proves_a_log(const Stanza &stanza) {
    const auto *header = stanza.as<Header>();
    return stanza.id != 0 || stanza.wall_ms || stanza.as<Records>() != nullptr ||
           stanza.as<PauseEnd>() != nullptr || (header != nullptr && header->has_namespace);
}

bool is_too_new(const Stanza &stanza) {
    const auto *format = stanza.as<FormatVersion>();
    return format != nullptr && format->number > format::version;
}

std::string too_new_message(const Stanza &stanza) {
    return "is in Tactus's log format " + std::to_string(stanza.as<FormatVersion>()->number) +
           ", and this version reads up to format " + std::to_string(format::version);
}

} // namespace

LogFile::LogFile(const char *name, std::unique_ptr<Source> stored, Pace pace)
    : name_(name), text_(decoded(std::move(stored))), pipeline_(*text_, pace) {
    find_first_id(pace);
}

void LogFile::find_first_id(Pace pace) {
    // Other formats show themselves early, and looking for them is slower than reading.
    constexpr std::uint64_t bytes_to_examine = 4 << 20;
    constexpr std::size_t most_held = 1000; // before the first event, so nearly all are damage
    const char *other_kind = nullptr;
    std::uint64_t bytes = 0;
    bool is_log = false;
    bool has_events = false;
    while (Block *block = has_events ? nullptr : next_block()) {
        for (std::span<Stanza> ahead = block->stanzas; !ahead.empty(); ahead = ahead.subspan(1)) {
            join_origin(ahead);
            Stanza &stanza = ahead.front();
            const auto *damage = stanza.as<Damage>();
            if (damage != nullptr && damage->kind == TACTUS_PROBLEM_UNREADABLE && !has_events) {
                throw SourceError(damage->message);
            }
            if (first_.id == 0) {
                first_.advance(stanza);
            }
            first_.wall_ms = first_.wall_ms ? first_.wall_ms : stanza.wall_ms;
            is_log = is_log || proves_a_log(stanza);
            has_events = has_events || (proves_a_log(stanza) && stanza.as<Header>() == nullptr);
            if (has_events || held_.size() < most_held) {
                held_.push_back(std::move(stanza));
            }
        }
        if (!is_log && other_kind == nullptr && bytes < bytes_to_examine) {
            other_kind = recognise({block->text.data(), block->text.size()}, bytes == 0);
        }
        bytes += block->text.size();
        if (other_kind != nullptr && !is_log && pace == Pace::eager) {
            break; // a file that is followed has no end
        }
    }
    if (is_log) {
        return;
    }
    if (other_kind != nullptr) {
        throw SourceError(other_kind);
    }
    if (!pipeline_.error().empty()) {
        throw SourceError(pipeline_.error());
    }
    throw SourceError(bytes == 0 ? "is empty: it holds no GC log" : "holds no GC log");
}

std::span<Stanza> LogFile::next(std::span<Stanza> unused) {
    if (std::exchange(holding_, false)) {
        return held_;
    }
    held_ = std::vector(std::move_iterator(unused.begin()), std::move_iterator(unused.end()));
    if (!held_.empty() && block_ != nullptr) {
        block_->records = std::make_shared<RecordStore>(); // the old one is theirs now
    }
    while (Block *block = next_block()) {
        if (!held_.empty()) {
            std::ranges::move(block->stanzas, std::back_inserter(held_));
            break;
        }
        if (!block->stanzas.empty()) {
            return block->stanzas;
        }
    }
    return held_;
}

Block *LogFile::next_block() {
    Block *block = block_ = ended_ ? nullptr : pipeline_.next();
    if (block == nullptr) {
        ended_ = true;
        return nullptr;
    }
    std::vector<Stanza> &stanzas = block->stanzas;
    for (Stanza &stanza : stanzas) {
        stanza.place = {name_, stanza.place.line + line_};
    }
    line_ += block->line_ends;
    bytes_read_ = block->bytes_read;
    if (const auto format = std::ranges::find_if(stanzas, is_too_new); format != stanzas.end()) {
        format->detail = Damage{TACTUS_PROBLEM_UNREADABLE, too_new_message(*format)};
        stanzas.erase(format + 1, stanzas.end());
        ended_ = true;
    } else if (block->ends_file && block->is_parsed() && !pipeline_.error().empty()) {
        stanzas.push_back(
            {{name_, line_}, 0, {}, Damage{TACTUS_PROBLEM_CUT_SHORT, pipeline_.error()}});
    }
    return block;
}

} // namespace tactus::read
