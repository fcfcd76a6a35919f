// Weak, soft and phantom references, ephemerons and finalizers: what mutators do with them, and
// what a cycle does once marking has decided who lives.
#pragma once

#include "gc/heap/object_cursor.hpp"
#include "gc/mutator.hpp"
#include "gc/pace/budget.hpp"

namespace tactus::gc {

struct ReferenceCounts {
    size_t weak = 0, soft = 0, phantom = 0, finalizable = 0;
};

class References {
public:
    References(Tracing &tracing, Types &types);

    // Each notes that the kind is in use, so that cycles stop skipping it.
    Type &use_reference_type();
    Type &use_ephemeron_type();
    [[nodiscard]] Type &record_type() const { return record_type_; }
    [[nodiscard]] bool has_references() const { return load_relaxed(has_references_); }
    [[nodiscard]] bool has_ephemerons() const { return load_relaxed(has_ephemerons_); }

    // The read barrier. While marking, what a mutator reads it may keep, so it is shaded. Once
    // marking is over, an unmarked target is dead even before its slot is cleared.
    void *read(Mutator &mutator, void *target) const;
    [[nodiscard]] bool is_dead(const void *target) const {
        return is_judging_ && !tracing_.space.is_marked(target);
    }

    [[nodiscard]] size_t watched() const { return load_relaxed(watched_count_); }
    void watch(FinalizerRecord &record);
    void *next_finalizable();
    tactus_ref *next_phantom(Mutator &mutator);

    template <typename Visit>
    void for_each_root(Visit visit) const {
        visit(watched_);
        visit(finalizable_);
        visit(phantoms_);
    }

    // The steps of a cycle, in order. Those with a budget return whether they have finished.
    bool revisit_ephemerons(Marker &marker, Budget &budget);
    void begin_clearing();
    bool clear_weak(Budget &budget);
    bool find_finalizable(Budget &budget);
    bool revive_next(Marker &marker); // false when none is left
    void queue_revived();
    bool queue_phantoms(Budget &budget);

    [[nodiscard]] const ReferenceCounts &counts() const { return counts_; } // since the heap began

private:
    template <typename Object>
    Object &object_at(Offset offset) const {
        return *reinterpret_cast<Object *>(tracing_.space.base() + offset);
    }
    template <typename Visit>
    bool for_each(const Type *type, const Type *other_type, Budget &budget, Visit visit);
    void clear_reference(tactus_ref &ref);
    void clear_ephemeron(tactus_ephemeron &ephemeron);

    Tracing &tracing_;
    Type &reference_type_, &ephemeron_type_, &record_type_;
    bool has_references_ = false, has_ephemerons_ = false;
    bool is_judging_ = false;
    ObjectCursor cursor_;
    ReferenceCounts counts_;

    // The three lists' heads are scanned when marking begins, so changing one needs no barrier.
    std::mutex lock_;
    FinalizerRecord *watched_ = nullptr;
    size_t watched_count_ = 0;
    FinalizerRecord *finalizable_ = nullptr;
    tactus_ref *phantoms_ = nullptr;

    // Records on their way from `watched_` to `finalizable_`. Mutators must not see an object
    // until all that it reaches is marked.
    FinalizerRecord **next_watched_ = &watched_;
    FinalizerRecord *found_ = nullptr, *last_found_ = nullptr, *next_to_revive_ = nullptr;
};

} // namespace tactus::gc
