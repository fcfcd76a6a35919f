// Testing many marks at once.
#pragma once

#include "gc/mark/work_pool.hpp"

namespace tactus::gc {

// Moves the unmarked objects, of at most a packet, to the front and returns their number.
//
// A prefetch that misses the TLB holds up the core as a load does, so how many misses overlap
// depends on how few instructions lie between them. Hence a loop for each stage.
inline size_t keep_unmarked(const Marks &marks, std::span<Item> items) {
    std::array<const uint8_t *, packet_items> bytes;
    for (size_t i = 0; i < items.size(); ++i) {
        bytes[i] = &marks.byte(items[i].first_offset());
    }
    for (const uint8_t *byte : std::span(bytes).first(items.size())) {
        __builtin_prefetch(byte);
    }
    size_t kept = 0;
    for (size_t i = 0; i < items.size(); ++i) {
        const bool is_newborn =
            marks.state(block_of(items[i].first_offset())) == BlockState::newborn;
        items[kept] = items[i];
        kept += size_t{!is_newborn} & size_t{!marks.has_epoch(*bytes[i])};
    }
    return kept;
}

} // namespace tactus::gc
