// The stanzas that hold many values: the settings, and Metronome's heartbeat and synchronous GC.
#include "verbose/format/names.hpp"
#include "verbose/format/options.hpp"
#include "verbose/read/attributes.hpp"
#include "verbose/read/elements.hpp"

#include <algorithm>

namespace tactus::read {
namespace {

// The children that a heartbeat and a synchronous GC share.
template <class Event>
void read_counts(Attributes operation, Event &event) {
    const Attributes unloaded = operation.child("classunload-info");
    event.classLoadersUnloaded = unloaded.number_or_zero("classloadersunloaded");
    event.classesUnloaded = unloaded.number_or_zero("classesunloaded");
    event.anonymousClassesUnloaded = unloaded.number_or_zero("anonymousclassesunloaded");

    const auto references = [&](const char *type) {
        return operation.child("references", "type", type);
    };
    const Attributes soft = references("soft");
    event.softReferenceClearCount = soft.number_or_zero("cleared");
    event.softReferenceThreshold = soft.number_or_zero("maxThreshold");
    event.dynamicSoftReferenceThreshold = soft.number_or_zero("dynamicThreshold");
    event.weakReferenceClearCount = references("weak").number_or_zero("cleared");
    event.phantomReferenceClearCount = references("phantom").number_or_zero("cleared");
    event.finalizableCount = operation.child("finalization").number_or_zero("enqueued");

    const Attributes overflow = operation.child("work-packet-overflow");
    event.workPacketOverflowCount = overflow.number_or_zero("packetCount");
    event.objectOverflowCount = overflow.number_or_zero("directObjectCount");
}

// When it has lost a quantum's time, OpenJ9 writes 2^64-1 for a minimum.
std::uint64_t minimum_ns(Attributes times, std::uint64_t maximum_ns) {
    return std::min(times.duration_if_any("minTimeMs").value_or(maximum_ns), maximum_ns);
}

// Reads <attribute name="..." value="..."/> children. One that is malformed counts as absent.
class SettingGroup {
public:
    explicit SettingGroup(Attributes group) : group_(group) {}

    std::uint64_t number(const char *name) const {
        return parse_number(group_.child("attribute", "name", name).word("value")).value_or(0);
    }
    const char *text(const char *name, std::string &storage) const {
        storage = group_.child("attribute", "name", name).text("value");
        return storage.c_str();
    }

private:
    Attributes group_;
};

void read_options(Attributes arguments, Settings &settings) {
    for (Attributes argument = arguments.child("vmarg"); argument;
         argument = argument.next("vmarg")) {
        // A script that quotes too much passes several arguments as one.
        const std::string_view name = argument.word("name");
        const std::string_view option = name.substr(0, name.find_first_of(" \t\r\n"));
        if (format::is_collector_option(option)) {
            settings.options.push_back(as_utf8(option));
        }
    }
    for (const std::string &option : settings.options) {
        settings.option_pointers.push_back(option.c_str());
    }
    settings.event.vmargs = settings.option_pointers.data();
    settings.event.vmargCount = settings.option_pointers.size();
}

} // namespace

Stanza::Detail read_settings(Attributes initialized) {
    initialized.number("id"); // which the format of before 2011 lacks
    auto settings = std::make_unique<Settings>();
    MM_InitializedEvent &event = settings->event;

    const SettingGroup heap(initialized);
    event.gcPolicy = heap.text("gcPolicy", settings->policy);
    event.maxHeapSize = heap.number("maxHeapSize");
    event.softMaxHeapSize = heap.number("softMx");
    event.initialHeapSize = heap.number("initialHeapSize");
    event.compressedPointersShift = heap.number("compressedRefsShift");
    event.heapPageSize = heap.number("pageSize");
    event.heapPageType = heap.text("pageType", settings->page_type);
    event.heapRequestedPageSize = heap.number("requestedPageSize");
    event.heapRequestedPageType = heap.text("requestedPageType", settings->requested_page_type);
    event.gcThreads = heap.number("gcthreads");
    event.numaNodes = heap.number("numaNodes");

    const SettingGroup region(initialized.child("region"));
    event.regionSize = region.number("regionSize");
    event.regionCount = region.number("regionCount");
    event.arrayletLeafSize = region.number("arrayletLeafSize");

    const SettingGroup metronome(initialized.child("metronome"));
    event.beat = metronome.number("beatsPerMeasure");
    event.timeWindow = metronome.number("timeInterval");
    event.targetUtilization = metronome.number("targetUtilization");
    event.gcTrigger = metronome.number("trigger");
    event.headRoom = metronome.number("headRoom");

    const SettingGroup system(initialized.child("system"));
    event.physicalMemory = system.number("physicalMemory");
    event.usableMemory = system.number("addressablePhysicalMemory");
    event.numCPUs = system.number("numCPUs");
    event.activeCPUs = system.number("numCPUs active");
    event.architecture = system.text("architecture", settings->architecture);
    event.os = system.text("os", settings->os);
    event.osVersion = system.text("osVersion", settings->os_version);

    read_options(initialized.child("vmargs"), *settings);
    return settings;
}

Stanza::Detail read_heartbeat(Attributes operation) {
    auto heartbeat = std::make_unique<Heartbeat>();
    tactus_heartbeat_summary_event &event = heartbeat->event;

    const Attributes quanta = operation.child("quanta");
    heartbeat->quantum_type = quanta.text("quantumType");
    event.quantumType = heartbeat->quantum_type.c_str();
    event.quantumCount = quanta.number("quantumCount");
    event.meanNs = quanta.duration("meanTimeMs");
    event.maxNs = quanta.duration("maxTimeMs");
    event.minNs = minimum_ns(quanta, event.maxNs);
    event.maxTimestampNs = quanta.duration_or_zero("maxTimestampMs");

    const Attributes stopping = operation.child("exclusiveaccess-info");
    event.meanStopNs = stopping.duration_or_zero("meanTimeMs");
    event.maxStopNs = stopping.duration_or_zero("maxTimeMs");
    event.minStopNs = minimum_ns(stopping, event.maxStopNs);

    const Attributes free = operation.child("free-mem");
    event.meanFreeBytes = free.number_or_zero("meanBytes");
    event.maxFreeBytes = free.number_or_zero("maxBytes");
    event.minFreeBytes = std::min<UDATA>(free.number_or_zero("minBytes"), event.maxFreeBytes);

    const Attributes sweep = operation.child("nondeterministic-sweep");
    event.nonDeterministicSweepCount = sweep.number_or_zero("totalRegions");
    event.nonDeterministicSweepConsecutive = sweep.number_or_zero("maxRegions");
    event.nonDeterministicSweepDelay = sweep.duration_or_zero("maxTimeMs") / ns_per_us;

    const Attributes priority = operation.child("thread-priority");
    event.maxPriority = priority.number_or_zero("maxPriority");
    event.minPriority = std::min<UDATA>(priority.number_or_zero("minPriority"), event.maxPriority);

    read_counts(operation, event);
    return heartbeat;
}

Stanza::Detail read_sync_gc(Attributes operation) {
    auto sync = std::make_unique<SyncGC>();
    const Attributes info = operation.child("syncgc-info");
    sync->duration_ns = operation.duration("timems");
    sync->stop_ns = info.duration_or_zero("exclusiveaccessTimeMs");

    const auto &reasons = format::reason_names;
    const auto *reason = std::ranges::find(reasons, info.word("reason"));
    sync->start.reason = static_cast<UDATA>(reason == reasons.end() ? 0 : reason - reasons.begin());
    sync->start.reasonParameter = info.number_or_zero("totalBytesRequested");

    const Attributes free = operation.child("free-mem-delta");
    sync->start.heapFree = free.number_or_zero("bytesBefore");
    sync->end.heapFree = free.number_or_zero("bytesAfter");
    read_counts(operation, sync->end);
    return sync;
}

} // namespace tactus::read
