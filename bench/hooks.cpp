// The cost of raising an event: Tactus beside a bare array of function pointers and Boost.Signals2.
#include "bench/flags.hpp"
#include "bench/measure.hpp"
#include "bench/table.hpp"

#include <tactus/hook.hpp>

#include <boost/signals2/signal.hpp>

#include <algorithm>
#include <barrier>
#include <ctime>
#include <thread>

namespace tactus::bench {
namespace {

constexpr UDATA event = 1;

struct Payload {
    uint64_t calls = 0;
};

// Every dispatcher calls this, and none can inline it.
[[gnu::aligned(64)]] void count_call(J9HookInterface **, UDATA, void *payload, void *) {
    ++static_cast<Payload *>(payload)->calls;
}

struct Listener {
    J9HookFunction function;
    void *data;
};

class BareArray {
public:
    void add(Listener listener) { listeners_.push_back(listener); }
    void raise(Payload &payload) const {
        for (const Listener &listener : listeners_) {
            listener.function(nullptr, event, &payload, listener.data);
        }
    }

private:
    std::vector<Listener> listeners_;
};

enum class Route { inlined, table };

template <Route route>
class HookInterface {
public:
    void add(Listener listener) {
        (*hooks_.get())->J9HookRegister(hooks_, event, listener.function, listener.data);
    }
    void raise(Payload &payload) const {
        if (J9HookInterface **hook = hooks_; tactus_hook_is_hooked(hook, event)) {
            if constexpr (route == Route::inlined) {
                tactus_hook_dispatch(hook, event, &payload);
            } else {
                (*hook)->J9HookDispatch(hook, event, &payload);
            }
        }
    }

private:
    Hooks hooks_{event + 1};
};

class Signals2 {
public:
    void add(Listener listener) {
        signal_.connect([listener](Payload &payload) {
            listener.function(nullptr, event, &payload, listener.data);
        });
    }
    void raise(Payload &payload) const { signal_(payload); }

private:
    boost::signals2::signal<void(Payload &)> signal_;
};

double thread_cpu_ns() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

struct Trial {
    size_t listeners;
    size_t threads;
    uint64_t duration_ns;
};

// CPU time per event on one thread, which includes stalls on cache lines that another one writes.
template <class Dispatcher>
[[gnu::noinline, gnu::aligned(64)]] double raise_for(const Dispatcher &dispatcher,
                                                     const Trial &trial) {
    constexpr uint64_t batch = 4096;
    Payload payload;
    uint64_t events = 0;
    const double cpu_before = thread_cpu_ns();
    for (const uint64_t end = now_ns() + trial.duration_ns; events == 0 || now_ns() < end;) {
        for (uint64_t i = 0; i < batch; ++i) {
            dispatcher.raise(payload);
            asm volatile("" ::: "memory"); // an emitter must look for listeners each time
        }
        events += batch;
    }
    const double cpu_ns = thread_cpu_ns() - cpu_before;
    if (payload.calls != events * trial.listeners) {
        throw std::logic_error("a dispatcher lost calls");
    }
    return cpu_ns / static_cast<double>(events);
}

// Nanoseconds per event on the slowest of the threads, which share one dispatcher.
template <class Dispatcher>
double measure(const Trial &trial) {
    Dispatcher dispatcher;
    std::vector<char> identities(trial.listeners);
    for (char &identity : identities) {
        const volatile J9HookFunction unknown_to_the_optimiser = count_call;
        dispatcher.add({unknown_to_the_optimiser, &identity});
    }
    std::vector<double> ns(trial.threads);
    std::barrier start(static_cast<std::ptrdiff_t>(trial.threads));
    std::vector<std::jthread> threads;
    threads.reserve(trial.threads);
    for (double &result : ns) {
        threads.emplace_back([&] {
            start.arrive_and_wait();
            raise_for(dispatcher, trial); // warm up: the previous dispatcher's traces slow the next
            result = raise_for(dispatcher, trial);
        });
    }
    threads.clear();
    return *std::ranges::max_element(ns);
}

// The dispatchers take turns, so that a slow spell of the machine falls on all of them.
Row compare(const Trial &trial, int rounds) {
    Table runs;
    for (int round = 0; round < rounds; ++round) {
        runs.push_back(Row()
                           .set("listeners", static_cast<double>(trial.listeners))
                           .set("threads", static_cast<double>(trial.threads))
                           .set("tactus_ns", measure<HookInterface<Route::inlined>>(trial))
                           .set("via_table_ns", measure<HookInterface<Route::table>>(trial))
                           .set("bare_array_ns", measure<BareArray>(trial))
                           .set("signals2_ns", measure<Signals2>(trial)));
    }
    Row row = median_row(runs);
    return row.set("over_bare_ns", row.get("tactus_ns") - row.get("bare_array_ns"))
        .set("times_signals2", row.get("signals2_ns") / row.get("tactus_ns"));
}

} // namespace

Table hooks_benchmark(Flags &flags) {
    int rounds = 31;
    double milliseconds = 3;
    flags.add("--rounds", rounds, "Runs of each dispatcher, of which the median is reported");
    flags.add("--milliseconds", milliseconds, "The length of one run");
    flags.parse();

    Table table;
    for (const size_t threads : {1U, 2U}) {
        for (const size_t listeners : {0U, 1U, 4U, 16U}) {
            const auto duration_ns = static_cast<uint64_t>(milliseconds * 1e6);
            table.push_back(compare({listeners, threads, duration_ns}, rounds));
        }
    }
    return table;
}

} // namespace tactus::bench
