// The summary's figures in Prometheus's text format. An unknown figure is left out.
#include "analysis/output/export.hpp"

#include <fmt/format.h>

namespace tactus::analysis {
namespace {

struct Sample {
    std::string suffix; // what follows the metric's name: labels, "_sum" and so on
    std::optional<double> value;
};

std::optional<double> seconds(std::optional<Ns> time) {
    return time ? std::optional(in_seconds(*time)) : std::nullopt;
}

std::optional<double> number(std::optional<std::uint64_t> value) {
    return value ? std::optional(real(*value)) : std::nullopt;
}

} // namespace

std::string prometheus_text(const Figures &figures) {
    std::string text;
    const auto family = [&](std::string_view name, std::string_view type, std::string_view help,
                            const std::vector<Sample> &samples) {
        std::string header =
            fmt::format("# HELP tactus_{0} {1}\n# TYPE tactus_{0} {2}\n", name, help, type);
        for (const Sample &sample : samples) {
            if (sample.value) {
                text +=
                    fmt::format("{}tactus_{}{} {}\n", header, name, sample.suffix, *sample.value);
                header.clear();
            }
        }
    };
    const auto metric = [&](std::string_view name, std::optional<double> value,
                            std::string_view help) {
        family(name, name.ends_with("_total") ? "counter" : "gauge", help, {{"", value}});
    };

    metric("runs_total", real(figures.runs), "Processes in the log.");
    metric("elapsed_seconds_total", seconds(figures.elapsed), "Time that the log covers.");
    metric("log_finished", figures.finished ? 1 : 0, "1 if the last run closed its log.");
    metric("log_problems_total", real(figures.problems), "Places where the log may lack events.");
    metric("gc_cycles_total", real(figures.cycles), "Cycles that ended.");
    metric("gc_young_cycles_total", real(figures.young_cycles), "Young cycles among them.");
    metric("gc_synchronous_total", real(figures.sync_gcs), "Synchronous GCs.");
    metric("out_of_memory_total", real(figures.out_of_memory),
           "Failed allocations and fatal excessive-GC warnings.");
    metric("allocated_bytes_total", number(figures.allocated), "Bytes allocated.");
    family("gc_pause_seconds", "summary", "Pauses, without the time to stop threads.",
           {{R"({quantile="0.5"})", seconds(figures.p50)},
            {R"({quantile="0.99"})", seconds(figures.p99)},
            {R"({quantile="0.999"})", seconds(figures.p999)},
            {"_sum", seconds(figures.paused)},
            {"_count", real(figures.pauses)}});
    metric("gc_pause_max_seconds", seconds(figures.longest_pause), "The longest pause.");
    metric("time_to_stop_seconds_total", seconds(figures.stopping), "Time taken to stop threads.");
    metric("time_to_stop_max_seconds", seconds(figures.longest_stop), "The longest time to stop.");
    std::vector<Sample> mmu;
    mmu.reserve(summary_windows.size());
    for (std::size_t i = 0; i < summary_windows.size(); ++i) {
        mmu.push_back({fmt::format("{{window=\"{}\"}}", summary_window_names[i]), figures.mmu[i]});
    }
    family("mmu_ratio", "gauge", "The program's share of the worst window of this length.", mmu);
    metric("heap_max_bytes", number(figures.max_heap), "The heap's limit.");
    metric("heap_peak_after_gc_bytes", number(figures.peak_after_gc),
           "The most in use after a collection.");
    return text;
}

} // namespace tactus::analysis
