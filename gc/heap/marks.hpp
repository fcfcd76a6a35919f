// Mark state, beside the heap: a byte per granule and a state per block.
//
// Bytes rather than bits let any number of markers work with plain stores. Two may then both trace
// an object, which is harmless. The value that means "marked" alternates between cycles, so one
// table serves both the marker and the allocator: a cell that survived the last sweep is non-zero
// whether or not this cycle has reached it yet. Sweeping zeroes the rest.
#pragma once

#include "gc/heap/geometry.hpp"
#include "gc/os/memory.hpp"
#include "gc/shared_word.hpp"

namespace tactus::gc {

enum class BlockState : uint8_t {
    untouched, // nothing in it was marked this cycle
    touched,
    newborn // first used during this marking, so all of it counts as marked and no byte is set
};

class Marks {
public:
    static constexpr uint8_t grey = 3; // reached, but the mark stack had no room for it

    explicit Marks(size_t capacity)
        : bytes_(capacity / granule_bytes, huge_page_bytes), states_(capacity / block_bytes) {}

    void begin_cycle() { epoch_ = epoch_ == 1 ? 2 : 1; }
    [[nodiscard]] uint8_t epoch() const { return epoch_; }

    [[nodiscard]] uint8_t &byte(Offset object) const { return bytes_[object / granule_bytes]; }
    [[nodiscard]] uint8_t &state_byte(Block block) const { return states_[block]; }

    [[nodiscard]] BlockState state(Block block) const {
        return static_cast<BlockState>(load_relaxed(states_[block]));
    }
    void set_state(Block block, BlockState state) const {
        store_relaxed(states_[block], static_cast<uint8_t>(state));
    }

    // Meaningful from the start of marking until the object's span is swept.
    [[nodiscard]] bool is_marked(Offset object) const {
        return load_relaxed(byte(object)) == epoch_ ||
               state(block_of(object)) == BlockState::newborn;
    }
    [[nodiscard]] bool is_set(Offset cell) const { return load_relaxed(byte(cell)) != 0; }

    void set(Offset object, uint8_t value) const {
        store_relaxed(byte(object), value);
        if (state(block_of(object)) == BlockState::untouched) {
            set_state(block_of(object), BlockState::touched);
        }
    }
    void mark(Offset object) const { set(object, epoch_); }
    void clear(Offset cell) const { store_relaxed(byte(cell), 0); }

    // Zeroes the block's stale bytes, and counts the marked ones. No marker may be running.
    [[nodiscard]] uint32_t keep_marked(Block block) const {
        using Bytes [[gnu::vector_size(16), gnu::may_alias]] = uint8_t;
        auto *bytes = reinterpret_cast<Bytes *>(&byte(start_of(block)));
        Bytes counts{};
        for (size_t i = 0; i < bytes_per_block / sizeof(Bytes); ++i) {
            const auto marked = reinterpret_cast<Bytes>(bytes[i] == epoch_);
            bytes[i] &= marked;
            counts -= marked;
        }
        uint32_t total = 0;
        for (size_t i = 0; i < sizeof(Bytes); ++i) {
            total += counts[i];
        }
        return total;
    }

    static constexpr size_t bytes_per_block = block_bytes / granule_bytes;

private:
    os::Table<uint8_t> bytes_;
    os::Table<uint8_t> states_;
    uint8_t epoch_ = 1;
};

} // namespace tactus::gc
