// Which blocks are in use, and which hold pages of the OS.
#pragma once

#include "gc/heap/block_bits.hpp"
#include "gc/heap/marks.hpp"

#include <array>
#include <atomic>

namespace tactus::gc {

// Tells mutators apart well enough for a hint. 0 is nobody.
using Taker = uint8_t;

// The space's lock guards this, but for the counts and for prefaulting, which need none.
class Blocks {
public:
    Blocks(size_t capacity, const Marks &marks);
    Blocks(const Blocks &) = delete;
    Blocks &operator=(const Blocks &) = delete;
    ~Blocks();

    [[nodiscard]] char *base() const { return memory_.data(); }
    [[nodiscard]] size_t capacity() const { return capacity_; }
    [[nodiscard]] Block frontier() const { return load_relaxed(frontier_); } // above all ever used
    [[nodiscard]] size_t in_use_bytes() const { return load_relaxed(in_use_) * block_bytes; }
    [[nodiscard]] size_t committed_bytes() const { return resident_count_.load() * block_bytes; }

    struct Taken {
        Block first = 0; // 0 if there is no room
        bool has_new_pages = false;
        bool zeroed = false; // all of its pages are new
    };
    // The lowest fit, so that the top of the heap drains and can be released. A taker gets one a
    // little higher if the lowest is likely to be in another's cache.
    Taken take(size_t count, size_t limit_bytes, Taker taker = 0);
    // Takes up to `most` blocks from `first` on, while they are free and hold pages.
    size_t take_adjacent(Block first, size_t most, size_t limit_bytes);
    void give(Block first, size_t count);

    // Returns a few free blocks below `cursor` to the OS, in some tens of microseconds, and moves
    // the cursor down past them. It ends at 0.
    void release_below(Block &cursor);
    [[nodiscard]] Block release_start() const;

    // Faults in one huge page ahead of the allocator. False if there is none left to do.
    bool prefault_next();

private:
    [[nodiscard]] size_t find_free(size_t count);
    [[nodiscard]] size_t find_own(size_t lowest, size_t count, Taker taker) const;
    void set_used(size_t first, size_t count);
    size_t set_resident(size_t first, size_t count, bool resident);
    void discard(size_t first, size_t count);

    size_t capacity_;
    const Marks &marks_;
    os::Reservation memory_;
    BlockBits used_;
    BlockBits resident_;      // a block without this bit is all zero
    os::Table<uint8_t> huge_; // per huge page: whether it is likely to be one still
    os::Table<Taker> takers_; // per word of the bits: who last took from it
    size_t in_use_ = 0;
    Block frontier_ = 1;
    std::atomic<size_t> resident_count_ = 0;
    std::atomic<size_t> prefaulted_end_ = 0;
    std::atomic<size_t> prefault_cursor_ = 1, prefaulting_ = 0; // numbers of huge pages
    std::array<size_t, 8> no_fit_below_{}; // by count; the last serves all larger counts too
};

} // namespace tactus::gc
