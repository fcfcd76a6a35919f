#include "verbose/write/writer.hpp"

#include "verbose/write/quiet_thread.hpp"

#include <thread>

namespace tactus::verbose {
namespace {

using namespace std::chrono_literals;

// A stanza must be in the file within 100 ms. Each waking takes a CPU from someone for a moment.
constexpr auto usual_sleep = 40ms;
constexpr auto busy_sleep = 5ms;
constexpr auto stall_check = 20ms;
constexpr auto default_stall_limit = 10s;
constexpr auto longest_wait_for_head = 100ms; // a pipe may have no reader yet

constexpr size_t busy_bytes = EventRing::capacity / 4;  // in a usual sleep: shorten the next
constexpr size_t hurry_bytes = EventRing::capacity / 2; // worth a system call to wake the thread
constexpr size_t wait_bytes = EventRing::capacity / 4 * 3;

// How long to wait for an entry or the end of a pause. Its thread may never come back.
constexpr auto nap = 200us;
constexpr int most_naps = 2500;

} // namespace

// The other threads' side

void Writer::start(const tactus_log_config &config, const HeapDescription &heap) {
    while (ring_.try_pop([](UDATA, const void *) {})) { // these came after the last stop
    }
    ring_.publish_room();
    const std::chrono::milliseconds limit(std::min<uint64_t>(config.stall_ms, INT64_MAX));
    health_.restart(config.stall_ms != 0 ? limit : default_stall_limit);
    scribe_.start(config, heap);
    awaits_head_ = !config.buffered;

    // The thread begins by taking the lock. No file is touched unless there is a thread.
    const std::lock_guard lock(mutex_);
    const auto run = [](void *writer) -> void * {
        static_cast<Writer *>(writer)->run();
        return nullptr;
    };
    thread_ = start_quiet_thread(run, this);
    scribe_.open_early();
    serving_ = true;
    gate_ = Gate::open;
}

bool Writer::stop() {
    if (!running()) {
        return true;
    }
    const bool written = request(Request::stop);
    gate_ = Gate::closed;
    {
        const std::lock_guard lock(mutex_);
        hung_ = serving_;
    }
    if (hung_) {
        pthread_detach(thread_);
    } else {
        pthread_join(thread_, nullptr);
    }
    return written;
}

// Returns false if the sink hangs.
template <class Done>
bool Writer::wait_for_thread(std::unique_lock<std::mutex> &lock, Done &&done) {
    while (serving_ && !done()) {
        if (health_.stalled()) {
            return false;
        }
        hurry_ = true;
        wake_thread_.notify_one();
        wake_waiters_.wait_for(lock, stall_check);
    }
    return true;
}

void Writer::write_head() {
    if (awaits_head_.exchange(false)) {
        request(Request::flush, Clock::now() + longest_wait_for_head);
    }
}

bool Writer::request(Request request, Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    if (!serving_) {
        return true;
    }
    if (request >= Request::reopen) {
        requester_ = pthread_self();
    }
    pending_ = std::max(pending_, request);
    const uint64_t ticket = ++asked_;
    const auto done = [&] { return answered_ >= ticket || Clock::now() >= deadline; };
    return wait_for_thread(lock, done) && answer_;
}

bool Writer::wait_for_room() {
    std::unique_lock lock(mutex_);
    hurry_ = true;
    wake_thread_.notify_one();
    return wait_for_thread(lock, [&] { return ring_.used() <= wait_bytes; });
}

void Writer::wait_for_room_or_overflow() {
    Gate open = Gate::open;
    if (!wait_for_room()) {
        gate_.compare_exchange_strong(open, Gate::overflowed);
    }
}

void Writer::pause_ended() {
    if (gate_.load(std::memory_order_relaxed) == Gate::open) {
        mutator_cpu_.store(sched_getcpu(), std::memory_order_relaxed);
        if (ring_.used() > hurry_bytes) {
            wait_for_room();
        }
    }
}

void Writer::describe(tactus_log_status &status) {
    health_.describe(status);
    status.running = running();
}

// The thread's side

void Writer::run() {
    pthread_setname_np(pthread_self(), "tactus-log");
    CpuAvoider cpu;
    bool populated = false;
    std::chrono::milliseconds sleep = usual_sleep;
    std::unique_lock lock(mutex_);
    while (serving_) {
        const bool woken = wake_thread_.wait_for(lock, sleep, [&] { return hurry_; });
        const Request request = std::exchange(pending_, Request::none);
        const uint64_t ticket = asked_;
        hurry_ = false;
        lock.unlock();

        const size_t usual_bytes = ring_.used() * static_cast<size_t>(usual_sleep / sleep);
        sleep = usual_bytes > busy_bytes ? busy_sleep : usual_sleep;
        const bool written = serve(request);
        const bool overflowed = gate_ == Gate::overflowed;
        if (written && !overflowed) {
            health_.worked();
        }
        if (!woken) {
            cpu.avoid(mutator_cpu_.load(std::memory_order_relaxed));
            if (!std::exchange(populated, true)) { // not sooner: many heaps are gone by now
                ring_.populate();
            }
        }

        lock.lock();
        hurry_ = hurry_ || overflowed;
        if (request != Request::none) {
            answered_ = ticket;
            answer_ = written;
        }
        if (request == Request::stop) {
            gate_ = Gate::closed;
            serving_ = false;
        }
        wake_waiters_.notify_all();
    }
}

bool Writer::serve(Request request) {
    const bool drained = drain(request >= Request::reopen);
    switch (request) {
    case Request::flush:
        return scribe_.flush() && drained;
    case Request::reopen:
        return scribe_.reopen() && drained;
    case Request::stop:
        return scribe_.close() && drained;
    default:
        return scribe_.write_unless_buffered() && drained;
    }
}

// Returns whether all that had been posted when it began is with the scribe.
bool Writer::drain(bool to_end_of_pause) {
    Gate gate = gate_;
    const uint64_t end = ring_.pushed();
    const auto add = [&](UDATA event, const void *payload) { scribe_.add(event, payload); };
    const auto unfinished = [&] {
        // A pause cannot end while its own thread waits for us.
        return ring_.popped() < end ||
               (to_end_of_pause && gate == Gate::open && scribe_.in_pause() &&
                pthread_equal(leader_, requester_) == 0);
    };
    for (int naps = 0; unfinished() && naps < most_naps;) {
        if (!ring_.try_pop(add)) {
            ring_.publish_room();
            std::this_thread::sleep_for(nap);
            ++naps;
        }
    }
    ring_.publish_room();

    // While the gate was shut nothing entered the ring, so the gap falls just here.
    if (gate == Gate::overflowed) {
        gate_.compare_exchange_strong(gate, Gate::open);
    }
    if (gate_ != Gate::overflowed) {
        scribe_.leave_gap(dropped_.exchange(0));
    }
    const std::lock_guard lock(mutex_);
    wake_waiters_.notify_all();
    return ring_.popped() >= end;
}

} // namespace tactus::verbose
