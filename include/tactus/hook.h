/* The hook interface: numbered events, delivered at once to the listeners registered for them.
 *
 * The J9 names are OpenJ9's and behave as they do there; the tactus_ names are additions. Any
 * thread may call anything here at any time, from inside a listener too, but not from a signal
 * handler. A listener must return: it may not throw or longjmp out of a dispatch. */
#ifndef TACTUS_HOOK_H
#define TACTUS_HOOK_H

#include <tactus/api.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

TACTUS_BEGIN_API

typedef uintptr_t UDATA;
typedef intptr_t IDATA;

#define J9HOOK_ERR_DISABLED (-1)
#define J9HOOK_ERR_NOMEM (-2)
#define J9HOOK_ERR_INVALID_AGENT_ID (-3) /* never returned: every id is valid */
#define TACTUS_HOOK_ERR_INVALID (-4)     /* no such event, or a null function */

/* An event argument is a number with any of these tags. */
#define J9HOOK_EVENT_NUM_MASK 0xFFFFU
#define J9HOOK_TAG_SAMPLING_MASK 0x00FF0000U /* dispatch: time every Nth call; none above 100 */
#define J9HOOK_TAG_REVERSE_ORDER 0x10000000U /* register: higher agent ids first */
#define J9HOOK_TAG_AGENT_ID 0x20000000U      /* register: a UDATA agent id follows userData */
#define J9HOOK_TAG_COUNTED 0x40000000U       /* unregister: undo just one registration */
#define J9HOOK_TAG_ONCE 0x80000000U          /* dispatch: deliver unless disabled, and disable */

/* Listeners run by ascending agent id, and those with equal ids in order of registration. */
#define J9HOOK_AGENTID_FIRST ((UDATA)0)
#define J9HOOK_AGENTID_DEFAULT ((UDATA)1)
#define J9HOOK_AGENTID_LAST (~(UDATA)0)

#define J9HOOK_FLAG_HOOKED 1
#define J9HOOK_FLAG_RESERVED 2
#define J9HOOK_FLAG_DISABLED 4

#define TACTUS_QUOTE_(text) #text
#define TACTUS_QUOTE(text) TACTUS_QUOTE_(text)
#define OMR_GET_CALLSITE() __FILE__ ":" TACTUS_QUOTE(__LINE__)

typedef struct J9HookInterface J9HookInterface;

/* `eventNum` has no tags. Listeners share `eventData`, which is valid only during the call. */
typedef void (*J9HookFunction)(J9HookInterface **hook, UDATA eventNum, void *eventData,
                               void *userData);

/* Given an event that does not exist, an entry changes nothing, fails if it has a result, and
 * adds one to tactus_hook_error_count. */
struct J9HookInterface {
    /* Calls the listeners on this thread. One that is removed before its turn is skipped, and one
     * that is added later in the order than the running listener is called. */
    void (*J9HookDispatch)(J9HookInterface **hook, UDATA taggedEventNum, void *eventData);

    /* Refuses all future listeners. Returns 0, or -1 if the event is reserved or hooked. */
    IDATA (*J9HookDisable)(J9HookInterface **hook, UDATA taggedEventNum);

    /* Keeps the event from being disabled. Returns 0, or -1 if it already is. */
    IDATA (*J9HookReserve)(J9HookInterface **hook, UDATA taggedEventNum);
    void (*J9HookUnreserve)(J9HookInterface **hook, UDATA taggedEventNum);

    /* Adds a listener and reserves the event; returns 0 or an error above. Repeating a function
     * and userData only counts one more registration. `callsite` is kept, not copied. */
    IDATA(*J9HookRegister)
    (J9HookInterface **hook, UDATA taggedEventNum, J9HookFunction function, void *userData, ...);
    IDATA(*J9HookRegisterWithCallSite)
    (J9HookInterface **hook, UDATA taggedEventNum, J9HookFunction function, const char *callsite,
     void *userData, ...);

    /* A null userData matches every listener with that function. Never waits, so another thread
     * may still be calling the listener: see tactus_hook_synchronize. */
    void (*J9HookUnregister)(J9HookInterface **hook, UDATA taggedEventNum, J9HookFunction function,
                             void *userData);

    /* Frees the interface and its listeners. No other call on it may be under way. */
    void (*J9HookShutdownInterface)(J9HookInterface **hook);

    /* 0 if the event is disabled, else 1, with or without listeners. */
    IDATA (*J9HookIsEnabled)(J9HookInterface **hook, UDATA taggedEventNum);

    /* 2, 3, 4 and so on; 0 when none is left. Ids are not used again. */
    UDATA (*J9HookAllocateAgentID)(J9HookInterface **hook);
    void (*J9HookDeallocateAgentID)(J9HookInterface **hook, UDATA agentID);
};

/* Every interface raises this event after a listener has been added or removed. */
#define J9HOOK_REGISTRATION_EVENT 0
typedef struct J9HookRegistrationEvent {
    UDATA eventNum;
    J9HookFunction function;
    void *userData; /* null after a wildcard removal, which is reported once */
    UDATA isRegistration;
    UDATA agentID;
} J9HookRegistrationEvent;

/* Raising events */

/* Makes an interface with the events 0 to event_count - 1, of which 0 is the registration event.
 * Returns null if there is no memory or the count is not from 1 to 65536. */
J9HookInterface **tactus_hook_create(UDATA event_count);

/* What a handle points at. One byte of flags for each event follows it. */
typedef struct J9CommonHookInterface {
    J9HookInterface *hookInterface;
    UDATA plainEvents; /* a tagged event below this needs nothing but delivery; 0 while timing */
    struct tactus_hook_link **heads; /* each event's listeners, in order */
    struct tactus_hook_state *state;
} J9CommonHookInterface;

/* The event must exist. */
static inline UDATA tactus_hook_flags(J9HookInterface **hook, UDATA event) {
    const uint8_t *flags = (const uint8_t *)hook + sizeof(J9CommonHookInterface);
    return __atomic_load_n(&flags[event & J9HOOK_EVENT_NUM_MASK], __ATOMIC_RELAXED);
}

/* Whether a payload is worth building: one load. The event must exist. */
static inline bool tactus_hook_is_hooked(J9HookInterface **hook, UDATA event) {
    return (tactus_hook_flags(hook, event) & J9HOOK_FLAG_HOOKED) != 0;
}

/* J9HookDispatch, without the call through the table. */
static inline void tactus_hook_dispatch(J9HookInterface **hook, UDATA taggedEventNum,
                                        void *eventData);

/* Raises an event whose payload has the given fields, which are evaluated only if it is hooked. */
#define TACTUS_HOOK_TRIGGER(hook, event, Payload, ...)                                             \
    do {                                                                                           \
        J9HookInterface **tactus_hook_ = (hook);                                                   \
        const UDATA tactus_event_ = (event);                                                       \
        if ((tactus_event_ & J9HOOK_TAG_ONCE) != 0 ||                                              \
            tactus_hook_is_hooked(tactus_hook_, tactus_event_)) {                                  \
            Payload tactus_payload_ = {__VA_ARGS__};                                               \
            tactus_hook_dispatch(tactus_hook_, tactus_event_, &tactus_payload_);                   \
        }                                                                                          \
    } while (0)

/* An interface can also live in a struct of your own, as it does upstream:
 *   struct { J9CommonHookInterface common; uint8_t flags[EVENT_COUNT]; } s;
 *   J9HookInitializeInterface(J9_HOOK_INTERFACE(s), NULL, sizeof s);
 * Each byte after `common` is an event. Returns 0 or an error above; `portLib` is not used. */
struct OMRPortLibrary;
IDATA J9HookInitializeInterface(J9HookInterface **hook, struct OMRPortLibrary *portLib,
                                size_t interfaceSize);

#define J9_HOOK_INTERFACE(s) (&(s).common.hookInterface)
#define J9_EVENT_IS_HOOKED(s, event) tactus_hook_is_hooked(J9_HOOK_INTERFACE(s), event)
#define J9_EVENT_IS_RESERVED(s, event)                                                             \
    (tactus_hook_flags(J9_HOOK_INTERFACE(s), event) & J9HOOK_FLAG_RESERVED)

/* How many calls have named an event that does not exist. */
UDATA tactus_hook_error_count(J9HookInterface **hook);

/* Ending a listener safely */

/* Waits until no listener already removed from this interface is running, so that their data can
 * be freed, and returns true. Listeners that are still registered never delay it. Inside a listener
 * it cannot wait for its own thread, nor for a thread that is waiting here for this one: it
 * returns false if it had to leave out a removed listener for that reason. */
bool tactus_hook_synchronize(J9HookInterface **hook);

/* A listener that owns its data. It may outlive its interface. */
typedef struct tactus_subscription tactus_subscription;

/* Registers a listener and stores its handle. Returns 0 or an error above; a function and userData
 * that are already registered are invalid. `release` and `callsite` may be null. */
IDATA tactus_hook_subscribe(J9HookInterface **hook, UDATA taggedEventNum, J9HookFunction function,
                            const char *callsite, void *userData, UDATA agentID,
                            void (*release)(void *userData), tactus_subscription **subscription);

/* Removes the listener, waits for it alone as tactus_hook_synchronize would, and releases its
 * data. If a call could not be waited for, the release comes after that call. Accepts null. */
void tactus_hook_unsubscribe(tactus_subscription *subscription);

/* Finding a slow listener */

typedef struct tactus_listener_timing {
    UDATA eventNum;
    J9HookFunction function;
    void *userData;
    const char *callsite; /* null if none was given */
    uint64_t timedCalls, totalNs, longestNs;
} tactus_listener_timing;

/* Off at first. While on, dispatch reads the clock around each listener. */
void tactus_hook_set_timing(J9HookInterface **hook, bool on);

/* Describes up to `capacity` of the registered listeners, the one with the longest call first,
 * and returns how many are registered. */
size_t tactus_hook_timings(J9HookInterface **hook, tactus_listener_timing *timings,
                           size_t capacity);

TACTUS_END_API

#include <tactus/hook_inline.h>

#endif
