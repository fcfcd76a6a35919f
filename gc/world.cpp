#include "gc/world.hpp"

#include "gc/os/threads.hpp"

namespace tactus::gc {

namespace {

// Waking a sleeper takes as long as a pause, so a thread with a CPU to itself spins instead.
constexpr uint64_t most_spinning_ns = 300'000;

// The real clock, as an injected one may stand still.
class SpinLimit {
public:
    explicit SpinLimit(bool may_spin)
        : end_(may_spin ? os::monotonic_ns() + most_spinning_ns : 0) {}

    [[nodiscard]] bool spin() const {
        os::spin_pause();
        return os::monotonic_ns() < end_;
    }

private:
    uint64_t end_;
};

} // namespace

void World::add(std::list<Mutator> &arrival) {
    const std::lock_guard guard(list_lock_);
    arrival.front().position = arrival.begin();
    arrival.front().poll_requested = true; // a leader may have been through the list already
    mutators_.splice(mutators_.end(), arrival);
}

std::list<Mutator> World::remove(Mutator &mutator) {
    const std::lock_guard guard(list_lock_);
    std::list<Mutator> departure;
    departure.splice(departure.end(), mutators_, mutator.position);
    return departure;
}

size_t World::attached() {
    const std::lock_guard guard(list_lock_);
    return mutators_.size();
}

void World::enter(Mutator &mutator) {
    ++active_;
    count_in(mutator);
}

void World::leave(Mutator &mutator) {
    --active_;
    count_out(mutator);
}

void World::safepoint(Mutator &mutator) {
    __atomic_store_n(&mutator.poll_requested, false, __ATOMIC_SEQ_CST);
    if ((state_.load() & stop_flag) != 0) {
        count_out(mutator);
        count_in(mutator);
    }
}

void World::count_in(Mutator &mutator) {
    for (uint32_t state = state_.load();;) {
        if ((state & stop_flag) != 0) {
            await_resume(&mutator);
            state = state_.load();
        } else if (state_.compare_exchange_weak(state, state + 1)) {
            mutator.is_inside = true;
            return;
        }
    }
}

void World::count_out(Mutator &mutator) {
    mutator.publish_stack();
    mutator.allocator.seal(); // so that allocating from outside is caught
    mutator.is_inside = false;
    uint32_t state = state_.load();
    bool is_last = false;
    do {
        is_last = (state & stop_flag) != 0 && (state & count_mask) == 1;
        if (is_last) {
            stop_.last = mutator.name;
        }
    } while (!state_.compare_exchange_weak(state, state - 1));
    if (is_last && stopped_.exchange(1) == sleepers_flag) {
        os::wake_all(stopped_);
    }
}

void World::await_resume(Mutator *helper) {
    const SpinLimit limit(active_.load() <= usable_cpus_);
    for (uint32_t state = state_.load(); (state & stop_flag) != 0; state = state_.load()) {
        if (!limit.spin()) {
            sleep_on(state);
        } else if (helper != nullptr && (helpers_.load() & invited_flag) != 0) {
            help(*helper);
        }
    }
}

void World::sleep_on(uint32_t state) {
    if (state_.compare_exchange_strong(state, state | sleepers_flag)) {
        os::sleep_while_equal(state_, state | sleepers_flag);
    }
}

bool World::stop(Mutator *leader) {
    const uint32_t before = state_.fetch_or(stop_flag);
    if ((before & stop_flag) != 0) {
        leader != nullptr ? safepoint(*leader) : await_resume(nullptr);
        return false;
    }
    stop_.others = (before & count_mask) - (leader != nullptr ? 1 : 0);
    if (stop_.others != 0) {
        const std::lock_guard guard(list_lock_);
        for (Mutator &mutator : mutators_) {
            if (&mutator != leader) {
                __atomic_store_n(&mutator.poll_requested, true, __ATOMIC_SEQ_CST);
            }
        }
    }
    if (leader != nullptr) {
        count_out(*leader);
    } else {
        ++active_; // a leader has a CPU until `resume`
    }
    if ((before & count_mask) != 0) {
        await_stopped();
    }
    return true;
}

bool World::stop_if_empty() {
    uint32_t empty = 0;
    const bool stopped = state_.compare_exchange_strong(empty, stop_flag);
    active_ += stopped ? 1 : 0;
    return stopped;
}

// `stopped_` goes from 0, perhaps by way of `sleepers_flag`, to 1 when the last thread is out.
void World::await_stopped() {
    const SpinLimit limit(stop_.others != 0 && active_.load() <= usable_cpus_);
    for (uint32_t seen = stopped_.load(); seen != 1; seen = stopped_.load()) {
        if (!limit.spin() && stopped_.compare_exchange_strong(seen, sleepers_flag)) {
            os::sleep_while_equal(stopped_, sleepers_flag);
        }
    }
    stopped_ = 0;
}

void World::resume() {
    --active_;
    if ((state_.exchange(0) & sleepers_flag) != 0) {
        os::wake_all(state_);
    }
}

void World::invite_helpers(uint64_t deadline) {
    help_deadline_ = deadline;
    helpers_ = invited_flag;
}

size_t World::dismiss_helpers() {
    helpers_ &= ~invited_flag;
    for (const SpinLimit limit(true); helpers_.load() != 0;) {
        if (!limit.spin()) {
            os::yield_cpu();
        }
    }
    return helpers_work_.exchange(0);
}

void World::help(Mutator &helper) {
    uint32_t seen = helpers_.load();
    if ((seen & invited_flag) == 0 || !helpers_.compare_exchange_strong(seen, seen + 1)) {
        return;
    }
    const CallbackScope callbacks(helper);
    Budget budget(clock_, std::min(clock_.now(), help_deadline_), help_deadline_);
    while ((helpers_.load() & invited_flag) != 0) {
        const size_t work = helper.marker.run(budget.batch());
        if (work == 0 || !budget.spend(work)) {
            break;
        }
    }
    helper.marker.flush();
    helpers_work_ += budget.work();
    --helpers_;
}

void World::forget_other_threads() { active_ = 1; }

} // namespace tactus::gc
