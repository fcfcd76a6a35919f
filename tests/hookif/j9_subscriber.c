/* A subscriber and an emitter written in C, the way they are for OpenJ9. */
#include <tactus/events.h>

static void addHeapFree(J9HookInterface **, UDATA eventNum, void *eventData, void *userData) {
    MM_MetronomeIncrementEndEvent *event = (MM_MetronomeIncrementEndEvent *)eventData;
    if (J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END == eventNum) {
        *(UDATA *)userData += event->heapFree;
    }
}

typedef struct SampleHookInterface {
    J9CommonHookInterface common;
    uint8_t flags[TACTUS_EVENT_COUNT];
} SampleHookInterface;

/* Raises the event before, while and after it is hooked, with 1, 2, 3... for each payload built. */
UDATA sum_of_payloads_heard_in_c(UDATA *payloads_built, bool *stayed_reserved) {
    const UDATA event = J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END;
    SampleHookInterface sample;
    J9HookInterface **hooks = J9_HOOK_INTERFACE(sample);
    UDATA sum = 0;
    if (0 != J9HookInitializeInterface(hooks, nullptr, sizeof(sample))) {
        return 0;
    }
    for (int round = 0; round < 5; ++round) {
        if (1 == round) {
            UDATA agent = (*hooks)->J9HookAllocateAgentID(hooks);
            (*hooks)->J9HookRegisterWithCallSite(hooks, J9HOOK_TAG_AGENT_ID | event, addHeapFree,
                                                 OMR_GET_CALLSITE(), &sum, agent);
        } else if (4 == round) {
            (*hooks)->J9HookUnregister(hooks, event, addHeapFree, nullptr);
        }
        TACTUS_HOOK_TRIGGER(hooks, event, MM_MetronomeIncrementEndEvent,
                            .heapFree = ++*payloads_built);
    }
    *stayed_reserved = J9_EVENT_IS_RESERVED(sample, event) && !J9_EVENT_IS_HOOKED(sample, event);
    (*hooks)->J9HookShutdownInterface(hooks);
    return sum;
}
