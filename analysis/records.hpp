// What a Tracker makes of the events: whole pauses, cycles and runs, alike for every collector.
//
// Times lie on one timeline, which starts with the first run and lays the runs end to end. Text
// comes from the log as it is, so whatever prints it must escape it. Unless a field says otherwise,
// a string_view lives as long as the tracker.
#pragma once

#include "analysis/units.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tactus::analysis {

struct Place {
    std::string_view file; // empty for a live heap; lives as long as the replay
    std::uint64_t line = 0;
};

// A phase or a kind of collection. Ids are small and dense, to index tables.
struct Kind {
    static constexpr std::size_t limit = 32;

    std::size_t id = 0;
    std::string_view name;
};

// What a real-time collector was asked to hold. All 0 for other collectors.
struct Targets {
    Ns quantum = 0;
    Ns window = 0;
    double utilization = 0;
};

struct Run {
    std::uint64_t number = 0;
    bool from_tactus = false;
    bool finished = false;
    std::string policy, version, system;
    std::vector<std::string> options; // the collector's own
    Targets targets;
    Bytes max_heap = 0;        // 0 when unknown
    Ns wall_start = 0;         // the log's local time at `start`, since 1970
    Ns start = 0, end = 0;     // `end` is the latest event so far
    Ns from = 0, to = forever; // the selected range
    std::optional<Bytes> allocated;

    [[nodiscard]] Ns selected_time() const {
        return minus(std::min(end, to), std::max(start, from));
    }
    [[nodiscard]] bool is_selected() const { return end >= from && start < to; }
    [[nodiscard]] bool has_option(std::string_view start_of_it) const {
        return std::ranges::any_of(
            options, [&](std::string_view option) { return option.starts_with(start_of_it); });
    }
};

enum class Cause {
    unknown,
    scheduled,   // a real-time collector's ordinary increment
    behind,      // an increment beyond the utilisation target
    donated,     // the host gave this time
    stress,      // stress mode, or a test's single step
    heap_full,   // a synchronous GC for an allocation that did not fit
    explicit_gc, // the program asked
    shutdown,
    allocation, // the routine pause of a stop-the-world collector
    concurrent, // the start or end of a concurrent phase
    vm_request,
};

constexpr std::string_view name_of(Cause cause) {
    constexpr std::string_view names[] = {"unknown",    "scheduled",        "behind",    "donated",
                                          "stress",     "heap full",        "explicit",  "shutdown",
                                          "allocation", "concurrent phase", "VM request"};
    return names[static_cast<std::size_t>(cause)];
}

struct Pause {
    Ns start = 0, duration = 0;
    std::optional<Ns> time_to_stop; // just before `start`
    Kind kind;                      // the phase in which it began, or its kind of collection
    Cause cause = Cause::unknown;
    bool synchronous = false;
    std::optional<Ns> collecting;      // the part spent collecting, where the log tells it apart
    std::optional<std::uint64_t> work; // roughly, objects visited
    std::optional<Bytes> used_before, used_after;
    std::string_view last_thread; // the last to stop; valid only during the call
    Place place;

    [[nodiscard]] Ns end() const { return plus(start, duration); }
    [[nodiscard]] Ns stop() const { return time_to_stop.value_or(0); }
};

// OpenJ9's summary of several quanta, which cannot be told apart.
struct Heartbeat {
    Ns start = 0, end = 0; // the quanta lie somewhere between
    Kind kind;
    std::uint64_t count = 0;
    Ns total = 0, mean = 0, longest = 0;
    Ns total_stop = 0, longest_stop = 0;
    std::optional<Bytes> least_used, most_used;
    Place place;
};

struct Cycle {
    Ns start = 0, end = 0;
    Kind kind;
    bool whole_heap = false;
    bool young = false;       // it passed over old objects, so `live` is only an upper bound
    bool fell_behind = false; // it took extra increments, or a synchronous GC for lack of room
    std::uint64_t pauses = 0;
    Ns paused = 0, longest = 0;
    std::optional<Bytes> used_before;
    std::optional<Bytes> used_after;
    std::optional<Bytes> live; // `used_after` less what was allocated meanwhile, if known
    Place place;
};

// The heap just after a collection.
struct HeapUse {
    Ns time = 0;
    Bytes used = 0;
    std::optional<Bytes> size; // the memory that the heap then held
};

struct Allocation {
    Ns start = 0, end = 0;
    Bytes bytes = 0;
};

struct Incident {
    enum class Type { out_of_memory, excessive_gc, fatal_excessive_gc, clock_went_back };

    Type type = Type::out_of_memory;
    Ns time = 0;
    Place place;

    [[nodiscard]] bool is_out_of_memory() const {
        return type == Type::out_of_memory || type == Type::fatal_excessive_gc;
    }
};

constexpr std::string_view name_of(Incident::Type type) {
    constexpr std::string_view names[] = {"out of memory", "excessive GC", "fatal excessive GC",
                                          "clock went back"};
    return names[static_cast<std::size_t>(type)];
}

// A place where the log may lack events.
struct Problem {
    std::string file;
    std::uint64_t line = 0; // 0 for the whole file
    std::string message;
};

// Receives the records that lie in the selected range, and every run and problem.
class Observer {
public:
    Observer() = default;
    Observer(const Observer &) = delete;
    Observer &operator=(const Observer &) = delete;
    virtual ~Observer() = default;

    // The run stays in place, and is kept up to date, until on_run_end returns.
    virtual void on_run_start(const Run &) {}
    virtual void on_settings(const Run &) {}
    virtual void on_run_end(const Run &) {}

    virtual void on_pause(const Pause &) {}
    virtual void on_heartbeat(const Heartbeat &) {}
    virtual void on_cycle(const Cycle &) {}
    virtual void on_unfinished_cycle(const Cycle &) {} // its end is that of its latest pause
    virtual void on_heap_use(const HeapUse &) {}
    virtual void on_allocation(const Allocation &) {}
    virtual void on_incident(const Incident &) {}
    virtual void on_problem(const Problem &) {}
};

} // namespace tactus::analysis
