#include "verbose/read/splitter.hpp"

#include "verbose/read/boundaries.hpp"

#include <tactus/replay.h>

#include <algorithm>

namespace tactus::read {
namespace {

// The first block is small, because it is all that is read to put files in order.
constexpr std::size_t first_block_bytes = 32 << 10;
constexpr std::size_t block_bytes = 384 << 10;

// Other output may open a comment by chance. One that runs longer than this is taken for text.
constexpr std::size_t longest_comment = 64 << 10;

bool holds(std::span<const char> text, char byte) {
    return std::string_view(text.data(), text.size()).find(byte) != nowhere;
}

// Blanks comments and CDATA, so that a stanza inside one is no boundary. Returns the size of the
// text before the first one whose end may be yet to come.
std::size_t blank_comments(std::span<char> buffer, bool is_whole) {
    const std::string_view text(buffer.data(), buffer.size());
    std::size_t comment_end = 0; // each search is kept until it has been passed
    std::size_t cdata_end = 0;
    for (std::size_t at = text.find('!', 1); at != nowhere; at = text.find('!', at + 1)) {
        const std::size_t start = at - 1;
        const bool is_comment = text.substr(start).starts_with("<!--");
        if (!is_comment && !text.substr(start).starts_with("<![CDATA[")) {
            continue;
        }
        const std::string_view close = is_comment ? "-->" : "]]>";
        std::size_t &end = is_comment ? comment_end : cdata_end;
        end = end <= at || (end != nowhere && text[end] == ' ') ? text.find(close, at) : end;
        if (end != nowhere && end + close.size() - start <= longest_comment) {
            std::ranges::replace_if(
                buffer.subspan(start, end + close.size() - start),
                [](char byte) { return byte != '\n' && byte != '\r'; }, ' ');
        } else if (!is_whole && text.size() - start < longest_comment) {
            return start;
        }
    }
    return text.size();
}

} // namespace

std::span<char> Splitter::next(std::string &buffer) {
    const std::size_t step = started_ ? block_bytes : first_block_bytes;
    started_ = true;
    std::size_t size = carried_.size();
    buffer.resize(std::max(buffer.size(), size));
    carried_.copy(buffer.data(), size);
    std::size_t cut = 0;
    while (cut == 0 && !ended_) {
        buffer.resize(std::max(buffer.size(), size + step));
        size += fill(std::span(buffer).subspan(size, step));
        const std::size_t settled = blank_comments(std::span(buffer).first(size), ended_);
        cut = ended_ ? size : choose_cut({buffer.data(), settled});
    }
    carried_.assign(buffer, cut, size - cut);
    const std::span<char> block = std::span(buffer).first(cut);
    if (!holds(block, '\n')) { // so that lines that end in CR alone are counted
        std::ranges::replace(block, '\r', '\n');
    }
    return block;
}

std::size_t Splitter::fill(std::span<char> room) {
    std::size_t size = 0;
    try {
        do {
            const std::size_t added = source_.read(room.subspan(size));
            ended_ = added == 0;
            size += added;
            // A decoder needs room for a whole character.
        } while (!ended_ && pace_ == Pace::bulk && room.size() - size >= sizeof(char32_t));
    } catch (const SourceError &failure) {
        error_ = failure.what();
        ended_ = true;
    }
    // pugixml would stop at a NUL, which a crash or logrotate's copytruncate leaves in a file.
    if (holds(room.first(size), '\0')) {
        std::ranges::replace(room.first(size), '\0', ' ');
    }
    return size;
}

// Returns 0 when more text is needed.
std::size_t Splitter::choose_cut(std::string_view text) const {
    const std::size_t last = last_boundary(text);
    const std::string_view tail = text.substr(last);
    const std::size_t whole_lines = text.rfind('\n') + 1;
    if (pace_ == Pace::eager && !tail.empty()) {
        const std::size_t stanza = is_boundary(text, last) ? stanza_size(tail) : 0;
        if (stanza != nowhere) {
            return std::max(last + stanza, whole_lines);
        }
    }
    if (last == 0 && text.size() > TACTUS_REPLAY_MAX_STANZA_BYTES) {
        // Other output, or a stanza past the limit. A tag that has only begun stays whole.
        constexpr std::size_t tag_room = 64;
        return text.size() > TACTUS_REPLAY_MAX_STANZA_BYTES + tag_room ? text.size() - tag_room : 0;
    }
    return last;
}

} // namespace tactus::read
