// Removing listeners while other threads run them.
#include "tests/hookif/system.hpp"

#include <tactus/hook.hpp>

#include <boost/test/unit_test.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

using tactus::subscribe;
using tactus::Subscription;

namespace {

template <UDATA Number>
struct Event {
    static constexpr UDATA event_number = Number;
};
using Ping = Event<1>;
using Pong = Event<2>;

// Long enough for a thread that wrongly fails to wait to get ahead. No right result depends on it.
void linger() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

// A listener that blocks until it is let go.
struct Gate {
    static void block(J9HookInterface **, UDATA, void *, void *gate) {
        static_cast<Gate *>(gate)->pass();
    }
    void pass() {
        entered.count_down();
        opened.wait();
        has_finished = true;
    }
    std::jthread open_later() {
        return std::jthread([this] {
            linger();
            opened.count_down();
        });
    }

    std::latch entered{1}, opened{1};
    bool has_finished = false; // not atomic, so that ThreadSanitizer checks the ordering
};

struct Fixture {
    template <class Payload>
    std::jthread raise_elsewhere() {
        return std::jthread([this] { tactus::dispatch(hooks, Payload{}); });
    }

    // Removes the gate while `raise` runs it on another thread.
    template <class Raise>
    bool synchronize_waits_for(Raise raise) {
        Gate gate;
        table.J9HookRegister(hooks, Ping::event_number, Gate::block, &gate);
        const std::jthread thread(raise);
        gate.entered.wait();
        table.J9HookUnregister(hooks, Ping::event_number, Gate::block, &gate); // does not wait
        const std::jthread opener = gate.open_later();
        return tactus_hook_synchronize(hooks) && gate.has_finished;
    }

    tactus::Hooks hooks{3};
    const J9HookInterface &table = **hooks.get();
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(threads, Fixture)

BOOST_AUTO_TEST_CASE(synchronize_waits_for_a_removed_listener) {
    BOOST_TEST(synchronize_waits_for([&] { tactus::dispatch(hooks, Ping{}); }));
}

BOOST_AUTO_TEST_CASE(it_waits_for_a_deeply_nested_one) {
    int depth = 0;
    const auto nest = subscribe<Pong>(hooks, [&](Pong &) {
        ++depth < 20 ? tactus::dispatch(hooks, Pong{}) : tactus::dispatch(hooks, Ping{});
    });
    BOOST_TEST(synchronize_waits_for([&] { tactus::dispatch(hooks, Pong{}); }));
}

BOOST_AUTO_TEST_CASE(it_waits_for_a_thread_without_memory) {
    BOOST_TEST(synchronize_waits_for([&] {
        fake_system.fails_thread_data = true;
        tactus::dispatch(hooks, Ping{});
    }));
}

BOOST_AUTO_TEST_CASE(it_waits_for_a_thread_that_is_exiting) {
    const auto enlist = subscribe<Pong>(hooks, [](Pong &) {});
    pthread_key_t key{};
    pthread_key_create(
        &key, [](void *hook) { tactus::dispatch(static_cast<J9HookInterface **>(hook), Ping{}); });
    BOOST_TEST(synchronize_waits_for([&] {
        tactus::dispatch(hooks, Pong{});
        pthread_setspecific(key, hooks.get());
    }));
    pthread_key_delete(key);
}

BOOST_AUTO_TEST_CASE(a_blocked_listener_delays_only_its_own_removal) {
    Gate gate;
    auto blocked = subscribe<Ping>(hooks, [&](Ping &) { gate.pass(); });
    bool later_was_called = false;
    auto later = subscribe<Ping>(hooks, [&](Ping &) { later_was_called = true; });
    std::jthread thread = raise_elsewhere<Ping>();
    gate.entered.wait();

    later.reset();
    BOOST_TEST(tactus_hook_synchronize(hooks));
    const std::jthread opener = gate.open_later();
    blocked.reset();
    BOOST_TEST(gate.has_finished);
    thread.join();
    BOOST_TEST(!later_was_called);
}

BOOST_AUTO_TEST_CASE(a_callback_that_ends_a_subscription_waits_for_other_threads) {
    Gate gate;
    auto blocked = subscribe<Ping>(hooks, [&](Ping &) { gate.pass(); });
    const auto ender = subscribe<Pong>(hooks, [&](Pong &) { blocked.reset(); });
    const std::jthread thread = raise_elsewhere<Ping>();
    gate.entered.wait();
    const std::jthread opener = gate.open_later();
    tactus::dispatch(hooks, Pong{});
    BOOST_TEST(gate.has_finished);
}

BOOST_AUTO_TEST_CASE(two_callbacks_can_end_each_other) {
    const auto captured = std::make_shared<int>();
    std::latch both_inside(2);
    Subscription ping;
    Subscription pong;
    const auto end = [&](Subscription &other) {
        return [&, captured](auto &) {
            both_inside.arrive_and_wait();
            other.reset();
        };
    };
    ping = subscribe<Ping>(hooks, end(pong));
    pong = subscribe<Pong>(hooks, end(ping));
    {
        const std::jthread first = raise_elsewhere<Ping>();
        const std::jthread second = raise_elsewhere<Pong>();
    }
    BOOST_TEST(captured.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(a_thread_may_exit_inside_a_listener) {
    auto leaver = subscribe<Ping>(hooks, [](Ping &) { pthread_exit(nullptr); });
    raise_elsewhere<Ping>().join();
    leaver.reset();
    BOOST_TEST(tactus_hook_synchronize(hooks));
}

BOOST_AUTO_TEST_CASE(a_forked_child_does_not_wait_for_the_threads_that_it_lacks) {
    Gate gate;
    auto blocked = subscribe<Ping>(hooks, [&](Ping &) { gate.pass(); });
    const std::jthread thread = raise_elsewhere<Ping>();
    gate.entered.wait();
    const std::jthread lock_holder([&](const std::stop_token &stop) {
        while (!stop.stop_requested()) {
            table.J9HookReserve(hooks, Pong::event_number);
        }
    });
    int calls = 0;
    const auto counter = subscribe<Pong>(hooks, [&](Pong &) { ++calls; });
    for (int i = 0; i < 5; ++i) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(120);
            table.J9HookUnreserve(hooks, Pong::event_number);
            blocked.reset();
            tactus::dispatch(hooks, Pong{});
            _exit(tactus_hook_synchronize(hooks) ? calls : 0);
        }
        int status = 0;
        waitpid(child, &status, 0);
        BOOST_TEST((WIFEXITED(status) && WEXITSTATUS(status) == 1));
    }
    gate.opened.count_down();
}

BOOST_AUTO_TEST_CASE(only_one_thread_delivers_once) {
    std::atomic<int> calls = 0;
    const auto counter = subscribe<Ping>(hooks, [&](Ping &) { ++calls; });
    const auto raise = [&] { table.J9HookDispatch(hooks, 1 | J9HOOK_TAG_ONCE, &calls); };
    {
        const std::jthread racers[] = {std::jthread(raise), std::jthread(raise)};
    }
    BOOST_TEST(calls == 1);
}

BOOST_AUTO_TEST_CASE(listeners_come_and_go_under_load) {
    struct Tally {
        int steady_calls = 0;
    };
    constexpr UDATA event = 1;
    std::atomic<int> faults = 0;
    std::atomic<int> passing_calls = 0;
    const auto count = [](Tally &tally) { ++tally.steady_calls; };
    const auto early = subscribe<Tally>(hooks, event, count, {.agent = 1});
    const auto late = subscribe<Tally>(hooks, event, count, {.agent = 3});

    const auto raise = [&](const std::stop_token &stop) {
        for (unsigned i = 0; !stop.stop_requested(); ++i) {
            Tally tally;
            table.J9HookDispatch(hooks, event, &tally);
            faults += tally.steady_calls != 2 ? 1 : 0;
            if (i % 256 == 0) {
                std::this_thread::yield();
            }
        }
    };
    const auto churn = [&] {
        for (UDATA round = 0; round < 200 || passing_calls < 100; ++round) {
            const auto is_alive = std::make_unique<bool>(true);
            const auto check = [&, flag = is_alive.get()](Tally &) {
                ++passing_calls;
                faults += *flag ? 0 : 1;
            };
            auto passing = subscribe<Tally>(hooks, event, check, {.agent = round % 5});
            std::this_thread::yield();
            passing.reset();
            *is_alive = false;
        }
    };
    {
        const std::jthread all[] = {std::jthread(raise), std::jthread(raise), std::jthread(churn),
                                    std::jthread(churn)};
    }
    BOOST_TEST(faults == 0);
}

BOOST_AUTO_TEST_SUITE_END()
