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

namespace tactus::gc {

enum class BlockState : uint8_t {
    untouched, // nothing in it was marked this cycle
    touched,
    newborn // first used during this marking, so all of it counts as marked and no byte is set
};

struct Survivors {
    size_t old = 0, young = 0;

    [[nodiscard]] size_t all() const { return old + young; }
    void operator+=(const Survivors &more) {
        old += more.old;
        young += more.young;
    }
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

    // A block of large cells needs few bytes. Those of all such blocks lie together, in front of
    // the others and in reverse, or else they would all fall in the same few sets of each cache.
    static constexpr size_t bytes_per_block = block_bytes / granule_bytes;
    static constexpr size_t bytes_per_coarse_block = cache_line_bytes;

    struct alignas(4) BlockMarks {
        uint8_t state;
        uint8_t stride_log2; // one byte stands for this many granules
        bool has_only_leaves;
        bool has_headers; // the space knows too, but asking it would cost a marker a cache miss
    };

    // The table is aligned to a huge page.
    static size_t table_bytes(size_t capacity) {
        return coarse_bytes(capacity) + capacity / granule_bytes;
    }
    Marks(size_t capacity, uint8_t *table, BlockMarks *blocks)
        : bytes_(table + coarse_bytes(capacity)), blocks_(blocks) {}

    [[nodiscard]] uint8_t epoch() const { return epoch_; }
    [[nodiscard]] uint8_t newborn() const { return epoch_ | young; }
    [[nodiscard]] uint8_t *fine_bytes_of(Block block) const {
        return bytes_ + block * bytes_per_block;
    }
    [[nodiscard]] uint8_t *bytes_of(Block block) const { return bytes_ + block * step(block); }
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
        // Reading a new page before writing it costs a second fault, which waits for other CPUs.
        set_state(block, state);
        const unsigned before = stride_log2(block);
        store_relaxed(blocks_[block].stride_log2, static_cast<uint8_t>(log2));
        store_relaxed(blocks_[block].has_only_leaves, has_only_leaves);
        store_relaxed(blocks_[block].has_headers, has_headers);
        if (stride_log2(block) != before) {
            fault_in(block);
        }
    }

    // A marker that met this page fault would overrun its increment.
    void fault_in(Block empty_block) const { store_relaxed(*bytes_of(empty_block), 0); }

    // Meaningful from the start of marking until the object's span is swept.
    [[nodiscard]] bool is_marked(Offset object) const {
        return state(block_of(object)) == BlockState::newborn || has_epoch(byte(object));
    }
    [[nodiscard]] bool has_epoch(const uint8_t &mark) const {
        return (load_relaxed(mark) & epoch_) != 0;
    }
    [[nodiscard]] bool is_old(Offset cell) const { return load_relaxed(byte(cell)) == epoch_; }
    [[nodiscard]] bool is_set(Offset cell) const { return load_relaxed(byte(cell)) != 0; }

    void touch(Block block) const {
        if (state(block) == BlockState::untouched) {
            set_state(block, BlockState::touched);
        }
    }
    void set(Offset object, uint8_t value) const {
        store_relaxed(byte(object), value);
        touch(block_of(object));
    }
    void mark_newborn(Offset object) const { set(object, newborn()); }
    void clear(Offset cell) const { store_relaxed(byte(cell), 0); }

    void prefetch(Block block) const {
        for (size_t i = 0; i < bytes_per_block >> stride_log2(block); i += cache_line_bytes) {
            __builtin_prefetch(bytes_of(block) + i, 1);
        }
    }

    // On the guess that the next blocks are like this one.
    void prefetch_after(Block block) const {
        constexpr ptrdiff_t blocks_ahead = 6;
        __builtin_prefetch(bytes_of(block) + blocks_ahead * step(block), 1);
    }

    // For the blocks of a span: zeroes the stale bytes, counts the marked ones and leaves the
    // blocks untouched. Without old survivors, only touched blocks have any. No marker may be
    // running.
    [[nodiscard]] Survivors keep_marked(Block first, Block last, bool has_survivors) const {
        Survivors survivors;
        const Block together = is_coarse(first) ? bytes_per_block / bytes_per_coarse_block : 1;
        for (Block block = first; block <= last;) {
            const Block count = std::min(together, last + 1 - block);
            bool has_marks = has_survivors;
            for (const Block end = block + count; block < end; ++block) {
                has_marks |= state(block) == BlockState::touched;
                set_state(block, BlockState::untouched);
            }
            if (has_marks) {
                const size_t each = bytes_per_block >> stride_log2(first);
                keep_marked(bytes_of(block - 1), (count - 1) * bytes_per_coarse_block + each,
                            survivors);
            }
        }
        return survivors;
    }

    void begin_full_cycle() { epoch_ = epoch_ == 1 ? 2 : 1; }

private:
    static constexpr unsigned least_coarse_stride_log2 =
        std::countr_zero(bytes_per_block / bytes_per_coarse_block);

    using Bytes [[gnu::vector_size(16), gnu::may_alias]] = uint8_t;
    using Words [[gnu::vector_size(16)]] = uint64_t;

    static size_t coarse_bytes(size_t capacity) {
        return round_up(capacity / block_bytes * bytes_per_coarse_block, huge_page_bytes);
    }

    [[nodiscard]] bool is_coarse(Block block) const {
        return stride_log2(block) >= least_coarse_stride_log2;
    }
    [[nodiscard]] ptrdiff_t step(Block block) const {
        return is_coarse(block) ? -ptrdiff_t{bytes_per_coarse_block} : ptrdiff_t{bytes_per_block};
    }

    // Of at most a block's worth of bytes.
    void keep_marked(uint8_t *first, size_t count, Survivors &survivors) const {
        const uint8_t traced = epoch_, born = newborn();
        Bytes old_counts{}, young_counts{};
        auto *bytes = reinterpret_cast<Bytes *>(first);
        for (size_t i = divide_up(count, sizeof(Bytes)); i-- > 0;) {
            const auto is_traced = reinterpret_cast<Bytes>(bytes[i] == traced);
            const auto is_born = reinterpret_cast<Bytes>(bytes[i] == born);
            bytes[i] = (is_traced & traced) | (is_born & young);
            old_counts -= is_traced;
            young_counts -= is_born;
        }
        survivors.old += sum(old_counts);
        survivors.young += sum(young_counts);
    }

    // Of counts that are at most 64 each.
    static size_t sum(Bytes counts) {
        const auto words = reinterpret_cast<Words>(counts);
        const uint64_t bytes = words[0] + words[1];
        constexpr uint64_t even_bytes = 0x00ff00ff00ff00ff, each_pair = 0x0001000100010001;
        const uint64_t pairs = (bytes & even_bytes) + (bytes >> 8 & even_bytes);
        return pairs * each_pair >> 48;
    }

    uint8_t *bytes_;
    BlockMarks *blocks_;
    uint8_t epoch_ = 1;
};

} // namespace tactus::gc
