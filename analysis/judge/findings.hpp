// Looks for everything in a log that needs attention. A healthy log has no findings.
#pragma once

#include "analysis/judge/heap.hpp"
#include "analysis/judge/targets.hpp"
#include "analysis/statistics.hpp"

namespace tactus::analysis {

class Findings final : public Observer {
public:
    // Once the last run has ended. The gravest come first.
    [[nodiscard]] std::vector<Finding> findings(const Figures &figures) const;
    [[nodiscard]] std::vector<Verdict> verdicts(const Figures &figures) const;

    void on_run_start(const Run &run) override;
    void on_settings(const Run &run) override;
    void on_run_end(const Run &run) override;
    void on_pause(const Pause &pause) override;
    void on_heartbeat(const Heartbeat &heartbeat) override;
    void on_cycle(const Cycle &cycle) override;
    void on_unfinished_cycle(const Cycle &cycle) override;
    void on_allocation(const Allocation &allocation) override;
    void on_incident(const Incident &incident) override;

private:
    void find_exhaustion(const Figures &figures, std::vector<Finding> &findings) const;
    void find_long_pauses(std::vector<Finding> &findings) const;

    TargetJudge targets_;
    HeapJudge heap_;
    Cases out_of_memory_, excessive_gc_, explicit_gcs_, all_pauses_;
    Ns slow_stop_ = 0; // a longer time to stop is slow
    Cases slow_stops_;
    std::string slowest_thread_;
    Cases idle_pauses_; // far longer than their collections; measured by the difference
    Ns idlest_pause_ = 0;
    Ns longest_cycle_ = 0;
    std::optional<Cycle> endless_cycle_;
};

} // namespace tactus::analysis
