/* The events of a heap, live or replayed from a log.
 *
 * Names and leading fields are OpenJ9's; fields below an "Added" comment are ours. Sizes are
 * bytes. A timestamp is nanoseconds on the heap's clock, and MM_InitializedEvent ties that clock
 * to the wall. A payload and its strings are valid only during the callback.
 *
 * The order in a cycle:
 *   [trigger start] cycle start, [sync start] increment start, mark start, mark end,
 *   [unloading start, unloading end] sweep start, sweep end, [sync end] increment end, cycle end,
 *   [trigger end] mutators resumed.
 * Each yield inserts: increment end, mutators resumed, [slow stop] [sync start] increment start.
 * A live heap raises these one at a time, with timestamps that never decrease. Out of memory and
 * allocation samples come from the allocating thread, at the same time as any other event. */
#ifndef TACTUS_EVENTS_H
#define TACTUS_EVENTS_H

#include <tactus/hook.h>

TACTUS_BEGIN_API

typedef struct tactus_mutator OMR_VMThread; /* null in a replay */
typedef struct tactus_mutator J9VMThread;

#define TACTUS_EVENT_HEAD                                                                          \
    OMR_VMThread *currentThread;                                                                   \
    uint64_t timestamp;                                                                            \
    UDATA eventid

typedef enum GCReason {
    UNKOWN_REASON, /* upstream's spelling */
    TIME_TRIGGER,
    WORK_TRIGGER,
    OUT_OF_MEMORY_TRIGGER,
    SYSTEM_GC_TRIGGER,
    VM_SHUTDOWN
} GCReason;

/* Why an increment ran when it did. */
typedef enum tactus_increment_cause {
    TACTUS_CAUSE_SCHEDULED,   /* within the utilisation target */
    TACTUS_CAUSE_BEHIND,      /* beyond the target, because the heap would otherwise fill */
    TACTUS_CAUSE_DONATED,     /* the host gave its own time; does not count against the target */
    TACTUS_CAUSE_SYNCHRONOUS, /* between the two synchronous GC events */
    TACTUS_CAUSE_STRESS       /* stress mode or a test's single step */
} tactus_increment_cause;

/* The whole heap is tenure. Its total is the limit, so total minus free is the bytes in use. */
typedef struct MM_CommonGCData {
    UDATA nurseryFreeBytes, nurseryTotalBytes;
    UDATA tenureFreeBytes, tenureTotalBytes;
    UDATA loaEnabled, tenureLOAFreeBytes, tenureLOATotalBytes;
    UDATA immortalFreeBytes, immortalTotalBytes;
    UDATA rememberedSetCount;
} MM_CommonGCData;

typedef struct MM_InitializedEvent {
    OMR_VMThread *currentThread;
    uint64_t timestamp;
    const char *gcPolicy; /* "-Xgcpolicy:metronome" */
    UDATA unused;
    UDATA maxHeapSize, initialHeapSize;
    uint64_t physicalMemory;
    UDATA numCPUs, gcThreads;
    const char *architecture, *os, *osVersion;
    UDATA compressedPointersShift;
    UDATA beat, timeWindow;  /* microseconds */
    UDATA targetUtilization; /* percent */
    UDATA gcTrigger, headRoom;
    UDATA heapPageSize;
    const char *heapPageType;
    UDATA heapRequestedPageSize;
    const char *heapRequestedPageType;
    UDATA numaNodes, regionSize, regionCount, arrayletLeafSize;
    /* Added */
    int64_t wallClockNs; /* since 1970 UTC, at `timestamp` */
    int64_t utcOffsetSeconds;
    const char *version;
    UDATA softMaxHeapSize; /* 0 when not set */
    uint64_t usableMemory; /* physicalMemory, or the container's limit where that is lower */
    UDATA activeCPUs;
    const char *const *vmargs; /* the collector's own options */
    UDATA vmargCount;
} MM_InitializedEvent;

typedef struct MM_GCCycleStartEvent {
    OMR_VMThread *omrVMThread;
    uint64_t timestamp;
    UDATA eventid;
    MM_CommonGCData *commonData;
    UDATA cycleType; /* a tactus_cycle_type */
    /* Added */
    UDATA reason;            /* a GCReason; TIME_TRIGGER when the host started the cycle */
    uint64_t allocatedBytes; /* since the run began */
} MM_GCCycleStartEvent;

typedef struct MM_GCPostCycleEndEvent {
    TACTUS_EVENT_HEAD;
    MM_CommonGCData *commonData;
    UDATA cycleType;
    UDATA workStackOverflowOccured, workStackOverflowCount, workpacketCount;
    UDATA fixHeapForWalkReason;
    uint64_t fixHeapForWalkTime;
    /* Added */
    uint64_t allocatedBytes; /* since the run began */
    UDATA liveBytes;         /* found reachable, or old in a young cycle; none allocated since */
    UDATA committedBytes, externalBytes;
    uint64_t backgroundNs; /* the marker threads' time in this cycle */
} MM_GCPostCycleEndEvent;

/* clang-format off */
typedef struct MM_MetronomeTriggerStartEvent { TACTUS_EVENT_HEAD; } MM_MetronomeTriggerStartEvent;
typedef struct MM_MetronomeTriggerEndEvent { TACTUS_EVENT_HEAD; } MM_MetronomeTriggerEndEvent;
typedef struct MM_MarkStartEvent { TACTUS_EVENT_HEAD; } MM_MarkStartEvent;
typedef struct MM_MarkEndEvent { TACTUS_EVENT_HEAD; } MM_MarkEndEvent;
typedef struct MM_ClassUnloadingStartEvent { TACTUS_EVENT_HEAD; } MM_ClassUnloadingStartEvent;
typedef struct MM_SweepStartEvent { TACTUS_EVENT_HEAD; } MM_SweepStartEvent;
typedef struct MM_SweepEndEvent { TACTUS_EVENT_HEAD; } MM_SweepEndEvent;
/* clang-format on */

typedef struct MM_MetronomeIncrementStartEvent {
    TACTUS_EVENT_HEAD;
    uint64_t exclusiveAccessTime; /* microseconds taken to stop the mutators, before `timestamp` */
    /* Added */
    UDATA cause; /* a tactus_increment_cause */
} MM_MetronomeIncrementStartEvent;

/* Counts cover the time since the previous increment ended, so each object is counted once. */
typedef struct MM_MetronomeIncrementEndEvent {
    TACTUS_EVENT_HEAD;
    UDATA heapFree, immortalFree;
    UDATA classLoadersUnloaded, classesUnloaded, anonymousClassesUnloaded;
    UDATA nonDeterministicSweepCount, nonDeterministicSweepConsecutive;
    uint64_t nonDeterministicSweepDelay; /* microseconds */
    UDATA weakReferenceClearCount, softReferenceClearCount;
    UDATA softReferenceThreshold, dynamicSoftReferenceThreshold;
    UDATA phantomReferenceClearCount, finalizableCount;
    UDATA workPacketOverflowCount, objectOverflowCount;
    /* Added */
    UDATA workDone; /* roughly, objects visited; little work in a long pause means preemption */
} MM_MetronomeIncrementEndEvent;

/* The counts in both synchronous GC events are the cycle's totals so far. */
typedef struct MM_MetronomeSynchronousGCStartEvent {
    TACTUS_EVENT_HEAD;
    UDATA reason;          /* a GCReason */
    UDATA reasonParameter; /* bytes requested, for OUT_OF_MEMORY_TRIGGER */
    UDATA heapFree, immortalFree;
    UDATA classLoadersUnloaded, classesUnloaded, anonymousClassesUnloaded;
} MM_MetronomeSynchronousGCStartEvent;

typedef struct MM_MetronomeSynchronousGCEndEvent {
    TACTUS_EVENT_HEAD;
    UDATA heapFree, immortalFree;
    UDATA classLoadersUnloaded, classesUnloaded, anonymousClassesUnloaded;
    UDATA weakReferenceClearCount, softReferenceClearCount;
    UDATA softReferenceThreshold, dynamicSoftReferenceThreshold;
    UDATA phantomReferenceClearCount, finalizableCount;
    UDATA workPacketOverflowCount, objectOverflowCount;
} MM_MetronomeSynchronousGCEndEvent;

typedef struct MM_ClassUnloadingEndEvent {
    TACTUS_EVENT_HEAD;
    uint64_t duration; /* nanoseconds since unloading started */
    UDATA classLoaderCount, classesCount;
    uint64_t quiesceTime; /* this and the next three are 0: unloading has no such steps here */
    uint64_t cleanUpClassLoadersStartTime, cleanUpClassLoaders, cleanUpClassLoadersEndTime;
} MM_ClassUnloadingEndEvent;

/* Raised outside the heap, just before an allocation returns null. A listener may block. */
typedef struct MM_OutOfMemoryEvent {
    TACTUS_EVENT_HEAD;
    void *memorySpace; /* a stable id, not an address */
    const char *memorySpaceString;
    /* Added */
    UDATA requestedBytes;
} MM_OutOfMemoryEvent;

/* Raised in a pause, before its increment starts, like the next two. */
typedef struct MM_UtilizationTrackerOverflowEvent {
    TACTUS_EVENT_HEAD;
    void *utilizationTrackerAddress, *timeSliceDurationArrayAddress; /* stable ids */
    UDATA timeSliceCursor;
} MM_UtilizationTrackerOverflowEvent;

typedef struct MM_NonMonotonicTimeEvent {
    TACTUS_EVENT_HEAD;
    const char *timerDesc;
} MM_NonMonotonicTimeEvent;

/* The mutators took more than a quantum to stop, and this thread was the last. */
typedef struct tactus_slow_stop_event {
    TACTUS_EVENT_HEAD;
    const char *threadName;
    uint64_t waitedNs;
} tactus_slow_stop_event;

/* Follows each pause, on the thread that led it, outside the heap. A listener may block. Another
 * thread may already be leading the next pause. `timestamp` is the pause's end. */
typedef struct tactus_mutators_resumed_event {
    TACTUS_EVENT_HEAD;
} tactus_mutators_resumed_event;

/* Settings changed while running. Raised in a pause, before its increment starts. */
typedef struct tactus_settings_event {
    TACTUS_EVENT_HEAD;
    UDATA beat, timeWindow, targetUtilization, maxHeapSize; /* as in MM_InitializedEvent */
} tactus_settings_event;

/* See tactus_heap_sample_allocations. Raised by the allocating thread, inside the heap. */
typedef struct tactus_allocation_sample_event {
    TACTUS_EVENT_HEAD;
    uint64_t sampleId;
    const char *typeName;
    UDATA size;
    UDATA weight; /* the allocated bytes that this sample stands for */
} tactus_allocation_sample_event;

/* A sampled object was found dead. Raised inside an increment. */
typedef struct tactus_sample_freed_event {
    TACTUS_EVENT_HEAD;
    uint64_t sampleId;
} tactus_sample_freed_event;

/* The run's last event. */
typedef struct tactus_shutdown_event {
    TACTUS_EVENT_HEAD;
    uint64_t allocatedBytes; /* since the run began */
} tactus_shutdown_event;

/* The rest are raised only by a replay; <tactus/replay.h> gives their order. */

typedef enum tactus_log_source {
    TACTUS_SOURCE_TACTUS, /* every event is as the heap raised it */
    TACTUS_SOURCE_OPENJ9  /* "Added" fields that the log does not hold are 0 */
} tactus_log_source;

/* One process's events follow. Each run has a clock of its own. */
typedef struct tactus_run_start_event {
    TACTUS_EVENT_HEAD;
    UDATA run;    /* from 1 */
    UDATA source; /* a tactus_log_source */
    /* Whether the log has the run's settings. If not, the initialized event that follows holds
     * only the wall clock and the version: its other strings are empty and its numbers 0. */
    UDATA hasSettings;
} tactus_run_start_event;

typedef struct tactus_run_end_event {
    TACTUS_EVENT_HEAD;
    UDATA finished;          /* the run closed its document */
    UDATA hasAllocatedBytes; /* 0 when the log does not tell */
    uint64_t allocatedBytes; /* in the part of the run that the log covers */
} tactus_run_end_event;

/* Where the events that follow were read. `file` stays valid until the replay is destroyed. */
typedef struct tactus_position_event {
    TACTUS_EVENT_HEAD;
    const char *file;
    uint64_t line; /* from 1 */
} tactus_position_event;

typedef enum tactus_problem_kind {
    TACTUS_PROBLEM_DAMAGED,   /* a stanza could not be read */
    TACTUS_PROBLEM_CUT_SHORT, /* the file stops inside a stanza or a pause */
    TACTUS_PROBLEM_MISSING,   /* the writer lost events, or a file of the run is absent */
    TACTUS_PROBLEM_UNREADABLE /* a file is no log that we read, or reading it failed */
} tactus_problem_kind;

/* Events may be missing here. Other output between stanzas and a missing footer are no problem. */
typedef struct tactus_problem_event {
    TACTUS_EVENT_HEAD;
    const char *file;
    uint64_t line; /* 0 for the whole file */
    const char *message;
    UDATA kind; /* a tactus_problem_kind */
} tactus_problem_event;

/* Raised every few hundred KiB, and each time a followed log has nothing new. */
typedef struct tactus_progress_event {
    TACTUS_EVENT_HEAD;
    uint64_t bytesRead, bytesTotal; /* as stored; the total is 0 for a pipe or a followed log */
} tactus_progress_event;

/* OpenJ9's summary of quanta that ended by `timestamp`. No increment is raised for them. */
typedef struct tactus_heartbeat_summary_event {
    TACTUS_EVENT_HEAD;
    uint64_t earliestTimestamp; /* none of them began before this */
    const char *quantumType;    /* "mark", "sweep" and so on */
    UDATA quantumCount;
    uint64_t minNs, meanNs, maxNs;
    uint64_t maxTimestampNs; /* as logged: the longest one's offset from the first */
    uint64_t minStopNs, meanStopNs, maxStopNs; /* time taken to stop the mutators */
    UDATA minFreeBytes, meanFreeBytes, maxFreeBytes;
    UDATA classLoadersUnloaded, classesUnloaded, anonymousClassesUnloaded;
    UDATA nonDeterministicSweepCount, nonDeterministicSweepConsecutive;
    uint64_t nonDeterministicSweepDelay; /* microseconds */
    /* As logged. OpenJ9 counts some objects more than once here. */
    UDATA weakReferenceClearCount, softReferenceClearCount;
    UDATA softReferenceThreshold, dynamicSoftReferenceThreshold;
    UDATA phantomReferenceClearCount, finalizableCount;
    UDATA workPacketOverflowCount, objectOverflowCount;
    UDATA minPriority, maxPriority;
} tactus_heartbeat_summary_event;

/* The cycleType of the cycle events. A Tactus cycle is global or, if young, a scavenge. */
typedef enum tactus_cycle_type {
    TACTUS_CYCLE_OTHER,
    TACTUS_CYCLE_GLOBAL,
    TACTUS_CYCLE_SCAVENGE,
    TACTUS_CYCLE_PARTIAL,
    TACTUS_CYCLE_GLOBAL_MARK,
    TACTUS_CYCLE_GLOBAL_COLLECT, /* balanced's collection of the whole heap in one pause */
    TACTUS_CYCLE_EPSILON
} tactus_cycle_type;

/* The bytes in use and the heap's size at one moment. Both are 0 when the log does not tell. */
typedef struct tactus_heap_use {
    UDATA usedBytes, totalBytes;
} tactus_heap_use;

/* One collection, or one step of it, inside a stop-the-world pause of OpenJ9's. */
typedef struct tactus_collection_event {
    TACTUS_EVENT_HEAD;
    UDATA cycleType;  /* a tactus_cycle_type */
    const char *kind; /* the type as logged: "scavenge", "partial gc" and so on */
    uint64_t durationNs;
    tactus_heap_use before, after;
} tactus_collection_event;

typedef enum tactus_pause_cause {
    TACTUS_PAUSE_UNKNOWN,
    TACTUS_PAUSE_ALLOCATION, /* an allocation did not fit */
    TACTUS_PAUSE_TAXATION,   /* balanced's routine pause */
    TACTUS_PAUSE_EXPLICIT,   /* System.gc() or the VM asked; see `reason` */
    TACTUS_PAUSE_CONCURRENT  /* the start or end of a concurrent phase */
} tactus_pause_cause;

/* All that is known of a stop-the-world pause of OpenJ9's. Raised just before its increment end. */
typedef struct tactus_foreign_pause_event {
    TACTUS_EVENT_HEAD;
    UDATA cycleType;      /* of its last collection or cycle */
    const char *kind;     /* the same, as logged; empty when it has none */
    UDATA cause;          /* a tactus_pause_cause */
    const char *reason;   /* as logged, such as "explicit" or "nursery"; may be empty */
    UDATA requestedBytes; /* for TACTUS_PAUSE_ALLOCATION */
    UDATA collections;    /* how many it held; with none, the next three tell nothing */
    uint64_t collectionNs;
    tactus_heap_use before, after; /* the first collection's and the last one's */
    UDATA hasAllocatedBytes;
    uint64_t allocatedBytes; /* since the previous pause that had them */
    UDATA hasStopTime;       /* whether the increment's exclusiveAccessTime was logged */
    const char *lastThread;  /* the last to stop; may be empty */
    UDATA copyFailed;        /* live objects did not fit where they were to be copied */
} tactus_foreign_pause_event;

/* OpenJ9 found that it spends too much of its time collecting. */
typedef struct tactus_excessive_gc_event {
    TACTUS_EVENT_HEAD;
    UDATA fatal; /* the next allocation will fail */
} tactus_excessive_gc_event;

/* How a Tactus log that does not begin its run was numbered, so that it can be written again.
 * Raised between run start and initialized. */
typedef struct tactus_log_origin_event {
    TACTUS_EVENT_HEAD;
    UDATA nextId;
    UDATA cycleId; /* of the open cycle-start, or 0 */
    UDATA phase;
    uint64_t lastCycleStart, heartbeatMs;
} tactus_log_origin_event;

/* The log's writer lost events here. A problem event follows. */
typedef struct tactus_log_gap_event {
    TACTUS_EVENT_HEAD;
    uint64_t lostEvents; /* 0 when unknown */
} tactus_log_gap_event;

/* The seventeen events of Metronome's verbose handler: X(constant, payload, Name, name). */
/* clang-format off */
#define TACTUS_GC_EVENTS(X) \
    X(J9HOOK_MM_OMR_GC_CYCLE_START, MM_GCCycleStartEvent, CycleStart, cycle_start) \
    X(J9HOOK_MM_PRIVATE_GC_POST_CYCLE_END, MM_GCPostCycleEndEvent, CycleEnd, cycle_end) \
    X(J9HOOK_MM_PRIVATE_METRONOME_TRIGGER_START, MM_MetronomeTriggerStartEvent, TriggerStart, trigger_start) \
    X(J9HOOK_MM_PRIVATE_METRONOME_TRIGGER_END, MM_MetronomeTriggerEndEvent, TriggerEnd, trigger_end) \
    X(J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START, MM_MetronomeIncrementStartEvent, IncrementStart, increment_start) \
    X(J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END, MM_MetronomeIncrementEndEvent, IncrementEnd, increment_end) \
    X(J9HOOK_MM_PRIVATE_METRONOME_SYNCHRONOUS_GC_START, MM_MetronomeSynchronousGCStartEvent, SyncGCStart, sync_gc_start) \
    X(J9HOOK_MM_PRIVATE_METRONOME_SYNCHRONOUS_GC_END, MM_MetronomeSynchronousGCEndEvent, SyncGCEnd, sync_gc_end) \
    X(J9HOOK_MM_PRIVATE_MARK_START, MM_MarkStartEvent, MarkStart, mark_start) \
    X(J9HOOK_MM_PRIVATE_MARK_END, MM_MarkEndEvent, MarkEnd, mark_end) \
    X(J9HOOK_MM_PRIVATE_SWEEP_START, MM_SweepStartEvent, SweepStart, sweep_start) \
    X(J9HOOK_MM_PRIVATE_SWEEP_END, MM_SweepEndEvent, SweepEnd, sweep_end) \
    X(J9HOOK_MM_PRIVATE_CLASS_UNLOADING_START, MM_ClassUnloadingStartEvent, ClassUnloadingStart, class_unloading_start) \
    X(J9HOOK_MM_CLASS_UNLOADING_END, MM_ClassUnloadingEndEvent, ClassUnloadingEnd, class_unloading_end) \
    X(J9HOOK_MM_PRIVATE_OUT_OF_MEMORY, MM_OutOfMemoryEvent, OutOFMemory, out_of_memory) \
    X(J9HOOK_MM_PRIVATE_UTILIZATION_TRACKER_OVERFLOW, MM_UtilizationTrackerOverflowEvent, UtilTrackerOverflow, util_tracker_overflow) \
    X(J9HOOK_MM_PRIVATE_NON_MONOTONIC_TIME, MM_NonMonotonicTimeEvent, NonMonotonicTime, non_monotonic_time)

/* Every event, in the order of their numbers. New ones go last. */
#define TACTUS_EVENTS(X) \
    TACTUS_GC_EVENTS(X) \
    X(J9HOOK_MM_OMR_INITIALIZED, MM_InitializedEvent, Initialized, initialized) \
    X(TACTUS_HOOK_SLOW_STOP, tactus_slow_stop_event, SlowStop, slow_stop) \
    X(TACTUS_HOOK_MUTATORS_RESUMED, tactus_mutators_resumed_event, MutatorsResumed, mutators_resumed) \
    X(TACTUS_HOOK_SETTINGS, tactus_settings_event, Settings, settings) \
    X(TACTUS_HOOK_ALLOCATION_SAMPLE, tactus_allocation_sample_event, AllocationSample, allocation_sample) \
    X(TACTUS_HOOK_SAMPLE_FREED, tactus_sample_freed_event, SampleFreed, sample_freed) \
    X(TACTUS_HOOK_SHUTDOWN, tactus_shutdown_event, Shutdown, shutdown) \
    X(TACTUS_HOOK_RUN_START, tactus_run_start_event, RunStart, run_start) \
    X(TACTUS_HOOK_RUN_END, tactus_run_end_event, RunEnd, run_end) \
    X(TACTUS_HOOK_POSITION, tactus_position_event, Position, position) \
    X(TACTUS_HOOK_PROBLEM, tactus_problem_event, Problem, problem) \
    X(TACTUS_HOOK_PROGRESS, tactus_progress_event, Progress, progress) \
    X(TACTUS_HOOK_HEARTBEAT_SUMMARY, tactus_heartbeat_summary_event, HeartbeatSummary, heartbeat_summary) \
    X(TACTUS_HOOK_COLLECTION, tactus_collection_event, Collection, collection) \
    X(TACTUS_HOOK_FOREIGN_PAUSE, tactus_foreign_pause_event, ForeignPause, foreign_pause) \
    X(TACTUS_HOOK_EXCESSIVE_GC, tactus_excessive_gc_event, ExcessiveGC, excessive_gc) \
    X(TACTUS_HOOK_LOG_ORIGIN, tactus_log_origin_event, LogOrigin, log_origin) \
    X(TACTUS_HOOK_LOG_GAP, tactus_log_gap_event, LogGap, log_gap)
/* clang-format on */

#define TACTUS_EVENT_CONSTANT(constant, payload, Name, name) constant,
enum {
    TACTUS_HOOK_REGISTRATION = J9HOOK_REGISTRATION_EVENT,
    TACTUS_EVENTS(TACTUS_EVENT_CONSTANT) TACTUS_EVENT_COUNT
};
#undef TACTUS_EVENT_CONSTANT

TACTUS_END_API

#endif
