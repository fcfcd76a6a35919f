// Where old objects may point at young ones: the extra roots of a young cycle.
//
// A cycle makes old all that it traces, and that was all reachable at its snapshot. So an old
// object can point at a young one only from a slot that was written since then. The heap is cut
// into cards, and the barrier's log stamps the slot's card before the next snapshot. There are two
// stamps, which change places then: the cycle takes one off while the barrier goes on with the
// other.
#pragma once

#include "gc/heap/space.hpp"

namespace tactus::gc {

class Marker;

class Cards {
public:
    explicit Cards(const Space &space)
        : space_(space), stamps_(space.capacity() / card_bytes),
          deck_stamps_(divide_up(space.capacity(), deck_bytes)) {}

    // While this is so the barrier stays on between cycles, and the next cycle may be young.
    [[nodiscard]] bool are_kept() const { return load_relaxed(are_kept_); }
    void stop_keeping() { store_relaxed(are_kept_, false); }

    // Among old objects, since the latest snapshot. Racing threads may lose some.
    [[nodiscard]] size_t stamped_bytes() const { return load_relaxed(stamped_) * card_bytes; }

    void stamp(const void *address) {
        if (are_kept() && space_.contains(address)) {
            // Reading first keeps threads that write to nearby cards from fighting over the line.
            uint8_t &card = stamps_[space_.offset_of(address) / card_bytes];
            if ((load_relaxed(card) & latest_) == 0) {
                stamp_anew(card, space_.offset_of(address));
            }
        }
    }
    void stamp(const void *start, size_t bytes);

    // Keeps the stamps' pages ahead of the heap's growth, or one barrier log of scattered slots
    // could meet a page fault for each. For one caller at a time.
    void fault_in_next_page();

    // The rest are for pauses.

    // An object that a callback traces may gain a reference unseen, so the next cycle comes back.
    void note_callback(const void *object, const Type &type) {
        if (!type.traces_only_slots) {
            stamp(object);
        }
    }
    void begin_cycle(bool keep);
    [[nodiscard]] bool is_scanned() const { return next_block_ >= end_block_; }
    size_t scan_some(Marker &marker); // returns the work done

private:
    // Smaller cards would mean less to scan around each store, and more to search.
    static constexpr size_t card_bytes = 1 * KiB;
    static constexpr size_t cards_per_block = block_bytes / card_bytes;

    // A deck has the stamps of all its cards, so that a search can pass over it.
    static constexpr Block blocks_per_deck = 64;
    static constexpr size_t deck_bytes = blocks_per_deck * block_bytes;

    void stamp_anew(uint8_t &card, Offset slot);
    size_t scan_card(Offset card, Marker &marker);

    const Space &space_;
    os::Table<uint8_t> stamps_, deck_stamps_;
    size_t faulted_in_ = 0; // cards
    bool are_kept_ = false;
    bool has_stamps_ = false;
    uint8_t previous_ = 1, latest_ = 2;
    Block next_block_ = 0, end_block_ = 0;
    Offset retraced_ = 0; // the last object that was traced whole
    alignas(64) size_t stamped_ = 0;
};

} // namespace tactus::gc
