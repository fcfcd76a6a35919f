// What the model does to its graph. The checks are in checks.cpp.
#include "tests/gc/model/model.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gc_test {
namespace {

void *object_of(const Shadow *shadow) { return shadow != nullptr ? shadow->object : nullptr; }
uintptr_t *slots_of(const Shadow &shadow) { return static_cast<uintptr_t *>(shadow.object) + 1; }

void note_unloading(void *data) {
    Shadow &loader = *static_cast<Shadow *>(data);
    if (loader.instances != 0) {
        fail("a loader was unloaded before its instances were destroyed");
    }
    ++loader.destructions;
}

} // namespace

Model::Model(World &world, tactus_mutator *mutator, size_t thread, uint64_t seed)
    : world_(world), mutator_(mutator), heap_(tactus_mutator_heap(mutator)), thread_(thread),
      seed_(seed), random_(seed), roots_(locals + globals + fibers) {}

void Model::run(size_t operations) {
    tactus_scope scope;
    tactus_scope_open(mutator_, &scope, locals_.data(), locals, TACTUS_SLOT_PLAIN);
    for (tactus_root *&global : globals_) {
        global = tactus_root_create(mutator_, nullptr);
    }
    for (Fiber &fiber : fibers_) {
        fiber.handle = tactus_fiber_create(mutator_, nullptr, 0);
        tactus_fiber_switch(mutator_, fiber.handle);
        tactus_scope_open(mutator_, &fiber.scope, &fiber.slot, 1, TACTUS_SLOT_PLAIN);
        tactus_fiber_switch(mutator_, nullptr);
    }

    for (size_t done = 1; done <= operations; ++done) {
        mutate();
        if (done % 100 == 0) {
            check_nothing_is_lost();
        }
        if (done % 2000 == 0) {
            check_garbage_goes();
        }
    }

    for (Fiber &fiber : fibers_) {
        tactus_fiber_destroy(mutator_, fiber.handle);
    }
    for (tactus_root *global : globals_) {
        tactus_root_destroy(mutator_, global);
    }
    tactus_scope_close(mutator_, &scope);
    roots_.clear();
    check_garbage_goes();
}

void Model::mutate() {
    const size_t dice = below(100);
    Shadow *chosen = pick();
    if (dice < 30) {
        create();
    } else if (dice < 55 && chosen != nullptr && !chosen->slots.empty()) {
        // Moving a reference is what a missing barrier would lose.
        const size_t index = below(chosen->slots.size());
        Shadow *moved = chosen->slots[index];
        write_slot(*chosen, index, below(4) == 0 ? nullptr : pick());
        keep(moved);
    } else if (dice < 55 && chosen != nullptr && chosen->kind >= Kind::weak) {
        read_reference(*chosen);
    } else if (dice < 65) {
        keep(chosen);
    } else if (dice < 70) {
        copy_slots();
    } else if (dice < 72 && chosen != nullptr && chosen->has_slots()) {
        ++chosen->finalizations_due;
        require(tactus_register_finalizer(mutator_, chosen->object), "the heap is full");
    } else if (dice < 76) {
        receive_mail(true);
    } else if (dice < 80) {
        world_.swap_parcel(mutator_, random_());
    } else if (dice < 82) {
        tactus_leave(mutator_);
        tactus_enter(mutator_);
    } else if (below(500) == 0) {
        tactus_collect(mutator_);
    } else {
        tactus_step(mutator_, 1 + below(below(8) == 0 ? 400 : 20));
    }
}

// Only a walk from a root finds an object, as in a real program.
Shadow *Model::pick() {
    Shadow *shadow = roots_[below(roots_.size())];
    for (size_t steps = below(12); shadow != nullptr; --steps) {
        check_contents(*shadow);
        Shadow *next =
            shadow->slots.empty() ? shadow->holds : shadow->slots[below(shadow->slots.size())];
        if (steps == 0 || next == nullptr) {
            break;
        }
        shadow = next;
    }
    return shadow;
}

// Prefers an empty slot, so that the graph grows.
void Model::keep(Shadow *shadow) {
    if (shadow == nullptr) {
        return;
    }
    for (int attempt = 0; attempt < 20; ++attempt) {
        Shadow *holder = pick();
        if (holder == nullptr) {
            break;
        }
        const size_t index = below(holder->slots.size() + 1);
        if (index < holder->slots.size() && (holder->slots[index] == nullptr || below(8) == 0)) {
            write_slot(*holder, index, shadow);
            return;
        }
    }
    set_root(below(roots_.size()), shadow);
}

void Model::set_root(size_t index, Shadow *shadow) {
    roots_[index] = shadow;
    void *object = object_of(shadow);
    if (index < locals) {
        locals_.at(index) = object;
    } else if (index < locals + globals) {
        tactus_root *&global = globals_.at(index - locals);
        if (below(2) == 0) {
            tactus_root_set(mutator_, global, object);
        } else {
            tactus_root_destroy(mutator_, global);
            global = tactus_root_create(mutator_, object);
        }
    } else if (Fiber &fiber = fibers_.at(index - locals - globals); below(2) == 0) {
        tactus_store(mutator_, &fiber.slot, object);
    } else {
        tactus_fiber_switch(mutator_, fiber.handle);
        fiber.slot = object;
        tactus_fiber_switch(mutator_, nullptr);
    }
}

Shadow &Model::record(Kind kind, void *object) {
    Shadow &shadow = shadows_.emplace_back();
    shadow.kind = kind;
    shadow.object = object;
    shadow.owner = thread_;
    return shadow;
}

void Model::create() {
    const auto kind =
        static_cast<Kind>(below(below(2) == 0 ? kind_count : std::to_underlying(Kind::instance)));
    Shadow *first = pick(), *second = pick();
    if (kind <= Kind::instance || first == nullptr) {
        create_with_slots(std::min(kind, Kind::instance));
        return;
    }
    Shadow &made = record(kind, nullptr);
    if (kind == Kind::loader) {
        made.holds = first;
        made.object = tactus_loader_create(mutator_, first->object, note_unloading, &made);
        tactus_type_spec spec = spec_of(Kind::instance);
        spec.loader = static_cast<tactus_loader *>(made.object);
        made.type = tactus_type_create(mutator_, &spec, nullptr);
    } else if (kind == Kind::ephemeron) {
        made.target = first;
        made.value = second;
        made.object = tactus_ephemeron_create(mutator_, first->object, object_of(second));
    } else {
        const tactus_ref_kind strength = kind == Kind::weak   ? TACTUS_REF_WEAK
                                         : kind == Kind::soft ? TACTUS_REF_SOFT
                                                              : TACTUS_REF_PHANTOM;
        made.target = first;
        made.object = tactus_ref_create(mutator_, strength, first->object, &made);
    }
    require(made.object != nullptr, "the heap is full");
    keep(&made);
}

void Model::create_with_slots(Kind kind) {
    Shadow *loader = nullptr;
    for (int attempt = 0; kind == Kind::instance && loader == nullptr; ++attempt) {
        if (Shadow *found = pick(); found != nullptr && found->kind == Kind::loader) {
            loader = found;
        } else if (attempt == 30) {
            kind = Kind::plain;
        }
    }
    tactus_type *type = loader != nullptr ? loader->type : world_.type(kind);
    const bool is_array = kind >= Kind::plain_array && kind <= Kind::traced_array;
    const size_t length = !is_array         ? 3
                          : below(100) == 0 ? below(6000)
                                            : below(below(8) == 0 ? 80 : 6);
    void *object = is_array ? tactus_alloc_array(mutator_, type, length)
                   : below(2) == 0
                       ? tactus_alloc(mutator_, type)
                       : tactus_alloc_sized(mutator_, type, (1 + length) * sizeof(void *));
    require(object != nullptr, "the heap is full");
    const auto *words = static_cast<const uintptr_t *>(object);
    require(std::all_of(words, words + 1 + length, [](uintptr_t word) { return word == 0; }),
            "a new object is not zero");

    Shadow &made = record(kind, object);
    *static_cast<Shadow **>(object) = &made;
    made.slots.resize(length);
    made.holds = loader;
    if (loader != nullptr) {
        ++loader->instances;
    }
    keep(&made);
}

void Model::write_slot(Shadow &holder, size_t index, Shadow *value) {
    holder.slots[index] = value;
    uintptr_t *slot = slots_of(holder) + index;
    bool written = true;
    if (holder.is_tagged()) {
        // An empty tagged slot holds a number that looks like some object's address.
        const uintptr_t word =
            value != nullptr ? reinterpret_cast<uintptr_t>(value->object) | 1
                             : reinterpret_cast<uintptr_t>(shadows_[below(shadows_.size())].object);
        if (below(4) == 0) {
            written = tactus_compare_and_swap_tagged(mutator_, slot, *slot, word);
        } else {
            tactus_store_tagged(mutator_, slot, word);
        }
    } else if (below(4) == 0) {
        written = tactus_compare_and_swap(mutator_, slot, tactus_load(slot), object_of(value));
    } else {
        tactus_store(mutator_, slot, object_of(value));
    }
    require(written, "a compare-and-swap failed with no rival");
}

void Model::copy_slots() {
    Shadow *to = pick();
    const Shadow *from = below(2) == 0 ? to : pick();
    if (to == nullptr || from == nullptr || to->is_tagged() != from->is_tagged()) {
        return;
    }
    const size_t count = below(std::min(to->slots.size(), from->slots.size()) + 1);
    if (count == 0) {
        return;
    }
    const size_t to_index = below(to->slots.size() - count + 1);
    const size_t from_index = below(from->slots.size() - count + 1);
    std::memmove(&to->slots[to_index], &from->slots[from_index], count * sizeof(void *));
    tactus_copy(mutator_, slots_of(*to) + to_index, slots_of(*from) + from_index, count,
                to->is_tagged() ? TACTUS_SLOT_TAGGED : TACTUS_SLOT_PLAIN);
}

void Model::read_reference(Shadow &reference) {
    auto *entry = static_cast<tactus_ephemeron *>(reference.object);
    const void *target = read_target(reference);
    if (reference.kind == Kind::phantom) {
        require(target == nullptr, "a phantom reference was read");
    } else if (target == nullptr && reference.target != nullptr) {
        reach(Reach::surely);
        require(!reference.target->reached || reference.target->was_revived,
                "a reference to a reachable object was cleared");
        reference.target = reference.value = nullptr;
    } else {
        require(target == object_of(reference.target), "a reference changed its target");
        if (reference.kind == Kind::ephemeron && target != nullptr) {
            Shadow *value = reference.value;
            require(tactus_ephemeron_value(mutator_, entry) == object_of(value),
                    "an ephemeron lost its value");
            if (below(2) == 0) {
                reference.value = pick();
                tactus_ephemeron_set_value(mutator_, entry, object_of(reference.value));
            }
            keep(value);
        }
        keep(below(2) == 0 ? reference.target : nullptr);
    }
}

} // namespace gc_test
