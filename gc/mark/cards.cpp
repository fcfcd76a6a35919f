#include "gc/mark/cards.hpp"

#include "gc/mark/marker.hpp"
#include "gc/mark/slots.hpp"

#include <functional>
#include <numeric>

namespace tactus::gc {

namespace {

constexpr size_t steps_per_unit = 4, steps_at_once = 256;

} // namespace

void Cards::stamp_anew(uint8_t &card, Offset slot) {
    store_relaxed(card, load_relaxed(card) | latest_);
    if (uint8_t &deck = deck_stamps_[slot / deck_bytes]; (load_relaxed(deck) & latest_) == 0) {
        store_relaxed(deck, load_relaxed(deck) | latest_);
    }
    if (space_.has_old_objects(block_of(slot))) {
        store_relaxed(stamped_, load_relaxed(stamped_) + 1);
    }
}

void Cards::stamp(const void *start, size_t bytes) {
    const auto *first = static_cast<const char *>(start);
    for (size_t offset = 0; offset < bytes; offset += card_bytes) {
        stamp(first + offset);
    }
    if (bytes != 0) {
        stamp(first + bytes - 1);
    }
}

void Cards::fault_in_next_page() {
    const size_t wanted = start_of(space_.blocks().frontier()) + deck_bytes;
    if (faulted_in_ * card_bytes < std::min(wanted, space_.capacity())) {
        os::touch_pages(&stamps_[faulted_in_], 1);
        faulted_in_ += os::page_bytes();
    }
}

void Cards::begin_cycle(bool keep) {
    are_kept_ = keep;
    std::swap(previous_, latest_);
    next_block_ = 0;
    end_block_ = std::exchange(has_stamps_, keep) ? space_.blocks().frontier() : 0;
    retraced_ = stamped_ = 0;
}

// A full cycle only takes the stamps off.
size_t Cards::scan_some(Marker &marker) {
    size_t work = 0, steps = 0;
    for (; work == 0 && steps < steps_at_once && !is_scanned(); ++steps) {
        const Block block = next_block_++;
        if (uint8_t &deck = deck_stamps_[block / blocks_per_deck]; block % blocks_per_deck == 0) {
            if ((std::exchange(deck, deck & latest_) & previous_) == 0) {
                next_block_ = block + blocks_per_deck;
                continue;
            }
        }
        const std::span cards(&stamps_[block * cards_per_block], cards_per_block);
        if ((std::reduce(cards.begin(), cards.end(), uint8_t{0}, std::bit_or()) & previous_) == 0) {
            continue;
        }
        const bool has_roots =
            space_.cycle_kind() == CycleKind::young && space_.has_old_objects(block);
        for (size_t i = 0; i < cards_per_block; ++i) {
            if (has_roots && (cards[i] & previous_) != 0) {
                work += scan_card(start_of(block) + i * card_bytes, marker);
            }
            cards[i] &= latest_;
        }
    }
    return work + divide_up(steps, steps_per_unit);
}

size_t Cards::scan_card(Offset card, Marker &marker) {
    const Span &span = *space_.span_of(card);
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
