// Mark state, beside the heap: a byte for each cell and a state for each block.
//
// Bytes rather than bits let any number of markers work with plain stores. Two may then both trace
// an object, which is harmless. One table serves both the marker and the allocator:
//
//   epoch         old: a cycle has traced it. Each full cycle changes the epoch, which unmarks all.
//   other epoch   old, and not yet reached by this full cycle.
//   epoch + young born during this cycle, so it survives without being traced.
//   young         born during the last cycle.
//   grey          reached, but the mark stack had no room for it.
//   0             free, or born since the last cycle.
#pragma once

#include "gc/heap/geometry.hpp"
#include "gc/shared_word.hpp"

#include <algorithm>
#include <array>

namespace tactus::gc {

enum class BlockState : uint8_t {
    untouched, // nothing in it was marked this cycle
    touched,
    newborn // first used during this marking, so all of it counts as marked and no byte is set
};

struct Survivors {
    uint32_t old = 0, young = 0;
};

// The mark bytes of one block, by the offsets of its cells.
struct BlockBytes {
    uint8_t *bytes;
    unsigned shift;

    uint8_t &operator[](Offset cell) const { return bytes[cell % block_bytes >> shift]; }
};

// A view of tables that the space owns, small enough for an inner loop to copy into registers.
class Marks {
public:
    static constexpr uint8_t young = 4, grey = 8;
    static constexpr size_t bytes_per_block = block_bytes / granule_bytes;

    // A block of large cells uses only the first few of its bytes, and so few cache lines.
    struct alignas(4) BlockMarks {
        uint8_t state;
        uint8_t stride_log2; // one byte stands for this many granules
        bool has_only_leaves;
        bool has_headers; // the space knows too, but asking it would cost a marker a cache miss
    };

    Marks(uint8_t *bytes, BlockMarks *blocks) : bytes_(bytes), blocks_(blocks) {}

    [[nodiscard]] uint8_t epoch() const { return epoch_; }
    [[nodiscard]] uint8_t newborn() const { return epoch_ | young; }
    [[nodiscard]] uint8_t *bytes_of(Block block) const { return bytes_ + block * bytes_per_block; }
    [[nodiscard]] unsigned stride_log2(Block block) const {
        return load_relaxed(blocks_[block].stride_log2);
    }
    [[nodiscard]] BlockBytes of(Block block) const {
        return {bytes_of(block), stride_log2(block) + unsigned{std::countr_zero(granule_bytes)}};
    }
    [[nodiscard]] uint8_t &byte(Offset object) const { return of(block_of(object))[object]; }

    [[nodiscard]] BlockState state(Block block) const {
        return static_cast<BlockState>(load_relaxed(blocks_[block].state));
    }
    void set_state(Block block, BlockState state) const {
        store_relaxed(blocks_[block].state, static_cast<uint8_t>(state));
    }

    [[nodiscard]] bool has_only_leaves(Block block) const {
        return load_relaxed(blocks_[block].has_only_leaves);
    }

    [[nodiscard]] bool has_headers(Block block) const {
        return load_relaxed(blocks_[block].has_headers);
    }

    // For a block whose bytes are all zero.
    void format(Block block, size_t cell_bytes, bool has_only_leaves, bool has_headers,
                BlockState state) const {
        const auto log2 = std::bit_width(std::min(cell_bytes, block_bytes) / granule_bytes) - 1;
        store_relaxed(blocks_[block].stride_log2, static_cast<uint8_t>(log2));
        store_relaxed(blocks_[block].has_only_leaves, has_only_leaves);
        store_relaxed(blocks_[block].has_headers, has_headers);
        set_state(block, state);
    }

    // Meaningful from the start of marking until the object's span is swept.
    [[nodiscard]] bool is_marked(Offset object) const {
        return state(block_of(object)) == BlockState::newborn || has_epoch(byte(object));
    }
    [[nodiscard]] bool has_epoch(const uint8_t &mark) const {
        return (load_relaxed(mark) & epoch_) != 0;
    }
    [[nodiscard]] bool is_old(Offset cell) const { return load_relaxed(byte(cell)) == epoch_; }
    [[nodiscard]] bool is_set(Offset cell) const { return load_relaxed(byte(cell)) != 0; }

    void set(Offset object, uint8_t value) const {
        store_relaxed(byte(object), value);
        if (state(block_of(object)) == BlockState::untouched) {
            set_state(block_of(object), BlockState::touched);
        }
    }
    void mark_newborn(Offset object) const { set(object, newborn()); }
    void clear(Offset cell) const { store_relaxed(byte(cell), 0); }

    void prefetch(Block block) const {
        for (size_t i = 0; i < bytes_per_block >> stride_log2(block); i += cache_line_bytes) {
            __builtin_prefetch(bytes_of(block) + i, 1);
        }
    }

    // Zeroes the block's stale bytes, and counts the marked ones. No marker may be running.
    void keep_marked(Block block, Survivors &survivors) const {
        auto *bytes = reinterpret_cast<Bytes *>(bytes_of(block));
        const uint8_t traced = epoch_, born = newborn();
        Bytes old_counts{}, young_counts{};
        for (size_t i = divide_up(bytes_per_block >> stride_log2(block), sizeof(Bytes)); i-- > 0;) {
            const auto is_traced = reinterpret_cast<Bytes>(bytes[i] == traced);
            const auto is_born = reinterpret_cast<Bytes>(bytes[i] == born);
            bytes[i] = (is_traced & traced) | (is_born & young);
            old_counts -= is_traced;
            young_counts -= is_born;
        }
        survivors.old += sum(old_counts);
        survivors.young += sum(young_counts);
    }

    void begin_full_cycle() { epoch_ = epoch_ == 1 ? 2 : 1; }

private:
    using Bytes [[gnu::vector_size(16), gnu::may_alias]] = uint8_t;

    // Of counts that are at most 64 each.
    static uint32_t sum(Bytes counts) {
        const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(counts);
        constexpr uint64_t even_bytes = 0x00ff00ff00ff00ff, each_pair = 0x0001000100010001;
        const uint64_t pairs = ((low + high) & even_bytes) + ((low + high) >> 8 & even_bytes);
        return static_cast<uint32_t>(pairs * each_pair >> 48);
    }

    uint8_t *bytes_;
    BlockMarks *blocks_;
    uint8_t epoch_ = 1;
};

} // namespace tactus::gc
