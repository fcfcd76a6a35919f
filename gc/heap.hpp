// A heap is its parts, wired together. Start reading at cycle.hpp.
#pragma once

#include "gc/pace/scheduler.hpp"

#include <memory>

struct tactus_heap {
    // Leaves `settings` with the caller if it throws, so that it can be tried with less.
    explicit tactus_heap(std::unique_ptr<tactus::gc::Settings> &settings);

    // Throws std::bad_alloc.
    tactus::gc::Mutator &attach(const char *name);
    void detach(tactus::gc::Mutator &mutator);
    [[nodiscard]] tactus::gc::Mutator *current_mutator() const {
        return static_cast<tactus::gc::Mutator *>(own_mutator.get());
    }

    void announce();
    void shut_down();

    // In a pause: gives back what a thread holds, and takes it off the list.
    std::list<tactus::gc::Mutator> dismiss(tactus::gc::Mutator &mutator);

    std::unique_ptr<tactus::gc::Settings> settings;
    tactus::gc::Clock clock;
    tactus::gc::Reporter reporter;
    tactus::gc::Types types;
    tactus::gc::Space space;
    tactus::gc::WorkPool pool;
    tactus::gc::Tracing tracing;
    tactus::gc::World world;
    tactus::gc::Roots roots;
    tactus::gc::References references;
    tactus::gc::Sampler sampler;
    tactus::gc::Background background;
    tactus::gc::Cycle cycle;
    tactus::gc::Scheduler scheduler;
    tactus::gc::Type &loader_type;
    MM_InitializedEvent initialized;
    mutable std::atomic<uint64_t> most_allocated_bytes = 0; // that the stats have reported
    bool is_abandoned = false; // in a child that was forked while the heap was running

    struct Farewell {
        void (*function)(void *data);
        void *data;
    };
    std::mutex farewells_lock;
    std::vector<Farewell> farewells;

private:
    tactus::gc::CycleParts parts();
    tactus::gc::Mutator &admit(std::list<tactus::gc::Mutator> &arrival);

    tactus::gc::os::ThreadSlot own_mutator;
    std::list<tactus::gc::Mutator> undertaker; // so that teardown needs no memory
};

namespace tactus::gc {

// False, with the misuse reported, if the thread may not be at a safepoint now.
bool may_reach_safepoint(Mutator &mutator, const char *action);

// Keeps up to two objects alive for as long as it exists.
class Keep {
public:
    Keep(Mutator &mutator, const void *first, const void *second = nullptr)
        : mutator_(mutator), objects_{first, second} {
        tactus_scope_open(&mutator, &scope_, objects_.data(), objects_.size(), TACTUS_SLOT_PLAIN);
    }
    Keep(const Keep &) = delete;
    Keep &operator=(const Keep &) = delete;
    ~Keep() { tactus_scope_close(&mutator_, &scope_); }

private:
    Mutator &mutator_;
    std::array<const void *, 2> objects_;
    tactus_scope scope_{};
};

} // namespace tactus::gc
