#include "gc/heap/sampler.hpp"

#include <cmath>

namespace tactus::gc {

double Sampler::mean() const {
    return static_cast<double>(std::clamp<size_t>(load_relaxed(mean_bytes_), 1, largest_limit));
}

size_t Sampler::draw() {
    const std::lock_guard guard(lock_);
    return 1 + static_cast<size_t>(std::exponential_distribution(1 / mean())(random_));
}

void Sampler::sample(Mutator &mutator, void *object, const Type &type, size_t bytes) {
    uint64_t id = 0;
    try {
        const std::lock_guard guard(lock_);
        id = samples_.emplace_back(Sample{object, ++last_id_}).id;
    } catch (const std::bad_alloc &) {
        return; // a sample whose death could not be reported would look like a leak
    }
    const CallbackScope callbacks(mutator);
    reporter_.raise<tactus_allocation_sample_event>(&mutator, clock_.now(), [&](auto &event) {
        const auto size = static_cast<double>(bytes);
        const double chance = -std::expm1(-size / mean());
        event.sampleId = id;
        event.typeName = type.name.c_str();
        event.size = bytes;
        event.weight = static_cast<UDATA>(std::llround(size / chance));
    });
}

bool Sampler::report_freed(Mutator &leader, Budget &budget) {
    constexpr size_t work_per_event = 16;
    while (next_to_check_ < samples_.size()) {
        Sample &sample = samples_[next_to_check_];
        const bool lives = space_.is_marked(sample.object);
        if (lives) {
            ++next_to_check_;
        } else {
            reporter_.raise<tactus_sample_freed_event>(
                &leader, clock_.now(), [&](auto &event) { event.sampleId = sample.id; });
            sample = samples_.back();
            samples_.pop_back();
        }
        if (!budget.spend(lives ? 1 : work_per_event)) {
            return false;
        }
    }
    next_to_check_ = 0;
    return true;
}

} // namespace tactus::gc
