#include "gc/refs/references.hpp"

#include <array>

namespace tactus::gc {

namespace {

// Looking at an object's mark byte is likely to miss the cache.
constexpr size_t work_per_reference = 2;

// Cycles find these objects by their spans, so each type has a lane from the start.
Type &hot_type(Types &types, const char *name, size_t size, Shape shape) {
    tactus_type_spec spec{};
    spec.name = name;
    spec.size = size;
    Type &type = types.create(spec);
    type.shape = shape;
    type.shared_runs = 0; // it is no leaf after all
    types.promote(type.run);
    return type;
}

Type &make_record_type(Types &types) {
    const std::array slots{offsetof(FinalizerRecord, next), offsetof(FinalizerRecord, revived)};
    tactus_type_spec spec{};
    spec.name = "finalizer registration";
    spec.size = sizeof(FinalizerRecord);
    spec.layout = {slots.data(), slots.size(), nullptr, 0};
    return types.create(spec);
}

} // namespace

References::References(Tracing &tracing, Types &types)
    : tracing_(tracing),
      reference_type_(hot_type(types, "reference", sizeof(tactus_ref), Shape::reference)),
      ephemeron_type_(hot_type(types, "ephemeron", sizeof(tactus_ephemeron), Shape::ephemeron)),
      record_type_(make_record_type(types)) {}

Type &References::use_reference_type() {
    store_relaxed(has_references_, true);
    return reference_type_;
}

Type &References::use_ephemeron_type() {
    store_relaxed(has_ephemerons_, true);
    return ephemeron_type_;
}

void *References::read(Mutator &mutator, void *target) const {
    mutator.barrier.shade(target);
    return is_dead(target) ? nullptr : target;
}

void References::watch(FinalizerRecord &record) {
    const std::lock_guard guard(lock_);
    record.next = std::exchange(watched_, &record);
    add_exclusively(watched_count_, 1);
}

void *References::next_finalizable() {
    const std::lock_guard guard(lock_);
    return finalizable_ != nullptr ? std::exchange(finalizable_, finalizable_->next)->revived
                                   : nullptr;
}

tactus_ref *References::next_phantom(Mutator &mutator) {
    const std::lock_guard guard(lock_);
    tactus_ref *ref = phantoms_;
    if (ref != nullptr) {
        phantoms_ = ref->next_queued;
        tactus_store(&mutator, &ref->next_queued, nullptr);
    }
    return ref;
}

template <typename Visit>
bool References::for_each(const Type *type, const Type *other_type, Budget &budget, Visit visit) {
    const Space &space = tracing_.space;
    return cursor_.advance(
        space,
        [&](const Span &span) {
            const Type *owner = space.block_type(span.first_block());
            return owner == type || owner == other_type;
        },
        [&](Offset object) {
            visit(object);
            return work_per_reference;
        },
        [&](size_t work) { return budget.spend(work); });
}

// Parallel markers pass over an ephemeron whose key they have not reached. This finds those.
bool References::revisit_ephemerons(Marker &marker, Budget &budget) {
    return for_each(&ephemeron_type_, &ephemeron_type_, budget, [&](Offset object) {
        if (tracing_.space.marks().is_marked(object)) {
            marker.trace_ephemeron(object_at<tactus_ephemeron>(object));
            budget.spend(work_per_reference + marker.run(work_per_reference));
        }
    });
}

void References::begin_clearing() {
    is_judging_ = true;
    next_watched_ = &watched_;
}

// Unmarked references are cleared too, because a finalizer may yet revive them.
bool References::clear_weak(Budget &budget) {
    const auto clear = [&](Offset object) {
        if (tracing_.space.block_type(block_of(object)) == &reference_type_) {
            clear_reference(object_at<tactus_ref>(object));
        } else {
            clear_ephemeron(object_at<tactus_ephemeron>(object));
        }
    };
    is_judging_ = (has_references() || has_ephemerons()) &&
                  !for_each(&reference_type_, &ephemeron_type_, budget, clear);
    return !is_judging_;
}

void References::clear_reference(tactus_ref &ref) {
    if (ref.kind == TACTUS_REF_PHANTOM || ref.target == nullptr) {
        return;
    }
    if (!is_dead(ref.target)) {
        const bool ages = tracing_.space.cycle_kind() == CycleKind::full && ref.age < UINT32_MAX;
        ref.age += ages ? 1 : 0;
        return;
    }
    ref.target = nullptr;
    if (tracing_.space.is_marked(&ref)) {
        ++(ref.kind == TACTUS_REF_SOFT ? counts_.soft : counts_.weak);
    }
}

void References::clear_ephemeron(tactus_ephemeron &ephemeron) {
    if (is_dead(ephemeron.key)) {
        tracing_.waiting.forget(ephemeron, tracing_.space.offset_of(ephemeron.key));
        ephemeron.key = ephemeron.value = nullptr;
        counts_.weak += tracing_.space.is_marked(&ephemeron) ? 1U : 0U;
    }
}

// Nothing is revived until all are found, so objects that die together are queued together.
bool References::find_finalizable(Budget &budget) {
    while (FinalizerRecord *record = *next_watched_) {
        if (tracing_.space.is_marked(record->watched)) {
            next_watched_ = &record->next;
        } else {
            *next_watched_ = record->next;
            last_found_ = found_ == nullptr ? record : last_found_;
            record->next = std::exchange(found_, record);
            next_to_revive_ = found_;
        }
        if (!budget.spend(work_per_reference)) {
            return false;
        }
    }
    return true;
}

bool References::revive_next(Marker &marker) {
    if (next_to_revive_ == nullptr) {
        return false;
    }
    FinalizerRecord &record = *std::exchange(next_to_revive_, next_to_revive_->next);
    record.revived = record.watched;
    marker.visit(record.revived);
    ++counts_.finalizable;
    --watched_count_;
    return true;
}

void References::queue_revived() {
    if (found_ != nullptr) {
        last_found_->next = finalizable_;
        finalizable_ = std::exchange(found_, nullptr);
    }
}

bool References::queue_phantoms(Budget &budget) {
    const Space &space = tracing_.space;
    const auto queue_if_dead = [&](Offset object) {
        auto &ref = object_at<tactus_ref>(object);
        if (ref.kind == TACTUS_REF_PHANTOM && space.is_marked(&ref) &&
            !space.is_marked(ref.target)) {
            ref.target = nullptr;
            ref.next_queued = std::exchange(phantoms_, &ref);
            ++counts_.phantom;
        }
    };
    return !has_references() || for_each(&reference_type_, &reference_type_, budget, queue_if_dead);
}

} // namespace tactus::gc
