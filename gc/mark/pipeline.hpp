// Objects on their way into the cache, so that the misses of many overlap.
#pragma once

#include "gc/mark/sift.hpp"

namespace tactus::gc {

struct Located {
    Offset object;
    uint8_t *mark;

    static Located of(Offset object, const Marks &marks) { return {object, &marks.byte(object)}; }
};

// An object passes through three batches: its mark is fetched, then the object if it is unmarked,
// and then it is ready. Each stage is a short loop with no branch to mispredict.
class Pipeline {
public:
    [[nodiscard]] bool is_empty() const { return added_ + fetched_ + ready_ == 0; }
    [[nodiscard]] bool has_room() const { return added_ != batch; }
    [[nodiscard]] bool has_ready() const { return ready_ != 0; }

    void add(Located located) {
        __builtin_prefetch(located.mark);
        rows_[0][added_++] = located;
    }
    Located take() { return rows_[ready_row_][--ready_]; }

    // Moves each batch on, once none is ready. Returns how many objects proved to be marked.
    size_t advance(const Marks &marks, const char *base) {
        const auto added = std::span(rows_[0]).first(std::exchange(added_, 0));
        // With so few there is time to spare, and waiting for the marks first would double it.
        if (added.size() <= few) {
            for (const Located &entry : added) {
                __builtin_prefetch(base + entry.object);
            }
        }
        Located *const unmarked = rows_[ready_row_].data();
        size_t count = 0;
        for (const Located entry : added) {
            unmarked[count] = entry;
            count += count_if_unmarked(marks, entry.object, *entry.mark);
        }
        for (const Located &entry : std::span(unmarked, count)) {
            const Block block = block_of(entry.object);
            const Offset start = entry.object - size_t{marks.has_headers(block)} * header_bytes;
            const Offset unless_leaf = Offset{marks.has_only_leaves(block)} - 1;
            __builtin_prefetch(base + (start & unless_leaf));
            __builtin_prefetch(base + ((start + leading_bytes - 1) & unless_leaf));
        }
        ready_row_ = fetched_row();
        ready_ = std::exchange(fetched_, count);
        return added.size() - count;
    }

    void drain(const auto &visit) {
        const auto drain_row = [&](size_t row, size_t &count) {
            while (count != 0) {
                visit(rows_[row][--count].object);
            }
        };
        drain_row(0, added_);
        drain_row(fetched_row(), fetched_);
        drain_row(ready_row_, ready_);
    }

private:
    // Larger batches are slower: the core has room for only so many misses.
    static constexpr size_t batch = 16, few = 4;

    // The part of an object that is prefetched, which usually has its slots.
    static constexpr size_t leading_bytes = 40;

    [[nodiscard]] size_t fetched_row() const { return 3 - ready_row_; }

    size_t added_ = 0, fetched_ = 0, ready_ = 0;
    size_t ready_row_ = 1;
    std::array<std::array<Located, batch>, 3> rows_;
};

} // namespace tactus::gc
