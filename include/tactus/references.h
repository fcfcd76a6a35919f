/* References that do not simply keep their target alive, and finalizers.
 *
 * References and ephemerons are heap objects: store and root them like any other. Creating one is
 * a safepoint that keeps its arguments alive, and returns null when out of memory.
 *
 * When an object stops being strongly reachable, one cycle does this, in order:
 *   1. clears weak references, soft references and ephemerons that point at it;
 *   2. queues it, if it was registered for finalization, which revives all that it reaches;
 *   3. unless revived: queues its phantom references, runs its destructor and frees it. */
#ifndef TACTUS_REFERENCES_H
#define TACTUS_REFERENCES_H

#include <tactus/heap.h>

TACTUS_BEGIN_API

typedef struct tactus_ref tactus_ref;
typedef struct tactus_ephemeron tactus_ephemeron;

typedef enum tactus_ref_kind {
    TACTUS_REF_WEAK,
    TACTUS_REF_SOFT,   /* strong until long unread or memory is short; cleared before a failure */
    TACTUS_REF_PHANTOM /* always reads as null; queued, if itself reachable, when its target dies */
} tactus_ref_kind;

tactus_ref *tactus_ref_create(tactus_mutator *mutator, tactus_ref_kind kind, void *target,
                              void *data);
void *tactus_ref_get(tactus_mutator *mutator, tactus_ref *ref);
void *tactus_ref_data(const tactus_ref *ref);             /* the native pointer given at creation */
tactus_ref *tactus_next_phantom(tactus_mutator *mutator); /* null when the queue is empty */

/* An ephemeron keeps its value alive only as long as something else keeps its key alive. After
 * that both read as null, and setting the value does nothing. */
tactus_ephemeron *tactus_ephemeron_create(tactus_mutator *mutator, void *key, void *value);
void *tactus_ephemeron_key(tactus_mutator *mutator, tactus_ephemeron *ephemeron);
void *tactus_ephemeron_value(tactus_mutator *mutator, tactus_ephemeron *ephemeron);
void tactus_ephemeron_set_value(tactus_mutator *mutator, tactus_ephemeron *ephemeron, void *value);

/* Each registration queues the object once. A safepoint; false when out of memory. */
bool tactus_register_finalizer(tactus_mutator *mutator, void *object);

/* Takes an object off the queue, or returns null. It is an ordinary object again: store it to
 * resurrect it, or drop it. */
void *tactus_next_finalizable(tactus_mutator *mutator);

TACTUS_END_API

#endif
