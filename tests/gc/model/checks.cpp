// How the model compares the heap with its shadow.
#include "tests/gc/model/model.hpp"

#include <cstdio>

namespace gc_test {

void Model::require(bool condition, const char *otherwise) const {
    if (!condition) {
        std::fprintf(stderr, "thread %zu, seed %llu\n", thread_,
                     static_cast<unsigned long long>(seed_));
        fail(otherwise);
    }
}

// A freed object shows as soon as it is destroyed, poisoned or used again.
void Model::check_contents(const Shadow &shadow) const {
    require(shadow.destructions == 0, "a reachable object was destroyed");
    if (shadow.has_slots()) {
        require(*static_cast<Shadow **>(shadow.object) == &shadow,
                "a reachable object was overwritten");
    } else if (shadow.kind == Kind::loader) {
        require(tactus_loader_owner(static_cast<tactus_loader *>(shadow.object)) ==
                    shadow.holds->object,
                "a reachable loader was overwritten");
    } else if (shadow.kind != Kind::ephemeron) {
        require(tactus_ref_data(static_cast<tactus_ref *>(shadow.object)) == &shadow,
                "a reachable reference was overwritten");
    }
}

void Model::check_nothing_is_lost() {
    reach(Reach::surely);
    for (const Shadow &shadow : shadows_) {
        tactus_poll(mutator_);
        if (!shadow.reached) {
            continue;
        }
        check_contents(shadow);
        const auto *word = static_cast<const uintptr_t *>(shadow.object);
        for (const Shadow *expected : shadow.slots) {
            uintptr_t address = *++word;
            if (shadow.is_tagged()) {
                address = (address & 1) != 0 ? address - 1 : 0;
            }
            require(address ==
                        (expected != nullptr ? reinterpret_cast<uintptr_t>(expected->object) : 0),
                    "a slot of a reachable object changed");
        }
    }
}

bool Model::receive_mail(bool may_resurrect) {
    const auto mail = world_.fetch_mail(mutator_, thread_);
    for (const auto [shadow, root] : mail) {
        check_contents(*shadow);
        reach(Reach::surely);
        if (shadow->kind == Kind::phantom) {
            require(shadow->target != nullptr, "a phantom reference was queued twice");
            require(!shadow->target->reached && shadow->target->finalizations_due == 0,
                    "a phantom reference was queued before its target died");
            shadow->target = nullptr;
        } else {
            require(--shadow->finalizations_due >= 0, "an object was finalized too often");
            require(!shadow->reached || shadow->was_revived, "a reachable object was finalized");
            std::vector<Shadow *> unreachable, roots = roots_;
            for (Shadow &other : shadows_) {
                if (!other.reached) {
                    unreachable.push_back(&other);
                }
            }
            roots.push_back(shadow);
            find_reachable(shadows_, roots, Reach::possibly);
            for (Shadow *other : unreachable) {
                other->was_revived = other->was_revived || other->reached;
            }
            keep(may_resurrect && below(2) == 0 ? shadow : nullptr);
        }
        tactus_root_destroy(mutator_, root);
    }
    return !mail.empty();
}

// The first may have begun already.
void Model::run_two_full_cycles() {
    const uint64_t goal = tactus_heap_stats(heap_).cycles + 2;
    while (tactus_heap_stats(heap_).cycles < goal) {
        tactus_step(mutator_, 2000);
    }
}

void Model::check_garbage_goes() {
    do {
        run_two_full_cycles();
    } while (receive_mail(false)); // what is in a queue is not yet garbage

    reach(Reach::surely);
    std::vector<Shadow *> references;
    for (Shadow &shadow : shadows_) {
        if (shadow.reached && shadow.target != nullptr) {
            references.push_back(&shadow);
        }
    }
    reach(Reach::possibly);
    for (const Shadow &shadow : shadows_) {
        if (!shadow.reached) {
            require(shadow.finalizations_due == 0, "garbage was not finalized");
            require(!shadow.reports_death() || shadow.destructions == 1,
                    "garbage was not destroyed exactly once");
        }
    }
    for (const Shadow *reference : references) {
        if (!reference->target->reached) {
            require(reference->kind != Kind::phantom, "a phantom reference was not queued");
            require(read_target(*reference) == nullptr, "a reference to garbage was not cleared");
        }
    }
}

void *Model::read_target(const Shadow &reference) const {
    return reference.kind == Kind::ephemeron
               ? tactus_ephemeron_key(mutator_, static_cast<tactus_ephemeron *>(reference.object))
               : tactus_ref_get(mutator_, static_cast<tactus_ref *>(reference.object));
}

} // namespace gc_test
