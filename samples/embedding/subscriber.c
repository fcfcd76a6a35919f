/* A subscriber of your own: it counts the collector's pauses and finds the longest. */
#include <tactus/gc.h>

#include <stdio.h>

typedef struct Pauses {
    uint64_t count, started_ns, longest_ns;
} Pauses;

/* A listener runs inside the pause, so it is brief and leaves the heap alone. */
static void on_increment(J9HookInterface **, UDATA event, void *payload, void *data) {
    Pauses *pauses = data;
    if (event == J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START) {
        pauses->started_ns = ((const MM_MetronomeIncrementStartEvent *)payload)->timestamp;
        return;
    }
    const MM_MetronomeIncrementEndEvent *end = payload;
    const uint64_t length_ns = end->timestamp - pauses->started_ns;
    pauses->longest_ns = length_ns > pauses->longest_ns ? length_ns : pauses->longest_ns;
    pauses->count++;
}

static bool listen_to(tactus_heap *heap, UDATA event, Pauses *pauses) {
    J9HookInterface **hooks = tactus_heap_hooks(heap);
    return (*hooks)->J9HookRegister(hooks, event, on_increment, pauses) == 0;
}

int main() {
    Pauses pauses = {0};
    const tactus_type_spec spec = {.name = "Garbage", .size = 64};
    tactus_error error = {"out of memory"};
    tactus_heap *heap = tactus_heap_create(nullptr, &error);
    tactus_mutator *mutator = heap ? tactus_attach(heap, "main") : nullptr;
    tactus_type *type = mutator ? tactus_type_create(mutator, &spec, &error) : nullptr;
    if (!type || !listen_to(heap, J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START, &pauses) ||
        !listen_to(heap, J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END, &pauses)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    for (long i = 0; i < 2000000; i++) {
        tactus_alloc(mutator, type);
    }
    tactus_heap_destroy(heap);

    printf("%lu pauses, the longest %.1f us\n", (unsigned long)pauses.count,
           (double)pauses.longest_ns / 1e3);
    return 0;
}
