// <tactus/inspect.h>
#include "gc/api/errors.hpp"
#include "gc/heap.hpp"

#include <map>

using namespace tactus::gc;

namespace {

// Calls use(walk) with the world stopped, and returns its result, or false if memory ran out.
template <typename Use>
bool with_walk(Mutator &mutator, Use use) {
    tactus_heap &heap = mutator.heap;
    if (!may_reach_safepoint(mutator, "walking the heap")) {
        return false;
    }
    while (!heap.world.stop(&mutator)) {
    }
    const bool result = or_error(nullptr, [&] {
        const CallbackScope callbacks(mutator);
        return use(HeapWalk(heap.space, heap.tracing.tagging,
                            {heap.world, heap.roots, heap.references}, Precision::conservative));
    });
    heap.world.resume();
    heap.world.enter(mutator);
    return result;
}

} // namespace

tactus_stats tactus_heap_stats(const tactus_heap *heap) {
    const Space &space = heap->space;
    tactus_stats stats{};
    stats.limit_bytes = space.limit();
    stats.committed_bytes = space.blocks().committed_bytes();
    stats.used_bytes = space.used_bytes();
    stats.fragmented_bytes =
        std::max(space.blocks().in_use_bytes(), stats.used_bytes) - stats.used_bytes;
    stats.live_bytes = space.live_bytes();
    // The count falls when mutators give back cells that they had set aside; a total must not.
    uint64_t most = heap->most_allocated_bytes.load();
    do {
        stats.allocated_bytes = std::max(most, space.allocated_bytes());
    } while (!heap->most_allocated_bytes.compare_exchange_weak(most, stats.allocated_bytes));
    heap->scheduler.fill_stats(stats);
    return stats;
}

bool tactus_census(tactus_mutator *thread,
                   void (*report)(const tactus_type *type, size_t count, size_t bytes, void *data),
                   void *data) {
    struct Row {
        const Type *type;
        size_t count, bytes;
    };
    const Space &space = Mutator::from(thread).heap.space;
    return with_walk(Mutator::from(thread), [&](const HeapWalk &walk) {
        std::map<uint32_t, Row> by_id;
        for (const HeapWalk::Edge &edge : walk.edges()) {
            const Type &type = space.type_of(edge.target);
            Row &row = by_id[type.id];
            row = {&type, row.count + 1, row.bytes + space.span_of(edge.target)->cell_bytes};
        }
        std::multimap<size_t, Row, std::greater<>> by_bytes;
        for (const auto &[id, row] : by_id) {
            by_bytes.emplace(row.bytes, row);
        }
        for (const auto &[bytes, row] : by_bytes) {
            report(row.type, row.count, bytes, data);
        }
        return true;
    });
}

bool tactus_path_to(tactus_mutator *thread, const void *object,
                    void (*report)(const tactus_path_step *step, void *data), void *data) {
    const Space &space = Mutator::from(thread).heap.space;
    return with_walk(Mutator::from(thread), [&](const HeapWalk &walk) {
        std::vector<tactus_path_step> steps;
        for (const HeapWalk::Edge *edge = walk.edge_to(space.offset_of(object)); edge != nullptr;
             edge = edge->holder != HeapWalk::from_root ? &walk.edges()[edge->holder] : nullptr) {
            steps.push_back({edge->source, edge->slot, space.base() + edge->target,
                             &space.type_of(edge->target)});
        }
        std::for_each(steps.rbegin(), steps.rend(), [&](const auto &step) { report(&step, data); });
        return !steps.empty();
    });
}
