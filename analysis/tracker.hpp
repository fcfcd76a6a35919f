// Listens to a live heap or a replay, and hands its observers whole records in place of events.
#pragma once

#include "analysis/range.hpp"
#include "analysis/records.hpp"

#include <tactus/hook.hpp>

#include <deque>
#include <mutex>

namespace tactus::analysis {

class Tracker {
public:
    // A live heap raises events on many threads: give it a mutex, which is held during each call
    // to an observer. The observers and the mutex must outlive the tracker.
    explicit Tracker(std::vector<Observer *> observers, Range range = {},
                     std::mutex *mutex = nullptr);
    Tracker(const Tracker &) = delete;
    Tracker &operator=(const Tracker &) = delete;

    // `initialized` stands in for the event, if that has already been raised.
    void listen(J9HookInterface **hooks, const MM_InitializedEvent *initialized = nullptr);

    [[nodiscard]] bool has_met_range() const { return has_met_range_; } // in a run that has ended
    [[nodiscard]] bool is_past_range() const { return run_.number > 0 && run_.end >= run_.to; }

private:
    template <class... Payloads>
    void subscribe_to(J9HookInterface **hooks);
    template <class Record>
    void tell(void (Observer::*method)(const Record &), const Record &record);

    void handle(const tactus_run_start_event &event);
    void handle(const tactus_log_origin_event &event);
    void handle(const MM_InitializedEvent &event);
    void handle(const tactus_settings_event &event);
    void handle(const tactus_shutdown_event &event);
    void handle(const tactus_run_end_event &event);
    void handle(const tactus_position_event &event);
    void handle(const tactus_problem_event &event);
    void handle(const tactus_log_gap_event &event);

    void handle(const MM_GCCycleStartEvent &event);
    void handle(const MM_ClassUnloadingStartEvent &event);
    void handle(const MM_SweepStartEvent &event);
    void handle(const MM_SweepEndEvent &event);
    void handle(const tactus_collection_event &event);
    void handle(const MM_GCPostCycleEndEvent &event);

    void handle(const tactus_slow_stop_event &event);
    void handle(const MM_MetronomeSynchronousGCStartEvent &event);
    void handle(const MM_MetronomeIncrementStartEvent &event);
    void handle(const tactus_foreign_pause_event &event);
    void handle(const MM_MetronomeIncrementEndEvent &event);
    void handle(const tactus_heartbeat_summary_event &event);

    void handle(const MM_OutOfMemoryEvent &event);
    void handle(const tactus_excessive_gc_event &event);
    void handle(const MM_NonMonotonicTimeEvent &event);

    void start_run(const MM_InitializedEvent &event);
    void end_run(bool finished);
    Ns advance(std::uint64_t timestamp);
    [[nodiscard]] bool is_selected(Ns time) const { return time >= run_.from && time < run_.to; }
    [[nodiscard]] std::optional<Bytes> used(Bytes free) const;
    std::optional<Bytes> used(const MM_CommonGCData *heap);
    Kind kind_named(std::string_view name);
    std::optional<Cycle> &open_cycle(UDATA type);
    void count_allocation(Ns time, Bytes bytes);
    void count_total_allocation(Ns time, Bytes total);
    void report_incident(Incident::Type type, std::uint64_t timestamp);
    void report_ended_cycles();
    void leave_pause();

    std::vector<Observer *> observers_;
    Range range_;
    std::mutex *mutex_;
    std::deque<std::string> kind_names_;
    Place place_;
    bool has_met_range_ = false;

    Run run_;
    // All that is forgotten between runs.
    struct RunState {
        bool started = false;
        bool replayed = false;
        bool from_tactus = true;
        std::uint64_t first_timestamp = 0;
        Bytes heap_total = 0;
        std::optional<Bytes> allocated = 0;
        Ns allocated_at = 0;
        std::optional<Bytes> latest_used;

        Kind phase;
        bool in_pause = false;
        bool stops_the_world = false; // the pause is not Metronome's or ours
        bool damaged = false;         // since the last pause ended
        Pause pause;
        UDATA pause_cycle_type = TACTUS_CYCLE_GLOBAL;
        std::optional<Cause> synchronous_cause;
        std::optional<Bytes> used_before_synchronous;
        std::string last_thread;

        // OpenJ9 can run a young cycle inside one over the whole heap. Tactus runs one at a time.
        std::optional<Cycle> cycle, nested_cycle;
        std::vector<Cycle> ended; // waiting for the end of the pause in which they ended
    } state_;

    std::vector<Subscription> subscriptions_; // last, so that it is the first to be destroyed
};

} // namespace tactus::analysis
