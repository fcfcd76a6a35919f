// Turns events into the text of a log. It reads no clock and does no I/O, and a document's text
// depends on nothing that is not in the document, which is why a replay gives the same bytes.
#pragma once

#include "verbose/format/records.hpp"
#include "verbose/write/heartbeat.hpp"
#include "verbose/write/stanzas.hpp"

#include <optional>

namespace tactus::verbose {

// What a log that starts late must be told of its heap.
struct HeapDescription {
    std::string initialized; // that event's record, or empty
    std::optional<tactus_settings_event> settings;
};

class Formatter {
public:
    // Prepares for a document that follows a time of not listening. A period of 0 is the default.
    void restart(const HeapDescription &heap, uint64_t heartbeat_ms);

    // Opens a document if none is. The payload of an initialized event is its record, as a C
    // string. If memory runs out it throws, and the text is as it was.
    void add(UDATA event, const void *payload);

    // For an event that cannot be written: keeps only what later documents repeat.
    void skip(UDATA event, const void *payload);
    void add_gap(uint64_t lost_events);

    void open_if_described(); // without waiting for an event
    void close();             // writes an empty document if none is open

    [[nodiscard]] bool in_pause() const { return holds_line() || document_.sync.has_value(); }
    [[nodiscard]] uint64_t cycles_in_document() const { return document_.cycles; }

    // Whole lines and stanzas. The caller erases what it has written out.
    std::string &text() { return text_; }

private:
    using Phase = format::Phase;

    // Lasts across the files of a run. An origin record carries it.
    struct Run {
        uint64_t next_id = 1;
        uint64_t cycle_id = 0;
        Phase phase = Phase::unknown;
        std::optional<uint64_t> last_cycle_start;
        uint64_t heartbeat_ms = 1000;
        std::optional<uint64_t> origin_time; // of the next document, when a replay has told it
        bool has_records = true;             // OpenJ9's events are too vague to be recorded
        bool has_settings = true;
    };

    struct Document {
        bool open = false;
        uint64_t cycles = 0;
        Heartbeat heartbeat;
        std::optional<Increment> increment;
        std::optional<SynchronousGC> sync;
        bool sync_ended = false;
        bool source_resumes = false; // it raises mutators-resumed, which then ends each line
        bool awaits_resume = false;
        bool follows_gap = false;
    };

    template <class Payload>
    void take(const Payload &payload);
    void take(const tactus_run_start_event &event);
    void take(const tactus_log_origin_event &event);
    void take(const tactus_problem_event &event);
    void take_initialized(const char *record);
    void describe(std::string_view record);

    void on(const MM_MetronomeTriggerStartEvent &event);
    void on(const MM_MetronomeTriggerEndEvent &event);
    void on(const MM_GCCycleStartEvent &event);
    void on(const MM_GCPostCycleEndEvent &event);
    void on(const MM_MetronomeIncrementStartEvent &event);
    void on(const MM_MetronomeIncrementEndEvent &event);
    void on(const MM_MetronomeSynchronousGCStartEvent &event);
    void on(const MM_MetronomeSynchronousGCEndEvent &event);
    void on(const MM_MarkStartEvent &event);
    void on(const MM_ClassUnloadingStartEvent & /*event*/) { run_.phase = Phase::classunload; }
    void on(const MM_SweepStartEvent & /*event*/) { run_.phase = Phase::sweep; }
    void on(const MM_SweepEndEvent & /*event*/) { run_.phase = Phase::postcollect; }
    void on(const MM_OutOfMemoryEvent &event);
    void on(const MM_UtilizationTrackerOverflowEvent &event);
    void on(const MM_NonMonotonicTimeEvent &event);
    void on(const tactus_mutators_resumed_event &event);
    void on(const tactus_settings_event &event);
    void on(const tactus_shutdown_event & /*event*/) { end_heartbeat(); }
    void on(const tactus_heartbeat_summary_event &event);
    void on(const tactus_log_gap_event &event);
    void on(const auto & /*event*/) {} // its record is all

    template <class Write>
    void all_or_nothing(Write &&write);
    void open();
    void begin_run();
    void end_heartbeat();
    void end_synchronous_gc(const Increment &pause);
    uint64_t time_since(uint64_t start_ns);

    [[nodiscard]] bool holds_line() const { return document_.increment || document_.awaits_resume; }
    void record(const auto &payload);
    void end_line();
    Xml stanza();
    Stamp next_stamp();
    [[nodiscard]] uint64_t wall_clock_ns() const;
    [[nodiscard]] uint64_t heartbeat_ms() const;

    std::string text_;
    format::RecordEncoder line_;
    uint64_t now_ = 0; // the latest event's time
    uint64_t configured_heartbeat_ms_ = 0;
    Run run_;
    Document document_;
    std::optional<MM_InitializedEvent> heap_;
    format::RecordDecoder heap_texts_; // owns what `heap_` points to
};

} // namespace tactus::verbose
