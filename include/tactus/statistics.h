/* A subscriber that keeps the figures of `tactus summary`, for a live heap or a replayed log.
 * Its memory does not grow with the length of the run. Link tactus::analysis. */
#ifndef TACTUS_STATISTICS_H
#define TACTUS_STATISTICS_H

#include <tactus/events.h>

TACTUS_BEGIN_API

/* A figure that the events cannot tell is NaN if it is a double, and this if it is a size. */
#define TACTUS_UNKNOWN_BYTES UINT64_MAX

typedef struct tactus_figures {
    uint64_t runs;
    char policy[64];   /* such as "metronome"; empty when unknown */
    bool finished;     /* the last run has shut down, or closed its log */
    double elapsed_ms; /* to the latest event, summed over the runs */
    uint64_t cycles;   /* that have ended */
    uint64_t sync_gcs;
    uint64_t out_of_memory;   /* failed allocations and fatal excessive-GC warnings */
    uint64_t allocated_bytes; /* to the latest start or end of a cycle, or to shutdown */

    /* Pauses leave out the time to stop threads. Percentiles are right to within 1%. */
    struct {
        uint64_t count;
        double total_ms, max_ms, p50_ms, p99_ms, p999_ms;
    } pauses;
    struct {
        double total_ms, max_ms;
    } time_to_stop;

    /* Minimum mutator utilisation: the program's share, from 0 to 1, of the worst window of each
     * length. It is exact, counts the time to stop threads, and needs a run as long as the window.
     */
    struct {
        double over_1ms, over_10ms, over_100ms, over_1s;
    } mmu;

    struct {
        uint64_t max_bytes; /* the limit */
        uint64_t peak_after_gc_bytes;
    } heap;
    uint64_t problems; /* places where a replayed log may lack events */
} tactus_figures;

typedef struct tactus_statistics tactus_statistics;

/* Starts to listen. Pass tactus_heap_initialized(heap) for a heap that already exists, and null
 * where the initialized event is still to come. Returns null if memory runs out or an event that
 * it needs is disabled. */
tactus_statistics *tactus_statistics_create(J9HookInterface **hooks,
                                            const MM_InitializedEvent *initialized);

/* The figures so far. Any thread may ask at any time, even after the heap is destroyed. */
tactus_figures tactus_statistics_figures(const tactus_statistics *statistics);

/* Before or after the heap or replay is destroyed. Accepts null. */
void tactus_statistics_destroy(tactus_statistics *statistics);

TACTUS_END_API

#endif
