// Each record's letter and fields, listed once for both directions.
//
// Record<Payload>::fields passes the fields after the timestamp to `visit`, in the log's order.
// Those that are usually zero come last, because trailing zeros are not written.
#pragma once

#include <tactus/events.h>

namespace tactus::format {

// X(letter, constant, Payload, fields of `e`...)
// clang-format off
#define TACTUS_RECORDS(X) \
    X('I', J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START, MM_MetronomeIncrementStartEvent, \
      visit(e.exclusiveAccessTime, e.cause)) \
    X('i', J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END, MM_MetronomeIncrementEndEvent, \
      visit(e.heapFree, e.workDone, e.softReferenceThreshold, e.dynamicSoftReferenceThreshold, \
            e.weakReferenceClearCount, e.softReferenceClearCount, e.phantomReferenceClearCount, \
            e.finalizableCount, e.classLoadersUnloaded, e.classesUnloaded, \
            e.anonymousClassesUnloaded, e.workPacketOverflowCount, e.objectOverflowCount, \
            e.nonDeterministicSweepCount, e.nonDeterministicSweepConsecutive, \
            e.nonDeterministicSweepDelay, e.immortalFree)) \
    X('R', TACTUS_HOOK_MUTATORS_RESUMED, tactus_mutators_resumed_event, visit()) \
    X('T', J9HOOK_MM_PRIVATE_METRONOME_TRIGGER_START, MM_MetronomeTriggerStartEvent, visit()) \
    X('t', J9HOOK_MM_PRIVATE_METRONOME_TRIGGER_END, MM_MetronomeTriggerEndEvent, visit()) \
    X('C', J9HOOK_MM_OMR_GC_CYCLE_START, MM_GCCycleStartEvent, \
      visit(e.cycleType, e.reason, e.allocatedBytes, e.commonData)) \
    X('c', J9HOOK_MM_PRIVATE_GC_POST_CYCLE_END, MM_GCPostCycleEndEvent, \
      visit(e.cycleType, e.allocatedBytes, e.liveBytes, e.committedBytes, e.externalBytes, \
            e.backgroundNs, e.workStackOverflowOccured, e.workStackOverflowCount, \
            e.workpacketCount, e.fixHeapForWalkReason, e.fixHeapForWalkTime, e.commonData)) \
    X('M', J9HOOK_MM_PRIVATE_MARK_START, MM_MarkStartEvent, visit()) \
    X('m', J9HOOK_MM_PRIVATE_MARK_END, MM_MarkEndEvent, visit()) \
    X('U', J9HOOK_MM_PRIVATE_CLASS_UNLOADING_START, MM_ClassUnloadingStartEvent, visit()) \
    X('u', J9HOOK_MM_CLASS_UNLOADING_END, MM_ClassUnloadingEndEvent, \
      visit(e.duration, e.classLoaderCount, e.classesCount, e.quiesceTime, \
            e.cleanUpClassLoadersStartTime, e.cleanUpClassLoaders, e.cleanUpClassLoadersEndTime)) \
    X('S', J9HOOK_MM_PRIVATE_SWEEP_START, MM_SweepStartEvent, visit()) \
    X('s', J9HOOK_MM_PRIVATE_SWEEP_END, MM_SweepEndEvent, visit()) \
    X('Y', J9HOOK_MM_PRIVATE_METRONOME_SYNCHRONOUS_GC_START, MM_MetronomeSynchronousGCStartEvent, \
      visit(e.reason, e.reasonParameter, e.heapFree, e.classLoadersUnloaded, e.classesUnloaded, \
            e.anonymousClassesUnloaded, e.immortalFree)) \
    X('y', J9HOOK_MM_PRIVATE_METRONOME_SYNCHRONOUS_GC_END, MM_MetronomeSynchronousGCEndEvent, \
      visit(e.heapFree, e.softReferenceThreshold, e.dynamicSoftReferenceThreshold, \
            e.weakReferenceClearCount, e.softReferenceClearCount, e.phantomReferenceClearCount, \
            e.finalizableCount, e.classLoadersUnloaded, e.classesUnloaded, \
            e.anonymousClassesUnloaded, e.workPacketOverflowCount, e.objectOverflowCount, \
            e.immortalFree)) \
    X('O', J9HOOK_MM_PRIVATE_OUT_OF_MEMORY, MM_OutOfMemoryEvent, \
      visit(e.requestedBytes, e.memorySpace, e.memorySpaceString)) \
    X('V', J9HOOK_MM_PRIVATE_UTILIZATION_TRACKER_OVERFLOW, MM_UtilizationTrackerOverflowEvent, \
      visit(e.utilizationTrackerAddress, e.timeSliceDurationArrayAddress, e.timeSliceCursor)) \
    X('N', J9HOOK_MM_PRIVATE_NON_MONOTONIC_TIME, MM_NonMonotonicTimeEvent, visit(e.timerDesc)) \
    X('W', TACTUS_HOOK_SLOW_STOP, tactus_slow_stop_event, visit(e.waitedNs, e.threadName)) \
    X('P', TACTUS_HOOK_SETTINGS, tactus_settings_event, \
      visit(e.beat, e.timeWindow, e.targetUtilization, e.maxHeapSize)) \
    X('A', J9HOOK_MM_OMR_INITIALIZED, MM_InitializedEvent, \
      visit(e.wallClockNs, e.utcOffsetSeconds, e.version, e.gcPolicy, e.maxHeapSize, \
            e.softMaxHeapSize, e.initialHeapSize, e.beat, e.timeWindow, e.targetUtilization, \
            e.gcTrigger, e.headRoom, e.gcThreads, e.numCPUs, e.activeCPUs, e.physicalMemory, \
            e.usableMemory, e.architecture, e.os, e.osVersion, e.heapPageSize, e.heapPageType, \
            e.heapRequestedPageSize, e.heapRequestedPageType, e.numaNodes, e.regionSize, \
            e.regionCount, e.arrayletLeafSize, e.compressedPointersShift, \
            TextList{e.vmargs, e.vmargCount})) \
    X('Z', TACTUS_HOOK_SHUTDOWN, tactus_shutdown_event, visit(e.allocatedBytes)) \
    X('F', TACTUS_HOOK_LOG_ORIGIN, tactus_log_origin_event, \
      visit(e.nextId, e.heartbeatMs, e.lastCycleStart, e.cycleId, e.phase)) \
    X('L', TACTUS_HOOK_LOG_GAP, tactus_log_gap_event, visit(e.lostEvents))
// clang-format on

// In a record, a count and then that many texts.
template <class Items, class Count>
struct TextList {
    Items &items;
    Count &count;
};
template <class Items, class Count>
TextList(Items &, Count &) -> TextList<Items, Count>;

template <class Data, class Visit>
void common_fields(Data &data, Visit &&visit) {
    visit(data.tenureFreeBytes, data.tenureTotalBytes, data.nurseryFreeBytes,
          data.nurseryTotalBytes, data.loaEnabled, data.tenureLOAFreeBytes,
          data.tenureLOATotalBytes, data.immortalFreeBytes, data.immortalTotalBytes,
          data.rememberedSetCount);
}

template <class Payload>
struct Record;

#define TACTUS_RECORD(letter_, constant, Payload, visit_fields)                                    \
    template <>                                                                                    \
    struct Record<Payload> {                                                                       \
        static constexpr char letter = letter_;                                                    \
        static constexpr UDATA event = constant;                                                   \
        static void fields([[maybe_unused]] auto &e, auto &&visit) { visit_fields; }               \
    };
TACTUS_RECORDS(TACTUS_RECORD)
#undef TACTUS_RECORD

template <class Payload>
concept Recorded = requires { Record<Payload>::letter; };

} // namespace tactus::format
