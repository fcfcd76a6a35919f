/* Where the memory went. */
#ifndef TACTUS_INSPECT_H
#define TACTUS_INSPECT_H

#include <tactus/types.h>

TACTUS_BEGIN_API

typedef enum tactus_phase {
    TACTUS_PHASE_IDLE,
    TACTUS_PHASE_MARK,  /* tracing */
    TACTUS_PHASE_CLEAR, /* references, finalizers and destructors */
    TACTUS_PHASE_UNLOAD,
    TACTUS_PHASE_SWEEP,
    TACTUS_PHASE_RELEASE /* returning pages to the OS */
} tactus_phase;

typedef struct tactus_stats {
    size_t limit_bytes;
    size_t committed_bytes;  /* blocks that hold pages of the OS, in use or not */
    size_t used_bytes;       /* objects, dead ones included until they are swept */
    size_t fragmented_bytes; /* free cells in blocks that are in use */
    size_t live_bytes;       /* what the last full cycle found reachable */
    size_t external_bytes;
    uint64_t allocated_bytes;                     /* since the heap was made */
    uint64_t cycles, increments, synchronous_gcs; /* finished ones */
    tactus_phase phase;
    uint64_t young_cycles; /* `cycles` counts only the full ones */
} tactus_stats;

/* Cheap, and allowed on any thread at any time. */
tactus_stats tactus_heap_stats(const tactus_heap *heap);

/* The next two are for diagnosis: they stop every mutator and walk all that is strongly
 * reachable. The callbacks run before the mutators resume, and must not allocate or poll. */

/* Reports each type that has reachable instances, most bytes first. False if it ran out of
 * native memory. */
bool tactus_census(tactus_mutator *mutator,
                   void (*report)(const tactus_type *type, size_t count, size_t bytes, void *data),
                   void *data);

typedef struct tactus_path_step {
    const char *holder; /* the kind of root in the first step, then the previous object's type */
    size_t slot;        /* byte offset in the holder; for a root or a trace callback, a position */
    void *object;
    const tactus_type *type; /* of `object` */
} tactus_path_step;

/* Reports a shortest path from a root to `object`, root first. False if there is none. */
bool tactus_path_to(tactus_mutator *mutator, const void *object,
                    void (*report)(const tactus_path_step *step, void *data), void *data);

TACTUS_END_API

#endif
