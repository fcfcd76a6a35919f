#include "verbose/read/elements.hpp"

#include "verbose/format/names.hpp"
#include "verbose/read/attributes.hpp"

#include <algorithm>
#include <array>

namespace tactus::read {
namespace {

using Detail = Stanza::Detail;

tactus_cycle_type cycle_type(Attributes element) {
    // In the order of tactus_cycle_type.
    constexpr std::array<std::string_view, TACTUS_CYCLE_EPSILON + 1> names = {
        "",       "global", "scavenge", "partial gc", "global mark phase", "global garbage collect",
        "epsilon"};
    const auto *name = std::ranges::find(names, element.word("type"));
    return static_cast<tactus_cycle_type>(name == names.end() ? 0 : name - names.begin());
}

CycleKind cycle_kind(Attributes element) { return {cycle_type(element), element.text("type")}; }

tactus_heap_use heap_use(Attributes collection) {
    const Attributes memory = collection.child("mem-info");
    if (!memory) {
        return {};
    }
    const std::uint64_t total = memory.number("total");
    return {saturating_difference(total, memory.number("free")), total};
}

Detail read_pause_start(Attributes element) {
    const Attributes response = element.child("response-info");
    return PauseStart{element.duration_if_any("intervalms"), response.duration_if_any("timems"),
                      response.text("lastname")};
}

Detail read_warning(Attributes warning) {
    const std::string_view details = warning.word("details");
    if (details.starts_with("excessive gc activity detected")) {
        return ExcessiveGC{details.contains("will fail on allocate")};
    }
    if (details.starts_with("clock error detected")) {
        return ClockError{"high-resolution clock"};
    }
    if (details.starts_with(format::gap_warning)) {
        return EventsLost{};
    }
    if (details.contains("aborted") && details.contains("insufficient free space")) {
        return CopyFailed{};
    }
    return Other{};
}

// Gives the last warning that means anything.
Detail read_warnings_in(Attributes element) {
    Detail found;
    for (Attributes warning = element.child("warning"); warning;
         warning = warning.next("warning")) {
        if (Detail detail = read_warning(warning); !std::holds_alternative<Other>(detail)) {
            found = std::move(detail);
        }
    }
    return found;
}

Detail read_operation(Attributes operation) {
    const std::string_view type = operation.word("type");
    if (type == "heartbeat") {
        return read_heartbeat(operation);
    }
    if (type == "syncgc") {
        return read_sync_gc(operation);
    }
    return operation.child("copy-failed") ? CopyFailed{} : read_warnings_in(operation);
}

template <class Kind>
Detail plain(Attributes) {
    return Kind{};
}

template <tactus_pause_cause cause>
Detail caused_by(Attributes element) {
    return Cause{cause, element.text("reason")};
}

// The commonest come first.
constexpr Element elements[] = {
    {"gc-op", false, read_operation},
    {"exclusive-start", true, read_pause_start},
    {"exclusive-end", true,
     [](Attributes element) -> Detail { return PauseEnd{element.duration("durationms")}; }},
    {"cycle-start", true,
     [](Attributes element) -> Detail { return CycleStart{cycle_kind(element)}; }},
    {"cycle-end", true, [](Attributes element) -> Detail { return CycleEnd{cycle_kind(element)}; }},
    {"gc-start", true,
     [](Attributes element) -> Detail {
         return CollectionStart{cycle_type(element), heap_use(element)};
     }},
    {"gc-end", true,
     [](Attributes element) -> Detail {
         return CollectionEnd{cycle_kind(element), element.duration_or_zero("durationms"),
                              heap_use(element)};
     }},
    {"allocation-stats", true,
     [](Attributes element) -> Detail { return Allocated{element.number("totalBytes")}; }},
    {"af-start", true,
     [](Attributes element) -> Detail {
         return Cause{TACTUS_PAUSE_ALLOCATION, element.text("type"),
                      element.number_or_zero("totalBytesRequested")};
     }},
    {"af-end", true,
     [](Attributes element) -> Detail {
         return AllocationEnd{element.word("success") != "false"};
     }},
    {"allocation-satisfied", true, plain<Other>},
    {"allocation-unsatisfied", true,
     [](Attributes element) -> Detail {
         return AllocationUnsatisfied{element.number_or_zero("bytesRequested")};
     }},
    {"allocation-taxation", true, caused_by<TACTUS_PAUSE_TAXATION>},
    {"sys-start", true, caused_by<TACTUS_PAUSE_EXPLICIT>},
    {"sys-end", true, plain<Other>},
    {"cycle-continue", true, plain<Other>},
    {"percolate-collect", true, plain<Other>},
    {"concurrent-kickoff", true, plain<ConcurrentWork>},
    {"concurrent-start", true, plain<Other>},
    {"concurrent-end", true, plain<ConcurrentWork>},
    {"concurrent-halted", true, plain<Other>},
    {"concurrent-aborted", true, plain<Other>},
    {"concurrent-global-final", true, caused_by<TACTUS_PAUSE_CONCURRENT>},
    {"concurrent-collection-start", true, caused_by<TACTUS_PAUSE_CONCURRENT>},
    {"concurrent-collection-end", true, plain<Other>},
    {"trigger-start", true, plain<TriggerStart>},
    {"trigger-end", true, plain<TriggerEnd>},
    {"out-of-memory", true,
     [](Attributes element) -> Detail {
         return OutOfMemory{element.address("memorySpaceAddress"), element.text("memorySpaceName")};
     }},
    {"utilization-tracker-overflow", true,
     [](Attributes element) -> Detail {
         return TrackerOverflow{element.address("utilizationTrackerAddress"),
                                element.address("timeSliceDurationArrayAddress"),
                                element.number_or_zero("timeSliceCursor")};
     }},
    {"non-monotonic-time", true,
     [](Attributes element) -> Detail { return ClockError{element.text("timerDescription")}; }},
    {"initialized", true, read_settings},
    {"heap-resize", false, plain<Other>},
    {"event", false, read_warnings_in},
    {"warning", false, read_warning},
};

// Every name in a log is looked up, and few are known, so most must fail at the first step.
constexpr auto elements_by_size = [] {
    constexpr std::size_t longest_name = 28;
    constexpr std::size_t most_of_one_size = 6;
    std::array<std::array<const Element *, most_of_one_size + 1>, longest_name + 1> table{};
    for (const Element &element : elements) {
        *std::ranges::find(table.at(element.name.size()), nullptr) = &element;
    }
    return table;
}();

} // namespace

const Element *find_element(std::string_view name) {
    if (name.size() >= elements_by_size.size()) {
        return nullptr;
    }
    for (const Element *element : elements_by_size[name.size()]) {
        if (element == nullptr || (element->name[0] == name[0] && element->name == name)) {
            return element;
        }
    }
    return nullptr;
}

Stanza read_stanza(const Element &element, pugi::xml_node node) {
    BadAttribute bad;
    const Attributes attributes(node, bad);
    Stanza stanza{{}, 0, {}, element.read(attributes)};
    // An <event> with no warning of ours may be another program's.
    if (element.name != "event" || stanza.as<Other>() == nullptr) {
        stanza.id = attributes.number_or_zero("id");
        stanza.wall_ms = attributes.time_if_any("timestamp");
    }
    if (bad.name == nullptr) {
        return stanza;
    }
    std::string message = as_tag(element.name) + " has no valid " + bad.name;
    return {{}, 0, {}, Damage{TACTUS_PROBLEM_DAMAGED, std::move(message), false}};
}

} // namespace tactus::read
