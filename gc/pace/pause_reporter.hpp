// The events that frame a cycle and its increments, with their figures.
#pragma once

#include "gc/cycle.hpp"

namespace tactus::gc {

// Why an increment runs, and how far it may go.
struct Plan {
    tactus_increment_cause cause = TACTUS_CAUSE_SCHEDULED;
    GCReason reason = WORK_TRIGGER;
    size_t requested_bytes = 0;
    uint64_t deadline = Budget::no_deadline; // besides the quantum
    size_t work = SIZE_MAX;                  // in place of any time limit
    bool may_be_young = false;               // if it starts a cycle
    bool clears_soft_references = false;

    [[nodiscard]] bool is_synchronous() const { return cause == TACTUS_CAUSE_SYNCHRONOUS; }
};

class PauseReporter {
public:
    PauseReporter(const CycleParts &parts, Cycle &cycle, size_t soft_age)
        : parts_(parts), cycle_(cycle), soft_age_(soft_age) {}

    void cycle_start(Mutator &leader, uint64_t now, const Plan &plan);
    void increment_start(Mutator &leader, uint64_t now, const Plan &plan, uint64_t stopping_ns);
    void increment_end(Mutator &leader, uint64_t now, const Plan &plan, size_t work);
    void cycle_end(Mutator &leader, uint64_t now, size_t external_bytes);

private:
    [[nodiscard]] MM_CommonGCData common_data() const;
    [[nodiscard]] size_t free_bytes() const;
    [[nodiscard]] UDATA cycle_type() const;

    template <typename Event>
    void fill_counts(Event &event, const CycleCounts &now, const CycleCounts &since) const;

    CycleParts parts_;
    Cycle &cycle_;
    size_t soft_age_;
    CycleCounts at_cycle_start_, at_increment_end_;
    uint64_t background_ns_at_start_ = 0;
};

} // namespace tactus::gc
