// Judges a real-time collector against its own quantum and utilisation target.
//
// Time that the host gave or asked for is not held against the collector. Nor is a rare overrun
// that did little work: a general-purpose operating system now and then preempts a pause.
// Under a debugging option that cannot be told, since the option's own work is not counted.
#pragma once

#include "analysis/judge/finding.hpp"
#include "analysis/mmu.hpp"

#include <array>

namespace tactus::analysis {

class TargetJudge {
public:
    void take_settings(const Run &run); // at its start, and on each change
    void add(const Pause &pause);
    void add(const Heartbeat &heartbeat);

    [[nodiscard]] const Targets &targets() const { return targets_; }
    [[nodiscard]] std::vector<Verdict> verdicts() const; // none for a collector without targets
    void find(std::vector<Finding> &findings) const;

private:
    struct Phase {
        std::string_view name;
        std::uint64_t pauses = 0;
        Cases overruns;
        std::uint64_t preempted = 0;
        // When the worst overrun happened:
        Ns quantum = 0;
        std::string_view debugging;
        // Of the increments that ended on time:
        double work = 0, time = 0;
        std::uint64_t most_work = 0;

        [[nodiscard]] bool looks_preempted(const Pause &pause) const;
        [[nodiscard]] bool is_at_fault() const;
        [[nodiscard]] std::string advice() const;
    };

    // The worst window under one set of targets.
    struct Utilization {
        Targets targets;
        std::string_view debugging;
        double measured = 1;
        double without_preemption = 1;
    };

    Phase &phase_of(const Kind &kind, std::uint64_t pauses);
    void add_overrun(Phase &phase, Ns duration, const Place &place) const;
    [[nodiscard]] std::optional<Utilization> worst_utilization() const;
    [[nodiscard]] Verdict judge_pauses() const;
    [[nodiscard]] Verdict judge_utilization(const Utilization &worst) const;

    Targets targets_;
    std::string_view debugging_; // the options for finding bugs that are on; empty if none
    Ns quantum_ = 0;             // the latest that was set
    std::array<Phase, Kind::limit> phases_;
    Cases synchronous_;
    Ns longest_ = 0;
    bool has_heartbeats_ = false;
    std::optional<Mmu> measured_, without_preemption_;
    std::optional<Utilization> earlier_worst_;
};

} // namespace tactus::analysis
