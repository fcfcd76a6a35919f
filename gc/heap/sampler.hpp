// Allocation samples: points of a Poisson process over the bytes allocated.
#pragma once

#include "gc/mutator.hpp"
#include "gc/pace/budget.hpp"
#include "gc/reporter.hpp"

#include <deque>
#include <random>

namespace tactus::gc {

class Sampler {
public:
    Sampler(const Space &space, const Reporter &reporter, Clock &clock)
        : space_(space), reporter_(reporter), clock_(clock) {}

    void set_mean(size_t bytes) { store_relaxed(mean_bytes_, bytes); }
    [[nodiscard]] bool is_on() const { return load_relaxed(mean_bytes_) != 0; }

    // The bytes until the next point; at least 1.
    size_t draw();

    void sample(Mutator &mutator, void *object, const Type &type, size_t bytes);

    // After marking. Returns whether it has been through all samples.
    bool report_freed(Mutator &leader, Budget &budget);

private:
    struct Sample {
        void *object;
        uint64_t id;
    };

    [[nodiscard]] double mean() const;

    const Space &space_;
    const Reporter &reporter_;
    Clock &clock_;
    size_t mean_bytes_ = 0;
    std::mutex lock_;
    std::minstd_rand random_;
    uint64_t last_id_ = 0;
    std::deque<Sample> samples_;
    size_t next_to_check_ = 0;
};

} // namespace tactus::gc
