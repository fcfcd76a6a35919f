#include "gc/mark/background.hpp"

#include "gc/os/system.hpp"

#include <algorithm>

namespace tactus::gc {

namespace {

// A marker publishes its work after each turn, so an increment can take all of it over.
constexpr uint64_t turn_ns = 200'000;
constexpr size_t batch = 1024;

// Barrier logs keep arriving, and waking a thread costs the mutator a system call.
constexpr uint64_t lingering_ns = 50'000;

// With less than this committed ahead, faulting pages in gets half of the time even while there is
// marking to do: a mutator that takes its own page faults runs at a quarter of its speed.
constexpr size_t least_lead_bytes = 8 * MiB;

// Another thread that wakes while every CPU is busy may take a mutator's for milliseconds. Linux
// moves a waiting thread to a CPU that goes idle, but only once it has waited half a millisecond.
constexpr uint64_t silence_ns = 550'000, vacating_ns = 50'000;

// Under a quota of just as many CPUs as are busy, any other work gets the whole process throttled.
constexpr uint64_t shift_ns = 30'000'000, break_ns = 1'200'000;

// Small heaps stay in small pages, and start no thread for it.
constexpr size_t least_commit_target = 4 * huge_page_bytes;

// If a marker and the mutator that woke it wait for a CPU this much of the time, there is none to
// spare. It rests, twice as long each time.
constexpr uint64_t judged_ns = 15'000'000;
constexpr uint64_t most_lost_percent = 30;
constexpr uint64_t useless_ns = 200'000'000;
constexpr uint64_t least_rest_ns = 500'000'000, most_rest_ns = 5'000'000'000;

// A look at the machine's load takes a few microseconds. That load may be of low priority, or on
// CPUs outside a container, so it holds the markers back for no longer than a rest.
constexpr uint64_t look_every_ns = 10'000'000;
constexpr uint64_t most_crowded_looks = most_rest_ns / look_every_ns;

bool is_ahead(const std::atomic<uint64_t> &time) {
    const uint64_t ns = time.load();
    return ns != 0 && os::monotonic_ns() < ns;
}

} // namespace

Background::Background(unsigned threads, unsigned shared_cpus, Tracing &tracing, Blocks &blocks)
    : tracing_(tracing), blocks_(blocks), shared_cpus_(shared_cpus) {
    for (unsigned i = 0; i < threads; ++i) {
        workers_.emplace_back(*this, tracing);
    }
}

Background::~Background() { stop(); }

void Background::stop() {
    stopping_ = true;
    ++wakeups_;
    os::wake_all(wakeups_);
    for (Worker &worker : workers_) {
        if (std::exchange(worker.is_started, false)) {
            worker.thread.join();
        }
    }
    awake_ = 0;
    stopping_ = false;
}

bool Background::is_resting() const {
    return workers_.empty() || (is_crowded_out_.load() && !has_had_own_cpu_.load()) ||
           is_ahead(resting_until_ns_);
}
bool Background::is_useful() const { return !is_resting() && !is_ahead(useless_until_ns_); }

bool Background::exclude() {
    may_mark_ = false;
    return marking_.load() == 0;
}

bool Background::can_mark() const {
    return may_mark_.load() && tracing_.pool.has(Audience::anyone) && !is_ahead(useless_until_ns_);
}

bool Background::can_prefault() const {
    const size_t target = commit_target_.load();
    return target >= least_commit_target && blocks_.committed_bytes() + huge_page_bytes <= target;
}

// Finding out by trying costs a mutator a time slice: it loses its CPU, or waits for a lock of the
// kernel's that a marker without one holds.
void Background::look_for_idle_cpu() {
    if (shared_cpus_ == 0 || has_had_own_cpu_.load() || awake_.load() != 0) {
        return;
    }
    if (const uint64_t now = os::monotonic_ns(); now >= next_look_ns_) {
        next_look_ns_ = now + look_every_ns;
        crowded_looks_ = os::runnable_threads() >= shared_cpus_ ? crowded_looks_ + 1 : 0;
        is_crowded_out_ = crowded_looks_ != 0 && crowded_looks_ <= most_crowded_looks;
    }
}

void Background::wake_if_needed() {
    add_exclusively(pulse_, 1);
    look_for_idle_cpu();
    for (Worker &worker : workers_) {
        if (worker.is_started && awake_.load() != 0) {
            worker.thread.keep_away();
        }
    }
    if (awake_.load() == workers_.size() || !(can_mark() || can_prefault()) || is_resting()) {
        return;
    }
    waker_ = os::own_thread_id();
    const auto body = [](void *worker) -> void * {
        static_cast<Worker *>(worker)->owner.serve(*static_cast<Worker *>(worker));
        return nullptr;
    };
    awake_ = workers_.size();
    for (Worker &worker : workers_) {
        worker.is_started = worker.is_started || worker.thread.start(body, &worker);
        if (!worker.is_started) {
            resting_until_ns_ = os::monotonic_ns() + most_rest_ns;
            awake_ = 0;
            return;
        }
        worker.thread.keep_away();
    }
    ++wakeups_;
    os::wake_all(wakeups_);
}

void Background::serve(Worker &worker) {
    for (;;) {
        const uint32_t wakeups = wakeups_.load();
        if (stopping_.load()) {
            return;
        }
        uint64_t last_work = os::monotonic_ns(), last_break = last_work;
        while (!stopping_.load() && !is_resting()) {
            watch_pulse(worker);
            if (work_once(worker)) {
                last_work = os::monotonic_ns();
                if (last_work - last_break > shift_ns) {
                    os::sleep_for(break_ns);
                    last_work = last_break = os::monotonic_ns();
                }
            } else if (!may_mark_.load() || os::monotonic_ns() - last_work > lingering_ns) {
                break;
            }
            os::spin_pause();
        }
        // Work that arrives just now is noticed by the next wake_if_needed.
        awake_ = 0;
        os::sleep_while_equal(wakeups_, wakeups);
    }
}

// A mutator that has gone silent may have lost its CPU, so offer it this one. If it has merely
// stopped allocating, the offers soon become rare.
void Background::watch_pulse(Worker &worker) {
    const uint64_t now = os::monotonic_ns();
    if (const uint64_t pulse = load_relaxed(pulse_); std::exchange(worker.pulse, pulse) != pulse) {
        worker.silent_since_ns = now;
        worker.next_vacating_ns = now + silence_ns;
    } else if (now >= worker.next_vacating_ns) {
        os::sleep_for(vacating_ns);
        worker.next_vacating_ns = now + (now - worker.silent_since_ns) / 2;
    }
}

bool Background::work_once(Worker &worker) {
    const bool prefaults = &worker == &workers_.front() && can_prefault();
    if (!prefaults && !can_mark()) {
        return false;
    }
    const bool is_short = blocks_.committed_bytes() < blocks_.in_use_bytes() + least_lead_bytes;
    const uint64_t start = os::monotonic_ns();
    if (prefaults && (!can_mark() || (is_short && start >= worker.next_prefault_ns))) {
        if (!blocks_.prefault_next()) {
            commit_target_ = 0;
        }
        const uint64_t took = os::monotonic_ns() - start;
        faulting_ns_ += took;
        worker.next_prefault_ns = start + 2 * took;
    } else {
        worker.unjudged_work += mark(worker.marker);
        busy_ns_ += os::monotonic_ns() - start;
    }
    worker.unjudged_ns += os::monotonic_ns() - start;
    if (worker.unjudged_ns >= judged_ns) {
        judge(worker);
    }
    return true;
}

size_t Background::mark(Marker &marker) {
    size_t total = 0;
    ++marking_;
    if (may_mark_.load()) {
        const uint64_t end = os::monotonic_ns() + turn_ns;
        for (size_t done = 1; done != 0 && os::monotonic_ns() < end; total += done) {
            done = marker.run(batch);
        }
        work_ += total;
        marker.flush();
    }
    --marking_;
    return total;
}

void Background::judge(Worker &worker) {
    const bool is_useless =
        worker.marker.take_deferrals() * 4 > std::exchange(worker.unjudged_work, 0);
    useless_until_ns_ = is_useless ? os::monotonic_ns() + useless_ns : 0;

    const os::ThreadId waker = waker_.load();
    const uint64_t waited =
        os::waited_for_cpu_ns(waker) + os::waited_for_cpu_ns(os::own_thread_id());
    const uint64_t before = std::exchange(worker.waited_ns, waited);
    const uint64_t worked = std::exchange(worker.unjudged_ns, 0);
    if (std::exchange(worker.watched, waker) != waker || waited < before) {
        return;
    }
    const bool contended = (waited - before) * 100 > worked * most_lost_percent;
    has_had_own_cpu_ = !contended;
    // Once may be chance, so the first time only arms the rest.
    const uint64_t rest = rest_ns_.load();
    resting_until_ns_ = contended && rest != 0 ? os::monotonic_ns() + rest : 0;
    rest_ns_ = contended ? std::clamp(2 * rest, least_rest_ns, most_rest_ns) : 0;
}

} // namespace tactus::gc
