#include "analysis/tracker.hpp"

#include "analysis/payloads.hpp"

namespace tactus::analysis {
namespace {

using namespace payloads;

constexpr Kind mark{0, "mark"};
constexpr Kind class_unloading{1, "classunload"};
constexpr Kind sweep{2, "sweep"};
constexpr Kind post_collect{3, "postcollect"};
constexpr Kind synchronous{4, "syncgc"};
constexpr Kind global{5, "global"};
constexpr Kind other{6, "other"};

// A pause holds a few cycles at most. Past this many, its end has been lost.
constexpr std::size_t most_cycles_in_a_pause = 64;

void charge(Cycle &cycle, std::uint64_t pauses, Ns total, Ns longest, Ns end) {
    grow(cycle.pauses, pauses);
    grow(cycle.paused, total);
    cycle.longest = std::max(cycle.longest, longest);
    cycle.end = std::max(cycle.end, end);
}

void charge(Cycle &cycle, const Pause &pause) {
    charge(cycle, 1, pause.duration, pause.duration, pause.end());
    cycle.fell_behind |= pause.cause == Cause::behind || pause.cause == Cause::heap_full;
}

} // namespace

Tracker::Tracker(std::vector<Observer *> observers, Range range, std::mutex *mutex)
    : observers_(std::move(observers)), range_(range), mutex_(mutex) {
    for (const Kind &kind :
         {mark, class_unloading, sweep, post_collect, synchronous, global, other}) {
        kind_names_.emplace_back(kind.name);
    }
}

template <class... Payloads>
void Tracker::subscribe_to(J9HookInterface **hooks) {
    const auto listener = [this](const auto &event) {
        const auto lock =
            mutex_ != nullptr ? std::unique_lock(*mutex_) : std::unique_lock<std::mutex>();
        handle(event);
    };
    subscriptions_.reserve(sizeof...(Payloads));
    (subscriptions_.push_back(subscribe<Payloads>(hooks, listener)), ...);
}

void Tracker::listen(J9HookInterface **hooks, const MM_InitializedEvent *initialized) {
    if (initialized != nullptr) {
        handle(*initialized);
    }
    // Ends come before starts: on a running heap, a start is never heard without its end.
    subscribe_to<tactus_run_end_event, tactus_shutdown_event, MM_GCPostCycleEndEvent,
                 MM_MetronomeIncrementEndEvent, MM_MetronomeIncrementStartEvent,
                 MM_MetronomeSynchronousGCStartEvent, MM_GCCycleStartEvent, tactus_run_start_event,
                 MM_InitializedEvent, tactus_settings_event, tactus_position_event,
                 tactus_problem_event, tactus_log_gap_event, tactus_log_origin_event,
                 MM_ClassUnloadingStartEvent, MM_SweepStartEvent, MM_SweepEndEvent,
                 tactus_collection_event, tactus_slow_stop_event, tactus_foreign_pause_event,
                 tactus_heartbeat_summary_event, MM_OutOfMemoryEvent, tactus_excessive_gc_event,
                 MM_NonMonotonicTimeEvent>(hooks);
}

template <class Record>
void Tracker::tell(void (Observer::*method)(const Record &), const Record &record) {
    for (Observer *observer : observers_) {
        (observer->*method)(record);
    }
}

// Runs

void Tracker::handle(const tactus_run_start_event &event) {
    state_ = {};
    state_.replayed = true;
    state_.from_tactus = event.source == TACTUS_SOURCE_TACTUS;
}

// The log begins in the middle of its run.
void Tracker::handle(const tactus_log_origin_event &) {
    if (!state_.started) {
        state_.allocated.reset();
    }
}

void Tracker::handle(const MM_InitializedEvent &event) {
    if (!state_.started) {
        start_run(event);
    }
}

void Tracker::start_run(const MM_InitializedEvent &event) {
    Run run;
    run.number = run_.number + 1;
    run.from_tactus = state_.from_tactus;
    const std::string_view policy = text(event.gcPolicy);
    run.policy = policy.substr(policy.find(':') + 1);
    run.version = text(event.version);
    run.system = describe_system(event);
    run.options.assign(event.vmargs, event.vmargs + event.vmargCount);
    run.targets = targets_of(event.beat, event.timeWindow, event.targetUtilization);
    run.max_heap = event.maxHeapSize;
    run.wall_start =
        static_cast<Ns>(event.wallClockNs) + static_cast<Ns>(event.utcOffsetSeconds) * second;
    run.start = run.end = run_.end;
    run.from = range_.from.resolve(run.start, run.wall_start);
    run.to = range_.to.resolve(run.start, run.wall_start);
    run_ = std::move(run);

    state_.started = true;
    state_.first_timestamp = event.timestamp;
    state_.heap_total = event.maxHeapSize;
    state_.allocated_at = run_.start;
    state_.phase = mark;
    tell(&Observer::on_run_start, run_);
}

// Moves the run's end up to an event, and returns the event's time on the timeline.
inline Ns Tracker::advance(std::uint64_t timestamp) {
    if (!state_.started) [[unlikely]] {
        start_run(settings_unknown_at(timestamp));
    }
    const Ns time = plus(run_.start, minus(timestamp, state_.first_timestamp));
    run_.end = std::max(run_.end, time);
    return time;
}

void Tracker::handle(const tactus_settings_event &event) {
    advance(event.timestamp);
    run_.targets = targets_of(event.beat, event.timeWindow, event.targetUtilization);
    run_.max_heap = state_.heap_total = event.maxHeapSize;
    tell(&Observer::on_settings, run_);
}

void Tracker::handle(const tactus_shutdown_event &event) {
    const Ns time = advance(event.timestamp);
    if (run_.from_tactus) {
        count_total_allocation(time, event.allocatedBytes);
    }
    if (!state_.replayed) {
        end_run(true);
    }
}

void Tracker::handle(const tactus_run_end_event &event) {
    advance(event.timestamp);
    if (range_.is_everything() && event.hasAllocatedBytes != 0) {
        run_.allocated = event.allocatedBytes;
    }
    end_run(event.finished != 0);
}

void Tracker::end_run(bool finished) {
    report_ended_cycles();
    const std::optional<Cycle> &cycle = state_.cycle;
    if (cycle && cycle->start < run_.to && cycle->end >= run_.from) {
        tell(&Observer::on_unfinished_cycle, *cycle);
    }
    run_.finished = finished;
    has_met_range_ |= run_.is_selected();
    tell(&Observer::on_run_end, run_);
    state_ = {};
}

void Tracker::handle(const tactus_position_event &event) {
    if (event.file != place_.file.data()) {
        place_.file = text(event.file);
    }
    place_.line = event.line;
}

void Tracker::handle(const tactus_problem_event &event) {
    state_.damaged = true;
    tell(&Observer::on_problem,
         Problem{std::string(text(event.file)), event.line, std::string(text(event.message))});
}

// An end that follows a gap may not belong to the start before it.
void Tracker::handle(const tactus_log_gap_event &) {
    leave_pause();
    state_.cycle.reset();
}

// Cycles

std::optional<Cycle> &Tracker::open_cycle(UDATA type) {
    return is_young(type) && !state_.from_tactus ? state_.nested_cycle : state_.cycle;
}

void Tracker::handle(const MM_GCCycleStartEvent &event) {
    Cycle cycle;
    cycle.start = cycle.end = advance(event.timestamp);
    cycle.used_before = used(event.commonData);
    cycle.place = place_;
    open_cycle(event.cycleType) = cycle;
    state_.phase = mark;
    if (run_.from_tactus) {
        count_total_allocation(cycle.start, event.allocatedBytes);
    }
}

void Tracker::handle(const MM_ClassUnloadingStartEvent &) { state_.phase = class_unloading; }
void Tracker::handle(const MM_SweepStartEvent &) { state_.phase = sweep; }
void Tracker::handle(const MM_SweepEndEvent &) { state_.phase = post_collect; }

void Tracker::handle(const tactus_collection_event &event) {
    const Ns time = advance(event.timestamp);
    state_.stops_the_world = true;
    if (std::optional<Cycle> &cycle = open_cycle(event.cycleType); cycle && !cycle->used_before) {
        cycle->used_before = used_in(event.before);
    }
    state_.latest_used = used_in(event.after);
    if (state_.latest_used && is_selected(state_.pause.start)) {
        tell(&Observer::on_heap_use, HeapUse{time, event.after.usedBytes, event.after.totalBytes});
    }
}

void Tracker::handle(const MM_GCPostCycleEndEvent &event) {
    const Ns time = advance(event.timestamp);
    std::optional<Cycle> &open = open_cycle(event.cycleType);
    Cycle cycle;
    cycle.start = time;
    cycle.place = place_;
    cycle = open.value_or(cycle);
    open.reset();

    cycle.end = std::max(cycle.end, time);
    cycle.kind = kind_named(cycle_name(event.cycleType));
    // Balanced's mark phase frees nothing, so it does not tell what is live.
    cycle.whole_heap =
        event.cycleType == TACTUS_CYCLE_GLOBAL || event.cycleType == TACTUS_CYCLE_GLOBAL_COLLECT;
    cycle.young = is_young(event.cycleType);
    cycle.used_after = cycle.live = state_.latest_used;
    std::optional<Bytes> size;
    if (run_.from_tactus) {
        cycle.used_after = used(event.commonData);
        cycle.live = event.liveBytes;
        size = event.committedBytes;
        count_total_allocation(time, event.allocatedBytes);
    }
    if (cycle.used_after && !state_.stops_the_world && is_selected(time)) {
        tell(&Observer::on_heap_use, HeapUse{time, *cycle.used_after, size});
    }
    state_.phase = mark;
    state_.ended.push_back(cycle);
    if (!state_.in_pause || state_.ended.size() == most_cycles_in_a_pause) {
        report_ended_cycles();
    }
}

void Tracker::report_ended_cycles() {
    for (const Cycle &cycle : state_.ended) {
        if (is_selected(state_.in_pause ? state_.pause.start : cycle.end)) {
            tell(&Observer::on_cycle, cycle);
        }
    }
    state_.ended.clear();
}

// Pauses

void Tracker::handle(const tactus_slow_stop_event &event) {
    state_.last_thread = text(event.threadName);
}

void Tracker::handle(const MM_MetronomeSynchronousGCStartEvent &event) {
    state_.synchronous_cause = synchronous_cause(event.reason);
    state_.used_before_synchronous = used(event.heapFree);
}

void Tracker::handle(const MM_MetronomeIncrementStartEvent &event) {
    Pause &pause = state_.pause;
    pause.start = advance(event.timestamp);
    pause.time_to_stop = times(event.exclusiveAccessTime, microsecond);
    pause.synchronous = state_.synchronous_cause.has_value();
    if (state_.synchronous_cause) {
        pause.kind = synchronous;
        pause.cause = *state_.synchronous_cause;
        pause.used_before = state_.used_before_synchronous;
    } else {
        pause.kind = state_.phase;
        pause.cause = increment_cause(event.cause);
        pause.used_before.reset();
    }
    pause.collecting.reset();
    pause.place.file = place_.file;
    pause.place.line = place_.line;
    state_.in_pause = true;
    state_.stops_the_world = false;
    state_.pause_cycle_type = TACTUS_CYCLE_GLOBAL;
}

void Tracker::handle(const tactus_foreign_pause_event &event) {
    Pause &pause = state_.pause;
    pause.kind = kind_named(text(event.kind));
    pause.cause = foreign_cause(event);
    pause.used_before = used_in(event.before);
    pause.used_after = used_in(event.after);
    // Damage may have cost the pause one of its collections.
    if (event.collectionNs != 0 && !state_.damaged) {
        pause.collecting = event.collectionNs;
    }
    if (event.hasStopTime == 0) {
        pause.time_to_stop.reset();
    }
    if (event.hasAllocatedBytes != 0) {
        count_allocation(pause.start, event.allocatedBytes);
    }
    state_.last_thread = text(event.lastThread);
    state_.stops_the_world = true;
    state_.pause_cycle_type = event.cycleType;
}

void Tracker::handle(const MM_MetronomeIncrementEndEvent &event) {
    const Ns time = advance(event.timestamp);
    if (!state_.in_pause) {
        return;
    }
    Pause &pause = state_.pause;
    pause.duration = minus(time, pause.start);
    pause.last_thread = state_.last_thread;
    pause.work = run_.from_tactus ? std::optional<std::uint64_t>(event.workDone) : std::nullopt;
    if (!state_.stops_the_world) {
        pause.used_after = used(event.heapFree);
        state_.latest_used = used(event.heapFree);
    }
    if (is_selected(pause.start)) {
        tell(&Observer::on_pause, pause);
    }

    for (Cycle &cycle : state_.ended) {
        charge(cycle, pause);
    }
    if (std::optional<Cycle> &cycle = open_cycle(state_.pause_cycle_type)) {
        charge(*cycle, pause);
    }
    leave_pause();
}

void Tracker::leave_pause() {
    if (!state_.ended.empty()) {
        report_ended_cycles();
    }
    state_.in_pause = state_.stops_the_world = state_.damaged = false;
    state_.synchronous_cause.reset();
    state_.last_thread.clear();
}

void Tracker::handle(const tactus_heartbeat_summary_event &event) {
    Heartbeat heartbeat;
    heartbeat.end = advance(event.timestamp);
    heartbeat.start = std::min(heartbeat.end, advance(event.earliestTimestamp));
    heartbeat.kind = kind_named(text(event.quantumType));
    heartbeat.count = event.quantumCount;
    heartbeat.total = times(event.quantumCount, event.meanNs);
    heartbeat.mean = event.meanNs;
    heartbeat.longest = event.maxNs;
    heartbeat.total_stop = times(event.quantumCount, event.meanStopNs);
    heartbeat.longest_stop = event.maxStopNs;
    heartbeat.least_used = state_.latest_used = used(event.maxFreeBytes);
    heartbeat.most_used = used(event.minFreeBytes);
    heartbeat.place = place_;
    if (std::optional<Cycle> &cycle = state_.cycle) {
        charge(*cycle, heartbeat.count, heartbeat.total, heartbeat.longest, heartbeat.end);
    }
    if (heartbeat.end >= run_.from && heartbeat.start < run_.to) {
        tell(&Observer::on_heartbeat, heartbeat);
    }
}

// Incidents

void Tracker::handle(const MM_OutOfMemoryEvent &event) {
    report_incident(Incident::Type::out_of_memory, event.timestamp);
}

void Tracker::handle(const tactus_excessive_gc_event &event) {
    report_incident(event.fatal != 0 ? Incident::Type::fatal_excessive_gc
                                     : Incident::Type::excessive_gc,
                    event.timestamp);
}

void Tracker::handle(const MM_NonMonotonicTimeEvent &event) {
    report_incident(Incident::Type::clock_went_back, event.timestamp);
}

void Tracker::report_incident(Incident::Type type, std::uint64_t timestamp) {
    if (const Ns time = advance(timestamp); is_selected(time)) {
        tell(&Observer::on_incident, Incident{type, time, place_});
    }
}

// Sizes and names

std::optional<Bytes> Tracker::used(Bytes free) const {
    return used_in({minus(state_.heap_total, free), state_.heap_total});
}

std::optional<Bytes> Tracker::used(const MM_CommonGCData *heap) {
    if (heap == nullptr || heap->tenureTotalBytes == 0 || !run_.from_tactus) {
        return std::nullopt;
    }
    state_.heap_total = heap->tenureTotalBytes;
    return used(heap->tenureFreeBytes);
}

void Tracker::count_allocation(Ns time, Bytes bytes) {
    if (is_selected(time)) {
        run_.allocated = plus(run_.allocated.value_or(0), bytes);
        tell(&Observer::on_allocation, Allocation{state_.allocated_at, time, bytes});
    }
    state_.allocated_at = time;
}

// A heap's total can dip a little, when a thread hands back room that it had taken but not used.
void Tracker::count_total_allocation(Ns time, Bytes total) {
    const Bytes before = state_.allocated.value_or(total);
    count_allocation(time, minus(total, before));
    state_.allocated = std::max(total, before);
    if (!state_.replayed) {
        run_.allocated = total;
    }
}

Kind Tracker::kind_named(std::string_view name) {
    constexpr std::size_t longest_name = 64;
    name = name.substr(0, longest_name);
    const auto id = static_cast<std::size_t>(
        std::find(kind_names_.begin(), kind_names_.end(), name) - kind_names_.begin());
    if (name.empty() || id == Kind::limit) {
        return other;
    }
    if (id == kind_names_.size()) {
        kind_names_.emplace_back(name);
    }
    return {id, kind_names_[id]};
}

} // namespace tactus::analysis
