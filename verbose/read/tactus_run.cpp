// A Tactus log holds every event as a record. Its stanzas only show whether any are missing.
#include "verbose/read/record_store.hpp"
#include "verbose/read/run.hpp"
#include "verbose/read/values.hpp"

#include <utility>

namespace tactus::read {
namespace {

using Entry = RecordStore::Entry;

class TactusRun final : public Run {
public:
    TactusRun(Emitter &emitter, std::span<const Stanza> ahead, const std::string &version,
              const std::atomic<bool> &stop)
        : emitter_(emitter), stop_(stop) {
        const auto first = std::ranges::find_if(ahead, &Stanza::as<Records>);
        const Records &records = *first->as<Records>();
        emitter_.set_clock(records.store->at(records.begin).timestamp());
        const bool has_settings = first->id != 0;
        emitter_.start_run(TACTUS_SOURCE_TACTUS, has_settings);
        if (!has_settings) {
            emitter_.initialized_without_settings(wall_clock({first, ahead.end()}), version);
            initialized_ = awaiting_increment_ = true;
            allocated_before_.reset();
        }
    }

    void take(Stanza &stanza) override {
        if (const auto *records = stanza.as<Records>()) {
            raise(*records, stanza.place);
        } else if (const auto *damage = stanza.as<Damage>()) {
            loss_reported_ = true;
            increments_ = unknown_count;
            awaiting_increment_ = awaiting_increment_ || damage->may_hold_records;
        } else if (stanza.id != 0) {
            check_nothing_is_missing(stanza);
        }
    }

    void end(bool finished, bool) override {
        const bool known = allocated_ && allocated_before_;
        emitter_.end_run(
            finished, known ? std::optional(saturating_difference(*allocated_, *allocated_before_))
                            : std::nullopt);
    }

private:
    static constexpr std::uint64_t unknown_count = std::uint64_t{1} << 62;

    // A stanza bears the time of the record before it.
    [[nodiscard]] std::int64_t wall_clock(std::span<const Stanza> ahead) const {
        std::uint64_t time = emitter_.now();
        for (const Stanza &stanza : ahead) {
            if (const auto *records = stanza.as<Records>()) {
                time = records->last_timestamp;
            } else if (stanza.wall_ms) {
                return static_cast<std::int64_t>(static_cast<std::uint64_t>(*stanza.wall_ms) *
                                                     ns_per_ms -
                                                 (time - emitter_.now()));
            }
        }
        return 0;
    }

    void raise(const Records &records, Place first_line) {
        for (std::size_t at = records.begin; at < records.end;) {
            Entry &entry = records.store->at(at);
            at += entry.bytes;
            records.store->prefetch(at);
            const Place place{first_line.file, first_line.line + entry.line};
            if (place.line != emitter_.place().line && initialized_ &&
                stop_.load(std::memory_order_relaxed)) {
                return;
            }
            emitter_.advance_to(entry.timestamp());
            emitter_.move_to(place);
            if (admit(entry)) {
                emitter_.dispatch(entry.event, entry.payload());
            }
        }
    }

    // Notes what the record tells of the run, and returns whether it is still to be raised.
    bool admit(Entry &entry) {
        switch (entry.event) {
        case J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START:
            awaiting_increment_ = false;
            pause_start_ = entry.timestamp();
            return true;
        case J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END:
            ++increments_;
            check_pause_is_new(entry.timestamp());
            return !awaiting_increment_;
        case TACTUS_HOOK_LOG_ORIGIN:
            if (!initialized_ && entry.as<tactus_log_origin_event>().nextId > 1) {
                allocated_before_.reset();
            }
            return !initialized_;
        case J9HOOK_MM_OMR_INITIALIZED:
            return !std::exchange(initialized_, true);
        case TACTUS_HOOK_LOG_GAP:
            raise_gap(entry.as<tactus_log_gap_event>());
            return false;
        case J9HOOK_MM_OMR_GC_CYCLE_START:
            return note_allocated(entry.as<MM_GCCycleStartEvent>().allocatedBytes);
        case J9HOOK_MM_PRIVATE_GC_POST_CYCLE_END:
            return note_allocated(entry.as<MM_GCPostCycleEndEvent>().allocatedBytes);
        case TACTUS_HOOK_SHUTDOWN:
            return note_allocated(entry.as<tactus_shutdown_event>().allocatedBytes);
        default:
            return true;
        }
    }

    // Lines that were pasted twice end with the latest pause again.
    void check_pause_is_new(std::uint64_t end) {
        const std::pair pause(pause_start_, end);
        if (pause == latest_pause_ && end > pause_start_) {
            emitter_.problem(emitter_.place(), TACTUS_PROBLEM_DAMAGED,
                             "this pause was read before, and counts twice");
        }
        latest_pause_ = std::max(latest_pause_, pause);
    }

    bool note_allocated(std::uint64_t since_start) {
        allocated_ = since_start;
        allocated_before_ = allocated_before_.value_or(since_start);
        return true;
    }

    void raise_gap(tactus_log_gap_event &gap) {
        const std::string count = gap.lostEvents == 0 ? "some" : std::to_string(gap.lostEvents);
        emitter_.dispatch(TACTUS_HOOK_LOG_GAP, &gap);
        emitter_.problem(emitter_.place(), TACTUS_PROBLEM_MISSING,
                         "the log's writer lost " + count + " events here");
        loss_reported_ = true;
        increments_ = unknown_count;
    }

    // Ids have no gaps, and a heartbeat counts pauses whose records came before it.
    void check_nothing_is_missing(const Stanza &stanza) {
        const bool skips_ids = last_id_ != 0 && stanza.id > last_id_ && stanza.id - last_id_ > 1;
        if (skips_ids && !loss_reported_) {
            emitter_.problem(stanza.place, TACTUS_PROBLEM_MISSING,
                             "stanzas are missing: ids jump from " + std::to_string(last_id_) +
                                 " to " + std::to_string(stanza.id));
            increments_ = unknown_count;
        }
        if (const auto *heartbeat = stanza.as<std::unique_ptr<Heartbeat>>()) {
            if (std::exchange(increments_, 0) < (*heartbeat)->event.quantumCount) {
                emitter_.problem(stanza.place, TACTUS_PROBLEM_MISSING,
                                 "the records of some of this heartbeat's pauses are missing");
            }
        }
        last_id_ = stanza.id;
        loss_reported_ = false;
    }

    Emitter &emitter_;
    const std::atomic<bool> &stop_;
    bool initialized_ = false;
    bool awaiting_increment_ = false; // a start may be lost, so the next end has no known length
    bool loss_reported_ = false;      // since the last id
    std::uint64_t last_id_ = 0;
    std::uint64_t pause_start_ = 0;
    std::pair<std::uint64_t, std::uint64_t> latest_pause_; // its start and end
    std::uint64_t increments_ = 0;                         // since the last heartbeat
    std::optional<std::uint64_t> allocated_;               // since the run began
    std::optional<std::uint64_t> allocated_before_ = 0;    // the log began
};

} // namespace

std::unique_ptr<Run> start_tactus_run(Emitter &emitter, std::span<const Stanza> ahead,
                                      const std::string &version, const std::atomic<bool> &stop) {
    return std::make_unique<TactusRun>(emitter, ahead, version, stop);
}

} // namespace tactus::read
