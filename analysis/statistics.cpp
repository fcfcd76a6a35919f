#include "analysis/statistics.hpp"

namespace tactus::analysis {
namespace {

void raise_to(std::optional<std::uint64_t> &most, std::uint64_t value) {
    most = std::max(most.value_or(0), value);
}

void add_run(Figures &figures, const Run &run) {
    figures.finished = run.finished;
    if (!run.is_selected()) {
        return;
    }
    ++figures.runs;
    if (!run.policy.empty()) {
        figures.policy = run.policy;
    }
    grow(figures.elapsed, run.selected_time());
    figures.longest_run = std::max(figures.longest_run, run.selected_time());
    if (run.allocated) {
        figures.allocated = plus(figures.allocated.value_or(0), *run.allocated);
    }
    if (run.max_heap != 0) {
        raise_to(figures.max_heap, run.max_heap);
    }
}

} // namespace

std::optional<double> Figures::gc_share() const {
    if (elapsed == 0) {
        return std::nullopt;
    }
    return std::min(1.0, real(plus(paused, stopping.value_or(0))) / real(elapsed));
}

std::optional<double> Figures::bytes_per_second() const {
    if (elapsed == 0 || !allocated) {
        return std::nullopt;
    }
    return real(*allocated) / in_seconds(elapsed);
}

Figures Statistics::figures() const {
    Figures figures = totals_;
    if (run_ != nullptr) {
        add_run(figures, *run_);
    }
    if (lacks_allocation_) {
        figures.allocated.reset();
    }
    if (figures.pauses == 0) {
        figures.stopping = figures.longest_stop = 0;
    } else if (figures.heartbeats == 0) {
        figures.p50 = durations_.percentile(500);
        figures.p99 = durations_.percentile(990);
        figures.p999 = durations_.percentile(999);
    }
    for (std::size_t i = 0; i < summary_windows.size(); ++i) {
        if (figures.tells_mmu(summary_windows[i])) {
            figures.mmu[i] = mmu_.windows()[i].utilization();
        }
    }
    return figures;
}

void Statistics::on_run_start(const Run &run) {
    run_ = &run;
    pauses_before_run_ = totals_.pauses;
    mmu_.start_run();
}

void Statistics::on_run_end(const Run &run) {
    add_run(totals_, run);
    lacks_allocation_ |= !run.allocated && totals_.pauses > pauses_before_run_;
    totals_.policy = policy_ = std::string(totals_.policy);
    run_ = nullptr;
}

void Statistics::on_pause(const Pause &pause) {
    grow(totals_.pauses, 1);
    grow(totals_.paused, pause.duration);
    totals_.longest_pause = std::max(totals_.longest_pause, pause.duration);
    totals_.sync_gcs += pause.synchronous ? 1 : 0;
    totals_.sync_gcs_at_shutdown += pause.cause == Cause::shutdown ? 1 : 0;
    if (pause.time_to_stop) {
        count_stops(*pause.time_to_stop, *pause.time_to_stop);
    }
    durations_.add(pause.duration);
    mmu_.add(pause);
}

void Statistics::on_heartbeat(const Heartbeat &heartbeat) {
    ++totals_.heartbeats;
    grow(totals_.pauses, heartbeat.count);
    grow(totals_.paused, heartbeat.total);
    totals_.longest_pause = std::max(totals_.longest_pause, heartbeat.longest);
    count_stops(heartbeat.total_stop, heartbeat.longest_stop);
}

void Statistics::count_stops(Ns total, Ns longest) {
    totals_.stopping = plus(totals_.stopping.value_or(0), total);
    raise_to(totals_.longest_stop, longest);
}

void Statistics::on_cycle(const Cycle &cycle) {
    ++totals_.cycles;
    totals_.young_cycles += cycle.young ? 1 : 0;
}

void Statistics::on_heap_use(const HeapUse &heap) { raise_to(totals_.peak_after_gc, heap.used); }

void Statistics::on_incident(const Incident &incident) {
    totals_.out_of_memory += incident.is_out_of_memory() ? 1U : 0U;
}

void Statistics::on_problem(const Problem &) { ++totals_.problems; }

} // namespace tactus::analysis
