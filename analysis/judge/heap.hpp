// Judges whether the heap is large enough, and whether it will stay so.
#pragma once

#include "analysis/judge/finding.hpp"
#include "analysis/series.hpp"

namespace tactus::analysis {

class HeapJudge {
public:
    void start_run(const Run &run);
    void end_run();
    void add(const Pause &pause) {
        grow(since_cycle_.paused, pause.duration);
        if (pause.cause == Cause::behind) {
            extra_increments_.add(pause.duration, pause.place);
        } else if (pause.cause == Cause::heap_full) {
            synchronous_.add(pause.duration, pause.place);
        }
    }
    void add(const Heartbeat &heartbeat);
    void add(const Allocation &allocation);
    void add(const Cycle &cycle);

    // What to do about a heap that is too small.
    [[nodiscard]] std::string advise_more_room() const;
    void find(std::vector<Finding> &findings) const;

private:
    enum class Ceiling { limit, soft_limit, by_default }; // how far a late cycle grows the heap

    // What a cycle that fell behind would have needed.
    struct Need {
        Bytes heap = 0, live = 0;
        Ceiling ceiling = Ceiling::limit;
    };

    static Ceiling ceiling_of(const Run &run);
    static Series new_series() { return {Series::Keep::lowest, 256}; }
    [[nodiscard]] Bytes heap_to_keep_up(const Cycle &cycle) const;
    [[nodiscard]] std::string advise_on(const Need &need) const;

    const Run *run_ = nullptr;
    Bytes max_heap_ = 0;
    Bytes most_live_ = 0;
    Bytes most_used_ = 0;

    // Since the last paced cycle ended.
    struct Interval {
        Bytes allocated = 0;
        Ns length = 0, paused = 0;
    } since_cycle_;
    Cases extra_increments_, synchronous_;
    std::uint64_t cycles_ = 0, cycles_behind_ = 0;
    Need need_, young_need_; // the greatest; the second rests on an upper bound of the live data

    Series live_ = new_series();      // after collections of the whole heap
    Series remaining_ = new_series(); // after any collection
    Place last_cycle_;
    std::optional<Finding> rising_; // in the latest run that had it
};

} // namespace tactus::analysis
