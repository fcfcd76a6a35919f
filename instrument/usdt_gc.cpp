// The GC probes: an ordinary subscriber. Each has the timestamp, two details and the payload.
#include "instrument/sdt.hpp"

#include <tactus/events.h>
#include <tactus/usdt.h>

namespace {

template <class First = UDATA, class Second = UDATA>
struct Details {
    First first{};
    Second second{};
};
template <class First, class Second = UDATA>
Details<First, Second> both(First first, Second second = 0) {
    return {first, second};
}

UDATA free_bytes(const MM_CommonGCData *heap) {
    return heap != nullptr ? heap->tenureFreeBytes : 0;
}

// clang-format off
auto details(const auto &) { return Details<>{}; }
auto details(const MM_GCCycleStartEvent &e) { return both(free_bytes(e.commonData), e.reason); }
auto details(const MM_GCPostCycleEndEvent &e) { return both(free_bytes(e.commonData), e.liveBytes); }
auto details(const MM_MetronomeIncrementStartEvent &e) { return both(e.exclusiveAccessTime, e.cause); }
auto details(const MM_MetronomeIncrementEndEvent &e) { return both(e.heapFree, e.workDone); }
auto details(const MM_MetronomeSynchronousGCStartEvent &e) { return both(e.heapFree, e.reason); }
auto details(const MM_MetronomeSynchronousGCEndEvent &e) { return both(e.heapFree); }
auto details(const MM_ClassUnloadingEndEvent &e) { return both(e.classLoaderCount, e.classesCount); }
auto details(const MM_OutOfMemoryEvent &e) { return both(e.requestedBytes, e.memorySpaceString); }
auto details(const MM_UtilizationTrackerOverflowEvent &e) { return both(e.timeSliceCursor); }
auto details(const MM_NonMonotonicTimeEvent &e) { return both(e.timerDesc); }
// clang-format on

} // namespace

#define TACTUS_DEFINE_PROBE(constant, Payload, Name, name)                                         \
    [[gnu::section(".probes"), gnu::visibility("hidden"),                                          \
      gnu::used]] volatile uint16_t tactus_##name##_semaphore;                                     \
                                                                                                   \
    static void fire_##name(J9HookInterface **, UDATA, void *payload, void *) {                    \
        if (TACTUS_UNLIKELY(tactus_##name##_semaphore != 0)) {                                     \
            const auto *event = static_cast<const Payload *>(payload);                             \
            const auto detail = details(*event);                                                   \
            TACTUS_FIRE(name, event->timestamp, detail.first, detail.second, event);               \
        }                                                                                          \
    }
TACTUS_GC_EVENTS(TACTUS_DEFINE_PROBE)

namespace {

struct GcProbe {
    UDATA event;
    J9HookFunction fire;
};

#define TACTUS_LIST_PROBE(constant, Payload, Name, name) {constant, fire_##name},
constexpr GcProbe probes[] = {TACTUS_GC_EVENTS(TACTUS_LIST_PROBE)};

} // namespace

bool tactus_usdt_available() { return TACTUS_HAS_USDT; }

bool tactus_usdt_attach(J9HookInterface **hook) {
    if (!tactus_usdt_available()) {
        return true;
    }
    for (const auto [event, fire] : probes) {
        if ((*hook)->J9HookRegisterWithCallSite(hook, event, fire, OMR_GET_CALLSITE(), nullptr)) {
            tactus_usdt_detach(hook);
            return false;
        }
    }
    return true;
}

void tactus_usdt_detach(J9HookInterface **hook) {
    for (const auto [event, fire] : probes) {
        (*hook)->J9HookUnregister(hook, event, fire, nullptr);
    }
}
