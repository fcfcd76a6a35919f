// What the reader keeps of each stanza. Parsing makes these with no knowledge of their neighbours,
// so it can run on any thread; a run then turns them into events, in order.
#pragma once

#include <tactus/events.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tactus::read {

class RecordStore;

struct Place {
    const char *file = "";
    std::uint64_t line = 0;
};

// Framing

struct Header {
    std::string version;
    bool has_namespace;
};
struct Footer {};
struct FormatVersion {
    std::uint64_t number;
};
struct Damage {
    tactus_problem_kind kind;
    std::string message;
    bool may_hold_records = true;
};

// Consecutive lines of Tactus's records. Only a line that opens a document has an id.
struct Records {
    std::shared_ptr<RecordStore> store; // its block empties it when it is parsed again
    std::size_t begin, end;
    std::uint64_t last_timestamp;
    std::optional<std::uint64_t> epoch; // the wall clock at time 0, which tells processes apart
};

// The payload's pointers lead into this object.
struct Settings {
    MM_InitializedEvent event{};
    std::string policy, architecture, os, os_version, page_type, requested_page_type;
    std::vector<std::string> options;
    std::vector<const char *> option_pointers;
};

// Stop-the-world policies

struct PauseStart {
    std::optional<std::uint64_t> interval_ns, stop_ns;
    std::string last_thread;
};
struct PauseEnd {
    std::uint64_t duration_ns;
};
struct Cause {
    tactus_pause_cause cause;
    std::string reason;
    std::uint64_t requested_bytes = 0;
};
struct CycleKind {
    tactus_cycle_type type = TACTUS_CYCLE_OTHER;
    std::string name;
};
struct CycleStart {
    CycleKind kind;
};
struct CycleEnd {
    CycleKind kind;
};
struct CollectionStart {
    tactus_cycle_type type;
    tactus_heap_use heap;
};
struct CollectionEnd {
    CycleKind kind;
    std::uint64_t duration_ns;
    tactus_heap_use heap;
};
struct Allocated {
    std::uint64_t bytes;
};
struct AllocationUnsatisfied {
    std::uint64_t requested_bytes;
};
struct AllocationEnd {
    bool succeeded;
};

template <class Kind>
concept OnlyInPause =
    std::is_same_v<Kind, Cause> || std::is_same_v<Kind, CollectionStart> ||
    std::is_same_v<Kind, CollectionEnd> || std::is_same_v<Kind, Allocated> ||
    std::is_same_v<Kind, AllocationUnsatisfied> || std::is_same_v<Kind, AllocationEnd>;

struct ConcurrentWork {};
struct CopyFailed {};
struct ExcessiveGC {
    bool fatal;
};

// Metronome

struct Heartbeat {
    tactus_heartbeat_summary_event event{};
    std::string quantum_type;
};
struct SyncGC {
    std::uint64_t duration_ns, stop_ns;
    MM_MetronomeSynchronousGCStartEvent start;
    MM_MetronomeSynchronousGCEndEvent end;
};
struct TriggerStart {};
struct TriggerEnd {};
struct OutOfMemory {
    std::uint64_t space;
    std::string space_name;
};
struct TrackerOverflow {
    std::uint64_t tracker, slices, cursor;
};
struct ClockError {
    std::string clock;
};
struct EventsLost {};

struct Other {}; // tells only its id and time

struct Stanza {
    using Detail =
        std::variant<Other, Header, Footer, FormatVersion, Damage, Records,
                     std::unique_ptr<Settings>, PauseStart, PauseEnd, Cause, CycleStart, CycleEnd,
                     CollectionStart, CollectionEnd, Allocated, AllocationUnsatisfied,
                     AllocationEnd, ConcurrentWork, CopyFailed, ExcessiveGC,
                     std::unique_ptr<Heartbeat>, std::unique_ptr<SyncGC>, TriggerStart, TriggerEnd,
                     OutOfMemory, TrackerOverflow, ClockError, EventsLost>;

    Place place;
    std::uint64_t id = 0;                // 0 when it has none
    std::optional<std::int64_t> wall_ms; // local time
    Detail detail;

    template <class Kind>
    [[nodiscard]] const Kind *as() const {
        return std::get_if<Kind>(&detail);
    }
};

template <class... Handlers>
struct Overloaded : Handlers... {
    using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

} // namespace tactus::read
