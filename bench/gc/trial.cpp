#include "bench/gc/trial.hpp"

#include <tactus/hook.hpp>
#include <tactus/runtime.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace tactus::bench {
namespace {

size_t times(size_t count, double factor) {
    return std::max<size_t>(1, static_cast<size_t>(static_cast<double>(count) * factor));
}

} // namespace

// What the collector says of its own pauses.
class Trial::Increments {
public:
    explicit Increments(Heap &heap)
        : heap_(heap), starts_(subscribe<MM_MetronomeIncrementStartEvent>(
                           heap.hooks(), [this](const auto &event) { on_start(event); })),
          ends_(subscribe<MM_MetronomeIncrementEndEvent>(heap.hooks(), [this](const auto &event) {
              lengths_us_.push_back(static_cast<double>(event.timestamp - start_ns_) / 1e3);
          })) {
        lengths_us_.reserve(1UZ << 22);
    }

    void restart() {
        lengths_us_.clear();
        longest_stop_us_ = behind_ = 0;
        cycles_before_ = heap_.stats().cycles;
        young_before_ = heap_.stats().young_cycles;
    }

    // A synchronous GC counts even if it came while the live data was being built.
    void report(Row &row) const {
        const tactus_stats stats = heap_.stats();
        row.set("increments", static_cast<double>(lengths_us_.size()))
            .set("behind", static_cast<double>(behind_))
            .set("p999_increment_us", percentile(lengths_us_, 0.999))
            .set("max_increment_us", percentile(lengths_us_, 1))
            .set("max_stop_us", static_cast<double>(longest_stop_us_))
            .set("cycles", static_cast<double>(stats.cycles - cycles_before_))
            .set("young", static_cast<double>(stats.young_cycles - young_before_))
            .set("sync_gcs", static_cast<double>(stats.synchronous_gcs))
            .set("live_mib", static_cast<double>(stats.live_bytes) / mib);
    }

private:
    void on_start(const MM_MetronomeIncrementStartEvent &event) {
        start_ns_ = event.timestamp;
        longest_stop_us_ = std::max(longest_stop_us_, event.exclusiveAccessTime);
        behind_ += event.cause == TACTUS_CAUSE_BEHIND ? 1 : 0;
    }

    Heap &heap_;
    std::vector<double> lengths_us_;
    uint64_t start_ns_ = 0, longest_stop_us_ = 0, behind_ = 0, cycles_before_ = 0,
             young_before_ = 0;
    Subscription starts_, ends_;
};

Trial::Trial(std::string collector, Settings settings)
    : collector_(std::move(collector)), settings_(std::move(settings)) {}

Trial::~Trial() = default;

size_t Trial::scaled(size_t live_count) const { return times(live_count, settings_.scale); }
size_t Trial::churned(size_t step_count) const { return times(step_count, settings_.churn); }

size_t Trial::choose_limit(double usual_mib) {
    if (settings_.no_limit || usual_mib == 0) {
        return 0;
    }
    const double wanted = usual_mib * settings_.scale * settings_.heap_factor / usual_heap_factor;
    const double limit_mib = std::max(2.0, std::ceil(wanted));
    row_.set("limit_mib", limit_mib);
    return static_cast<size_t>(limit_mib * mib);
}

tactus_heap *Trial::create_heap(size_t limit) const {
    std::vector<std::string> options;
    if (settings_.log != "none") {
        options.push_back("-Xverbosegclog:" +
                          (settings_.log.empty() ? scratch_log_.path() : settings_.log));
    }
    if (limit != 0) {
        options.push_back("-Xmx" + std::to_string(limit));
    }
    if (collector_ == "tactus-1thread") {
        options.emplace_back("-Xgcthreads1");
    }
    std::istringstream more(settings_.options);
    for (std::string option; more >> option;) {
        options.push_back(option);
    }
    std::vector<const char *> words(options.size());
    std::ranges::transform(options, words.begin(), [](auto &option) { return option.c_str(); });

    tactus_config config = tactus_config_default();
    config.conservative_stacks = collector_ == "tactus-conservative";
    if (collector_ == "tactus-tagged") {
        config.tagging = {1, 1, ~uintptr_t{1}};
    }
    tactus_error error{};
    tactus_heap *heap = tactus_runtime_create_argv(words.size(), words.data(), &config, &error);
    require(heap != nullptr, error.message);
    return heap;
}

Heap &Trial::open_heap(size_t limit) {
    heap_.emplace(create_heap(limit));
    increments_ = std::make_unique<Increments>(*heap_);
    return *heap_;
}

void Trial::start() {
    if (increments_) {
        increments_->restart();
    }
    start_cpu_s_ = cpu_seconds();
    start_ns_ = now_ns();
    for (Meter &meter : meters_) {
        meter.start(start_ns_);
    }
}

void Trial::stop() {
    meters_.front().read();
    row_.set("wall_s", seconds_since(start_ns_) - meters_.front().idle_seconds())
        .set("cpu_s", cpu_seconds() - start_cpu_s_);
    const double peak_rss_mib = peak_resident_mib();
    report_gaps();
    row_.set("peak_rss_mib", peak_rss_mib);
    if (increments_) {
        increments_->report(row_);
    }
}

// With several mutators, each MMU is that of the one that fared worst.
void Trial::report_gaps() {
    std::vector<double> gaps;
    for (const Meter &meter : meters_) {
        std::ranges::copy(meter.gaps_ms(), std::back_inserter(gaps));
    }
    const auto mmu = [&](double window_ms) {
        double least = 1;
        for (const Meter &meter : meters_) {
            least = std::min(least, meter.mmu(window_ms));
        }
        return least;
    };
    const std::vector<double> windows(mmu_windows_ms.begin(), mmu_windows_ms.end());
    std::vector<double> curve(windows.size());
    std::ranges::transform(windows, curve.begin(), mmu);
    row_.set("max_gap_ms", percentile(gaps, 1))
        .set("p999_gap_ms", percentile(gaps, 0.999))
        .set("mmu_10ms", mmu(10))
        .set("mmu_windows_ms", windows)
        .set("mmu_curve", curve);
}

void Trial::set_checksum(uint64_t checksum) { row_.set("checksum", std::to_string(checksum)); }

} // namespace tactus::bench
