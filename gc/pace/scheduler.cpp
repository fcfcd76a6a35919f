// When to pause. What happens in a pause is in pause.cpp.
#include "gc/pace/scheduler.hpp"

namespace tactus::gc {

namespace {

// How stale the pacer's view may get, between cycles and during one.
constexpr size_t look_every_bytes = 512 * KiB;
constexpr uint64_t look_every_ns = 40'000;

constexpr size_t work_per_finalizer = 8, work_per_type = 64;

// Pacing reads the clock, which is too slow for every run, unless the heap is about to fill.
constexpr ptrdiff_t pace_every_bytes = 16 * KiB;

// A large object that needs no zeroing takes no time, and so would earn the collector none. It
// counts as a quantum of the mutator's for each this many bytes, which is about what zeroing takes.
constexpr double bytes_per_quantum = 1 * MiB;

constexpr size_t most_stress_work = 32;

// A host that offers more than this is idle, which says nothing about its frames.
constexpr uint64_t longest_offer_ns = 100'000'000;

} // namespace

Scheduler::Scheduler(const CycleParts &parts, Cycle &cycle, Settings &settings)
    : parts_(parts), cycle_(cycle), settings_(settings),
      events_(parts, cycle, settings.config().soft_reference_age), targets_(settings.targets()),
      reported_targets_(targets_),
      pacer_(settings.sizes(), targets_.utilization(), parts.clock.now()),
      random_(settings.config().stress_seed) {}

uint64_t Scheduler::allocated_bytes() const {
    return parts_.space.allocated_bytes() + external_added_.load();
}

size_t Scheduler::bytes_until_cycle() const {
    const size_t until_full = pacer_.bytes_until_cycle();
    return parts_.tracing.cards.are_kept()
               ? std::min(until_full, generations_.bytes_until_cycle(allocated_bytes()))
               : until_full;
}

void Scheduler::add_external(size_t bytes) {
    external_bytes_ += bytes;
    external_added_ += bytes;
}

void Scheduler::remove_external(size_t bytes) {
    size_t before = external_bytes_.load();
    while (!external_bytes_.compare_exchange_weak(before, before - std::min(before, bytes))) {
    }
}

void Scheduler::fill_stats(tactus_stats &stats) const {
    stats.external_bytes = external_bytes_.load();
    stats.young_cycles = young_cycles_.load();
    stats.cycles = full_cycles_.load();
    stats.increments = increments_.load();
    stats.synchronous_gcs = synchronous_gcs_.load();
    stats.phase = cycle_.phase();
}

void Scheduler::observe(uint64_t now) {
    targets_ = settings_.targets();
    pacer_.configure(settings_.sizes(), targets_.utilization());
    const size_t external = external_bytes_.load();
    const Background &background = parts_.background;
    pacer_.observe({.now_ns = now,
                    .quantum_ns = targets_.working_ns(),
                    .occupied = parts_.space.occupied_bytes() + external,
                    .external = external,
                    .committed = parts_.space.blocks().committed_bytes(),
                    .allocated = allocated_bytes(),
                    .increment_work = cycle_.marking_work(),
                    .background_work = background.work(),
                    .faulting_ns = background.faulting_ns(),
                    .finishing_work = parts_.references.watched() * work_per_finalizer +
                                      parts_.types.unloadable() * work_per_type,
                    .has_background = parts_.world.has_spare_cpu() && background.is_useful(),
                    .has_young_cycles = parts_.tracing.cards.are_kept(),
                    .is_running_out = parts_.space.is_running_out()});
}

void Scheduler::direct_background() {
    const bool has_cpu = parts_.world.has_spare_cpu();
    parts_.background.allow_marking(has_cpu && cycle_.step() == Step::mark);
    parts_.background.set_commit_target(has_cpu ? pacer_.bytes_to_commit() : 0);
    parts_.background.wake_if_needed();
}

// Stamps serve only the next cycle, so they can stop at any time. Each other thread stops logging
// them when it comes here, or with the next cycle.
void Scheduler::review_cards(Mutator &mutator) {
    Cards &cards = parts_.tracing.cards;
    if (settings_.config().young_cycles != TACTUS_YOUNG_CYCLES_NEVER) {
        cards.fault_in_next_page();
    }
    if (cards.are_kept() && settings_.config().young_cycles == TACTUS_YOUNG_CYCLES_AUTO) {
        generations_.note_stamped(cards.stamped_bytes());
        if (is_idle() && !pacer_.has_room_to_spare()) {
            generations_.note_no_room_to_fail();
        }
        if (!generations_.wants_cards()) {
            cards.stop_keeping();
        }
    }
    mutator.barrier.set(mutator.barrier.marks());
}

// Whether a full quantum now would keep the window that it ends within the target.
bool Scheduler::fits_target(uint64_t now) {
    const uint64_t end = now + targets_.increment_ns();
    const uint64_t paused = tracker_.paused_since(end - std::min(end, targets_.window_ns));
    return paused == 0 || paused + targets_.increment_ns() <= targets_.allowance_ns();
}

std::optional<tactus_increment_cause> Scheduler::decide(Mutator &mutator) {
    if (holds_.load() != 0 || (is_idle() && allocated_bytes() < next_look_bytes_.load())) {
        return {};
    }
    const uint64_t now = parts_.clock.now();
    if (now < next_look_ns_.load()) {
        return {};
    }
    const std::unique_lock lock(deciding_, std::try_to_lock);
    if (!lock) {
        return {};
    }
    observe(now);
    direct_background();
    review_cards(mutator);
    ration_ = pacer_.is_nearly_full() && !is_idle() ? pacer_.ration() : SIZE_MAX;
    const bool fits = fits_target(now);
    const auto cause = fits ? TACTUS_CAUSE_SCHEDULED : TACTUS_CAUSE_BEHIND;

    if (is_idle()) {
        const size_t until_cycle = bytes_until_cycle();
        next_look_bytes_ = allocated_bytes() + std::min(until_cycle / 2, look_every_bytes);
        return until_cycle == 0 && (fits || !pacer_.can_wait()) ? std::optional(cause)
                                                                : std::nullopt;
    }

    // All that is left of this cycle is an increment to end it, and the next one is overdue.
    if (cycle_.step() >= Step::sweep && cycle_.needs_increment() && !pacer_.can_wait()) {
        return cause;
    }

    // Spacing the increments evenly holds the target over shorter windows too.
    const double share = pacer_.share(cycle_.needs_increment());
    const double earned_ns =
        static_cast<double>(now - std::min(now, last_pause_end_)) * share + unspent_ns_;
    const double owed_ns = static_cast<double>(last_pause_ns_) * (1 - share);
    const bool is_behind = share > pacer_.allowed_share();
    // When behind, even an increment that can only wait for a marker slows allocation down.
    if (share > 0 && earned_ns >= owed_ns &&
        (is_behind || (fits && cycle_.has_work_for_increment()))) {
        // Mutators come here only now and then, so an increment is usually late. The next makes up.
        unspent_ns_ = std::min(earned_ns - owed_ns, owed_ns / 2);
        return cause;
    }
    next_look_ns_ = now + (is_behind ? 0 : std::min(look_every_ns, targets_.quantum_ns / 4));
    return {};
}

void Scheduler::poll(Mutator &mutator) {
    parts_.world.safepoint(mutator);
    if (settings_.config().stress) {
        stress(mutator);
    }
}

void Scheduler::pace(Mutator &mutator) {
    poll(mutator);
    mutator.bytes_until_pacing = 0;
    if (!settings_.config().stress) {
        if (const auto cause = decide(mutator)) {
            pause(mutator, {.cause = *cause, .may_be_young = true});
        }
        mutator.bytes_until_pacing = ration() != SIZE_MAX ? 0 : pace_every_bytes;
    }
}

void Scheduler::pace_large(Mutator &mutator, size_t bytes, bool takes_time) {
    pace(mutator);
    {
        const std::lock_guard guard(deciding_);
        pacer_.note_large_allocation(bytes);
    }
    const double own_quanta = static_cast<double>(bytes) / bytes_per_quantum;
    for (unsigned quanta = 1; !takes_time && owes_for_large(quanta, own_quanta); ++quanta) {
        if (pause(mutator, {.cause = TACTUS_CAUSE_BEHIND}) == Outcome::held) {
            return;
        }
    }
}

bool Scheduler::owes_for_large(double quanta, double own_quanta) {
    if (is_idle()) {
        return false;
    }
    const std::lock_guard guard(deciding_);
    observe(parts_.clock.now());
    if (cycle_.step() >= Step::sweep) {
        // It has swept less than its share, and the next cycle cannot start until this one ends.
        return !pacer_.can_wait() && quanta <= own_quanta;
    }
    const double share = pacer_.share(false);
    return share > pacer_.allowed_share() && quanta * (1 - share) <= own_quanta * share;
}

void Scheduler::stress(Mutator &mutator) {
    size_t work = 0;
    {
        const std::lock_guard guard(deciding_);
        work = 1 + random_() % most_stress_work;
    }
    pause(mutator, {.cause = TACTUS_CAUSE_STRESS, .work = work});
    store_relaxed(mutator.poll_requested, true);
}

void Scheduler::collect(Mutator &mutator) {
    // A cycle that is running may keep what died after its snapshot.
    const uint64_t enough =
        full_cycles_.load() + (is_idle() || cycle_.kind() == CycleKind::young ? 1 : 2);
    const Plan plan{.cause = TACTUS_CAUSE_SYNCHRONOUS, .reason = SYSTEM_GC_TRIGGER};
    while (settings_.config().explicit_gc && full_cycles_.load() < enough &&
           pause(mutator, plan) != Outcome::held) {
    }
}

void Scheduler::start_cycle(Mutator &mutator) {
    const Plan plan{.cause = TACTUS_CAUSE_DONATED, .reason = TIME_TRIGGER};
    while (is_idle() && pause(mutator, plan) == Outcome::other_thread_led) {
    }
}

void Scheduler::step(Mutator &mutator, size_t work) {
    pause_surely(mutator, {.cause = TACTUS_CAUSE_STRESS,
                           .reason = TIME_TRIGGER,
                           .work = std::clamp<size_t>(work, 1, SIZE_MAX - 1)});
}

void Scheduler::work_until(Mutator &mutator, uint64_t deadline) {
    parts_.world.safepoint(mutator);
    uint64_t now = parts_.clock.now();
    {
        const std::lock_guard guard(deciding_);
        const uint64_t from = std::max(now, offered_until_);
        offered_until_ = std::max(from, std::min(deadline, now + longest_offer_ns));
        pacer_.note_offer(offered_until_ - from);
        observe(now);
        // A cycle that would fall due before the next offer or two is better started in this one.
        const uint64_t allocated = std::max(allocated_bytes(), allocated_at_last_offer_);
        const uint64_t between = allocated - std::exchange(allocated_at_last_offer_, allocated);
        if (is_idle() && bytes_until_cycle() >= 2 * between) {
            return;
        }
    }
    const Plan plan{.cause = TACTUS_CAUSE_DONATED,
                    .reason = TIME_TRIGGER,
                    .deadline = deadline,
                    .may_be_young = true};
    const uint64_t cycles = all_cycles();
    for (; now < deadline && all_cycles() == cycles; now = parts_.clock.now()) {
        if (parts_.world.has_company()) {
            // The other threads have donated nothing, so for them the target still holds.
            const std::lock_guard guard(deciding_);
            if (!fits_target(now)) {
                return;
            }
        }
        if (pause(mutator, plan) == Outcome::held) {
            return;
        }
    }
}

bool Scheduler::make_room(Mutator &mutator, size_t bytes, const std::function<bool()> &retry) {
    bool succeeded = false;
    const auto try_after = [&](const Plan &plan) {
        const Outcome outcome = pause(mutator, plan, [&] { succeeded = retry(); });
        succeeded = succeeded || (outcome == Outcome::other_thread_led && retry());
        return outcome;
    };

    // The room may be there already, in blocks not yet swept.
    const Plan quantum{.cause = TACTUS_CAUSE_BEHIND, .reason = OUT_OF_MEMORY_TRIGGER};
    int quanta = settings_.config().synchronous_gc_on_oom ? 0 : 3;
    while (!succeeded && (cycle_.step() == Step::sweep || quanta-- > 0)) {
        if (try_after(quantum) == Outcome::held) {
            return false;
        }
    }

    // Finish the running cycle, then do a whole one, then one that spares no soft reference.
    Plan whole{.cause = TACTUS_CAUSE_SYNCHRONOUS,
               .reason = OUT_OF_MEMORY_TRIGGER,
               .requested_bytes = bytes};
    while (!succeeded && settings_.config().synchronous_gc_on_oom) {
        const bool is_whole_cycle = is_idle();
        const Outcome outcome = try_after(whole);
        if (outcome == Outcome::held) {
            return false;
        }
        if (outcome == Outcome::done && is_whole_cycle) {
            if (whole.clears_soft_references || !parts_.references.has_references()) {
                break;
            }
            whole.clears_soft_references = true;
        }
    }
    return succeeded;
}

void Scheduler::finish_for_shutdown(Mutator &mutator) {
    holds_ = 0;
    if (!is_idle()) {
        pause_surely(mutator, {.cause = TACTUS_CAUSE_SYNCHRONOUS, .reason = VM_SHUTDOWN});
    }
    parts_.background.stop();
}

} // namespace tactus::gc
