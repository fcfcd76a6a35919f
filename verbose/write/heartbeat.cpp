#include "verbose/write/heartbeat.hpp"

#include <algorithm>

namespace tactus::verbose {

void Heartbeat::add(const Increment &increment, const MM_MetronomeIncrementEndEvent &end) {
    if (empty()) {
        phase_ = increment.phase;
        totals_.earliestTimestamp = increment.start_ns;
        totals_.minNs = totals_.minStopNs = totals_.minFreeBytes = UINT64_MAX;
    }
    ++totals_.quantumCount;

    const uint64_t pause_ns = elapsed(increment.start_ns, end.timestamp);
    if (pause_ns > totals_.maxNs) {
        totals_.maxTimestampNs = elapsed(start_ns(), increment.start_ns);
    }
    const auto include = [](uint64_t value, uint64_t &least, Sum &sum, uint64_t &most) {
        least = std::min(least, value);
        sum += value;
        most = std::max(most, value);
    };
    include(pause_ns, totals_.minNs, pause_ns_, totals_.maxNs);
    include(increment.stop_ns, totals_.minStopNs, stop_ns_, totals_.maxStopNs);
    include(end.heapFree, totals_.minFreeBytes, free_bytes_, totals_.maxFreeBytes);

    totals_.classLoadersUnloaded += end.classLoadersUnloaded;
    totals_.classesUnloaded += end.classesUnloaded;
    totals_.anonymousClassesUnloaded += end.anonymousClassesUnloaded;
    totals_.softReferenceClearCount += end.softReferenceClearCount;
    totals_.weakReferenceClearCount += end.weakReferenceClearCount;
    totals_.phantomReferenceClearCount += end.phantomReferenceClearCount;
    totals_.finalizableCount += end.finalizableCount;
    totals_.workPacketOverflowCount += end.workPacketOverflowCount;
    totals_.objectOverflowCount += end.objectOverflowCount;
    totals_.nonDeterministicSweepCount += end.nonDeterministicSweepCount;
    totals_.nonDeterministicSweepConsecutive =
        std::max(totals_.nonDeterministicSweepConsecutive, end.nonDeterministicSweepConsecutive);
    totals_.nonDeterministicSweepDelay =
        std::max(totals_.nonDeterministicSweepDelay, end.nonDeterministicSweepDelay);
    totals_.softReferenceThreshold = end.softReferenceThreshold;
    totals_.dynamicSoftReferenceThreshold = end.dynamicSoftReferenceThreshold;
}

tactus_heartbeat_summary_event Heartbeat::summary() const {
    tactus_heartbeat_summary_event summary = totals_;
    summary.quantumType = format::phase_names[static_cast<size_t>(phase_)].data();
    summary.meanNs = static_cast<uint64_t>(pause_ns_ / summary.quantumCount);
    summary.meanStopNs = static_cast<uint64_t>(stop_ns_ / summary.quantumCount);
    summary.meanFreeBytes = static_cast<uint64_t>(free_bytes_ / summary.quantumCount);
    summary.minPriority = summary.maxPriority = thread_priority;
    return summary;
}

} // namespace tactus::verbose
