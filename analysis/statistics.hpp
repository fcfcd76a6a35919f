// The figures of a summary, kept in constant memory.
#pragma once

#include "analysis/histogram.hpp"
#include "analysis/mmu.hpp"

#include <array>

namespace tactus::analysis {

inline constexpr std::array<Ns, 4> summary_windows{millisecond, 10 * millisecond, 100 * millisecond,
                                                   second};

inline constexpr std::array summary_window_names{"1ms", "10ms", "100ms", "1s"};

// What the events cannot tell is empty.
struct Figures {
    std::uint64_t runs = 0;
    std::string_view policy; // of the last run that names one; valid until the next event
    bool finished = false;
    Ns elapsed = 0, longest_run = 0;
    std::uint64_t cycles = 0, sync_gcs = 0, out_of_memory = 0;
    std::uint64_t young_cycles = 0;         // among `cycles`
    std::uint64_t sync_gcs_at_shutdown = 0; // among `sync_gcs`
    std::optional<Bytes> allocated;

    std::uint64_t pauses = 0;
    std::uint64_t heartbeats = 0; // with any, not every pause is known
    Ns paused = 0, longest_pause = 0;
    std::optional<Ns> p50, p99, p999;
    std::optional<Ns> stopping, longest_stop;
    std::array<std::optional<double>, summary_windows.size()> mmu;
    std::optional<Bytes> max_heap, peak_after_gc;
    std::uint64_t problems = 0;

    // The part of the elapsed time spent in pauses, and in stopping threads for them.
    [[nodiscard]] std::optional<double> gc_share() const;
    [[nodiscard]] std::optional<double> bytes_per_second() const;
    [[nodiscard]] bool tells_mmu(Ns window) const {
        return heartbeats == 0 && longest_run >= window;
    }
};

class Statistics : public Observer {
public:
    [[nodiscard]] Figures figures() const;
    [[nodiscard]] const Histogram &durations() const { return durations_; }

    void on_run_start(const Run &run) override;
    void on_run_end(const Run &run) override;
    void on_pause(const Pause &pause) override;
    void on_heartbeat(const Heartbeat &heartbeat) override;
    void on_cycle(const Cycle &cycle) override;
    void on_heap_use(const HeapUse &heap) override;
    void on_incident(const Incident &incident) override;
    void on_problem(const Problem &problem) override;

private:
    void count_stops(Ns total, Ns longest);

    Figures totals_;
    std::string policy_;
    const Run *run_ = nullptr; // not yet in the totals
    std::uint64_t pauses_before_run_ = 0;
    bool lacks_allocation_ = false; // one run that does not tell makes the sum unknown
    Histogram durations_;
    Mmu mmu_{{summary_windows.begin(), summary_windows.end()}};
};

} // namespace tactus::analysis
