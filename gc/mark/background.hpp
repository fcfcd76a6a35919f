// The threads that mark between increments, and fault pages in before the mutators need them.
#pragma once

#include "gc/mark/marker.hpp"
#include "gc/os/threads.hpp"

#include <list>

namespace tactus::gc {

// No pause waits for these threads, and the collector is complete without them. They start when
// first needed.
class Background {
public:
    // With `shared_cpus` above 0, they first wait for fewer threads than that to be runnable.
    Background(unsigned threads, unsigned shared_cpus, Tracing &tracing, Blocks &blocks);
    Background(const Background &) = delete;
    Background &operator=(const Background &) = delete;
    ~Background();

    // Whether marking can count on them. They rest for a while when they find themselves competing
    // for a CPU, or with little but trace callbacks to pass on.
    [[nodiscard]] bool is_useful() const;

    // While this is off, the threads take no new marking work. Turning it off is safe only when
    // they hold none, or as advice.
    void allow_marking(bool allow) { may_mark_ = allow; }

    // Turns marking off, and says whether no thread can still take work.
    bool exclude();

    void set_commit_target(size_t bytes) { commit_target_ = bytes; }

    // Cheap unless the threads are asleep and have something to do. For one caller at a time.
    void wake_if_needed();

    [[nodiscard]] uint64_t work() const { return work_.load(); }
    [[nodiscard]] uint64_t busy_ns() const { return busy_ns_.load(); }
    [[nodiscard]] uint64_t faulting_ns() const { return faulting_ns_.load(); }

    // Ends the threads; they start again when needed.
    void stop();

private:
    struct Worker {
        Worker(Background &background, Tracing &tracing)
            : owner(background), marker(tracing, Audience::anyone) {}
        Background &owner;
        os::WorkerThread thread;
        bool is_started = false;
        uint64_t unjudged_ns = 0, unjudged_work = 0;
        os::ThreadId watched = 0;
        uint64_t waited_ns = 0; // by it and the watched thread, when last judged
        uint64_t next_prefault_ns = 0;
        uint64_t pulse = 0, silent_since_ns = 0, next_vacating_ns = 0;
        Marker marker;
    };

    void look_for_idle_cpu();
    void serve(Worker &worker);
    void watch_pulse(Worker &worker);
    bool work_once(Worker &worker);
    size_t mark(Marker &marker);
    void judge(Worker &worker);
    [[nodiscard]] bool is_resting() const;
    [[nodiscard]] bool can_mark() const;
    [[nodiscard]] bool can_prefault() const;

    Tracing &tracing_;
    Blocks &blocks_;
    std::list<Worker> workers_;
    unsigned shared_cpus_;
    uint64_t next_look_ns_ = 0, crowded_looks_ = 0;
    std::atomic<bool> has_had_own_cpu_ = false, is_crowded_out_ = false;
    std::atomic<bool> may_mark_ = false;
    std::atomic<bool> stopping_ = false;
    std::atomic<size_t> commit_target_ = 0;
    std::atomic<uint64_t> resting_until_ns_ = 0, rest_ns_ = 0, useless_until_ns_ = 0;
    std::atomic<os::ThreadId> waker_ = 0;
    std::atomic<uint32_t> wakeups_ = 0;
    std::atomic<size_t> awake_ = 0;
    alignas(64) uint64_t pulse_ = 0; // beats while the mutators allocate
    alignas(64) std::atomic<unsigned> marking_ = 0;
    std::atomic<uint64_t> work_ = 0, busy_ns_ = 0, faulting_ns_ = 0;
};

} // namespace tactus::gc
