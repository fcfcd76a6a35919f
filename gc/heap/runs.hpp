// One mutator's runs: what lies behind the inline allocator.
//
// In an empty span a run is a range to bump through. Among survivors the free cells lie in ones and
// twos, and stepping from range to range would cost a call and a mispredicted branch for each, so
// there a run is a list.
#pragma once

#include "gc/heap/space.hpp"

#include <array>
#include <utility>

namespace tactus::gc {

class Runs {
public:
    Runs(Space &space, tactus_mutator &inlined)
        : space_(space), inlined_(inlined), taker_(space.new_taker()) {}

    // Returns the next cell of the lane's run, or null.
    char *take(Lane lane, size_t cell_bytes) {
        unseal(lane);
        return tactus_take_cell(&inlined_, lane, &cell_bytes);
    }

    // Reserves the next free cells: at least one, and otherwise within `most_bytes`.
    // Returns their size, or 0 if the heap is full. `owner` is the lane's type if it is hot.
    size_t refill(Lane lane, size_t cell_bytes, Type *owner, bool zeroes, size_t most_bytes);

    [[nodiscard]] Span &span(Lane lane) const { return *lanes_[lane].span; }

    // Bytes that the lane may still allocate before its next sample; 0 until drawn.
    [[nodiscard]] size_t &until_sample(Lane lane) { return lanes_[lane].until_sample; }

    // Sends the next allocation in every lane to the slow path, which reopens its run.
    void seal();

    // Gives the unused cells and their spans back.
    void retire_all();

private:
    static constexpr uint32_t most_listed = 128;

    struct LaneState {
        Span *span = nullptr;
        char *sealed_cursor = nullptr;
        size_t until_sample = 0;
        bool is_open = false;
    };

    void unseal(Lane lane) {
        if (lanes_[lane].sealed_cursor != nullptr) [[unlikely]] {
            inlined_.cursors[lane] = std::exchange(lanes_[lane].sealed_cursor, nullptr);
        }
    }
    uint32_t reserve_range(Span &span, bool zeroes, size_t most_bytes);
    uint32_t reserve_list(Span &span, bool zeroes, size_t most_bytes);
    [[nodiscard]] bool must_mark(const Span &span) const;
    void give_back_each(Span &span);
    void retire(Lane lane);

    Space &space_;
    tactus_mutator &inlined_;
    Taker taker_;
    std::array<LaneState, lane_count> lanes_{};
    std::array<uint16_t, lane_count> open_lanes_{};
    size_t open_count_ = 0;
    // Not initialized, so that unused lanes take no pages.
    std::array<std::array<char *, most_listed + 1>, lane_count> lists_;
};

} // namespace tactus::gc
