#include "verbose/write/stanzas.hpp"

#include "verbose/format/records.hpp"
#include "verbose/write/heartbeat.hpp"

#include <span>

namespace tactus::verbose {
namespace {

using format::logged_text;

constexpr size_t max_vmarg_bytes = 127;

void attribute(Xml &xml, std::string_view name, const auto &value) {
    xml.empty("attribute", "name", name, "value", value);
}

std::string_view truth(bool value) { return value ? "true" : "false"; }

void write_heap_attributes(Xml &xml, const MM_InitializedEvent &heap) {
    attribute(xml, "gcPolicy", logged_text(heap.gcPolicy));
    attribute(xml, "maxHeapSize", Hex{heap.maxHeapSize});
    if (heap.softMaxHeapSize != 0) {
        attribute(xml, "softMx", Hex{heap.softMaxHeapSize});
    }
    attribute(xml, "initialHeapSize", Hex{heap.initialHeapSize});
    attribute(xml, "compressedRefs", truth(heap.compressedPointersShift != 0));
    if (heap.compressedPointersShift != 0) {
        attribute(xml, "compressedRefsDisplacement", Hex{0});
        attribute(xml, "compressedRefsShift", Hex{heap.compressedPointersShift});
    }
    attribute(xml, "pageSize", Hex{heap.heapPageSize});
    attribute(xml, "pageType", logged_text(heap.heapPageType));
    attribute(xml, "requestedPageSize", Hex{heap.heapRequestedPageSize});
    attribute(xml, "requestedPageType", logged_text(heap.heapRequestedPageType));
    attribute(xml, "gcthreads", heap.gcThreads);
    attribute(xml, "packetListSplit", "1");
    attribute(xml, "splitFreeListSplitAmount", "1");
    attribute(xml, "numaNodes", heap.numaNodes);
}

void write_classes(Xml &xml, UDATA loaders, UDATA classes, UDATA anonymous) {
    if (loaders != 0 || classes != 0) {
        xml.empty("classunload-info", "classloadersunloaded", loaders, "classesunloaded", classes,
                  "anonymousclassesunloaded", anonymous);
    }
}

void write_references(Xml &xml, const auto &counts) {
    if (counts.softReferenceClearCount != 0) {
        xml.empty("references", "type", "soft", "cleared", counts.softReferenceClearCount,
                  "dynamicThreshold", counts.dynamicSoftReferenceThreshold, "maxThreshold",
                  counts.softReferenceThreshold);
    }
    if (counts.weakReferenceClearCount != 0) {
        xml.empty("references", "type", "weak", "cleared", counts.weakReferenceClearCount);
    }
    if (counts.phantomReferenceClearCount != 0) {
        xml.empty("references", "type", "phantom", "cleared", counts.phantomReferenceClearCount);
    }
    if (counts.finalizableCount != 0) {
        xml.empty("finalization", "enqueued", counts.finalizableCount);
    }
}

void write_overflows(Xml &xml, const auto &counts) {
    if (counts.workPacketOverflowCount != 0 || counts.objectOverflowCount != 0) {
        xml.empty("work-packet-overflow", "packetCount", counts.workPacketOverflowCount,
                  "directObjectCount", counts.objectOverflowCount);
    }
}

} // namespace

void write_initialized(Xml xml, Stamp stamp, const MM_InitializedEvent &heap) {
    xml.open("initialized", "id", stamp.id, "timestamp", stamp.time);
    write_heap_attributes(xml, heap);

    xml.open("region");
    attribute(xml, "regionSize", heap.regionSize);
    attribute(xml, "regionCount", heap.regionCount);
    attribute(xml, "arrayletLeafSize", heap.arrayletLeafSize);
    xml.close("region");

    xml.open("metronome");
    attribute(xml, "beatsPerMeasure", heap.beat);
    attribute(xml, "timeInterval", heap.timeWindow);
    attribute(xml, "targetUtilization", heap.targetUtilization);
    attribute(xml, "trigger", Hex{heap.gcTrigger});
    attribute(xml, "headRoom", Hex{heap.headRoom});
    xml.close("metronome");

    xml.open("system");
    attribute(xml, "physicalMemory", heap.physicalMemory);
    attribute(xml, "addressablePhysicalMemory", heap.usableMemory);
    attribute(xml, "container memory limit set",
              truth(heap.usableMemory != 0 && heap.usableMemory < heap.physicalMemory));
    attribute(xml, "numCPUs", heap.numCPUs);
    attribute(xml, "numCPUs active", heap.activeCPUs);
    attribute(xml, "architecture", logged_text(heap.architecture));
    attribute(xml, "os", logged_text(heap.os));
    attribute(xml, "osVersion", logged_text(heap.osVersion));
    xml.close("system");

    xml.open("vmargs");
    for (const char *option : std::span(heap.vmargs, heap.vmargCount)) {
        xml.empty("vmarg", "name", Abridged{logged_text(option), max_vmarg_bytes});
    }
    xml.close("vmargs");
    xml.close("initialized");
    xml.blank_line();
}

void write_heartbeat(Xml xml, Stamp stamp, const tactus_heartbeat_summary_event &beat) {
    using Ms = Milliseconds;
    xml.open("gc-op", "id", stamp.id, "type", "heartbeat", "contextid", stamp.cycle_id, "timestamp",
             stamp.time);
    xml.empty("quanta", "quantumCount", beat.quantumCount, "quantumType",
              logged_text(beat.quantumType), "minTimeMs", Ms{beat.minNs}, "meanTimeMs",
              Ms{beat.meanNs}, "maxTimeMs", Ms{beat.maxNs}, "maxTimestampMs",
              Ms{beat.maxTimestampNs});
    xml.empty("exclusiveaccess-info", "minTimeMs", Ms{beat.minStopNs}, "meanTimeMs",
              Ms{beat.meanStopNs}, "maxTimeMs", Ms{beat.maxStopNs});
    write_classes(xml, beat.classLoadersUnloaded, beat.classesUnloaded,
                  beat.anonymousClassesUnloaded);
    write_references(xml, beat);
    write_overflows(xml, beat);
    if (beat.nonDeterministicSweepCount != 0) {
        xml.empty("nondeterministic-sweep", "maxTimeMs", Ms{beat.nonDeterministicSweepDelay * 1000},
                  "totalRegions", beat.nonDeterministicSweepCount, "maxRegions",
                  beat.nonDeterministicSweepConsecutive);
    }
    xml.empty("free-mem", "type", "heap", "minBytes", beat.minFreeBytes, "meanBytes",
              beat.meanFreeBytes, "maxBytes", beat.maxFreeBytes);
    xml.empty("thread-priority", "maxPriority", beat.maxPriority, "minPriority", beat.minPriority);
    xml.close("gc-op");
}

void write_synchronous_gc(Xml xml, Stamp stamp, const SynchronousGC &gc) {
    xml.open("gc-op", "id", stamp.id, "type", "syncgc", "timems", Milliseconds{gc.pause_ns},
             "contextid", stamp.cycle_id, "timestamp", stamp.time);
    const auto write_info = [&](const auto &...request) {
        const UDATA reason = gc.start.reason < format::reason_names.size() ? gc.start.reason : 0;
        xml.empty("syncgc-info", "reason", format::reason_names[reason], request...,
                  "exclusiveaccessTimeMs", Milliseconds{gc.stop_ns}, "threadPriority",
                  thread_priority);
    };
    if (gc.start.reason == OUT_OF_MEMORY_TRIGGER) {
        write_info("totalBytesRequested", gc.start.reasonParameter);
    } else {
        write_info();
    }
    xml.empty("free-mem-delta", "type", "heap", "bytesBefore", gc.start.heapFree, "bytesAfter",
              gc.end.heapFree);
    write_overflows(xml, gc.end);
    write_classes(xml, gc.end.classLoadersUnloaded - gc.start.classLoadersUnloaded,
                  gc.end.classesUnloaded - gc.start.classesUnloaded,
                  gc.end.anonymousClassesUnloaded - gc.start.anonymousClassesUnloaded);
    write_references(xml, gc.end);
    xml.close("gc-op");
}

} // namespace tactus::verbose
