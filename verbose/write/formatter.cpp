#include "verbose/write/formatter.hpp"

#include "verbose/write/logged_events.hpp"

#include <type_traits>

namespace tactus::verbose {
namespace {

using format::logged_text;

constexpr size_t max_held_line_bytes = 4096; // a pause that never ends must not gather for ever

std::string_view cycle_name(UDATA type) {
    return type == TACTUS_CYCLE_SCAVENGE ? "scavenge" : "global";
}

} // namespace

// Taking events

template <class Write>
void Formatter::all_or_nothing(Write &&write) {
    const size_t size = text_.size();
    const bool was_open = document_.open;
    try {
        write();
    } catch (...) {
        text_.resize(size);
        line_.clear();
        document_.open = was_open;
        throw;
    }
}

void Formatter::record(const auto &payload) {
    if (run_.has_records) {
        line_.add(payload);
    }
}

template <class Payload>
void Formatter::take(const Payload &payload) {
    now_ = payload.timestamp;
    if (!document_.open) {
        open();
    }
    if constexpr (std::is_same_v<Payload, MM_MetronomeIncrementStartEvent>) {
        end_line();
    }
    if constexpr (format::Recorded<Payload>) {
        record(payload);
    }
    document_.follows_gap = false;
    on(payload);
    if (!holds_line() || line_.body().size() > max_held_line_bytes) {
        end_line();
    }
}

void Formatter::add(UDATA event, const void *payload) {
    all_or_nothing([&] {
        if (event == J9HOOK_MM_OMR_INITIALIZED) {
            take_initialized(static_cast<const char *>(payload));
        } else {
            with_payload(event, payload, [&](const auto &typed) { take(typed); });
        }
    });
}

void Formatter::skip(UDATA event, const void *payload) {
    if (event == TACTUS_HOOK_SETTINGS) {
        on(*static_cast<const tactus_settings_event *>(payload));
    }
}

void Formatter::add_gap(uint64_t lost_events) {
    const tactus_log_gap_event gap{nullptr, now_, TACTUS_HOOK_LOG_GAP, lost_events};
    add(TACTUS_HOOK_LOG_GAP, &gap);
}

void Formatter::take(const tactus_run_start_event &event) {
    begin_run();
    run_.has_records = event.source == TACTUS_SOURCE_TACTUS;
    run_.has_settings = event.hasSettings != 0;
}

void Formatter::take(const tactus_log_origin_event &event) {
    if (document_.open) {
        return;
    }
    run_.origin_time = event.timestamp;
    run_.next_id = event.nextId;
    run_.cycle_id = event.cycleId;
    run_.phase = event.phase < format::phase_names.size() ? Phase(event.phase) : Phase::unknown;
    run_.last_cycle_start = event.lastCycleStart;
    run_.heartbeat_ms = event.heartbeatMs;
}

// The copy of a damaged log must not look complete.
void Formatter::take(const tactus_problem_event &event) {
    const bool missing =
        event.kind == TACTUS_PROBLEM_DAMAGED || event.kind == TACTUS_PROBLEM_MISSING;
    if (missing && document_.open && !document_.follows_gap) {
        add_gap(0);
    }
}

void Formatter::take_initialized(const char *record) {
    if (document_.open) {
        begin_run();
    }
    describe(record);
    now_ = heap_ ? heap_->timestamp : now_;
    open_if_described();
}

void Formatter::describe(std::string_view record) {
    heap_.reset();
    heap_texts_.decode(record, [&]<class Payload>(UDATA, const Payload &payload) {
        if constexpr (std::is_same_v<Payload, MM_InitializedEvent>) {
            heap_ = payload;
        }
    });
    if (heap_ && run_.has_settings && !run_.last_cycle_start) {
        run_.last_cycle_start = now_ = heap_->timestamp;
    }
}

// Documents

void Formatter::restart(const HeapDescription &heap, uint64_t heartbeat_ms) {
    text_.clear();
    line_.clear();
    document_ = {};
    configured_heartbeat_ms_ = heartbeat_ms;
    run_.cycle_id = 0;
    run_.phase = Phase::unknown;
    if (run_.next_id != 1) {
        ++run_.next_id; // ids that continued would tell a reader that it has missed nothing
    }
    describe(heap.initialized);
    if (heap.settings) {
        on(*heap.settings);
    }
}

void Formatter::begin_run() {
    if (document_.open) {
        close();
    }
    run_ = {};
    heap_.reset();
}

void Formatter::open_if_described() {
    if (!document_.open && heap_ && run_.has_settings) {
        all_or_nothing([&] { open(); });
    }
}

void Formatter::open() {
    const uint64_t event_time = now_;
    now_ = run_.origin_time.value_or(now_);
    run_.origin_time.reset();
    run_.last_cycle_start = run_.last_cycle_start.value_or(now_);

    text_ += "<?xml version=\"1.0\" ?>\n\n";
    const bool names_version = heap_ && (run_.has_settings || !run_.has_records);
    Xml(text_).open("verbosegc", "xmlns", format::xml_namespace, "version",
                    logged_text(names_version ? heap_->version : "tactus-" TACTUS_VERSION));
    text_ += '\n';
    if (run_.has_records) {
        text_.append(format::version_open).append(std::to_string(format::version));
        text_.append(format::instruction_close).append("\n");
    }
    if (run_.next_id != 1 || heartbeat_ms() != Run().heartbeat_ms ||
        run_.last_cycle_start != now_) {
        record(tactus_log_origin_event{nullptr, now_, TACTUS_HOOK_LOG_ORIGIN, run_.next_id,
                                       run_.cycle_id, static_cast<UDATA>(run_.phase),
                                       *run_.last_cycle_start, heartbeat_ms()});
        end_line();
    }
    if (heap_ && run_.has_settings) {
        heap_->wallClockNs = static_cast<int64_t>(wall_clock_ns());
        heap_->timestamp = now_;
        record(*heap_);
        write_initialized(stanza(), next_stamp(), *heap_);
    }
    document_.open = true;
    now_ = event_time;
}

void Formatter::close() {
    all_or_nothing([&] {
        if (!document_.open) {
            open();
        }
        end_heartbeat();
        end_line();
        text_ += "</verbosegc>\n\n";
    });
    document_ = {};
}

// Cycles

void Formatter::on(const MM_MetronomeTriggerStartEvent & /*event*/) {
    const Stamp stamp = next_stamp();
    stanza().empty("trigger-start", "id", stamp.id, "timestamp", stamp.time);
}

void Formatter::on(const MM_MetronomeTriggerEndEvent & /*event*/) {
    const Stamp stamp = next_stamp();
    stanza().empty("trigger-end", "id", stamp.id, "timestamp", stamp.time);
    stanza().blank_line();
}

void Formatter::on(const MM_GCCycleStartEvent &event) {
    end_heartbeat();
    const Milliseconds interval{time_since(run_.last_cycle_start.value_or(now_))};
    const Stamp stamp = next_stamp();
    stanza().empty("cycle-start", "id", stamp.id, "type", cycle_name(event.cycleType), "contextid",
                   "0", "timestamp", stamp.time, "intervalms", interval);
    run_.cycle_id = stamp.id;
    run_.last_cycle_start = now_;
    run_.phase = Phase::precollect;
}

void Formatter::on(const MM_GCPostCycleEndEvent &event) {
    end_heartbeat();
    const Stamp stamp = next_stamp();
    stanza().empty("cycle-end", "id", stamp.id, "type", cycle_name(event.cycleType), "contextid",
                   stamp.cycle_id, "timestamp", stamp.time);
    run_.cycle_id = 0;
    run_.phase = Phase::unknown;
    ++document_.cycles;
}

void Formatter::on(const MM_MarkStartEvent & /*event*/) {
    run_.phase = Phase::mark;
    if (document_.increment && document_.increment->phase == Phase::precollect) {
        document_.increment->phase = Phase::mark;
    }
}

// Pauses

void Formatter::on(const MM_MetronomeIncrementStartEvent &event) {
    if (document_.heartbeat.phase() != run_.phase) {
        end_heartbeat();
    }
    document_.increment = {now_, event.exclusiveAccessTime * 1000, run_.phase};
}

void Formatter::on(const MM_MetronomeIncrementEndEvent &event) {
    document_.awaits_resume = document_.source_resumes;
    if (!document_.increment) {
        return; // it began before the log did
    }
    const Increment increment = *document_.increment;
    document_.increment.reset();
    if (document_.sync) {
        if (document_.sync_ended) {
            end_synchronous_gc(increment);
        }
        return;
    }
    Heartbeat &heartbeat = document_.heartbeat;
    heartbeat.add(increment, event);
    if (increment.phase != run_.phase ||
        elapsed(heartbeat.start_ns(), now_) / 1'000'000 >= heartbeat_ms()) {
        end_heartbeat();
    }
}

void Formatter::on(const tactus_mutators_resumed_event & /*event*/) {
    document_.source_resumes = true;
    document_.awaits_resume = false;
}

void Formatter::end_heartbeat() {
    if (!document_.heartbeat.empty()) {
        write_heartbeat(stanza(), next_stamp(), document_.heartbeat.summary());
        document_.heartbeat = {};
    }
}

void Formatter::on(const tactus_heartbeat_summary_event &event) {
    end_heartbeat();
    write_heartbeat(stanza(), next_stamp(), event);
}

void Formatter::on(const MM_MetronomeSynchronousGCStartEvent &event) {
    end_heartbeat();
    document_.sync = SynchronousGC{event, {}, 0, 0};
    document_.sync_ended = false;
}

// The stanza waits for the increment's end, so that it and the records agree on the pause.
void Formatter::on(const MM_MetronomeSynchronousGCEndEvent &event) {
    if (document_.sync) {
        document_.sync->end = event;
        document_.sync_ended = true;
        if (!document_.increment) {
            end_synchronous_gc({document_.sync->start.timestamp, 0, run_.phase});
        }
    }
}

void Formatter::end_synchronous_gc(const Increment &pause) {
    if (document_.sync) {
        document_.sync->pause_ns = time_since(pause.start_ns);
        document_.sync->stop_ns = pause.stop_ns;
        write_synchronous_gc(stanza(), next_stamp(), *document_.sync);
        document_.sync.reset();
    }
}

// Incidents

void Formatter::on(const MM_OutOfMemoryEvent &event) {
    const Stamp stamp = next_stamp();
    stanza().empty("out-of-memory", "id", stamp.id, "timestamp", stamp.time, "memorySpaceName",
                   logged_text(event.memorySpaceString), "memorySpaceAddress",
                   Address{event.memorySpace});
}

void Formatter::on(const MM_UtilizationTrackerOverflowEvent &event) {
    end_heartbeat();
    const Stamp stamp = next_stamp();
    stanza().empty("utilization-tracker-overflow", "id", stamp.id, "timestamp", stamp.time,
                   "utilizationTrackerAddress", Address{event.utilizationTrackerAddress},
                   "timeSliceDurationArrayAddress", Address{event.timeSliceDurationArrayAddress},
                   "timeSliceCursor", event.timeSliceCursor);
}

void Formatter::on(const MM_NonMonotonicTimeEvent &event) {
    end_heartbeat();
    const Stamp stamp = next_stamp();
    stanza().empty("non-monotonic-time", "timerDescription", logged_text(event.timerDesc), "id",
                   stamp.id, "timestamp", stamp.time);
}

void Formatter::on(const tactus_settings_event &event) {
    if (heap_) {
        heap_->beat = event.beat;
        heap_->timeWindow = event.timeWindow;
        heap_->targetUtilization = event.targetUtilization;
        heap_->maxHeapSize = event.maxHeapSize;
    }
}

void Formatter::on(const tactus_log_gap_event &event) {
    end_heartbeat();
    if (event.lostEvents == 0) {
        stanza().empty("warning", "details", format::gap_warning);
    } else {
        stanza().empty("warning", "details", format::gap_warning, "count", event.lostEvents);
        run_.cycle_id = 0; // an outage may span cycles, where damage costs a line or two
        run_.phase = Phase::unknown;
    }
    document_.increment.reset();
    document_.sync.reset();
    document_.awaits_resume = false;
    document_.follows_gap = true;
}

uint64_t Formatter::time_since(uint64_t start_ns) {
    if (now_ < start_ns) {
        stanza().empty("warning", "details", format::clock_warning);
    }
    return elapsed(start_ns, now_);
}

// Lines and stamps

void Formatter::end_line() {
    if (!line_.body().empty()) {
        text_.append(format::records_open).append(line_.body()).append(format::instruction_close);
        text_ += '\n';
        line_.clear();
    }
}

Xml Formatter::stanza() {
    end_line();
    return Xml(text_);
}

Stamp Formatter::next_stamp() {
    const auto offset_ns =
        static_cast<uint64_t>(heap_ ? heap_->utcOffsetSeconds : 0) * 1'000'000'000;
    return {run_.next_id++, run_.cycle_id, {static_cast<int64_t>(wall_clock_ns() + offset_ns)}};
}

uint64_t Formatter::wall_clock_ns() const {
    return heap_ ? static_cast<uint64_t>(heap_->wallClockNs) + (now_ - heap_->timestamp) : now_;
}

uint64_t Formatter::heartbeat_ms() const {
    return configured_heartbeat_ms_ != 0 ? configured_heartbeat_ms_ : run_.heartbeat_ms;
}

} // namespace tactus::verbose
