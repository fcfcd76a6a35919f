// What happens in a pause. When to have one is in scheduler.cpp.
#include "gc/pace/scheduler.hpp"

namespace tactus::gc {

namespace {

Stage stage_of(Step step) {
    return step == Step::idle || step == Step::release ? Stage::idle
           : step <= Step::mark                        ? Stage::marking
           : step < Step::sweep                        ? Stage::finishing
                                                       : Stage::sweeping;
}

// Logs show these where upstream shows addresses, so that a run can be repeated exactly.
void *stable_id(uintptr_t number) { return reinterpret_cast<void *>(number); }

} // namespace

Scheduler::Outcome Scheduler::pause(Mutator &leader, const Plan &plan,
                                    const std::function<void()> &then) {
    World &world = parts_.world;
    if (holds_.load() != 0) {
        return Outcome::held;
    }
    const uint64_t requested = parts_.clock.now();
    if (!world.stop(&leader)) {
        return Outcome::other_thread_led;
    }
    if (holds_.load() != 0) {
        world.resume();
        world.enter(leader);
        return Outcome::held;
    }
    {
        const CallbackScope callbacks(leader);
        const uint64_t end = increment(leader, plan, requested);
        if (then) {
            then();
            leader.allocator.seal();
        }
        world.resume();
        parts_.reporter.raise<tactus_mutators_resumed_event>(&leader, end);
    }
    world.enter(leader);
    if (const std::unique_lock lock(deciding_, std::try_to_lock); lock) {
        direct_background();
    }
    return Outcome::done;
}

void Scheduler::pause_surely(Mutator &leader, const Plan &plan) {
    while (pause(leader, plan) == Outcome::other_thread_led) {
    }
}

// Returns the time at which it ended.
uint64_t Scheduler::increment(Mutator &leader, const Plan &plan, uint64_t requested) {
    Clock &clock = parts_.clock;
    requested = std::max(requested, last_pause_end_);
    const uint64_t start = clock.now();
    observe(start);
    report_notices(leader, requested, start);
    if (is_idle()) {
        begin_cycle(leader, plan, start);
    }
    events_.increment_start(leader, start, plan, start - requested);

    const bool is_timed = !plan.is_synchronous() && plan.work == SIZE_MAX;
    const uint64_t deadline = is_timed
                                  ? std::clamp(plan.deadline, start, start + targets_.working_ns())
                                  : Budget::no_deadline;
    Budget budget(clock, start, deadline, plan.work);
    work(leader, plan, budget, requested);

    const uint64_t end = clock.now();
    ++increments_;
    synchronous_gcs_ += plan.is_synchronous() ? 1 : 0;
    (cycle_.kind() == CycleKind::young ? young_cycles_ : full_cycles_) += is_idle() ? 1 : 0;
    events_.increment_end(leader, end, plan, budget.work());
    if (is_idle()) {
        events_.cycle_end(leader, end, external_bytes_.load());
    }

    const bool is_free =
        plan.cause == TACTUS_CAUSE_STRESS ||
        (plan.cause == TACTUS_CAUSE_DONATED && parts_.world.last_stop().others == 0);
    if (!is_free) {
        tracker_.record(requested, end);
    }
    last_pause_end_ = end;
    // An explicit collection must not hold up the next cycle for several times its own length.
    last_pause_ns_ = is_free ? 0 : std::min(end - requested, targets_.allowance_ns());
    next_look_bytes_ = next_look_ns_ = 0;
    return end;
}

void Scheduler::report_notices(Mutator &leader, uint64_t requested, uint64_t now) {
    const Reporter &reporter = parts_.reporter;
    if (parts_.clock.is_injected() && parts_.clock.take_step_back()) {
        reporter.raise<MM_NonMonotonicTimeEvent>(
            &leader, now, [](auto &event) { event.timerDesc = "the heap's clock"; });
    }
    if (std::exchange(reported_targets_, targets_) != targets_) {
        reporter.raise<tactus_settings_event>(&leader, now,
                                              [&](auto &event) { targets_.describe(event); });
    }
    tracker_.forget_before(now - std::min(now, targets_.window_ns));
    if (tracker_.is_full()) {
        reporter.raise<MM_UtilizationTrackerOverflowEvent>(&leader, now, [](auto &event) {
            event.utilizationTrackerAddress = stable_id(1);
            event.timeSliceDurationArrayAddress = stable_id(2);
            event.timeSliceCursor = UtilizationTracker::capacity;
        });
        tracker_.compact();
    }
    const World::Stop &stop = parts_.world.last_stop();
    if (stop.others != 0 && now - requested > targets_.quantum_ns) {
        reporter.raise<tactus_slow_stop_event>(&leader, now, [&](auto &event) {
            event.threadName = stop.last.data();
            event.waitedNs = now - requested;
        });
    }
}

Progress Scheduler::progress(uint64_t now) const {
    return {now, allocated_bytes(), increment_work_ + parts_.background.work()};
}

CycleKind Scheduler::choose_kind(const Plan &plan, uint64_t now) {
    if (!parts_.tracing.cards.are_kept() || plan.is_synchronous()) {
        return CycleKind::full;
    }
    if (settings_.config().young_cycles == TACTUS_YOUNG_CYCLES_RANDOM) {
        return random_() % 4 == 0 ? CycleKind::full : CycleKind::young;
    }
    const size_t room = pacer_.bytes_until_cycle(generations_.young_bytes(allocated_bytes()));
    return plan.may_be_young ? generations_.choose(progress(now), room, pacer_.can_wait())
                             : CycleKind::full;
}

void Scheduler::begin_cycle(Mutator &leader, const Plan &plan, uint64_t now) {
    // Soft references last fewer cycles as the heap fills.
    const Space &space = parts_.space;
    const double free = 1 - std::min(1.0, static_cast<double>(space.live_bytes()) /
                                              static_cast<double>(space.limit()));
    const auto age_limit = static_cast<uint32_t>(settings_.config().soft_reference_age * free);
    const tactus_young_cycles policy = settings_.config().young_cycles;
    const bool keeps_cards = policy == TACTUS_YOUNG_CYCLES_RANDOM ||
                             (policy == TACTUS_YOUNG_CYCLES_AUTO && generations_.wants_cards());
    const CycleKind kind = choose_kind(plan, now);
    if (kind == CycleKind::young) {
        pacer_.begin_young_cycle(generations_.young_bytes(allocated_bytes()));
    } else {
        pacer_.begin_cycle();
    }
    cycle_.start(kind, keeps_cards, plan.clears_soft_references ? 0 : age_limit);
    generations_.begin_cycle(kind, progress(now));
    external_added_at_start_ = external_added_.load();
    events_.cycle_start(leader, now, plan);
}

void Scheduler::end_cycle(uint64_t now) {
    if (cycle_.kind() == CycleKind::young) {
        generations_.end_young_cycle(parts_.space.old_bytes(), progress(now));
        pacer_.enter(Stage::idle);
        cycle_.release(std::max(pacer_.bytes_to_keep(), pacer_.bytes_to_commit()));
        return;
    }
    generations_.end_full_cycle(parts_.space.live_bytes(), parts_.space.dead_old_bytes(),
                                progress(now));
    const size_t external = external_bytes_.load();
    const size_t new_external = external_added_.load() - external_added_at_start_;
    pacer_.end_cycle(parts_.space.live_bytes() + external - std::min(external, new_external));
    cycle_.release(pacer_.bytes_to_keep());
}

void Scheduler::work(Mutator &leader, const Plan &plan, Budget &budget, uint64_t requested) {
    const bool was_releasing = cycle_.step() == Step::release;
    cycle_.advance(leader, budget);
    increment_work_ += budget.work();

    const uint64_t now = parts_.clock.now();
    pacer_.note_pause(now - requested, plan.cause == TACTUS_CAUSE_DONATED);
    observe(now);
    pacer_.enter(stage_of(cycle_.step()));
    if (cycle_.step() == Step::swept) {
        end_cycle(now);
        cycle_.advance(leader, budget);
    } else if (was_releasing && pacer_.bytes_until_cycle() == 0 && !pacer_.can_wait()) {
        cycle_.cut_release_short(); // the next cycle is due, and will go on with it
    }
}

} // namespace tactus::gc
