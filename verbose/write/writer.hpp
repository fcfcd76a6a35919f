// The ring, the thread that empties it, and all waiting between that thread and the others.
//
// The thread wakes by the clock, so posting an event makes no system call. A thread that has just
// ended a pause waits if the ring is over three quarters full, which leaves room for the next
// pauses. Where no such thread comes, as in a replay, `post` itself waits for a full ring.
#pragma once

#include "verbose/write/event_ring.hpp"
#include "verbose/write/scribe.hpp"

#include <pthread.h>

#include <condition_variable>

namespace tactus::verbose {

class Writer {
public:
    // The caller keeps these three from overlapping. Only `start` throws.
    void start(const tactus_log_config &config, const HeapDescription &heap);
    bool reopen() { return request(Request::reopen); }
    bool stop();

    bool flush() { return request(Request::flush); }

    // Called after each initialized event. Flushes the first, so that an early crash leaves a log.
    void write_head();

    // Copies an event in with `fill`, as for EventRing::try_push.
    template <class Fill>
    void post(UDATA event, size_t bytes, Fill &&fill) {
        while (gate_.load(std::memory_order_acquire) == Gate::open) {
            if (ring_.try_push(static_cast<uint32_t>(event), bytes, fill)) {
                return;
            }
            wait_for_room_or_overflow();
        }
        if (gate_ == Gate::overflowed) {
            count_lost_event();
        }
    }
    void count_lost_event() {
        health_.lost(1);
        ++dropped_;
    }

    void pause_began() { leader_.store(pthread_self(), std::memory_order_relaxed); }

    // Called outside the heap after each pause.
    void pause_ended();

    [[nodiscard]] bool running() const { return gate_ != Gate::closed; }
    void describe(tactus_log_status &status);

    // After `stop`: the thread still hangs in the sink, so this object must be left to it.
    [[nodiscard]] bool hung() const { return hung_; }
    Writer *next_abandoned = nullptr;

private:
    using Clock = Health::Clock;
    enum class Gate : uint8_t { closed, open, overflowed }; // the last: full, and the sink hangs
    enum class Request : uint8_t { none, flush, reopen, stop }; // each does all of the one before

    bool request(Request request, Clock::time_point deadline = Clock::time_point::max());
    void wait_for_room_or_overflow();
    bool wait_for_room();
    template <class Done>
    bool wait_for_thread(std::unique_lock<std::mutex> &lock, Done &&done);

    void run();
    bool serve(Request request);
    bool drain(bool to_end_of_pause);

    EventRing ring_;
    std::atomic<Gate> gate_ = Gate::closed;
    std::atomic<bool> awaits_head_ = false;
    std::atomic<int> mutator_cpu_ = -1;
    std::atomic<pthread_t> leader_{}, requester_{}; // of the latest pause, and of reopen or stop
    std::atomic<uint64_t> dropped_ = 0; // lost before the ring, and not yet told to the scribe

    alignas(64) Health health_;
    Scribe scribe_{health_}; // the thread's, while there is one
    pthread_t thread_{};
    bool hung_ = false;

    std::mutex mutex_; // guards the rest
    std::condition_variable wake_thread_, wake_waiters_;
    bool serving_ = false, hurry_ = false;
    Request pending_ = Request::none;
    uint64_t asked_ = 0, answered_ = 0; // count requests
    bool answer_ = true;
};

} // namespace tactus::verbose
