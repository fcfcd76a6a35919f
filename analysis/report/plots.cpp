#include "analysis/report/plots.hpp"

#include "analysis/text/json.hpp"
#include "analysis/text/words.hpp"

namespace tactus::analysis {
namespace {

constexpr std::size_t most_worst_pauses = 10;
constexpr std::size_t most_markers = 200;

// Five decades, which for a real-time collector begin lower.
std::vector<Ns> mmu_windows(const Run &run) {
    const bool real_time = run.from_tactus || run.targets.quantum != 0;
    const Ns shortest = real_time ? 100 * microsecond : millisecond;
    const Ns longest = shortest * 100'000;
    std::vector<Ns> windows{longest};
    for (Ns decade = shortest; decade < longest; decade *= 10) {
        for (const Ns tenths : {10U, 15U, 20U, 30U, 50U, 70U}) {
            windows.push_back(decade * tenths / 10);
        }
    }
    if (run.targets.window != 0 && run.targets.window < longest) {
        windows.push_back(run.targets.window);
    }
    std::sort(windows.begin(), windows.end());
    windows.erase(std::unique(windows.begin(), windows.end()), windows.end());
    return windows;
}

using Pairs = std::vector<std::pair<double, double>>;

Pairs pairs_of(const Series &series, double unit = 1) {
    Pairs pairs;
    for (const Series::Point &point : series.points()) {
        pairs.emplace_back(in_seconds(point.time), real(point.value) / unit);
    }
    return pairs;
}

// Each duration against n, where 1 pause in n is at least that long.
Pairs tail_of(const Histogram &durations) {
    Pairs pairs;
    std::uint64_t as_long = durations.count();
    for (const Histogram::Bucket &bucket : durations.buckets()) {
        if (bucket.count > 0) {
            pairs.emplace_back(real(durations.count()) / real(as_long), in_seconds(bucket.largest));
            as_long -= bucket.count;
        }
    }
    if (!pairs.empty()) {
        pairs.emplace_back(real(durations.count()) * 1.25, pairs.back().second);
    }
    return pairs;
}

void write_pairs(Json &json, std::string_view name, const Pairs &pairs) {
    json.array(name, pairs, [&](const auto &pair) { json.pair(pair.first, pair.second); });
}

} // namespace

void Plots::on_run_start(const Run &run) {
    run_ = &run;
    if (!mmu_) {
        mmu_.emplace(mmu_windows(run));
    }
    mmu_->start_run();
    last_use_.reset();
}

void Plots::on_run_end(const Run &run) {
    if (!run.is_selected()) {
        return;
    }
    if (!start_) {
        start_ = std::max(run.start, run.from);
        first_timestamp_ = WallClock().at(run, *start_);
    } else if (later_runs_.size() < most_markers) {
        later_runs_.push_back(run.start);
    }
    end_ = std::min(run.end, run.to);
    last_run_ = run;
}

void Plots::plot_pause(const Pause &pause, bool from_heartbeat) {
    const bool donated = pause.cause == Cause::donated;
    PauseSeries &series = donated ? pauses_.back() : pauses_[pause.kind.id];
    series.name = donated ? name_of(pause.cause) : pause.kind.name;
    series.durations.add(pause.start, pause.duration);

    if (worst_.size() < most_worst_pauses || pause.duration > worst_.back().pause.duration) {
        KeptPause kept{pause, std::string(WallClock().at(*run_, pause.start)), from_heartbeat};
        kept.pause.last_thread = {};
        worst_.insert(std::partition_point(worst_.begin(), worst_.end(),
                                           [&](const KeptPause &other) {
                                               return other.pause.duration >= pause.duration;
                                           }),
                      std::move(kept));
        worst_.resize(std::min(worst_.size(), most_worst_pauses));
    }
}

void Plots::plot_use(Ns time, std::optional<Bytes> used) {
    if (used) {
        peaks_.add(time, *used);
        troughs_.add(time, *used);
        last_use_ = {time, *used};
    }
}

void Plots::on_pause(const Pause &pause) {
    plot_pause(pause, false);
    plot_use(pause.start, pause.used_before);
    plot_use(pause.end(), pause.used_after);
    mmu_->add(pause);
}

void Plots::on_heartbeat(const Heartbeat &heartbeat) {
    Pause longest;
    longest.start = heartbeat.end;
    longest.duration = heartbeat.longest;
    longest.kind = heartbeat.kind;
    longest.cause = Cause::scheduled;
    longest.place = heartbeat.place;
    plot_pause(longest, true);

    // Heartbeats do not count allocation, but while nothing is being freed the rise in use is that.
    const bool frees = heartbeat.kind.name == "sweep";
    if (!frees && heartbeat.most_used) {
        const Series::Point last =
            last_use_.value_or(Series::Point{heartbeat.start, *heartbeat.least_used});
        on_allocation({last.time, heartbeat.end, minus(*heartbeat.most_used, last.value)});
    }
    plot_use(plus(heartbeat.start, 1), frees ? heartbeat.most_used : heartbeat.least_used);
    plot_use(heartbeat.end, frees ? heartbeat.least_used : heartbeat.most_used);
}

void Plots::on_cycle(const Cycle &cycle) {
    if (cycle.whole_heap && cycle.live) {
        live_.add(cycle.end, *cycle.live);
    }
}

void Plots::on_heap_use(const HeapUse &heap) {
    if (heap.size) {
        heap_size_.add(heap.time, *heap.size);
    }
}

void Plots::on_allocation(const Allocation &allocation) {
    if (allocated_.points().empty()) {
        allocation_start_ = allocation.start;
    }
    grow(total_allocated_, allocation.bytes);
    allocated_.add(allocation.end, total_allocated_);
}

void Plots::on_incident(const Incident &incident) {
    if (incident.is_out_of_memory() && out_of_memory_.size() < most_markers) {
        out_of_memory_.push_back(incident.time);
    }
}

bool Plots::is_thinned() const {
    return std::any_of(pauses_.begin(), pauses_.end(),
                       [](const PauseSeries &series) { return series.durations.is_thinned(); });
}

std::string Plots::json(const Statistics &statistics) const {
    const Figures figures = statistics.figures();
    Pairs used = pairs_of(peaks_);
    const Pairs troughs = pairs_of(troughs_);
    used.append_range(troughs);
    std::sort(used.begin(), used.end());
    used.erase(std::unique(used.begin(), used.end()), used.end());

    Pairs allocated = pairs_of(allocated_);
    allocated.insert(allocated.begin(), {in_seconds(allocation_start_), 0});

    Pairs mmu;
    for (const Mmu::Window &window : mmu_->windows()) {
        if (figures.tells_mmu(window.length)) {
            mmu.emplace_back(in_seconds(window.length), window.utilization());
        }
    }

    Json json;
    const auto write_time = [&](Ns time) { json.value(in_seconds(time)); };
    json.object([&] {
        json.member("start", in_seconds(start_.value_or(0)));
        json.member("end", in_seconds(end_));
        json.array("laterRuns", later_runs_, write_time);
        json.array("outOfMemory", out_of_memory_, write_time);
        json.member("quantum", in_seconds(last_run_.targets.quantum));
        json.member("window", in_seconds(last_run_.targets.window));
        json.member("utilization", last_run_.targets.utilization);
        json.member("heapLimit", figures.max_heap.value_or(0));
        write_pairs(json, "used", used);
        write_pairs(json, "live", pairs_of(live_));
        write_pairs(json, "heapSize", pairs_of(heap_size_));
        write_pairs(json, "allocated", allocated);
        write_pairs(json, "mmu", mmu);
        write_pairs(json, "tail", figures.p50 ? tail_of(statistics.durations()) : Pairs{});
        json.array("pauses", pauses_, [&](const PauseSeries &series) {
            if (!series.name.empty()) {
                json.object([&] {
                    json.member("name", series.name);
                    write_pairs(json, "points", pairs_of(series.durations, real(second)));
                });
            }
        });
    });
    return json.text();
}

} // namespace tactus::analysis
