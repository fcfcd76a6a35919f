#include "gc/pace/pause_reporter.hpp"

namespace tactus::gc {

UDATA PauseReporter::cycle_type() const {
    return cycle_.kind() == CycleKind::young ? TACTUS_CYCLE_SCAVENGE : TACTUS_CYCLE_GLOBAL;
}

size_t PauseReporter::free_bytes() const {
    const size_t limit = parts_.space.limit();
    return limit - std::min(limit, parts_.space.used_bytes());
}

MM_CommonGCData PauseReporter::common_data() const {
    MM_CommonGCData data{};
    data.tenureFreeBytes = free_bytes();
    data.tenureTotalBytes = parts_.space.limit();
    return data;
}

template <typename Event>
void PauseReporter::fill_counts(Event &event, const CycleCounts &now,
                                const CycleCounts &since) const {
    event.heapFree = free_bytes();
    event.classLoadersUnloaded = now.loaders - since.loaders;
    event.classesUnloaded = now.types - since.types;
    if constexpr (requires { event.finalizableCount; }) {
        event.weakReferenceClearCount = now.references.weak - since.references.weak;
        event.softReferenceClearCount = now.references.soft - since.references.soft;
        event.phantomReferenceClearCount = now.references.phantom - since.references.phantom;
        event.finalizableCount = now.references.finalizable - since.references.finalizable;
        event.softReferenceThreshold = soft_age_;
        event.dynamicSoftReferenceThreshold = parts_.tracing.soft_age_limit;
        event.workPacketOverflowCount = now.overflows.packets - since.overflows.packets;
        event.objectOverflowCount = now.overflows.objects - since.overflows.objects;
    }
}

void PauseReporter::cycle_start(Mutator &leader, uint64_t now, const Plan &plan) {
    at_cycle_start_ = at_increment_end_;
    background_ns_at_start_ = parts_.background.busy_ns();
    MM_CommonGCData data = common_data();
    parts_.reporter.raise<MM_MetronomeTriggerStartEvent>(&leader, now);
    parts_.reporter.raise<MM_GCCycleStartEvent>(&leader, now, [&](auto &event) {
        event.commonData = &data;
        event.cycleType = cycle_type();
        event.reason = plan.reason;
        event.allocatedBytes = parts_.space.allocated_bytes();
    });
}

void PauseReporter::increment_start(Mutator &leader, uint64_t now, const Plan &plan,
                                    uint64_t stopping_ns) {
    if (plan.is_synchronous()) {
        parts_.reporter.raise<MM_MetronomeSynchronousGCStartEvent>(&leader, now, [&](auto &event) {
            event.reason = plan.reason;
            event.reasonParameter = plan.requested_bytes;
            fill_counts(event, at_increment_end_, at_cycle_start_);
        });
    }
    parts_.reporter.raise<MM_MetronomeIncrementStartEvent>(&leader, now, [&](auto &event) {
        event.exclusiveAccessTime = stopping_ns / 1000;
        event.cause = plan.cause;
    });
}

void PauseReporter::increment_end(Mutator &leader, uint64_t now, const Plan &plan, size_t work) {
    const CycleCounts counts = cycle_.counts();
    const LazySweeps lazy = parts_.space.take_lazy_sweeps();
    if (plan.is_synchronous()) {
        parts_.reporter.raise<MM_MetronomeSynchronousGCEndEvent>(
            &leader, now, [&](auto &event) { fill_counts(event, counts, at_cycle_start_); });
    }
    parts_.reporter.raise<MM_MetronomeIncrementEndEvent>(&leader, now, [&](auto &event) {
        fill_counts(event, counts, at_increment_end_);
        event.nonDeterministicSweepCount = lazy.blocks;
        event.nonDeterministicSweepConsecutive = lazy.most_at_once;
        event.nonDeterministicSweepDelay = lazy.longest_ns / 1000;
        event.workDone = work;
    });
    at_increment_end_ = counts;
}

void PauseReporter::cycle_end(Mutator &leader, uint64_t now, size_t external_bytes) {
    MM_CommonGCData data = common_data();
    parts_.reporter.raise<MM_GCPostCycleEndEvent>(&leader, now, [&](auto &event) {
        event.commonData = &data;
        event.cycleType = cycle_type();
        event.workStackOverflowCount =
            at_increment_end_.overflows.packets - at_cycle_start_.overflows.packets;
        event.workStackOverflowOccured = event.workStackOverflowCount != 0;
        event.workpacketCount = parts_.tracing.pool.packets_used();
        event.allocatedBytes = parts_.space.allocated_bytes();
        event.liveBytes = parts_.space.old_bytes();
        event.committedBytes = parts_.space.blocks().committed_bytes();
        event.externalBytes = external_bytes;
        event.backgroundNs = parts_.background.busy_ns() - background_ns_at_start_;
    });
    parts_.reporter.raise<MM_MetronomeTriggerEndEvent>(&leader, now);
}

} // namespace tactus::gc
