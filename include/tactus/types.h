/* Telling the collector where an object's references are. */
#ifndef TACTUS_TYPES_H
#define TACTUS_TYPES_H

#include <tactus/heap.h>

TACTUS_BEGIN_API

typedef struct tactus_loader tactus_loader;

/* A slot is an aligned word. A plain one holds null or the address of an object's first byte. */
typedef enum tactus_slot_kind { TACTUS_SLOT_PLAIN, TACTUS_SLOT_TAGGED } tactus_slot_kind;

/* Where slots lie in an object or an array element, as byte offsets. The arrays are copied. */
typedef struct tactus_layout {
    const size_t *plain;
    size_t plain_count;
    const size_t *tagged;
    size_t tagged_count;
} tactus_layout;

/* Private: where the inline functions below put references. */
typedef struct tactus_visitor {
    uintptr_t *next, *end; /* not pointers, which the compiler would fear could be these fields */
    const tactus_tagging *tagging;
} tactus_visitor;
void tactus_visit_slow(tactus_visitor *visitor) TACTUS_NOEXCEPT;

/* Visits slice `slice` of an object's references, counting from 0, and returns whether another
 * follows. A few hundred references to a slice keeps pauses short. Unless the type has
 * traces_concurrently, it runs with the mutators stopped, on any of their threads. The object may
 * still be all zero. Mutators run between slices: moving a reference within the object takes the
 * barrier like any overwrite. */
typedef bool (*tactus_trace_fn)(const void *object, size_t slice, tactus_visitor *visitor);

TACTUS_INLINE void tactus_visit(tactus_visitor *visitor, const void *reference) {
    *visitor->next++ = (uintptr_t)reference;
    if (TACTUS_RARELY(visitor->next == visitor->end)) {
        tactus_visit_slow(visitor);
    }
}

TACTUS_INLINE void tactus_visit_tagged(tactus_visitor *visitor, uintptr_t word) {
    tactus_visit(visitor, tactus_untag(visitor->tagging, word));
}

/* Leave unused fields zero. */
typedef struct tactus_type_spec {
    const char *name; /* copied */
    size_t size;      /* of the fixed part */
    tactus_layout layout;

    size_t element_size; /* of a trailing array, which starts at offset `size` */
    tactus_layout element_layout;

    tactus_trace_fn trace; /* in place of the layouts */

    /* Frees what a dead object owns natively. It runs inside a pause, in no set order, so it must
     * be quick and touch no other object. It may remove external bytes and destroy roots. */
    void (*destroy)(void *object, void *data);

    bool uninitialized;    /* skip the zeroing; only for a type with no slots and no callbacks */
    tactus_loader *loader; /* null: the type lasts as long as the heap */
    void *data;

    /* A promise that `trace` finds references only in the object itself, where tactus_store and its
     * kin put them. Young cycles can then pass over an instance that has not been written to. */
    bool traces_only_slots;

    /* With that one, a promise that `trace` may run on a background marker while the mutators do.
     * It reads slots with tactus_load or tactus_load_tagged, and of the object's other fields only
     * those that never change after its first safepoint. It calls nothing but tactus_visit,
     * tactus_type_of, tactus_length_of and their kin, and takes no lock. */
    bool traces_concurrently;
} tactus_type_spec;

/* Private: what the inline allocator reads. */
typedef struct tactus_type {
    size_t size, element_size;
    size_t cell_size;
    size_t inline_lengths; /* shorter arrays are allocated inline */
    size_t shared_runs;    /* where the runs that it shares begin */
    uint32_t run;          /* index of its own run in a mutator; 0 while it shares blocks */
    uint32_t raw_run;      /* the same, of cells that are not zeroed in advance */
    uint32_t id;
} tactus_type;

/* Not a safepoint. Returns null for a spec that makes no sense. */
tactus_type *tactus_type_create(tactus_mutator *mutator, const tactus_type_spec *spec,
                                tactus_error *error);
const char *tactus_type_name(const tactus_type *type);
void *tactus_type_data(const tactus_type *type);
tactus_loader *tactus_type_loader(const tactus_type *type);

tactus_type *tactus_type_of(const tactus_heap *heap, const void *object);
size_t tactus_length_of(const tactus_heap *heap, const void *object); /* of its trailing array */

/* A loader is a heap object that owns types. Each instance keeps its type's loader alive, and the
 * loader keeps `owner` (an object or null) alive. Keep it reachable while you use its types. Once
 * it is unreachable, `on_unload` (may be null; the rules of a destructor apply) is called after
 * the instances' destructors, and its types are freed. A safepoint; null when out of memory. */
tactus_loader *tactus_loader_create(tactus_mutator *mutator, void *owner,
                                    void (*on_unload)(void *data), void *data);
void *tactus_loader_owner(const tactus_loader *loader);

TACTUS_END_API

#endif
