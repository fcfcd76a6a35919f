// One mutator's runs: what lies behind the inline allocator.
#pragma once

#include "gc/heap/space.hpp"

#include <array>

namespace tactus::gc {

class Runs {
public:
    Runs(Space &space, tactus_run *runs) : space_(space), runs_(runs) {}

    // The next cell of the lane's run, or null if the run is used up.
    char *bump(Lane lane, size_t cell_bytes) {
        tactus_run &run = runs_[lane];
        if (run.cursor == lanes_[lane].end) {
            return nullptr;
        }
        run.limit = lanes_[lane].end;
        char *cell = run.cursor;
        run.cursor += cell_bytes;
        return cell;
    }

    // Opens a zeroed run of about `most_bytes`, and at least one cell. Returns its size, or 0 if
    // the heap is full. `owner` is the lane's type if it is hot.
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
        char *end = nullptr;
        size_t until_sample = 0;
        bool listed = false;
    };

    Space &space_;
    tactus_run *runs_;
    std::array<LaneState, lane_count> lanes_{};
    std::array<uint16_t, lane_count> open_lanes_{};
    size_t open_count_ = 0;
};

} // namespace tactus::gc
