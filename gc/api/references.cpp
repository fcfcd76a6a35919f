// <tactus/references.h>
#include "gc/heap.hpp"

using namespace tactus::gc;

namespace {

References &references_of(tactus_mutator *thread) { return Mutator::from(thread).heap.references; }

template <typename Object>
Object *make(tactus_mutator *thread, Type &type, const void *kept,
             const void *also_kept = nullptr) {
    const Keep keep(Mutator::from(thread), kept, also_kept);
    return static_cast<Object *>(tactus_alloc(thread, &type));
}

} // namespace

tactus_ref *tactus_ref_create(tactus_mutator *thread, tactus_ref_kind kind, void *target,
                              void *data) {
    auto *ref = make<tactus_ref>(thread, references_of(thread).use_reference_type(), target);
    if (ref != nullptr) {
        *ref = {target, nullptr, data, kind, 0};
    }
    return ref;
}

void *tactus_ref_get(tactus_mutator *thread, tactus_ref *ref) {
    if (ref->kind == TACTUS_REF_PHANTOM) {
        return nullptr;
    }
    if (ref->kind == TACTUS_REF_SOFT) {
        store_relaxed(ref->age, 0);
    }
    return references_of(thread).read(Mutator::from(thread), ref->target);
}

void *tactus_ref_data(const tactus_ref *ref) { return ref->data; }

tactus_ref *tactus_next_phantom(tactus_mutator *thread) {
    return references_of(thread).next_phantom(Mutator::from(thread));
}

tactus_ephemeron *tactus_ephemeron_create(tactus_mutator *thread, void *key, void *value) {
    auto *ephemeron =
        make<tactus_ephemeron>(thread, references_of(thread).use_ephemeron_type(), key, value);
    if (ephemeron != nullptr && key != nullptr) {
        *ephemeron = {key, value, nullptr};
    }
    return ephemeron;
}

void *tactus_ephemeron_key(tactus_mutator *thread, tactus_ephemeron *ephemeron) {
    return references_of(thread).read(Mutator::from(thread), ephemeron->key);
}

void *tactus_ephemeron_value(tactus_mutator *thread, tactus_ephemeron *ephemeron) {
    if (references_of(thread).is_dead(ephemeron->key)) {
        return nullptr;
    }
    return references_of(thread).read(Mutator::from(thread), tactus_load(&ephemeron->value));
}

void tactus_ephemeron_set_value(tactus_mutator *thread, tactus_ephemeron *ephemeron, void *value) {
    if (ephemeron->key != nullptr && !references_of(thread).is_dead(ephemeron->key)) {
        tactus_store(thread, &ephemeron->value, value);
    }
}

bool tactus_register_finalizer(tactus_mutator *thread, void *object) {
    References &references = references_of(thread);
    auto *record = make<FinalizerRecord>(thread, references.record_type(), object);
    if (record != nullptr) {
        record->watched = object;
        references.watch(*record);
    }
    return record != nullptr;
}

void *tactus_next_finalizable(tactus_mutator *thread) {
    return references_of(thread).next_finalizable();
}
