// Gathers what the report plots and lists, in bounded memory.
#pragma once

#include "analysis/mmu.hpp"
#include "analysis/series.hpp"
#include "analysis/statistics.hpp"

namespace tactus::analysis {

class Plots final : public Observer {
public:
    struct KeptPause {
        Pause pause;
        std::string timestamp;
        bool from_heartbeat = false; // the longest quantum of one, which ended at `pause.start`
    };

    // The data of the page's charts, which report.js describes.
    [[nodiscard]] std::string json(const Statistics &statistics) const;

    [[nodiscard]] const std::vector<KeptPause> &worst_pauses() const { return worst_; }
    [[nodiscard]] const Run &last_run() const { return last_run_; }
    [[nodiscard]] const std::string &first_timestamp() const { return first_timestamp_; }
    [[nodiscard]] bool is_thinned() const;
    [[nodiscard]] bool has_donated_time() const { return !pauses_.back().name.empty(); }

    void on_run_start(const Run &run) override;
    void on_run_end(const Run &run) override;
    void on_pause(const Pause &pause) override;
    void on_heartbeat(const Heartbeat &heartbeat) override;
    void on_cycle(const Cycle &cycle) override;
    void on_heap_use(const HeapUse &heap) override;
    void on_allocation(const Allocation &allocation) override;
    void on_incident(const Incident &incident) override;

private:
    // Several for each pixel, so that zooming in shows more.
    static constexpr std::size_t points = 8000;

    struct PauseSeries {
        std::string_view name;
        Series durations{Series::Keep::highest, points};
    };

    void plot_pause(const Pause &pause, bool from_heartbeat);
    void plot_use(Ns time, std::optional<Bytes> used);

    const Run *run_ = nullptr;
    Run last_run_; // of those selected
    std::string first_timestamp_;
    std::optional<Ns> start_;
    Ns end_ = 0;
    std::vector<Ns> later_runs_, out_of_memory_;

    std::array<PauseSeries, Kind::limit + 1> pauses_; // the last is for donated time
    std::vector<KeptPause> worst_;                    // longest first
    std::optional<Mmu> mmu_;
    Series peaks_{Series::Keep::highest, points / 2};
    Series troughs_{Series::Keep::lowest, points / 2};
    Series live_{Series::Keep::highest, points / 2};
    Series heap_size_{Series::Keep::highest, points / 2};
    Series allocated_{Series::Keep::highest, points / 8}; // cumulative
    std::optional<Series::Point> last_use_;
    Bytes total_allocated_ = 0;
    Ns allocation_start_ = 0;
};

} // namespace tactus::analysis
