// A stretch of a log's text, and the stanzas parsed from it.
#pragma once

#include "verbose/read/record_store.hpp"
#include "verbose/read/stanza.hpp"

#include <span>

namespace tactus::read {

struct Block {
    std::string buffer;
    std::span<char> text; // in the buffer; starts at a boundary, or with other output
    bool ends_file = false;
    std::uint64_t bytes_read = 0; // from the file so far, as stored

    std::size_t parsed = 0; // bytes of the text

    // Of the text that was parsed last.
    std::vector<Stanza> stanzas; // their lines count from 0
    std::shared_ptr<RecordStore> records = std::make_shared<RecordStore>();
    std::uint64_t line_ends = 0;

    [[nodiscard]] bool is_parsed() const { return parsed == text.size(); }
};

// Replaces the block's stanzas with those of its next text: all of it, unless it is very dense.
void parse(Block &block);

} // namespace tactus::read
