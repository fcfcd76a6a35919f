#include "verbose/read/foreign_pause.hpp"

#include "verbose/read/values.hpp"

#include <utility>

namespace tactus::read {
namespace {

MM_CommonGCData common_data(tactus_heap_use use) {
    MM_CommonGCData data{};
    data.tenureTotalBytes = use.totalBytes;
    data.tenureFreeBytes = use.totalBytes - use.usedBytes;
    return data;
}

GCReason reason_for(UDATA cause) {
    switch (cause) {
    case TACTUS_PAUSE_EXPLICIT:
        return SYSTEM_GC_TRIGGER;
    case TACTUS_PAUSE_UNKNOWN:
        return UNKOWN_REASON;
    default:
        return WORK_TRIGGER;
    }
}

} // namespace

void raise_cycle_start(Emitter &emitter, tactus_cycle_type type, GCReason reason,
                       tactus_heap_use use, std::uint64_t allocated_bytes) {
    MM_CommonGCData data = common_data(use);
    emitter.raise(MM_GCCycleStartEvent{nullptr, 0, 0, &data, type, reason, allocated_bytes});
}

void raise_cycle_end(Emitter &emitter, tactus_cycle_type type, tactus_heap_use use,
                     std::uint64_t allocated_bytes) {
    MM_CommonGCData data = common_data(use);
    MM_GCPostCycleEndEvent event{};
    event.commonData = &data;
    event.cycleType = type;
    event.allocatedBytes = allocated_bytes;
    event.committedBytes = use.totalBytes;
    emitter.raise(event);
}

void ForeignPause::finish(std::uint64_t start, std::uint64_t duration_ns, Place end) {
    const PauseStart *opening = is_open() ? first().as<PauseStart>() : nullptr;
    const std::uint64_t stop_ns = opening != nullptr ? opening->stop_ns.value_or(0) : 0;
    emitter_.advance_to(std::max(start, saturating_sum(emitter_.now(), stop_ns)));
    const std::uint64_t end_time = saturating_sum(emitter_.now(), duration_ns);
    emitter_.move_to(is_open() ? first().place : end);
    emitter_.raise(MM_MetronomeIncrementStartEvent{nullptr, 0, 0, stop_ns / ns_per_us,
                                                   TACTUS_CAUSE_SCHEDULED});
    raise_contents(end_time);

    emitter_.advance_to(end_time);
    emitter_.move_to(end);
    summary_.hasStopTime = opening != nullptr && opening->stop_ns;
    summary_.lastThread = opening != nullptr ? opening->last_thread.c_str() : "";
    emitter_.raise(summary_);
    MM_MetronomeIncrementEndEvent increment_end{};
    increment_end.heapFree = heap_.use.totalBytes - heap_.use.usedBytes;
    emitter_.raise(increment_end);
    emitter_.raise(tactus_mutators_resumed_event{});
    stanzas_.clear();
}

void ForeignPause::abandon(std::uint64_t start) {
    emitter_.advance_to(start);
    raise_contents(emitter_.now());
    stanzas_.clear();
}

void ForeignPause::raise_contents(std::uint64_t latest) {
    summary_ = {};
    summary_.kind = summary_.reason = "";
    summary_.cause = std::exchange(heap_.concurrent_work, false) ? TACTUS_PAUSE_CONCURRENT
                                                                 : TACTUS_PAUSE_UNKNOWN;
    before_collection_ = {};
    failure_raised_ = false;

    const std::uint64_t start = emitter_.now();
    for (std::size_t index = 0; index < stanzas_.size(); ++index) {
        const Stanza &stanza = stanzas_[index];
        if (stanza.wall_ms && first().wall_ms && *stanza.wall_ms > *first().wall_ms) {
            const auto offset_ms = static_cast<std::uint64_t>(*stanza.wall_ms - *first().wall_ms);
            emitter_.advance_to(std::min(saturating_sum(start, offset_ms * ns_per_ms), latest));
        }
        raise_stanza(stanza, index);
    }
}

void ForeignPause::raise_stanza(const Stanza &stanza, std::size_t index) {
    const auto here = [&]() -> Emitter & {
        emitter_.move_to(stanza.place);
        return emitter_;
    };
    const std::uint64_t allocated = heap_.allocated_bytes.value_or(0);
    std::visit(Overloaded{
                   [&](const Cause &cause) {
                       summary_.cause = cause.cause;
                       summary_.reason = cause.reason.c_str();
                       summary_.requestedBytes = cause.requested_bytes;
                       failure_raised_ = false;
                   },
                   [&](const CycleStart &cycle) {
                       note_kind(cycle.kind);
                       raise_cycle_start(here(), cycle.kind.type, reason_for(summary_.cause),
                                         next_heap_use(index), allocated);
                   },
                   [&](const CycleEnd &cycle) {
                       raise_cycle_end(here(), cycle.kind.type, summary_.after, allocated);
                   },
                   [&](const CollectionStart &collection) {
                       heap_.collecting = collection.type;
                       before_collection_ = collection.heap;
                   },
                   [&](const CollectionEnd &collection) {
                       here();
                       raise_collection(collection);
                   },
                   [&](const Allocated &since_last) {
                       // Balanced does not reset its count at a global mark, so the next one
                       // repeats it.
                       if (heap_.collecting != TACTUS_CYCLE_GLOBAL_MARK) {
                           heap_.allocated_bytes = saturating_sum(allocated, since_last.bytes);
                           summary_.hasAllocatedBytes = 1;
                           summary_.allocatedBytes =
                               saturating_sum(summary_.allocatedBytes, since_last.bytes);
                       }
                   },
                   [&](const AllocationUnsatisfied &failure) {
                       here();
                       raise_out_of_memory(failure.requested_bytes);
                   },
                   [&](const AllocationEnd &end) {
                       if (!end.succeeded && !failure_raised_) {
                           here();
                           raise_out_of_memory(summary_.requestedBytes);
                       }
                   },
                   [&](const CopyFailed &) { summary_.copyFailed = 1; },
                   [&](const ExcessiveGC &warning) {
                       here().raise(tactus_excessive_gc_event{nullptr, 0, 0, warning.fatal});
                   },
                   [&](const ClockError &error) {
                       here().raise(MM_NonMonotonicTimeEvent{nullptr, 0, 0, error.clock.c_str()});
                   },
                   [](const auto &) {},
               },
               stanza.detail);
}

void ForeignPause::raise_collection(const CollectionEnd &collection) {
    const tactus_heap_use before = std::exchange(before_collection_, {});
    emitter_.raise(tactus_collection_event{nullptr, 0, 0, collection.kind.type,
                                           collection.kind.name.c_str(), collection.duration_ns,
                                           before, collection.heap});
    if (summary_.collections++ == 0) {
        summary_.before = before;
    }
    note_kind(collection.kind);
    summary_.collectionNs = saturating_sum(summary_.collectionNs, collection.duration_ns);
    summary_.after = collection.heap;
    if (collection.heap.totalBytes != 0) {
        heap_.use = collection.heap;
    }
}

void ForeignPause::raise_out_of_memory(std::uint64_t requested_bytes) {
    failure_raised_ = true;
    emitter_.raise(MM_OutOfMemoryEvent{nullptr, 0, 0, nullptr, "", requested_bytes});
}

void ForeignPause::note_kind(const CycleKind &kind) {
    summary_.cycleType = kind.type;
    summary_.kind = kind.name.c_str();
}

tactus_heap_use ForeignPause::next_heap_use(std::size_t index) const {
    for (; index < stanzas_.size(); ++index) {
        if (const auto *collection = stanzas_[index].as<CollectionStart>()) {
            return collection->heap;
        }
    }
    return {};
}

} // namespace tactus::read
