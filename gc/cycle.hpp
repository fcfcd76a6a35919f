// One collection, as a state machine that can stop after any few microseconds of work.
//
//  1. Snapshot. With every run retired, turn the barrier on and scan the threads' stacks. From here
//     until the sweep, new objects are born marked.
//  2. Mark. Scan global roots and fibers, and trace, with any stopped threads and background
//     markers. It ends when every barrier log is empty and no marker holds work.
//  3. Ephemerons, if there are any: mark on, alone, waking each when its key is marked.
//  4. Stop logging overwrites. Clear weak and soft references and ephemerons.
//  5. Find unreachable objects that have finalizers; revive and queue them.
//  6. Queue phantom references, report dead samples, and run destructors.
//  7. Unload unreachable loaders.
//  8. Sweep. Allocating mutators do part of it.
//  9. Return spare pages to the OS.
//
// What a cycle traces is old from then on. A full cycle begins by unmarking the old objects. A
// young one leaves them marked, and takes those on stamped cards as further roots in step 2.
//
// The invariants:
//  - In 2 and 3, whatever was reachable at the snapshot is marked, or reachable through unmarked
//    objects from pending work. The barrier logs each reference that would break this.
//  - From 4 to 7, mutators can reach only marked objects.
//  - From 8 on, a mark byte is set only in a cell that holds an object.
#pragma once

#include "gc/check/verifier.hpp"
#include "gc/heap/sampler.hpp"
#include "gc/mark/background.hpp"

namespace tactus::gc {

enum class Step : uint8_t {
    idle,
    snapshot,
    mark,
    revisit_ephemerons,
    mark_ephemerons,
    clear_weak,
    find_finalizable,
    revive,
    queue_phantoms,
    report_samples,
    destroy,
    unload,
    sweep,
    swept, // waits for `release`
    release
};

// Since the heap began.
struct CycleCounts {
    ReferenceCounts references;
    size_t loaders = 0, types = 0;
    Overflows overflows;
};

// What a cycle works on.
struct CycleParts {
    Space &space;
    Types &types;
    Tracing &tracing;
    World &world;
    Roots &roots;
    References &references;
    Sampler &sampler;
    Background &background;
    const Reporter &reporter;
    Clock &clock;
};

// All but the queries are for the leader of a pause.
class Cycle : private CycleParts {
public:
    Cycle(const CycleParts &parts, const tactus_config &config);

    // `keeps_cards` lets the cycle after this one be young.
    void start(CycleKind kind, bool keeps_cards, uint32_t soft_age_limit);

    // Works until the budget is spent, or the cycle is swept or over.
    void advance(Mutator &leader, Budget &budget);

    void release(size_t keep_bytes);
    void cut_release_short() { set_step(Step::idle); }

    // At teardown, when everything counts as dead.
    void destroy_all();

    [[nodiscard]] Step step() const { return step_.load(std::memory_order_relaxed); }
    [[nodiscard]] CycleKind kind() const { return kind_; }
    [[nodiscard]] tactus_phase phase() const;
    [[nodiscard]] bool is_marking() const { return phase() == TACTUS_PHASE_MARK; }

    // Whether the next progress must come from an increment, and whether one would find any work.
    [[nodiscard]] bool needs_increment() const;
    [[nodiscard]] bool has_work_for_increment() const;

    [[nodiscard]] uint64_t marking_work() const { return marking_work_; }
    CycleCounts counts();

private:
    void set_step(Step step) { step_.store(step, std::memory_order_relaxed); }
    bool run_step(Mutator &leader, Budget &budget);
    void finish_step(Mutator &leader);

    void take_snapshot(Mutator &leader, Budget &budget);
    bool mark_together(Mutator &leader, Budget &budget);
    bool mark(Marker &marker, Budget &budget);
    bool find_more_marking(Marker &marker, Budget &budget);
    size_t scan_some_roots(Marker &marker);
    void set_barriers(bool marking);
    void flush_barriers();
    void end_marking();
    bool run_destructors(Budget &budget, bool of_all);
    bool unload(Budget &budget, bool all);
    void begin_sweep(Mutator &leader);
    bool sweep(Budget &budget);
    bool release_pages(Budget &budget);

    tactus_class_gc class_gc_;
    std::optional<Verifier> verifier_;
    std::atomic<Step> step_ = Step::idle;
    CycleKind kind_ = CycleKind::full;
    bool has_unscanned_roots_ = false;
    uint64_t marking_work_ = 0;
    CycleCounts counts_, counts_before_unloading_;
    ObjectCursor destructor_cursor_;
    tactus_loader **next_loader_ = nullptr;
    uint64_t unloading_start_ns_ = 0;
    Block release_cursor_ = 0;
    size_t keep_bytes_ = 0;
};

} // namespace tactus::gc
