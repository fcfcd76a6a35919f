/* Keeps a list alive through several cycles. With the runtime, it logs them to gc.xml. */
#ifdef WITH_LOG
#include <tactus/runtime.h>
#else
#include <tactus/gc.h>
#endif

#include <stdio.h>

typedef struct Node {
    struct Node *next;
} Node;

int main(void) {
    tactus_error error;
#ifdef WITH_LOG
    tactus_heap *heap = tactus_runtime_create("-Xmx4m -Xverbosegclog:gc.xml", NULL, &error);
#else
    tactus_config config = tactus_config_default();
    config.max_bytes = 4 << 20;
    tactus_heap *heap = tactus_heap_create(&config, &error);
#endif
    if (heap == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    tactus_mutator *mutator = tactus_attach(heap, "main");
    const size_t next = offsetof(Node, next);
    const tactus_type_spec spec = {
        .name = "Node", .size = sizeof(Node), .layout = {.plain = &next, .plain_count = 1}};
    tactus_type *type = tactus_type_create(mutator, &spec, NULL);

    Node *list = NULL;
    tactus_scope scope;
    tactus_scope_open(mutator, &scope, &list, 1, TACTUS_SLOT_PLAIN);
    for (int i = 0; i < 1000000; ++i) {
        Node *node = tactus_alloc(mutator, type);
        if (i % 1000 == 0) {
            tactus_store(mutator, &node->next, list);
            list = node;
        }
    }
    int length = 0;
    for (; list != NULL; list = list->next) {
        ++length;
    }
    tactus_scope_close(mutator, &scope);

    const bool worked = length == 1000 && tactus_heap_stats(heap).cycles > 0;
    tactus_heap_destroy(heap);
    return worked ? 0 : 1;
}
