// A bit for each block. Any thread may read it.
#pragma once

#include "gc/heap/geometry.hpp"
#include "gc/os/memory.hpp"
#include "gc/shared_word.hpp"

#include <algorithm>
#include <atomic>

namespace tactus::gc {

class BlockBits {
public:
    static constexpr size_t per_word = 64;

    explicit BlockBits(size_t capacity) : words_(capacity / block_bytes / per_word) {}

    [[nodiscard]] uint64_t word(size_t index) const { return load_relaxed(words_[index]); }
    [[nodiscard]] bool is_set(size_t block) const {
        return (word(block / per_word) >> block % per_word & 1) != 0;
    }

    // The first block in [from, end) whose bit has `value`, or `end`.
    [[nodiscard]] size_t find(bool value, size_t from, size_t end) const {
        for (; from < end; from = round_up(from + 1, per_word)) {
            const uint64_t bits = word(from / per_word);
            if (const uint64_t matches = (value ? bits : ~bits) >> from % per_word; matches != 0) {
                return std::min(end, from + static_cast<size_t>(std::countr_zero(matches)));
            }
        }
        return end;
    }
    [[nodiscard]] bool any(size_t first, size_t count) const {
        return find(true, first, first + count) != first + count;
    }

    // For one writer at a time.
    void assign(size_t first, size_t count, bool value) {
        for_each_word(first, count, [&](uint64_t &bits, uint64_t mask) {
            store_relaxed(bits, value ? bits | mask : bits & ~mask);
        });
    }

    // For writers that race. Returns how many bits changed.
    size_t assign_atomically(size_t first, size_t count, bool value) {
        size_t changed = 0;
        for_each_word(first, count, [&](uint64_t &bits, uint64_t mask) {
            const std::atomic_ref shared(bits);
            const uint64_t flipped = value ? ~shared.fetch_or(mask) : shared.fetch_and(~mask);
            changed += static_cast<size_t>(std::popcount(flipped & mask));
        });
        return changed;
    }

private:
    template <typename Visit>
    void for_each_word(size_t first, size_t count, Visit visit) {
        for (size_t block = first; block < first + count;) {
            const size_t width = std::min(per_word - block % per_word, first + count - block);
            visit(words_[block / per_word], ~uint64_t{0} >> (per_word - width) << block % per_word);
            block += width;
        }
    }

    os::Table<uint64_t> words_;
};

} // namespace tactus::gc
