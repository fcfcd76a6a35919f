// Decides when the mutators pause, and leads the pause. There is no alarm thread: a mutator asks
// as it allocates, so a program that neither allocates nor donates time is never paused.
#pragma once

#include "gc/pace/generations.hpp"
#include "gc/pace/pacer.hpp"
#include "gc/pace/pause_reporter.hpp"
#include "gc/pace/utilization.hpp"
#include "gc/settings.hpp"

#include <functional>
#include <random>

namespace tactus::gc {

class Scheduler {
public:
    Scheduler(const CycleParts &parts, Cycle &cycle, Settings &settings);

    // The mutator is inside the heap for all of these, and each is a safepoint.
    void poll(Mutator &mutator);
    void pace(Mutator &mutator);
    void pace_large(Mutator &mutator, size_t bytes, bool takes_time); // just after taking it
    void collect(Mutator &mutator);
    void start_cycle(Mutator &mutator);
    void work_until(Mutator &mutator, uint64_t deadline);
    void step(Mutator &mutator, size_t work);
    void finish_for_shutdown(Mutator &mutator);

    // For an allocation that found the heap full: works harder and harder until `retry` succeeds.
    // Retries run inside the pauses, where no other thread can take the room first.
    bool make_room(Mutator &mutator, size_t bytes, const std::function<bool()> &retry);

    // The longest run that a mutator may reserve. Unless it is SIZE_MAX, each run costs a quantum.
    [[nodiscard]] size_t ration() const { return ration_.load(std::memory_order_relaxed); }

    void hold_collection() { ++holds_; }
    void allow_collection(size_t holds) { holds_ -= holds; }

    void add_external(size_t bytes);
    void remove_external(size_t bytes);

    [[nodiscard]] bool is_idle() const { return cycle_.step() == Step::idle; }
    [[nodiscard]] size_t first_trigger() const { return pacer_.bytes_until_cycle(); }
    void fill_stats(tactus_stats &stats) const;

private:
    enum class Outcome : uint8_t { done, other_thread_led, held };

    std::optional<tactus_increment_cause> decide(Mutator &mutator);
    void review_cards(Mutator &mutator);
    bool owes_for_large(double quanta, double own_quanta);
    bool fits_target(uint64_t now);
    void observe(uint64_t now);
    void direct_background();
    [[nodiscard]] uint64_t allocated_bytes() const;
    [[nodiscard]] size_t bytes_until_cycle() const;
    [[nodiscard]] uint64_t all_cycles() const { return full_cycles_ + young_cycles_; }

    Outcome pause(Mutator &leader, const Plan &plan, const std::function<void()> &then = {});
    void pause_surely(Mutator &leader, const Plan &plan);
    uint64_t increment(Mutator &leader, const Plan &plan, uint64_t requested);
    void report_notices(Mutator &leader, uint64_t requested, uint64_t now);
    [[nodiscard]] Progress progress(uint64_t now) const;
    CycleKind choose_kind(const Plan &plan, uint64_t now);
    void end_cycle(uint64_t now);
    void begin_cycle(Mutator &leader, const Plan &plan, uint64_t now);
    void work(Mutator &leader, const Plan &plan, Budget &budget, uint64_t requested);
    void stress(Mutator &mutator);

    CycleParts parts_;
    Cycle &cycle_;
    Settings &settings_;
    PauseReporter events_;
    std::atomic<size_t> holds_ = 0;
    std::atomic<size_t> external_bytes_ = 0;
    std::atomic<uint64_t> external_added_ = 0;
    std::atomic<uint64_t> full_cycles_ = 0, young_cycles_ = 0, increments_ = 0,
                          synchronous_gcs_ = 0;

    // Until one of these is reached, `decide` has nothing new to say.
    std::atomic<uint64_t> next_look_bytes_ = 0, next_look_ns_ = 0;
    std::atomic<size_t> ration_ = SIZE_MAX;

    // The rest is for the leader of a pause, or a mutator inside the heap that holds this lock.
    std::mutex deciding_;
    Targets targets_, reported_targets_;
    Pacer pacer_;
    Generations generations_;
    uint64_t increment_work_ = 0; // of all steps
    UtilizationTracker tracker_;
    uint64_t last_pause_end_ = 0, last_pause_ns_ = 0;
    double unspent_ns_ = 0; // of the pauses' share
    uint64_t offered_until_ = 0, allocated_at_last_offer_ = 0;
    uint64_t external_added_at_start_ = 0;
    std::mt19937_64 random_;
};

} // namespace tactus::gc
