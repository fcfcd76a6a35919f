/* The common case of a dispatch, inline. Include <tactus/hook.h>; nothing here is for direct use.
 * hookif/listener.hpp explains why it needs no lock. */
#ifndef TACTUS_HOOK_INLINE_H
#define TACTUS_HOOK_INLINE_H

#include <tactus/hook.h>

TACTUS_BEGIN_API

/* A place in the order of delivery. Zeros come before every listener. */
typedef struct tactus_hook_position {
    uint64_t rank; /* the agent id, or its complement in reverse order */
    uint64_t arrival;
} tactus_hook_position;

/* What a dispatch reads of a listener. Only `next` changes while it is linked. */
typedef struct tactus_hook_link {
    struct tactus_hook_link *next;
    J9HookFunction function;
    void *user_data;
    tactus_hook_position position;
} tactus_hook_link;

/* Serves one dispatch of one thread. */
typedef struct tactus_hook_slot {
    const tactus_hook_link *listener; /* the one in use; stored by that thread alone */
    uintptr_t stale; /* all ones if a listener has been removed since it last looked, else 0 */
} tactus_hook_slot;

/* With glibc this makes a thread's variable one load away, even in a shared library. */
#ifdef __GLIBC__
#define TACTUS_HOOK_TLS_MODEL __attribute__((tls_model("initial-exec")))
#else
#define TACTUS_HOOK_TLS_MODEL
#endif

/* For the outermost dispatch. It stays stale on a thread that must not take the inline path. */
extern __thread tactus_hook_slot tactus_hook_first_slot TACTUS_HOOK_TLS_MODEL;

void tactus_hook_dispatch_slowly(J9HookInterface **hook, UDATA taggedEventNum, void *eventData);
void tactus_hook_dispatch_after(J9HookInterface **hook, UDATA eventNum, void *eventData,
                                tactus_hook_position done);

/* Names a listener in a slot, ahead of the thread's next look at `stale`. The processor is kept
 * in order by the remover's barrier. */
static inline void tactus_hook_publish(tactus_hook_slot *slot, const tactus_hook_link *listener) {
    __atomic_store_n(&slot->listener, listener, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void tactus_hook_vacate(const bool *is_held) {
    if (*is_held) {
        tactus_hook_publish(&tactus_hook_first_slot, NULL);
    }
}

static inline void tactus_hook_dispatch(J9HookInterface **hook, UDATA taggedEventNum,
                                        void *eventData) {
    /* NOLINTNEXTLINE(bugprone-casting-through-void): this header is also C */
    const J9CommonHookInterface *common = (const J9CommonHookInterface *)(void *)hook;
    tactus_hook_slot *slot = &tactus_hook_first_slot;
    if (TACTUS_UNLIKELY(taggedEventNum >= __atomic_load_n(&common->plainEvents, __ATOMIC_RELAXED) ||
                        slot->listener != NULL)) {
        tactus_hook_dispatch_slowly(hook, taggedEventNum, eventData);
        return;
    }
    const tactus_hook_link *at = __atomic_load_n(&common->heads[taggedEventNum], __ATOMIC_ACQUIRE);
    if (TACTUS_UNLIKELY(at == NULL)) {
        return;
    }
    /* The last listener's position, as a vector: the loop has time for one load of it, not two. */
    uint64_t done __attribute__((vector_size(16))) = {0, 0};
    {
        bool is_held __attribute__((cleanup(tactus_hook_vacate))) = true;
        tactus_hook_publish(slot, at);
        uintptr_t stale = __atomic_load_n(&slot->stale, __ATOMIC_ACQUIRE);
        if (!TACTUS_UNLIKELY(stale != 0)) {
            __asm__ volatile(".p2align 6,,43"); /* keeps the loop within one cache line */
            do {
                at->function(hook, taggedEventNum, eventData, at->user_data);
                __builtin_memcpy(&done, &at->position, sizeof(at->position));
                at = __atomic_load_n(&at->next, __ATOMIC_ACQUIRE);
                tactus_hook_publish(slot, at);
                stale = __atomic_load_n(&slot->stale, __ATOMIC_ACQUIRE);
            } while ((uintptr_t)at > stale); /* false at the list's end, and after a mark */
        }
        if (!TACTUS_UNLIKELY(stale != 0)) {
            is_held = false;
            return;
        }
    }
    const tactus_hook_position position = {done[0], done[1]};
    tactus_hook_dispatch_after(hook, taggedEventNum, eventData, position);
}

TACTUS_END_API

#endif
