#include "gc/check/walk.hpp"

namespace tactus::gc {

HeapWalk::HeapWalk(Space &space, const tactus_tagging &tagging, const RootSources &sources,
                   Precision loosest_roots)
    : space_(space), tagging_(tagging),
      edge_numbers_(start_of(space.blocks().frontier()) / granule_bytes) {
    sources.world.retire_runs(); // or the rest of a run would pass for objects
    walk_roots(sources, loosest_roots);
    for (size_t index = 0; index < edges_.size(); ++index) {
        walk_object(index);
    }
}

const HeapWalk::Edge *HeapWalk::edge_to(Offset object) const {
    const size_t granule = object / granule_bytes;
    const uint32_t number = granule < edge_numbers_.size() ? edge_numbers_[granule] : 0;
    return number != 0 && edges_[number - 1].target == object ? &edges_[number - 1] : nullptr;
}

void HeapWalk::follow(const void *reference, size_t holder, size_t slot, const char *source) {
    const Edge edge{space_.offset_of(reference), holder, slot, source};
    if (!space_.contains(reference) || edge_to(edge.target) != nullptr) {
        return;
    }
    if (edge.target == 0 || space_.find_object(reference) != edge.target) {
        dangling_.push_back(edge);
        return;
    }
    if (edges_.size() == UINT32_MAX) {
        throw std::bad_alloc();
    }
    edges_.push_back(edge);
    edge_numbers_[edge.target / granule_bytes] = static_cast<uint32_t>(edges_.size());
}

void HeapWalk::walk_roots(const RootSources &sources, Precision loosest) {
    const auto walk_stack = [&](const StackRoots &stack, const char *scope, const char *native) {
        size_t position = 0;
        stack.scan_all(space_, tagging_, [&](const void *reference, Precision precision) {
            if (precision <= loosest) {
                follow(reference, from_root, position++,
                       precision == Precision::exact ? scope : native);
            }
        });
    };
    for (const Mutator &mutator : sources.world.mutators()) {
        walk_stack(mutator.own_stack, "a thread's scope", "a thread's native stack");
    }
    for (const tactus_fiber &fiber : sources.roots.fibers()) {
        walk_stack(fiber.stack, "a fiber's scope", "a fiber's native stack");
    }
    size_t position = 0;
    sources.roots.for_each_handle(
        [&](const void *reference) { follow(reference, from_root, position++, "a global root"); });
    sources.references.for_each_root(
        [&](const void *reference) { follow(reference, from_root, 0, "the collector's queues"); });
}

void HeapWalk::walk_object(size_t index) {
    const Offset offset = edges_[index].target;
    const char *object = space_.base() + offset;
    const Type &type = space_.type_of(offset);
    const auto follow_slot = [&](const void *reference, size_t slot) {
        follow(reference, index, slot, type.name.c_str());
    };
    const auto follow_value = [&](size_t holder) {
        const auto *ephemeron =
            reinterpret_cast<const tactus_ephemeron *>(space_.base() + edges_[holder].target);
        follow(ephemeron->value, holder, offsetof(tactus_ephemeron, value), "ephemeron");
    };

    follow_slot(type.loader, 0);
    for (auto [waiting, end] = ephemerons_by_key_.equal_range(offset); waiting != end; ++waiting) {
        follow_value(waiting->second);
    }
    switch (type.shape) {
    case Shape::simple:
    case Shape::array:
    case Shape::layout:
        visit_slots(object, type, 0, slot_count(type, space_.length_of(offset)), tagging_,
                    follow_slot);
        break;
    case Shape::callback: {
        size_t position = 0;
        const auto follow_next = [&](const void *reference) { follow_slot(reference, position++); };
        for (size_t slice = 0; visit_by_callback(object, type, slice, tagging_, follow_next);) {
            ++slice;
        }
        break;
    }
    case Shape::reference:
        follow_slot(reinterpret_cast<const tactus_ref *>(object)->next_queued,
                    offsetof(tactus_ref, next_queued));
        break;
    case Shape::ephemeron: {
        const void *key = reinterpret_cast<const tactus_ephemeron *>(object)->key;
        if (!space_.contains(key) || edge_to(space_.offset_of(key)) != nullptr) {
            follow_value(index);
        } else {
            ephemerons_by_key_.emplace(space_.offset_of(key), index);
        }
        break;
    }
    }
}

} // namespace tactus::gc
