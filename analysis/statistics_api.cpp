// <tactus/statistics.h>
#include "analysis/statistics.hpp"
#include "analysis/tracker.hpp"

#include <tactus/statistics.h>

using namespace tactus::analysis;

struct tactus_statistics {
    mutable std::mutex mutex;
    Statistics statistics;
    Tracker tracker{{&statistics}, {}, &mutex};
};

namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

double ms_or_unknown(std::optional<Ns> time) { return time ? in_ms(*time) : unknown; }

} // namespace

tactus_statistics *tactus_statistics_create(J9HookInterface **hooks,
                                            const MM_InitializedEvent *initialized) {
    try {
        auto statistics = std::make_unique<tactus_statistics>();
        statistics->tracker.listen(hooks, initialized);
        return statistics.release();
    } catch (const std::exception &) {
        return nullptr;
    }
}

tactus_figures tactus_statistics_figures(const tactus_statistics *statistics) {
    const std::lock_guard lock(statistics->mutex);
    const Figures figures = statistics->statistics.figures();
    tactus_figures result{};
    result.runs = figures.runs;
    figures.policy.copy(result.policy, sizeof result.policy - 1);
    result.finished = figures.finished;
    result.elapsed_ms = in_ms(figures.elapsed);
    result.cycles = figures.cycles;
    result.sync_gcs = figures.sync_gcs;
    result.out_of_memory = figures.out_of_memory;
    result.allocated_bytes = figures.allocated.value_or(TACTUS_UNKNOWN_BYTES);
    result.pauses = {figures.pauses,
                     in_ms(figures.paused),
                     in_ms(figures.longest_pause),
                     ms_or_unknown(figures.p50),
                     ms_or_unknown(figures.p99),
                     ms_or_unknown(figures.p999)};
    result.time_to_stop = {ms_or_unknown(figures.stopping), ms_or_unknown(figures.longest_stop)};
    result.mmu = {figures.mmu[0].value_or(unknown), figures.mmu[1].value_or(unknown),
                  figures.mmu[2].value_or(unknown), figures.mmu[3].value_or(unknown)};
    result.heap = {figures.max_heap.value_or(TACTUS_UNKNOWN_BYTES),
                   figures.peak_after_gc.value_or(TACTUS_UNKNOWN_BYTES)};
    result.problems = figures.problems;
    return result;
}

void tactus_statistics_destroy(tactus_statistics *statistics) { delete statistics; }
