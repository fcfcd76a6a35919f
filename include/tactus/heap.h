/* Making, configuring and destroying a heap, and the threads that use it. */
#ifndef TACTUS_HEAP_H
#define TACTUS_HEAP_H

#include <tactus/events.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

TACTUS_BEGIN_API

typedef struct tactus_heap tactus_heap;
typedef struct tactus_mutator tactus_mutator;

/* Why a call failed, as a sentence. Every function that takes one also accepts null. */
typedef struct tactus_error {
    char message[256];
} tactus_error;

/* How a tagged or NaN-boxed word holds a reference: when (word & test_mask) == test_value, the
 * address is word & address_mask. An address outside the heap is ignored, in plain slots too. */
typedef struct tactus_tagging {
    uintptr_t test_mask, test_value, address_mask;
} tactus_tagging;

/* The reference that a tagged word holds, or null. */
TACTUS_INLINE const void *tactus_untag(const tactus_tagging *tagging, uintptr_t word) {
    const bool is_reference = (word & tagging->test_mask) == tagging->test_value;
    return (const void *)(is_reference ? word & tagging->address_mask : 0);
}

/* A clock to use in place of the system's. With one, the wall clock starts at 1970 UTC, so that
 * a run on one thread is repeatable. Any attached thread may call it. */
typedef struct tactus_clock {
    uint64_t (*now_ns)(void *data);
    void *data;
} tactus_clock;

typedef enum tactus_class_gc {
    TACTUS_CLASS_GC_AUTO,  /* in cycles where a loader exists */
    TACTUS_CLASS_GC_NEVER, /* loaders are roots */
    TACTUS_CLASS_GC_ALWAYS
} tactus_class_gc;

/* A young cycle traces and frees only what was allocated since the cycle before. */
typedef enum tactus_young_cycles {
    TACTUS_YOUNG_CYCLES_AUTO, /* while they save work */
    TACTUS_YOUNG_CYCLES_NEVER,
    TACTUS_YOUNG_CYCLES_RANDOM /* for tests: any cycle that is not synchronous may be young */
} tactus_young_cycles;

/* Start from tactus_config_default(). A field that says "0:" picks its own value when 0. */
typedef struct tactus_config {
    size_t max_bytes;        /* 1 MiB to 256 GiB; 0: from the container's or the machine's memory */
    size_t soft_max_bytes;   /* outgrown only by live data; 0: max_bytes, else from live data */
    size_t min_bytes;        /* the heap's goal is never lower */
    size_t trigger_bytes;    /* bytes in use that start a cycle; 0: the pacer decides */
    size_t headroom_bytes;   /* with trigger_bytes, the least allocation between cycles */
    size_t mark_stack_bytes; /* overflow costs time, not objects; 0: in proportion to the heap */

    uint64_t quantum_ns;         /* the pause target: 1 us to 1 s */
    uint64_t window_ns;          /* 0: 10 ms, or 20 quanta if that is longer */
    unsigned utilization;        /* the mutators' percent of each window: 1 to 99 */
    unsigned gc_threads;         /* 1 plus the background markers, up to 64; 0: 2 given two CPUs */
    unsigned soft_reference_age; /* full cycles that an unused one lasts in an empty heap */
    tactus_class_gc class_gc;
    bool synchronous_gc_on_oom; /* false: a full heap gets three more quanta, then fails */
    bool explicit_gc;           /* false: tactus_collect does nothing */
    bool conservative_stacks;   /* any word on a native stack that points into an object roots it */

    bool verify; /* walk the whole heap twice a cycle to find missing barriers and roots */
    bool stress; /* a tiny increment at every safepoint, and no background marker */
    uint64_t stress_seed;

    tactus_tagging tagging;
    tactus_clock clock;

    /* Told of a misuse or a failed verification. The default prints it and aborts. If yours
     * returns, the offending call does nothing, and an object that was about to be lost is kept. */
    void (*on_misuse)(const char *message, void *data);
    void *misuse_data;

    /* Called before the initialized event, to register subscribers. */
    void (*subscribe)(J9HookInterface **hooks, void *data);
    void *subscribe_data;

    const char *const *vmargs; /* copied, and reported in the initialized event */
    size_t vmarg_count;

    tactus_young_cycles young_cycles; /* AUTO is RANDOM with stress, and NEVER with trigger_bytes */
} tactus_config;

tactus_config tactus_config_default(void);

/* A null config means the defaults. Returns null on failure. */
tactus_heap *tactus_heap_create(const tactus_config *config, tactus_error *error);

/* Every other thread must have detached; the caller need not. In order: finishes a running cycle,
 * runs every remaining destructor, unloads every loader, raises the shutdown event, runs the
 * tactus_heap_at_destroy functions (last first) and frees the hooks. Finalizers do not run. */
void tactus_heap_destroy(tactus_heap *heap);
bool tactus_heap_at_destroy(tactus_heap *heap, void (*function)(void *data), void *data);

/* A listener must not allocate, poll or collect. */
J9HookInterface **tactus_heap_hooks(tactus_heap *heap);

/* The initialized event again, for a late subscriber. Valid as long as the heap. */
const MM_InitializedEvent *tactus_heap_initialized(const tactus_heap *heap);

/* Any thread may change these at any time. False means out of range, and no change. */
bool tactus_heap_set_quantum(tactus_heap *heap, uint64_t quantum_ns);
bool tactus_heap_set_utilization(tactus_heap *heap, unsigned percent);
bool tactus_heap_set_limit(tactus_heap *heap, size_t max_bytes);

/* Raises an allocation sample about once per `mean_bytes` allocated; 0 stops it. */
void tactus_heap_sample_allocations(tactus_heap *heap, size_t mean_bytes);

/* Threads. Only an attached thread that is inside the heap may touch objects, and it must reach
 * safepoints often: every pause waits for it. A thread that exits is detached. Where threads share
 * several heaps, each stays inside one at a time. For an attached thread, fork is a safepoint,
 * and only that thread is attached in the child. A thread that is not attached never waits: if it
 * forks while another is inside the heap, the child cannot attach. */

/* Leaves the thread inside the heap. `name` is copied and may be null. Returns null if there is
 * no memory or the thread is already attached. */
tactus_mutator *tactus_attach(tactus_heap *heap, const char *name);
void tactus_detach(tactus_mutator *mutator);
tactus_mutator *tactus_current_mutator(const tactus_heap *heap); /* null if not attached */
tactus_heap *tactus_mutator_heap(const tactus_mutator *mutator);

/* Bracket a blocking call. In between, pauses go ahead without this thread: it keeps its roots,
 * must not change them, and may use only the reference-free bytes of objects that they hold. */
void tactus_leave(tactus_mutator *mutator);
void tactus_enter(tactus_mutator *mutator);

/* The heap's clock, for deadlines. */
uint64_t tactus_now(tactus_heap *heap);

/* Driving the collector. Each of these four is a safepoint. */

/* Collects all that is unreachable now, without yielding, and returns spare pages to the OS. */
void tactus_collect(tactus_mutator *mutator);

/* Starts a full cycle with one increment, unless one is running. */
void tactus_start_cycle(tactus_mutator *mutator);

/* Gives the collector the time until `deadline_ns`, as increments of at most a quantum. Starts a
 * cycle that would soon be due. Returns early when there is nothing to do now; the result says
 * whether a cycle is still running. */
bool tactus_work_until(tactus_mutator *mutator, uint64_t deadline_ns);

/* For tests: one increment of about `work` objects, whatever the time. Starts a full cycle if none
 * is running, and returns whether it still is. */
bool tactus_step(tactus_mutator *mutator, size_t work);

/* While any thread is in such a scope no increment starts, and an allocation that finds the heap
 * full fails without collecting. Scopes nest. Beginning one is a safepoint. */
void tactus_no_collection_begin(tactus_mutator *mutator);
void tactus_no_collection_end(tactus_mutator *mutator);

/* Native memory that heap objects own. It brings cycles forward, but is outside the limit. Adding
 * is a safepoint; removing is allowed anywhere, usually in a destructor. */
void tactus_external_add(tactus_mutator *mutator, size_t bytes);
void tactus_external_remove(tactus_heap *heap, size_t bytes);

TACTUS_END_API

#endif
