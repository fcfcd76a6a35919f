// Mutates a random graph on a real heap, and compares the heap with a shadow of that graph.
//
// Each thread has a graph of its own, so no lock of the model's hides a race in the collector.
// Threads meet in the collector's queues, and on a board where they swap short lists.
#pragma once

#include "tests/gc/model/shadow.hpp"

#include <array>
#include <mutex>
#include <random>
#include <utility>

namespace gc_test {

// What the threads of one model share. Its heap must have been made with this tagging.
class World {
public:
    static constexpr tactus_tagging tagging{1, 1, ~uintptr_t{1}};

    World(tactus_mutator *mutator, size_t threads);

    [[nodiscard]] tactus_type *type(Kind kind) const { return types_.at(std::to_underlying(kind)); }

    // Posts a list on the board and checks the one that it replaces.
    void swap_parcel(tactus_mutator *mutator, uint64_t random);

    // Empties the heap's queues, and returns what in them belongs to this thread.
    struct Delivery {
        Shadow *shadow;
        tactus_root *root;
    };
    std::vector<Delivery> fetch_mail(tactus_mutator *mutator, size_t thread);

private:
    std::array<tactus_type *, kind_count> types_{};
    tactus_type *parcel_type_;
    tactus_root *board_;
    std::mutex mail_mutex_;
    std::vector<std::vector<Delivery>> mailboxes_;
};

// One round of one thread. A difference from the shadow is printed with the seed, and aborts:
// the heap is not fit to go on with.
class Model {
public:
    Model(World &world, tactus_mutator *mutator, size_t thread, uint64_t seed);
    Model(const Model &) = delete;
    Model &operator=(const Model &) = delete;

    // Mutates and checks, then drops the graph and checks that all of it goes.
    void run(size_t operations);

private:
    static constexpr size_t locals = 12, globals = 6, fibers = 4;

    struct Fiber {
        tactus_fiber *handle;
        tactus_scope scope;
        void *slot;
    };

    size_t below(size_t bound) { return random_() % bound; }
    void require(bool condition, const char *otherwise) const;

    void mutate();
    Shadow *pick();
    void keep(Shadow *shadow);
    void set_root(size_t index, Shadow *shadow);
    void create();
    void create_with_slots(Kind kind);
    Shadow &record(Kind kind, void *object);
    void write_slot(Shadow &holder, size_t index, Shadow *value);
    void copy_slots();
    void read_reference(Shadow &reference);
    [[nodiscard]] void *read_target(const Shadow &reference) const;
    bool receive_mail(bool may_resurrect); // says whether there was any

    void check_contents(const Shadow &shadow) const;
    void check_nothing_is_lost();
    void check_garbage_goes();
    void run_two_full_cycles();
    void reach(Reach how) { find_reachable(shadows_, roots_, how); }

    World &world_;
    tactus_mutator *mutator_;
    tactus_heap *heap_;
    size_t thread_;
    uint64_t seed_;
    std::mt19937_64 random_;
    std::deque<Shadow> shadows_;
    std::vector<Shadow *> roots_; // locals, then globals, then fibers

    std::array<void *, locals> locals_{};
    std::array<tactus_root *, globals> globals_{};
    std::array<Fiber, fibers> fibers_{};
};

// Runs a round on each of `threads` new threads, with seeds that count up from `first_seed`.
void run_models(tactus_mutator *waiting, World &world, size_t threads, uint64_t first_seed);

// For both the world's types and a model's own.
tactus_type_spec spec_of(Kind kind);
[[noreturn]] void fail(const char *what);

} // namespace gc_test
