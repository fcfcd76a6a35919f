// OpenJ9's stanzas as events: a stop-the-world pause is an increment, a heartbeat a summary.
#include "verbose/read/foreign_pause.hpp"
#include "verbose/read/run.hpp"
#include "verbose/read/timeline.hpp"

#include <utility>

namespace tactus::read {
namespace {

// No pause has nearly so many stanzas. It bounds the memory that one with no end can take.
constexpr std::size_t most_stanzas_in_pause = 1000;

// Ids that may pass between two stanzas that the reader keeps, with nothing lost.
constexpr std::uint64_t most_skipped_ids = 2;

void *as_id(std::uint64_t address) { return reinterpret_cast<void *>(address); }

std::uint64_t busy_ns(const tactus_heartbeat_summary_event &heartbeat) {
    const std::uint64_t each = heartbeat.meanNs + heartbeat.meanStopNs;
    const std::uint64_t most = longest_duration_ms * ns_per_ms;
    return each == 0 ? 0 : std::min<std::uint64_t>(heartbeat.quantumCount, most / each) * each;
}

// How long before its timestamp the stanza's story begins.
std::uint64_t lead_ns(const Stanza &stanza) {
    return std::visit(
        Overloaded{
            [](const PauseStart &start) { return start.stop_ns.value_or(0); },
            [](const PauseEnd &end) { return end.duration_ns; },
            [](const std::unique_ptr<SyncGC> &sync) { return sync->duration_ns + sync->stop_ns; },
            [](const std::unique_ptr<Heartbeat> &heartbeat) { return busy_ns(heartbeat->event); },
            [](const auto &) { return std::uint64_t{0}; },
        },
        stanza.detail);
}

const Stanza *first_with_time(std::span<const Stanza> stanzas) {
    const auto found = std::ranges::find_if(
        stanzas, [](const Stanza &stanza) { return stanza.wall_ms.has_value(); });
    return found == stanzas.end() ? nullptr : &*found;
}

class OpenJ9Run final : public Run {
public:
    OpenJ9Run(Emitter &emitter, std::span<const Stanza> ahead, const std::string &version)
        : emitter_(emitter), pause_(emitter, heap_) {
        const Stanza *first = first_with_time(ahead);
        const std::int64_t wall_ms = first != nullptr ? *first->wall_ms : 0;
        const std::uint64_t lead = first != nullptr ? lead_ns(*first) : 0;
        const auto wall_ns =
            static_cast<std::int64_t>(static_cast<std::uint64_t>(wall_ms) * ns_per_ms - lead);
        timeline_ = Timeline(wall_ms, lead);

        const auto *settings = ahead.empty() ? nullptr : ahead[0].as<std::unique_ptr<Settings>>();
        emitter_.set_clock(0);
        emitter_.start_run(TACTUS_SOURCE_OPENJ9, settings != nullptr);
        if (settings == nullptr) {
            emitter_.initialized_without_settings(wall_ns, version);
            return;
        }
        MM_InitializedEvent event = (*settings)->event;
        event.wallClockNs = wall_ns;
        event.version = version.c_str();
        emitter_.raise(event);
    }

    void take(Stanza &stanza) override {
        if (stanza.id != 0) {
            ids_skipped_ = ids_skipped_ || (last_id_ != 0 && stanza.id > last_id_ &&
                                            stanza.id - last_id_ - 1 > most_skipped_ids);
            last_id_ = stanza.id;
        }
        std::visit([&](auto &detail) { handle(stanza, detail); }, stanza.detail);
    }

    void end(bool finished, bool stopped) override {
        loss_reported_ = loss_reported_ || stopped;
        abandon_pause(TACTUS_PROBLEM_CUT_SHORT, "the log ends inside the pause that starts here");
        emitter_.advance_to(latest_);
        emitter_.end_run(finished, heap_.allocated_bytes);
    }

private:
    void handle(Stanza &, Damage &) { loss_reported_ = true; }

    void handle(Stanza &stanza, PauseStart &start) {
        abandon_pause(TACTUS_PROBLEM_DAMAGED, "the pause that starts here has no end");
        pause_start_ = emitter_.now();
        if (stanza.wall_ms) {
            if (timeline_.skips_a_pause(*stanza.wall_ms, start.interval_ns)) {
                report_skipped_ids(stanza);
            }
            pause_start_ = note_step(
                stanza, timeline_.place_pause(*stanza.wall_ms, start.interval_ns, emitter_.now()));
        }
        ids_skipped_ = loss_reported_ = false;
        pause_.add(std::move(stanza));
    }

    void handle(Stanza &stanza, PauseEnd &end) {
        // Lines cut from the middle of one pause to the middle of another leave it a wrong start.
        constexpr std::uint64_t tolerance_ns = 50 * ns_per_ms;
        const std::uint64_t start_by_end = saturating_difference(
            stanza.wall_ms ? timeline_.estimate(*stanza.wall_ms) : 0, end.duration_ns);
        const bool spliced =
            ids_skipped_ && saturating_difference(start_by_end, pause_start_) > tolerance_ns;
        if (spliced) {
            report_skipped_ids(stanza);
        }
        const bool has_start = pause_.is_open() && pause_.first().as<PauseStart>() != nullptr;
        pause_.finish(has_start && !spliced ? pause_start_ : start_by_end, end.duration_ns,
                      stanza.place);
        ids_skipped_ = ids_skipped_ && !has_start;
    }

    // Opens a pause whose start was lost.
    template <OnlyInPause Kind>
    void handle(Stanza &stanza, Kind &) {
        if (!pause_.is_open()) {
            pause_start_ = time_of(stanza);
        }
        add_to_pause(stanza);
    }

    template <class Kind>
    void handle(Stanza &stanza, Kind &detail) {
        if constexpr (requires { between_pauses(stanza, detail); }) {
            if (!pause_.is_open()) {
                between_pauses(stanza, detail);
                return;
            }
        }
        if (!pause_.is_open()) {
            latest_ = std::max(latest_, time_of(stanza));
        } else if (!std::is_same_v<Kind, Other>) {
            add_to_pause(stanza);
        }
    }

    void add_to_pause(Stanza &stanza) {
        pause_.add(std::move(stanza));
        if (pause_.size() >= most_stanzas_in_pause) {
            abandon_pause(TACTUS_PROBLEM_DAMAGED, "the pause that starts here has no end");
        }
    }

    void abandon_pause(tactus_problem_kind kind, const char *message) {
        if (pause_.is_open()) {
            if (!loss_reported_) {
                emitter_.problem(pause_.first().place, kind, message);
            }
            loss_reported_ = true;
            pause_.abandon(pause_start_);
        }
    }

    void report_skipped_ids(const Stanza &stanza) {
        if (ids_skipped_ && !loss_reported_) {
            emitter_.problem(stanza.place, TACTUS_PROBLEM_MISSING,
                             "ids and times jump: pauses are missing before this line");
            loss_reported_ = true;
        }
    }

    void between_pauses(const Stanza &stanza, const ConcurrentWork &) {
        heap_.concurrent_work = true;
        latest_ = std::max(latest_, time_of(stanza));
    }
    void between_pauses(const Stanza &stanza, const CycleStart &cycle) {
        raise_cycle_start(at(stanza), cycle.kind.type, UNKOWN_REASON, {}, 0);
    }
    void between_pauses(const Stanza &stanza, const CycleEnd &cycle) {
        raise_cycle_end(at(stanza), cycle.kind.type, {}, 0);
    }
    void between_pauses(const Stanza &stanza, const ExcessiveGC &warning) {
        at(stanza).raise(tactus_excessive_gc_event{nullptr, 0, 0, warning.fatal});
    }
    void between_pauses(const Stanza &stanza, const ClockError &error) {
        at(stanza).raise(MM_NonMonotonicTimeEvent{nullptr, 0, 0, error.clock.c_str()});
    }

    // Metronome has no exclusive-start, so its stanzas are never in a pause.

    void handle(Stanza &stanza, TriggerStart &) {
        at(stanza).raise(MM_MetronomeTriggerStartEvent{});
    }
    void handle(Stanza &stanza, TriggerEnd &) { at(stanza).raise(MM_MetronomeTriggerEndEvent{}); }
    void handle(Stanza &stanza, OutOfMemory &failure) {
        at(stanza).raise(MM_OutOfMemoryEvent{nullptr, 0, 0, as_id(failure.space),
                                             failure.space_name.c_str(), 0});
    }
    void handle(Stanza &stanza, TrackerOverflow &overflow) {
        at(stanza).raise(MM_UtilizationTrackerOverflowEvent{
            nullptr, 0, 0, as_id(overflow.tracker), as_id(overflow.slices), overflow.cursor});
    }
    void handle(Stanza &stanza, EventsLost &) {
        emitter_.problem(stanza.place, TACTUS_PROBLEM_MISSING, "the log's writer lost events here");
    }
    void handle(Stanza &stanza, std::unique_ptr<Heartbeat> &heartbeat) {
        heartbeat->event.earliestTimestamp = emitter_.now();
        at(stanza).raise(heartbeat->event);
    }
    void handle(Stanza &stanza, std::unique_ptr<SyncGC> &sync) {
        const std::uint64_t start = saturating_difference(time_of(stanza), sync->duration_ns);
        emitter_.advance_to(start);
        emitter_.move_to(stanza.place);
        emitter_.raise(sync->start);
        emitter_.raise(MM_MetronomeIncrementStartEvent{nullptr, 0, 0, sync->stop_ns / ns_per_us,
                                                       TACTUS_CAUSE_SYNCHRONOUS});
        emitter_.advance_to(saturating_sum(emitter_.now(), sync->duration_ns));
        emitter_.raise(sync->end);
        MM_MetronomeIncrementEndEvent end{};
        end.heapFree = sync->end.heapFree;
        emitter_.raise(end);
        emitter_.raise(tactus_mutators_resumed_event{});
    }

    Emitter &at(const Stanza &stanza) {
        emitter_.advance_to(time_of(stanza));
        emitter_.move_to(stanza.place);
        return emitter_;
    }

    std::uint64_t time_of(const Stanza &stanza) {
        const std::uint64_t now = std::max(emitter_.now(), latest_);
        return stanza.wall_ms ? note_step(stanza, timeline_.place(*stanza.wall_ms, now))
                              : emitter_.now();
    }

    std::uint64_t note_step(const Stanza &stanza, Timeline::Moment moment) {
        if (moment.stepped_back) {
            emitter_.move_to(stanza.place);
            emitter_.raise(MM_NonMonotonicTimeEvent{nullptr, 0, 0, "wall clock"});
        }
        return moment.time;
    }

    Emitter &emitter_;
    Timeline timeline_{0, 0};
    std::uint64_t latest_ = 0; // of the stanzas that raise no event
    ForeignHeap heap_;
    ForeignPause pause_;
    std::uint64_t pause_start_ = 0;

    std::uint64_t last_id_ = 0;
    bool ids_skipped_ = false;
    bool loss_reported_ = false; // since the last pause began
};

} // namespace

std::unique_ptr<Run> start_openj9_run(Emitter &emitter, std::span<const Stanza> ahead,
                                      const std::string &version) {
    return std::make_unique<OpenJ9Run>(emitter, ahead, version);
}

} // namespace tactus::read
