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
// and then it is ready. Each stage has a loop of its own, for the reason that keep_unmarked gives.
class Pipeline {
public:
    [[nodiscard]] bool is_empty() const { return added_ + fetched_ + ready_ == 0; }
    [[nodiscard]] bool has_room() const { return added_ < room_; }
    [[nodiscard]] bool has_ready() const { return ready_ != 0; }

    void add(Located located) { rows_[added_row][added_++] = located; }
    void fetch_marks() const {
        for (const Located &entry : std::span(rows_[added_row]).first(added_)) {
            __builtin_prefetch(entry.mark);
        }
    }
    Located take() { return rows_[ready_row_][--ready_]; }

    // Moves each batch on, once none is ready. Returns how many objects needed only their marks.
    size_t advance(const Marks &marks, const char *base, bool marks_leaves) {
        const auto added = std::span(rows_[added_row]).first(std::exchange(added_, 0));
        // With so few there is time to spare, and waiting for the marks first would double it.
        if (added.size() <= few) {
            for (const Located &entry : added) {
                __builtin_prefetch(base + entry.object);
            }
        }
        size_t unmarked = 0;
        for (const Located entry : added) {
            added[unmarked] = entry;
            unmarked += count_if_unmarked(marks, entry.object, *entry.mark);
        }

        Located *const fetched = rows_[ready_row_].data();
        size_t count = 0;
        for (const Located entry : added.first(unmarked)) {
            const Block block = block_of(entry.object);
            if (marks_leaves && marks.has_only_leaves(block)) {
                store_relaxed(*entry.mark, marks.epoch());
                marks.touch(block);
            } else {
                const char *start =
                    base + entry.object - size_t{marks.has_headers(block)} * header_bytes;
                __builtin_prefetch(start);
                __builtin_prefetch(start + leading_bytes - 1);
                fetched[count++] = entry;
            }
        }
        room_ = count * wide_batch <= added.size() * batch ? wide_batch : batch;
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
        drain_row(added_row, added_);
        drain_row(fetched_row(), fetched_);
        drain_row(ready_row_, ready_);
    }

private:
    // Fetching more objects at once is slower, as a core has room for only so many misses. A wide
    // batch is for when most need only their marks.
    static constexpr size_t batch = 16, wide_batch = 64, few = 4;

    // The part of an object that is prefetched, which usually has its slots.
    static constexpr size_t leading_bytes = 40;

    // The other two rows take turns.
    static constexpr size_t added_row = 2;
    [[nodiscard]] size_t fetched_row() const { return 1 - ready_row_; }

    size_t added_ = 0, fetched_ = 0, ready_ = 0;
    size_t ready_row_ = 0, room_ = batch;
    std::array<std::array<Located, wide_batch>, 3> rows_;
};

} // namespace tactus::gc
