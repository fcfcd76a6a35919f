// Testing and setting many marks at once.
#pragma once

#include "gc/mark/work_pool.hpp"

namespace tactus::gc {

// 1 or 0, with no branch.
inline size_t count_if_unmarked(const Marks &marks, Offset object, const uint8_t &mark) {
    const bool is_newborn = marks.state(block_of(object)) == BlockState::newborn;
    return size_t{!is_newborn} & size_t{!marks.has_epoch(mark)};
}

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
        items[kept] = items[i];
        kept += count_if_unmarked(marks, items[i].first_offset(), *bytes[i]);
    }
    return kept;
}

// An array often holds leaves in the order that they were made. Marks the first items for as long
// as they are leaves that share blocks, and returns their number.
inline size_t mark_neighbouring_leaves(Marks marks, std::span<const Item> items) {
    constexpr size_t most_loners = 2;
    size_t done = 0;
    for (size_t loners = 0; done < items.size() && loners < most_loners;) {
        const Block block = block_of(items[done].first_offset());
        if (!marks.has_only_leaves(block)) {
            break;
        }
        const bool is_newborn = marks.state(block) == BlockState::newborn;
        const BlockBytes bytes = marks.of(block);
        marks.touch(block);
        marks.prefetch_after(block);
        const size_t first = done;
        for (; done < items.size() && block_of(items[done].first_offset()) == block; ++done) {
            uint8_t &mark = bytes[items[done].first_offset()];
            if (!is_newborn && !marks.has_epoch(mark)) {
                store_relaxed(mark, marks.epoch());
            }
        }
        loners = done - first == 1 ? loners + 1 : 0;
    }
    return done;
}

} // namespace tactus::gc
