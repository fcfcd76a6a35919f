// One run of one workload on one collector, in this process.
#pragma once

#include "bench/gc/meter.hpp"
#include "bench/table.hpp"

#include <tactus/gc/heap.hpp>

#include <deque>
#include <memory>
#include <optional>

namespace tactus::bench {

constexpr double mib = 1024 * 1024;
constexpr double usual_heap_factor = 2.5;

struct Settings {
    double scale = 1; // of the live data
    double churn = 1;
    double heap_factor = usual_heap_factor;
    bool no_limit = false;
    std::string options; // more for Tactus, separated by spaces
    std::string log;     // empty: a scratch file
};

class Trial {
public:
    Trial(std::string collector, Settings settings);
    ~Trial();

    [[nodiscard]] const std::string &collector() const { return collector_; }
    [[nodiscard]] size_t scaled(size_t live_count) const;
    [[nodiscard]] size_t churned(size_t step_count) const;

    // The limit for a workload that has `usual_mib` under the usual settings; 0 means none.
    size_t choose_limit(double usual_mib);

    // A Tactus heap with a log, as a user would make it.
    [[nodiscard]] tactus_heap *create_heap(size_t limit) const;

    // The same, kept until the trial ends, with its increments recorded.
    Heap &open_heap(size_t limit);
    Heap &heap() { return *heap_; }

    Meter &add_meter() { return meters_.emplace_back(); } // one for each mutator

    // Around the part that is timed.
    void start();
    void stop();

    void set_checksum(uint64_t checksum);
    Row &row() { return row_; }

private:
    class Increments;

    void report_gaps();

    std::string collector_;
    Settings settings_;
    ScratchFile scratch_log_;
    std::optional<Heap> heap_;
    std::unique_ptr<Increments> increments_;
    std::deque<Meter> meters_;
    uint64_t start_ns_ = 0;
    double start_cpu_s_ = 0;
    Row row_;
};

// The same numbers for every collector, and cheap beside an allocation (SplitMix64).
class Random {
public:
    uint64_t next() {
        uint64_t bits = state_ += 0x9E3779B97F4A7C15;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
        return bits ^ bits >> 31;
    }
    size_t below(size_t bound) { return (next() >> 32) * bound >> 32; } // up to 2^32

private:
    uint64_t state_ = 0;
};

inline void require(bool holds, const char *complaint) {
    if (!holds) {
        throw std::runtime_error(complaint);
    }
}

} // namespace tactus::bench
