// One mutator's runs: what lies behind the inline allocator.
#pragma once

#include "gc/heap/space.hpp"

#include <array>
#include <utility>

namespace tactus::gc {

// Clears the lowest run of set bits, and returns where it began and ended.
inline std::pair<size_t, size_t> take_lowest_run(uint64_t &bits) {
    const uint64_t carried = bits + (bits & -bits); // the carry stops at the run's end
    const int from = std::countr_zero(std::exchange(bits, bits & carried));
    return {from, std::countr_zero(carried)};
}

class Runs {
public:
    Runs(Space &space, tactus_mutator &inlined) : space_(space), inlined_(inlined) {}

    [[nodiscard]] bool has_cell(Lane lane) const {
        return lanes_[lane].ready != 0 || inlined_.cursors[lane] != lanes_[lane].end;
    }

    // Takes the cell that the lane has.
    char *bump(Lane lane, size_t cell_bytes) {
        LaneState &state = lanes_[lane];
        char *cell = inlined_.cursors[lane];
        if (cell == state.end) {
            const auto [from, to] = take_lowest_run(state.ready);
            cell = state.window + from * cell_bytes;
            state.end = state.window + to * cell_bytes;
        }
        inlined_.cursors[lane] = cell + cell_bytes;
        inlined_.limits[lane] = state.end;
        return cell;
    }

    // Zeroes and reserves the next free cells: at least one, and otherwise within `most_bytes`.
    // Returns their size, or 0 if the heap is full. `owner` is the lane's type if it is hot.
    size_t refill(Lane lane, size_t cell_bytes, Type *owner, size_t most_bytes);

    [[nodiscard]] Span &span(Lane lane) const { return *lanes_[lane].span; }

    // Bytes that the lane may still allocate before its next sample; 0 until drawn.
    [[nodiscard]] size_t &until_sample(Lane lane) { return lanes_[lane].until_sample; }

    // Sends the next allocation in every lane to the slow path, which reopens its run.
    void seal();

    // Gives the unused cells and their span back.
    void retire(Lane lane);
    void retire_all();

private:
    struct LaneState {
        Span *span = nullptr;
        char *end = nullptr;    // of the open run
        char *window = nullptr; // the first of up to 64 cells among survivors
        uint64_t ready = 0;     // those of them that are reserved and lie beyond the open run
        size_t until_sample = 0;
        bool listed = false;
    };

    void prepare(const Span &span, const Type *owner, Offset first, size_t cells) const;

    Space &space_;
    tactus_mutator &inlined_;
    std::array<LaneState, lane_count> lanes_{};
    std::array<uint16_t, lane_count> open_lanes_{};
    size_t open_count_ = 0;
};

} // namespace tactus::gc
