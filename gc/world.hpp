// The mutators, and how one of them stops the rest.
//
// One word holds a STOP flag and the number of threads inside the heap. Entering increments it,
// but only while the flag is clear. A leader sets the flag, leaves, and waits for the count to
// reach zero; the others notice at a safepoint, leave, and wait to enter again. A thread that is
// outside, attaching or gone is not in the count, so no pause waits for it.
#pragma once

#include "gc/mutator.hpp"
#include "gc/pace/budget.hpp"

namespace tactus::gc {

class World {
public:
    World(Clock &clock, unsigned usable_cpus) : clock_(clock), usable_cpus_(usable_cpus) {}

    // Both are called from inside the heap. `add` takes the one element of `arrival`.
    void add(std::list<Mutator> &arrival);
    std::list<Mutator> remove(Mutator &mutator);

    // For a pause, when the list cannot change.
    [[nodiscard]] std::list<Mutator> &mutators() { return mutators_; }
    void retire_runs() {
        for (Mutator &mutator : mutators_) {
            mutator.allocator.retire_all();
        }
    }

    void enter(Mutator &mutator);
    void leave(Mutator &mutator);
    void safepoint(Mutator &mutator);

    // `leader` is inside the heap, or null. False means that another thread led a pause first,
    // which is now over. After `resume` the leader is outside.
    bool stop(Mutator *leader);
    bool stop_if_empty(); // never waits
    void resume();

    struct Stop {
        unsigned others; // threads that had to be stopped
        ThreadName last; // the slowest of them
    };
    [[nodiscard]] const Stop &last_stop() const { return stop_; }

    // Lets stopped threads that have a CPU mark beside the leader until the deadline. Dismissing
    // them waits until they have published their work, and returns how much they did.
    void invite_helpers(uint64_t deadline);
    size_t dismiss_helpers();

    // Whether a CPU is left over from the threads that are inside the heap or waiting to enter.
    [[nodiscard]] bool has_spare_cpu() const { return active_.load() < usable_cpus_; }

    [[nodiscard]] bool has_company() const { return active_.load() > 1; }
    [[nodiscard]] size_t attached();

    void forget_other_threads(); // in a forked child

private:
    static constexpr uint32_t stop_flag = 1U << 31;
    static constexpr uint32_t sleepers_flag = 1U << 30;
    static constexpr uint32_t count_mask = sleepers_flag - 1;
    static constexpr uint32_t invited_flag = 1U << 31;

    void count_in(Mutator &mutator);
    void count_out(Mutator &mutator);
    void await_resume(Mutator *helper);
    void await_stopped();
    void sleep_on(uint32_t state);
    void help(Mutator &helper);

    Clock &clock_;
    unsigned usable_cpus_;
    std::mutex list_lock_;
    std::list<Mutator> mutators_;
    Stop stop_{};
    uint64_t help_deadline_ = 0;
    std::atomic<size_t> helpers_work_ = 0;
    alignas(64) std::atomic<uint32_t> state_ = 0;
    std::atomic<uint32_t> stopped_ = 0; // the leader sleeps on this
    std::atomic<uint32_t> helpers_ = 0;
    std::atomic<unsigned> active_ = 0;
};

} // namespace tactus::gc
