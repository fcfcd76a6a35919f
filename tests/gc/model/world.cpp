#include "tests/gc/model/model.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

namespace gc_test {
namespace {

constexpr size_t board_slots = 16;
constexpr size_t first_word[] = {0}, after_shadow[] = {8, 16, 24};

struct Parcel {
    Parcel *next;
    uint64_t stamp, left;
};

Shadow *shadow_of(const void *object) { return *static_cast<Shadow *const *>(object); }

bool trace_in_fours(const void *object, size_t slice, tactus_visitor *visitor) {
    const Shadow *shadow = shadow_of(object);
    const size_t length = shadow != nullptr ? shadow->slots.size() : 0;
    const size_t end = std::min(length, 4 * slice + 4);
    for (size_t i = 4 * slice; i < end; ++i) {
        tactus_visit(visitor, static_cast<void *const *>(object)[1 + i]);
    }
    return end < length;
}

void note_destruction(void *object, void *) {
    Shadow &shadow = *shadow_of(object);
    ++shadow.destructions;
    if (shadow.kind == Kind::instance) {
        --shadow.holds->instances;
    }
}

} // namespace

void fail(const char *what) {
    std::fprintf(stderr, "the heap differs from the model: %s\n", what);
    std::abort();
}

tactus_type_spec spec_of(Kind kind) {
    static constexpr const char *names[] = {"plain",        "tagged",       "plain array",
                                            "tagged array", "traced array", "with destructor",
                                            "instance"};
    const bool is_array = kind >= Kind::plain_array && kind <= Kind::traced_array;
    tactus_type_spec spec{};
    spec.name = names[std::to_underlying(kind)];
    spec.size = is_array ? 8 : 32;
    spec.element_size = is_array ? 8 : 0;
    switch (kind) {
    case Kind::tagged:
        spec.layout = {nullptr, 0, after_shadow, 3};
        break;
    case Kind::plain_array:
        spec.element_layout = {first_word, 1, nullptr, 0};
        break;
    case Kind::tagged_array:
        spec.element_layout = {nullptr, 0, first_word, 1};
        break;
    case Kind::traced_array:
        spec.trace = trace_in_fours;
        spec.traces_only_slots = true;
        break;
    default:
        spec.layout = {after_shadow, 3, nullptr, 0};
        spec.destroy = kind == Kind::plain ? nullptr : note_destruction;
    }
    return spec;
}

World::World(tactus_mutator *mutator, size_t threads) : mailboxes_(threads) {
    for (size_t kind = 0; kind < std::to_underlying(Kind::instance); ++kind) {
        const tactus_type_spec spec = spec_of(static_cast<Kind>(kind));
        types_.at(kind) = tactus_type_create(mutator, &spec, nullptr);
    }
    tactus_type_spec spec{};
    spec.name = "parcel";
    spec.size = sizeof(Parcel);
    spec.layout = {first_word, 1, nullptr, 0};
    parcel_type_ = tactus_type_create(mutator, &spec, nullptr);
    board_ = tactus_root_create(mutator,
                                tactus_alloc_array(mutator, type(Kind::plain_array), board_slots));
}

void World::swap_parcel(tactus_mutator *mutator, uint64_t random) {
    Parcel *held = nullptr;
    tactus_scope scope;
    tactus_scope_open(mutator, &scope, &held, 1, TACTUS_SLOT_PLAIN);
    for (uint64_t left = 1; left <= 1 + random % 37; ++left) {
        auto *parcel =
            static_cast<Parcel *>(tactus_alloc_sized(mutator, parcel_type_, sizeof(Parcel)));
        if (parcel == nullptr) {
            fail("the heap is full");
        }
        *parcel = {held, random, left};
        held = parcel;
    }

    void **slot = static_cast<void **>(tactus_root_get(board_)) + 1 + random % board_slots;
    void *taken = nullptr;
    do {
        taken = tactus_load(slot);
    } while (!tactus_compare_and_swap(mutator, slot, taken, held));

    for (held = static_cast<Parcel *>(taken); held != nullptr; held = held->next) {
        tactus_poll(mutator);
        const Parcel *next = held->next;
        if (next != nullptr ? next->stamp != held->stamp || next->left + 1 != held->left
                            : held->left != 1) {
            fail("a list that another thread posted was freed");
        }
    }
    tactus_scope_close(mutator, &scope);
}

std::vector<World::Delivery> World::fetch_mail(tactus_mutator *mutator, size_t thread) {
    const std::lock_guard lock(mail_mutex_); // held across no safepoint
    const auto post = [&](Shadow *shadow) {
        mailboxes_.at(shadow->owner)
            .push_back({shadow, tactus_root_create(mutator, shadow->object)});
    };
    while (void *object = tactus_next_finalizable(mutator)) {
        post(shadow_of(object));
    }
    while (tactus_ref *phantom = tactus_next_phantom(mutator)) {
        post(static_cast<Shadow *>(tactus_ref_data(phantom)));
    }
    return std::exchange(mailboxes_.at(thread), {});
}

void run_models(tactus_mutator *waiting, World &world, size_t threads, uint64_t first_seed) {
    const auto run = [&, heap = tactus_mutator_heap(waiting)](size_t thread) {
        tactus_mutator *mutator = tactus_attach(heap, "model");
        Model(world, mutator, thread, first_seed + thread).run(4000);
        tactus_detach(mutator);
    };
    tactus_leave(waiting);
    std::vector<std::jthread> workers(threads);
    for (size_t thread = 0; thread < threads; ++thread) {
        workers[thread] = std::jthread(run, thread);
    }
    workers.clear();
    tactus_enter(waiting);
}

} // namespace gc_test
