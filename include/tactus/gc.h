/* The collector. This header has what a mutator does all the time, and includes the rest.
 *
 * Three rules:
 *   1. Roots. At a safepoint, every object that you will use again is reachable from a root.
 *      Allocating, polling and entering the heap are safepoints; other calls say so if they are.
 *   2. Barrier. Write the slots of heap objects with tactus_store and its kin. Read them plainly.
 *   3. Safepoints. Where threads share a heap, poll in long loops and leave it to block.
 * Objects never move. */
#ifndef TACTUS_GC_H
#define TACTUS_GC_H

#include <tactus/heap.h>
#include <tactus/inspect.h>
#include <tactus/references.h>
#include <tactus/types.h>

TACTUS_BEGIN_API

/* A scope makes an array of your own slots roots. It usually lives on the stack beside them. */
typedef struct tactus_scope {
    struct tactus_scope *outer;
    const void *slots;
    size_t count_and_kind;
} tactus_scope;

/* Private: what the inline functions use. A JIT may emit the same code. */
enum { TACTUS_RUNS = 392, TACTUS_INLINE_CELL = 256, TACTUS_HEADER_SIZE = 8, TACTUS_GRANULE = 16 };
enum { TACTUS_LIST_TAG = 1, TACTUS_CACHE_LINE = 64 };
enum { TACTUS_BARRIER_MARKS = 1, TACTUS_BARRIER_STAMPS = 2, TACTUS_BARRIER_WORDS = 255 };
#define TACTUS_CELL_SIZE(size)                                                                     \
    ((size) < TACTUS_GRANULE ? (size_t)TACTUS_GRANULE : ((size) + 7) / 8 * 8)
/* The run that tactus_alloc_sized gets for the first type of each size that it is often given. */
#define TACTUS_USUAL_RUN(cell_size) (TACTUS_RUNS - 1 - (cell_size) / 8 % 32)
typedef struct tactus_barrier_log {
    size_t count;
    uintptr_t words[TACTUS_BARRIER_WORDS];
} tactus_barrier_log;
struct tactus_mutator {
    int barrier_jobs;
    bool poll_requested;
    tactus_scope *scopes;
    char *cursors[TACTUS_RUNS], *limits[TACTUS_RUNS];
    tactus_barrier_log written_slots, overwritten[2]; /* by the kind of slot */
};
void *tactus_alloc_slow(tactus_mutator *mutator, tactus_type *type, size_t length) TACTUS_NOEXCEPT;
void *tactus_alloc_sized_slow(tactus_mutator *mutator, tactus_type *type,
                              size_t size) TACTUS_NOEXCEPT;
void tactus_poll_slow(tactus_mutator *mutator) TACTUS_NOEXCEPT;
void tactus_barrier_slow(tactus_mutator *mutator) TACTUS_NOEXCEPT;

typedef const void *__attribute__((may_alias)) tactus_plain_slot;
typedef uintptr_t __attribute__((may_alias)) tactus_tagged_slot;

/* Each allocation fetches as much as it takes, so that the misses are spread over the program's own
 * work. Filling a large cell is a stream, which the processor fetches better by itself. */
TACTUS_INLINE void tactus_prefetch_ahead(const char *cell, size_t size) {
    enum { after_small = 3072, after_medium = 1024, large = 512, step = 2 * TACTUS_CACHE_LINE };
    if (!TACTUS_UNLIKELY(size > TACTUS_CACHE_LINE)) {
        __builtin_prefetch(cell + after_small, 1);
    } else if (size < large) {
        for (size_t done = 0; done < size; done += step) {
            __builtin_prefetch(cell + after_medium + done, 1);
            __builtin_prefetch(cell + after_medium + done + TACTUS_CACHE_LINE, 1);
        }
    }
}

/* Returns `value`. Where that is the guess, the processor can go on before it has been loaded. */
TACTUS_INLINE size_t tactus_guess(size_t value, size_t guess) {
    size_t copy = guess;
    __asm__("" : "+r"(copy)); /* or the compiler would see that both results are the same */
    if (TACTUS_UNLIKELY(value != guess)) {
        return value;
    }
    __asm__ volatile(""); /* a conditional move would wait */
    return copy;
}

/* A cursor points at a free cell below its limit or, tagged, into a list of them that ends in null.
 * The size comes by address so that a list need not load it. */
TACTUS_INLINE char *tactus_take_cell(tactus_mutator *mutator, size_t run, const size_t *size) {
    char *cursor = mutator->cursors[run];
    if (TACTUS_UNLIKELY((uintptr_t)cursor & TACTUS_LIST_TAG)) {
        char *cell = NULL;
        __builtin_memcpy((void *)&cell, cursor - TACTUS_LIST_TAG, sizeof cell);
        if (TACTUS_RARELY(cell == NULL)) {
            return NULL;
        }
        mutator->cursors[run] = cursor + sizeof cell;
        return cell;
    }
    if (TACTUS_RARELY(cursor == mutator->limits[run])) {
        return NULL;
    }
    TACTUS_ASSUME(cursor != NULL);
    tactus_prefetch_ahead(cursor, *size);
    mutator->cursors[run] = cursor + *size;
    return cursor;
}

TACTUS_INLINE void tactus_barrier_append(tactus_mutator *mutator, tactus_barrier_log *log,
                                         uintptr_t word) {
    const size_t count = log->count;
    log->words[count] = word;
    log->count = count + 1;
    if (TACTUS_RARELY(count == TACTUS_BARRIER_WORDS - 1)) {
        tactus_barrier_slow(mutator);
    }
}

TACTUS_INLINE void tactus_before_store(tactus_mutator *mutator, const void *slot,
                                       tactus_slot_kind kind) {
    const int jobs = mutator->barrier_jobs;
    if (TACTUS_UNLIKELY(jobs != 0)) {
        if (jobs & TACTUS_BARRIER_STAMPS) {
            tactus_barrier_append(mutator, &mutator->written_slots, (uintptr_t)slot);
        }
        if (jobs & TACTUS_BARRIER_MARKS) {
            tactus_barrier_append(
                mutator, &mutator->overwritten[kind],
                __atomic_load_n((const tactus_tagged_slot *)slot, __ATOMIC_ACQUIRE));
        }
    }
}

/* Returns a zeroed object, or null when the heap is full even after a collection. It is aligned
 * to 16 bytes if its size is a multiple of 16, and otherwise to 8. */
TACTUS_INLINE void *tactus_alloc(tactus_mutator *mutator, tactus_type *type) {
    const size_t run = __atomic_load_n(&type->run, __ATOMIC_RELAXED);
    char *object = tactus_take_cell(mutator, run, &type->cell_size);
    return TACTUS_RARELY(object == NULL) ? tactus_alloc_slow(mutator, type, 0) : object;
}

/* The same, and faster where `size`, the spec's, is a constant: the zeroing is inline, so the
 * compiler leaves out what you overwrite at once. It also leaves out what placement new does, so in
 * C++ construct only aggregates in the result, or use tactus::make. */
TACTUS_INLINE void *tactus_alloc_sized(tactus_mutator *mutator, tactus_type *type, size_t size) {
    const size_t cell_size = TACTUS_CELL_SIZE(size);
    const size_t run = tactus_guess(__atomic_load_n(&type->raw_run, __ATOMIC_RELAXED),
                                    TACTUS_USUAL_RUN(cell_size));
    void *object = tactus_take_cell(mutator, run, &cell_size);
    if (TACTUS_RARELY(object == NULL)) {
        object = tactus_alloc_sized_slow(mutator, type, size);
        if (object == NULL) {
            return NULL;
        }
    }
    __builtin_memset(object, 0, size);
    return object;
}

/* Like tactus_alloc, with `length` elements in the trailing array. The length never changes, and
 * tactus_length_of reads it. */
TACTUS_INLINE void *tactus_alloc_array(tactus_mutator *mutator, tactus_type *type, size_t length) {
    if (TACTUS_UNLIKELY(length >= type->inline_lengths)) {
        return tactus_alloc_slow(mutator, type, length);
    }
    const size_t bytes = TACTUS_HEADER_SIZE + type->size + length * type->element_size;
    const size_t granules = (bytes + TACTUS_GRANULE - 1) / TACTUS_GRANULE;
    const size_t cell_size = granules * TACTUS_GRANULE;
    char *object = tactus_take_cell(mutator, type->shared_runs + granules, &cell_size);
    if (TACTUS_RARELY(object == NULL)) {
        return tactus_alloc_slow(mutator, type, length);
    }
    const uint64_t header = (uint64_t)length << 32 | type->id;
    __builtin_memcpy(object - TACTUS_HEADER_SIZE, &header, sizeof header);
    return object;
}

TACTUS_INLINE void tactus_poll(tactus_mutator *mutator) {
    if (TACTUS_RARELY(__atomic_load_n(&mutator->poll_requested, __ATOMIC_RELAXED))) {
        tactus_poll_slow(mutator);
    }
}

/* Keeps a reference that is about to be overwritten alive for this cycle. It is the barrier for
 * references that a trace callback finds outside slots, and no substitute for tactus_store. */
void tactus_shade(tactus_mutator *mutator, const void *overwritten);
void tactus_shade_tagged(tactus_mutator *mutator, uintptr_t overwritten);

/* `slot` is the address of a pointer field. A plain assignment will do in one case only: the first
 * write to a slot of a new object, before the next safepoint. */
TACTUS_INLINE void tactus_store(tactus_mutator *mutator, void *slot, const void *value) {
    tactus_before_store(mutator, slot, TACTUS_SLOT_PLAIN);
    __atomic_store_n((tactus_plain_slot *)slot, value, __ATOMIC_RELEASE);
}

TACTUS_INLINE void tactus_store_tagged(tactus_mutator *mutator, void *slot, uintptr_t value) {
    tactus_before_store(mutator, slot, TACTUS_SLOT_TAGGED);
    __atomic_store_n((tactus_tagged_slot *)slot, value, __ATOMIC_RELEASE);
}

/* For a slot that another thread may be writing. */
TACTUS_INLINE void *tactus_load(const void *slot) {
    return (void *)__atomic_load_n((const tactus_plain_slot *)slot, __ATOMIC_ACQUIRE);
}

TACTUS_INLINE uintptr_t tactus_load_tagged(const void *slot) {
    return __atomic_load_n((const tactus_tagged_slot *)slot, __ATOMIC_ACQUIRE);
}

/* Stores `desired` if the slot holds `expected`, atomically, and says whether it did. */
bool tactus_compare_and_swap(tactus_mutator *mutator, void *slot, const void *expected,
                             const void *desired);
bool tactus_compare_and_swap_tagged(tactus_mutator *mutator, void *slot, uintptr_t expected,
                                    uintptr_t desired);

/* memmove for `count` slots. Not a safepoint: copy a long array in pieces and poll between them. */
void tactus_copy(tactus_mutator *mutator, void *to, const void *from, size_t count,
                 tactus_slot_kind kind);

/* The slots must hold valid values at each safepoint, and need no barrier. Closing a scope also
 * closes those opened after it, so a longjmp needs no more than that. */
TACTUS_INLINE void tactus_scope_open(tactus_mutator *mutator, tactus_scope *scope,
                                     const void *slots, size_t count, tactus_slot_kind kind) {
    scope->outer = mutator->scopes;
    scope->slots = slots;
    scope->count_and_kind = count << 1 | (size_t)kind;
    mutator->scopes = scope;
}

TACTUS_INLINE void tactus_scope_resize(tactus_scope *scope, const void *slots, size_t count) {
    scope->slots = slots;
    scope->count_and_kind = count << 1 | (scope->count_and_kind & 1);
}

TACTUS_INLINE void tactus_scope_close(tactus_mutator *mutator, const tactus_scope *scope) {
    mutator->scopes = scope->outer;
}

/* A global root, which any attached thread may use. Creating one is not a safepoint, and returns
 * null when there is no native memory. */
typedef struct tactus_root {
    void *object; /* private */
} tactus_root;
tactus_root *tactus_root_create(tactus_mutator *mutator, void *object);
void tactus_root_destroy(tactus_mutator *mutator, tactus_root *root);

TACTUS_INLINE void *tactus_root_get(const tactus_root *root) { return tactus_load(&root->object); }
TACTUS_INLINE void tactus_root_set(tactus_mutator *mutator, tactus_root *root, void *object) {
    tactus_store(mutator, &root->object, object);
}

/* A fiber has a chain of scopes of its own. Suspended fibers are scanned a little at a time, so
 * write to their slots only with tactus_store. None of these calls is a safepoint. */
typedef struct tactus_fiber tactus_fiber;

/* The native stack matters only to conservative scanning, and may otherwise be null. */
tactus_fiber *tactus_fiber_create(tactus_mutator *mutator, const void *stack, size_t stack_bytes);

/* Call it just before switching stacks, in the same function. Null is the thread's own stack. */
void tactus_fiber_switch(tactus_mutator *mutator, tactus_fiber *to);

/* Destroy a suspended fiber before freeing its stack. */
void tactus_fiber_destroy(tactus_mutator *mutator, tactus_fiber *fiber);

TACTUS_END_API

#endif
