/* The least that an embedder does: describe a type, root what it needs, and store through the
 * barrier. It keeps a queue of the latest thousand numbers while five million pass through. */
#include <tactus/gc.h>

#include <stdio.h>

typedef struct Node {
    struct Node *next;
    long number;
} Node;

int main() {
    tactus_config config = tactus_config_default();
    config.max_bytes = 16 << 20;
    tactus_error error = {"out of memory"};
    tactus_heap *heap = tactus_heap_create(&config, &error);
    tactus_mutator *mutator = heap ? tactus_attach(heap, "main") : nullptr;

    const size_t slots[] = {offsetof(Node, next)};
    const tactus_type_spec spec = {
        .name = "Node", .size = sizeof(Node), .layout = {.plain = slots, .plain_count = 1}};
    tactus_type *node_type = mutator ? tactus_type_create(mutator, &spec, &error) : nullptr;
    if (!node_type) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    Node *oldest = nullptr; /* a root, so the whole queue stays alive */
    tactus_scope scope;
    tactus_scope_open(mutator, &scope, &oldest, 1, TACTUS_SLOT_PLAIN);

    Node *newest = nullptr;
    for (long number = 0; number < 5000000; number++) {
        Node *node = tactus_alloc(mutator, node_type); /* the collector may run here */
        if (!node) {
            fputs("out of memory\n", stderr);
            return 1;
        }
        node->number = number;
        if (newest) {
            tactus_store(mutator, &newest->next, node);
        } else {
            oldest = node;
        }
        newest = node;
        if (number >= 1000) {
            oldest = oldest->next; /* what was oldest is now garbage */
        }
    }
    printf("the queue holds %ld to %ld after %lu cycles\n", oldest->number, newest->number,
           (unsigned long)tactus_heap_stats(heap).cycles);

    tactus_scope_close(mutator, &scope);
    tactus_heap_destroy(heap);
    return 0;
}
