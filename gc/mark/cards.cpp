#include "gc/mark/cards.hpp"

#include "gc/mark/marker.hpp"
#include "gc/mark/slots.hpp"

#include <cassert>

namespace tactus::gc {

namespace {

constexpr size_t clean_blocks_per_unit = 4, clean_blocks_at_once = 256;

} // namespace

void Cards::stamp(const void *start, size_t bytes) {
    const auto *first = static_cast<const char *>(start);
    for (size_t offset = 0; offset < bytes; offset += card_bytes) {
        stamp(first + offset);
    }
    if (bytes != 0) {
        stamp(first + bytes - 1);
    }
}

void Cards::begin_cycle(CycleKind kind, bool keep) {
    assert(kind == CycleKind::full || are_kept_);
    are_kept_ = keep;
    previous_ = std::exchange(latest_, latest_ % UINT8_MAX + 1); // 0 is for cards never stamped
    next_block_ = 1;
    end_block_ = kind == CycleKind::young ? space_.blocks().frontier() : 0;
    retraced_ = stamped_ = 0;
}

size_t Cards::scan_some(Marker &marker) {
    size_t passed = 0;
    for (; passed < clean_blocks_at_once && !is_scanned(); ++passed) {
        const Block block = next_block_++;
        const uint8_t *stamps = &stamps_[block * cards_per_block];
        uint8_t recent = 0;
        for (size_t i = 0; i < cards_per_block; ++i) {
            recent |= static_cast<uint8_t>(is_recent(stamps[i]));
        }
        const Span *span = recent != 0 ? space_.span_of(start_of(block)) : nullptr;
        if (span != nullptr && span->old_cells != 0) {
            size_t work = 1 + passed / clean_blocks_per_unit;
            for (size_t i = 0; i < cards_per_block; ++i) {
                if (is_recent(stamps[i])) {
                    work += scan_card(*span, start_of(block) + i * card_bytes, marker);
                }
            }
            return work;
        }
    }
    return 1 + passed / clean_blocks_per_unit;
}

size_t Cards::scan_card(const Span &span, Offset card, Marker &marker) {
    const Offset end = card + card_bytes;
    size_t work = 0;
    for (size_t index = (std::max(card, span.first_cell) - span.first_cell) / span.cell_bytes;
         index < span.cells && span.cell(index) < end; ++index, ++work) {
        const Offset object = span.cell(index);
        if (object == retraced_ || !space_.marks().is_old(object)) {
            continue;
        }
        // Of a long array, only the elements on this card.
        const Type &type = space_.type_of(object);
        if (span.lane == 0 && !type.element_slots.empty() && type.element_size <= card_bytes &&
            type.slots.size() <= slice_slots) {
            const auto elements_before = [&](Offset offset) {
                return (std::max(offset, object + type.size) - object - type.size) /
                       type.element_size;
            };
            const size_t first =
                card < object + type.size ? 0 : slot_count(type, elements_before(card));
            const size_t last =
                slot_count(type, std::min(elements_before(end - 1) + 1, span.length));
            work += marker.push_slots(object, type, std::min(first, last), last);
        } else {
            retraced_ = object;
            work += marker.trace_slice(Item::object(object), type);
        }
    }
    return work;
}

} // namespace tactus::gc
