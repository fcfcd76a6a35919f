/* Fires every probe once, from C, and prints how many runtime probes it found traced. */
#include <tactus/events.h>
#include <tactus/usdt.h>

#include <stdio.h>

static int traced;

static const char *counted(const char *text) {
    ++traced;
    return text;
}

static void fire_runtime_probes() {
    TACTUS_USDT(request_startup, counted("a.x"), "/uri", "GET");
    TACTUS_USDT(compile_file_entry, counted("a.x"), "/src/a.x");
    TACTUS_USDT(compile_file_return, counted("b.x"), "/src/b.x");
    if (TACTUS_USDT_CALLS_ENABLED()) {
        TACTUS_USDT(execute_entry, counted("a.x"), 1);
        TACTUS_USDT(function_entry, counted("area"), "a.x", 2, "Shape", ".");
        TACTUS_USDT(function_return, counted("size"), "b.x", 3, "Box", "::");
        TACTUS_USDT(execute_return, counted("b.x"), 4);
    }
    TACTUS_USDT(exception_thrown, counted("Oops"));
    TACTUS_USDT(exception_caught, counted("Caught"));
    TACTUS_USDT(error, counted("bad"), "a.x", 5);
    TACTUS_USDT(request_shutdown, counted("b.x"), "/other", "PUT");
}

/* The timestamp is 1000 plus the event's number. */
#define RAISE(event, Payload, ...)                                                                 \
    TACTUS_HOOK_TRIGGER(hook, J9HOOK_MM_##event, MM_##Payload##Event,                              \
                        .timestamp = 1000 + J9HOOK_MM_##event, __VA_ARGS__)

static void raise_gc_events(J9HookInterface **hook) {
    MM_CommonGCData heap = {.tenureFreeBytes = 11};
    RAISE(OMR_GC_CYCLE_START, GCCycleStart, .commonData = &heap, .reason = 12);
    RAISE(PRIVATE_GC_POST_CYCLE_END, GCPostCycleEnd, .commonData = &heap, .liveBytes = 22);
    RAISE(PRIVATE_METRONOME_TRIGGER_START, MetronomeTriggerStart, );
    RAISE(PRIVATE_METRONOME_TRIGGER_END, MetronomeTriggerEnd, );
    RAISE(PRIVATE_METRONOME_INCREMENT_START, MetronomeIncrementStart, .exclusiveAccessTime = 51,
          .cause = 52);
    RAISE(PRIVATE_METRONOME_INCREMENT_END, MetronomeIncrementEnd, .heapFree = 61, .workDone = 62);
    RAISE(PRIVATE_METRONOME_SYNCHRONOUS_GC_START, MetronomeSynchronousGCStart, .heapFree = 71,
          .reason = 72);
    RAISE(PRIVATE_METRONOME_SYNCHRONOUS_GC_END, MetronomeSynchronousGCEnd, .heapFree = 81);
    RAISE(PRIVATE_MARK_START, MarkStart, );
    RAISE(PRIVATE_MARK_END, MarkEnd, );
    RAISE(PRIVATE_SWEEP_START, SweepStart, );
    RAISE(PRIVATE_SWEEP_END, SweepEnd, );
    RAISE(PRIVATE_CLASS_UNLOADING_START, ClassUnloadingStart, );
    RAISE(CLASS_UNLOADING_END, ClassUnloadingEnd, .classLoaderCount = 141, .classesCount = 142);
    RAISE(PRIVATE_OUT_OF_MEMORY, OutOfMemory, .requestedBytes = 151, .memorySpaceString = "heap");
    RAISE(PRIVATE_UTILIZATION_TRACKER_OVERFLOW, UtilizationTrackerOverflow, .timeSliceCursor = 161);
    RAISE(PRIVATE_NON_MONOTONIC_TIME, NonMonotonicTime, .timerDesc = "clock");
}

int main() {
    J9HookInterface **hook = tactus_hook_create(TACTUS_EVENT_COUNT);
    if (hook == nullptr || !tactus_usdt_attach(hook)) {
        return 1;
    }
    fire_runtime_probes();
    raise_gc_events(hook);
    tactus_usdt_detach(hook);
    raise_gc_events(hook);
    (*hook)->J9HookShutdownInterface(hook);
    printf("available %d, traced %d\n", tactus_usdt_available(), traced);
    return 0;
}
