// Holds a log to limits that the user sets. A limit never holds on missing evidence.
#pragma once

#include "analysis/judge/finding.hpp"
#include "analysis/statistics.hpp"

namespace tactus::analysis {

struct MmuLimit {
    double utilization = 0;
    Ns window = 0;
};

// From "70%@10ms". Throws std::invalid_argument.
MmuLimit parse_mmu_limit(std::string_view text);

struct Limits {
    std::optional<Ns> max_pause, max_p99;
    std::vector<MmuLimit> min_mmu;
    std::optional<double> max_gc_share;
    bool no_sync_gc = false, no_oom = false;
};

struct LimitResult {
    Verdict verdict;
    std::vector<std::string> breaches; // each with its place
};

// Its figures leave out the collection that ends a cycle at shutdown, when no program is waiting.
class LimitChecker final : public Statistics {
public:
    explicit LimitChecker(Limits limits);

    // One for each limit, once the last run has ended.
    [[nodiscard]] std::vector<LimitResult> results() const;

    // What the results do not cover.
    [[nodiscard]] std::vector<std::string> notes() const;

    void on_run_start(const Run &run) override;
    void on_pause(const Pause &pause) override;
    void on_heartbeat(const Heartbeat &heartbeat) override;
    void on_incident(const Incident &incident) override;

private:
    // Counts every breach and lists the first ones.
    struct Breaches {
        Cases cases;
        std::vector<std::string> listed;

        void add(std::string_view what, std::optional<Ns> duration, Ns time, const Place &place);
        [[nodiscard]] std::vector<std::string> lines() const;
    };

    [[nodiscard]] LimitResult check_max_pause(const Figures &figures) const;
    [[nodiscard]] LimitResult check_p99(const Figures &figures) const;
    [[nodiscard]] LimitResult check_mmu(std::size_t index, const Figures &figures) const;
    [[nodiscard]] LimitResult check_gc_share(const Figures &figures) const;
    static LimitResult check_none(const char *option, const char *what, const Breaches &breaches);

    Limits limits_;
    Mmu mmu_;
    Cases all_pauses_, over_p99_, at_shutdown_;
    Breaches long_pauses_, sync_gcs_, out_of_memory_;
};

} // namespace tactus::analysis
