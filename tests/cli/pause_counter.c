/* A subscriber for `tactus replay --subscriber`. */
#include <tactus/events.h>

#include <stdio.h>

static void on_event(J9HookInterface **, UDATA event, void *, void *data) {
    unsigned long *pauses = data;
    if (event == TACTUS_HOOK_RUN_END) {
        printf("%lu pauses\n", *pauses);
    } else {
        ++*pauses;
    }
}

void tactus_subscribe(J9HookInterface **hook) {
    static unsigned long pauses;
    static tactus_subscription *subscription;
    (*hook)->J9HookRegister(hook, J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END, on_event, &pauses);
    tactus_hook_subscribe(hook, TACTUS_HOOK_RUN_END, on_event, nullptr, &pauses,
                          J9HOOK_AGENTID_DEFAULT, nullptr, &subscription);
}
