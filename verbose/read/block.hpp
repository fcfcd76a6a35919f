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

    std::vector<Stanza> stanzas; // their lines count from 0, the block's first
    RecordStore records;
    std::uint64_t line_ends = 0;
};

// Fills in the second half of the block from the first.
void parse(Block &block);

} // namespace tactus::read
