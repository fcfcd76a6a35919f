// <tactus/types.h>
#include "gc/api/errors.hpp"
#include "gc/heap.hpp"

using namespace tactus::gc;

namespace {

const Type &whole(const tactus_type *type) { return *static_cast<const Type *>(type); }

} // namespace

tactus_type *tactus_type_create(tactus_mutator *mutator, const tactus_type_spec *spec,
                                tactus_error *error) {
    return or_error(error, [&] { return &Mutator::from(mutator).heap.types.create(*spec); });
}

void tactus_visit_slow(tactus_visitor *visitor) noexcept {
    auto &whole_visitor = *static_cast<Visitor *>(visitor);
    whole_visitor.pass_on(whole_visitor);
}

const char *tactus_type_name(const tactus_type *type) { return whole(type).name.c_str(); }
void *tactus_type_data(const tactus_type *type) { return whole(type).data; }
tactus_loader *tactus_type_loader(const tactus_type *type) { return whole(type).loader; }

tactus_type *tactus_type_of(const tactus_heap *heap, const void *object) {
    return &heap->space.type_of(heap->space.offset_of(object));
}

size_t tactus_length_of(const tactus_heap *heap, const void *object) {
    return heap->space.length_of(heap->space.offset_of(object));
}

tactus_loader *tactus_loader_create(tactus_mutator *thread, void *owner,
                                    void (*on_unload)(void *data), void *data) {
    Mutator &mutator = Mutator::from(thread);
    tactus_heap &heap = mutator.heap;
    const Keep keep(mutator, owner);
    auto *loader = static_cast<tactus_loader *>(tactus_alloc(thread, &heap.loader_type));
    const bool is_root = heap.settings->config().class_gc == TACTUS_CLASS_GC_NEVER;
    if (loader == nullptr || (is_root && tactus_root_create(thread, loader) == nullptr)) {
        return nullptr;
    }
    loader->owner = owner;
    loader->on_unload = on_unload;
    loader->data = data;
    heap.types.add_loader(*loader);
    return loader;
}

void *tactus_loader_owner(const tactus_loader *loader) { return loader->owner; }
