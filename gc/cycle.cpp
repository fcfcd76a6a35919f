#include "gc/cycle.hpp"

#include <cassert>
#include <utility>

namespace tactus::gc {

namespace {

// The embedder's code, or free(), costs about this many references.
constexpr size_t work_per_callback = 16;

// A synchronous collection that has marked this much is worth waking a thread for.
constexpr size_t least_work_to_share = 32'768;

Step after(Step step) { return static_cast<Step>(std::to_underlying(step) + 1); }

} // namespace

Cycle::Cycle(const CycleParts &parts, const tactus_config &config)
    : CycleParts(parts), class_gc_(config.class_gc) {
    if (config.verify) {
        verifier_.emplace(space, tracing.tagging, RootSources{world, roots, references}, reporter);
    }
}

void Cycle::start(CycleKind kind, bool keeps_cards, uint32_t soft_age_limit) {
    assert(step() == Step::idle && tracing.pool.is_drained());
    assert(kind == CycleKind::full || tracing.cards.are_kept());
    kind_ = kind;
    flush_barriers(); // their stamps are this cycle's
    tracing.cards.begin_cycle(keeps_cards);
    tracing.soft_age_limit = soft_age_limit;
    world.retire_runs();
    set_step(Step::snapshot);
}

void Cycle::set_barriers(bool marking) {
    for (Mutator &mutator : world.mutators()) {
        mutator.barrier.set(marking);
    }
}

void Cycle::flush_barriers() {
    for (Mutator &mutator : world.mutators()) {
        mutator.barrier.flush();
    }
}

void Cycle::release(size_t keep_bytes) {
    keep_bytes_ = keep_bytes;
    release_cursor_ = space.blocks().release_start();
    set_step(Step::release);
}

void Cycle::advance(Mutator &leader, Budget &budget) {
    while (step() != Step::idle && step() != Step::swept && run_step(leader, budget)) {
        finish_step(leader);
        if (!budget.spend(1)) {
            break;
        }
    }
    leader.marker.flush();
}

// Returns whether the step is complete.
bool Cycle::run_step(Mutator &leader, Budget &budget) {
    Marker &marker = leader.marker;
    switch (step()) {
    case Step::snapshot:
        take_snapshot(leader, budget);
        return true;
    case Step::mark:
        return mark_together(leader, budget);
    case Step::revisit_ephemerons:
        return !references.has_ephemerons() || references.revisit_ephemerons(marker, budget);
    case Step::mark_ephemerons:
    case Step::revive:
        return mark(marker, budget);
    case Step::clear_weak:
        return references.clear_weak(budget);
    case Step::find_finalizable:
        return references.find_finalizable(budget);
    case Step::queue_phantoms:
        return references.queue_phantoms(budget);
    case Step::report_samples:
        return sampler.report_freed(leader, budget);
    case Step::destroy:
        return run_destructors(budget, false);
    case Step::unload:
        return unload(budget, false);
    case Step::sweep:
        return sweep(budget);
    case Step::release:
        return release_pages(budget);
    case Step::idle:
    case Step::swept:
        break;
    }
    return false;
}

// Every change of step is here, and happens in the same pause as the work that completed it.
void Cycle::finish_step(Mutator &leader) {
    Step next = after(step());
    switch (step()) {
    case Step::mark:
        tracing.solo = true;
        if (!references.has_ephemerons() && !verifier_) {
            end_marking();
            next = Step::clear_weak;
        }
        break;
    case Step::mark_ephemerons:
        if (verifier_ && !verifier_->at_mark_end(leader.marker)) {
            return;
        }
        end_marking();
        break;
    case Step::revive:
        references.queue_revived();
        break;
    case Step::destroy:
        reporter.raise<MM_MarkEndEvent>(&leader, clock.now());
        if (class_gc_ == TACTUS_CLASS_GC_ALWAYS ||
            (class_gc_ == TACTUS_CLASS_GC_AUTO && types.loaders() != nullptr)) {
            next_loader_ = &types.loaders();
            counts_before_unloading_ = counts_;
            unloading_start_ns_ = clock.now();
            reporter.raise<MM_ClassUnloadingStartEvent>(&leader, unloading_start_ns_);
        } else {
            begin_sweep(leader);
            next = Step::sweep;
        }
        break;
    case Step::unload: {
        const uint64_t now = clock.now();
        reporter.raise<MM_ClassUnloadingEndEvent>(&leader, now, [&](auto &event) {
            event.duration = now - unloading_start_ns_;
            event.classLoaderCount = counts_.loaders - counts_before_unloading_.loaders;
            event.classesCount = counts_.types - counts_before_unloading_.types;
        });
        begin_sweep(leader);
        break;
    }
    case Step::sweep:
        space.end_sweep();
        reporter.raise<MM_SweepEndEvent>(&leader, clock.now());
        break;
    case Step::release:
        next = Step::idle;
        break;
    default:
        break;
    }
    set_step(next);
}

void Cycle::take_snapshot(Mutator &leader, Budget &budget) {
    reporter.raise<MM_MarkStartEvent>(&leader, clock.now());
    space.begin_marking(kind_);
    set_barriers(true);
    tracing.solo = false;
    tracing.distrusts_slots = verifier_ && !verifier_->at_mark_start();

    Marker &marker = leader.marker;
    const auto visit = [&](const void *reference, auto...) { marker.visit(reference); };
    roots.begin_scan();
    has_unscanned_roots_ = true;
    references.for_each_root(visit);
    for (Mutator &mutator : world.mutators()) {
        if (mutator.newborn != nullptr) {
            space.marks().mark_newborn(space.offset_of(mutator.newborn));
        }
        mutator.own_stack.scan_all(space, tracing.tagging, visit);
        for (tactus_fiber *fiber : {mutator.fiber, mutator.native_fiber}) {
            if (fiber != nullptr) {
                roots.scan_fiber(*fiber, SIZE_MAX, visit);
            }
        }
    }
    budget.spend_and_look(0);
}

bool Cycle::mark_together(Mutator &leader, Budget &budget) {
    const bool helped = world.last_stop().others != 0 && budget.is_timed();
    if (helped) {
        world.invite_helpers(budget.deadline());
    }
    const size_t work_before = budget.work();
    const bool finished = mark(leader.marker, budget);
    marking_work_ += budget.work() - work_before + (helped ? world.dismiss_helpers() : 0);
    return finished;
}

bool Cycle::mark(Marker &marker, Budget &budget) {
    WorkPool &pool = tracing.pool;
    const bool may_wake_markers = budget.deadline() == Budget::no_deadline && budget.is_timed() &&
                                  !tracing.solo && world.last_stop().others == 0 &&
                                  world.has_spare_cpu();
    bool logs_are_empty = false;
    while (!budget.is_spent()) {
        if (has_unscanned_roots_ && !pool.is_crowded()) {
            budget.spend(scan_some_roots(marker));
        }
        if (const size_t work = marker.run(budget.batch()); work != 0) {
            budget.spend(work);
            if (may_wake_markers && budget.work() >= least_work_to_share) {
                background.allow_marking(true);
                background.wake_if_needed();
            }
        } else if (!logs_are_empty) {
            // No mutator runs in a pause, so once is enough.
            logs_are_empty = true;
            flush_barriers();
        } else if (!pool.is_drained()) {
            // Another marker has what is left, and will finish or share it.
            budget.deadline() == Budget::no_deadline ? os::yield_cpu() : os::spin_pause();
            budget.spend_and_look(0);
        } else if (!find_more_marking(marker, budget)) {
            return true;
        }
    }
    return false;
}

size_t Cycle::scan_some_roots(Marker &marker) {
    if (!roots.is_scanned()) {
        return roots.scan_some(marker);
    }
    has_unscanned_roots_ = !tracing.cards.is_scanned();
    return has_unscanned_roots_ ? tracing.cards.scan_some(marker) : 0;
}

// The pool is drained, so only this thread can make more work.
bool Cycle::find_more_marking(Marker &marker, Budget &budget) {
    if (tactus_ephemeron *ephemeron = tracing.waiting.next_woken()) {
        marker.trace_ephemeron(*ephemeron);
    } else if (tracing.pool.has_grey()) {
        marker.take_grey();
    } else if (!has_unscanned_roots_ &&
               (step() != Step::revive || !references.revive_next(marker))) {
        // A background marker that is looking for work would find the solo marker's.
        if (background.exclude()) {
            return false;
        }
        budget.spend_and_look(0);
        return true;
    }
    budget.spend(1);
    return true;
}

void Cycle::end_marking() {
    set_barriers(false);
    space.end_marking();
    references.begin_clearing();
}

bool Cycle::run_destructors(Budget &budget, bool of_all) {
    const auto destroy_if_dead = [&](Offset object) -> size_t {
        if (!of_all && space.marks().is_marked(object)) {
            return 1;
        }
        const Type &type = space.type_of(object);
        if (type.destroy != nullptr) {
            type.destroy(space.base() + object, type.data);
        }
        return work_per_callback;
    };
    return !types.any_destructor() ||
           destructor_cursor_.advance(
               space, [](const Span &span) { return span.has_destructors; }, destroy_if_dead,
               [&](size_t work) { return budget.spend(work); });
}

bool Cycle::unload(Budget &budget, bool all) {
    while (tactus_loader *loader = *next_loader_) {
        const bool lives = !all && space.is_marked(loader);
        if (lives) {
            next_loader_ = &loader->next;
        } else if (loader->on_unload != nullptr) {
            std::exchange(loader->on_unload, nullptr)(loader->data);
        } else if (loader->types == nullptr) {
            *next_loader_ = loader->next;
            ++counts_.loaders;
        } else {
            // No run is open in its lanes: one opened since the snapshot has a live instance.
            for (const Lane lane : types.unload_one(*loader)) {
                space.forget_lane(lane);
            }
            ++counts_.types;
        }
        if (!budget.spend(lives ? 2 : work_per_callback)) {
            return false;
        }
    }
    return true;
}

void Cycle::begin_sweep(Mutator &leader) {
    reporter.raise<MM_SweepStartEvent>(&leader, clock.now());
    world.retire_runs();
    space.begin_sweep();
}

bool Cycle::sweep(Budget &budget) {
    while (!space.is_swept() && budget.spend(space.sweep_next())) {
    }
    return space.is_swept();
}

bool Cycle::release_pages(Budget &budget) {
    Blocks &blocks = space.blocks();
    const size_t keep = std::max(keep_bytes_, blocks.in_use_bytes());
    while (release_cursor_ != 0 && blocks.committed_bytes() > keep) {
        blocks.release_below(release_cursor_);
        if (!budget.spend_and_look(work_per_callback)) {
            return false;
        }
    }
    return true;
}

void Cycle::destroy_all() {
    world.retire_runs();
    Budget unlimited(clock, 0, Budget::no_deadline);
    run_destructors(unlimited, true);
    next_loader_ = &types.loaders();
    unload(unlimited, true);
}

tactus_phase Cycle::phase() const {
    const Step now = step();
    return now == Step::idle        ? TACTUS_PHASE_IDLE
           : now < Step::clear_weak ? TACTUS_PHASE_MARK
           : now < Step::unload     ? TACTUS_PHASE_CLEAR
           : now == Step::unload    ? TACTUS_PHASE_UNLOAD
           : now == Step::sweep     ? TACTUS_PHASE_SWEEP
                                    : TACTUS_PHASE_RELEASE;
}

bool Cycle::needs_increment() const {
    if (step() == Step::sweep) {
        return space.is_swept();
    }
    const WorkPool &pool = tracing.pool;
    return step() != Step::mark || has_unscanned_roots_ || pool.is_drained() ||
           pool.has(Audience::increments);
}

bool Cycle::has_work_for_increment() const {
    return step() != Step::mark || needs_increment() || tracing.pool.has(Audience::anyone);
}

CycleCounts Cycle::counts() {
    const Overflows overflows = tracing.pool.take_overflows();
    counts_.overflows.packets += overflows.packets;
    counts_.overflows.objects += overflows.objects;
    counts_.references = references.counts();
    return counts_;
}

} // namespace tactus::gc
