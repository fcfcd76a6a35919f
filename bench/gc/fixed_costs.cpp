// The costs that no increment can split.
#include "bench/gc/memory.hpp"
#include "bench/gc/workloads.hpp"

namespace tactus::bench {
namespace {

struct Leaf {
    size_t depth;
};

// Calls `at_bottom` under `depth` frames, each of which holds four objects.
template <class Memory>
[[gnu::noinline]] void descend(Worker<Memory> &worker, size_t depth,
                               const std::function<void()> &at_bottom) {
    if (depth == 0) {
        return at_bottom();
    }
    Roots<Memory, 4> roots(worker);
    Leaf *leaves[4];
    for (size_t i = 0; i < std::size(leaves); ++i) {
        leaves[i] = roots.hold(i, worker.template make<Leaf>(depth));
    }
    descend(worker, depth - 1, at_bottom);
    for (const Leaf *leaf : leaves) {
        require(leaf->depth == depth, "an object on the stack was lost");
    }
}

// With the least work to a step, a cycle's longest step is the one that scans the stack.
double longest_step_us(tactus_mutator *mutator) {
    std::vector<double> of_each_cycle(15);
    for (double &longest : of_each_cycle) {
        for (size_t step = 0, running = 1; running != 0; ++step) {
            constexpr size_t timed_steps = 16;
            const uint64_t start = now_ns();
            running = tactus_step(mutator, step < timed_steps ? 1 : 100'000) ? 1 : 0;
            longest = std::max(longest, step < timed_steps ? seconds_since(start) * 1e6 : 0);
        }
    }
    return median(of_each_cycle);
}

template <Style style>
void own_stack(Trial &trial) {
    trial.open_heap(0);
    Worker<TactusC<style>> worker(trial);
    worker.template declare<Leaf>();
    const size_t frames = std::min<size_t>(trial.scaled(10'000), 40'000); // within 8 MiB of stack
    const double shallow_us = longest_step_us(worker.mutator());
    const char *top = static_cast<char *>(__builtin_frame_address(0));
    descend(worker, frames, [&] {
        const auto stack_bytes = top - static_cast<char *>(__builtin_frame_address(0));
        const double deep_us = longest_step_us(worker.mutator());
        trial.row()
            .set("frames", static_cast<double>(frames))
            .set("stack_kib", static_cast<double>(stack_bytes) / 1024)
            .set("scan_us", deep_us - shallow_us)
            .set("ns_per_frame", (deep_us - shallow_us) * 1e3 / static_cast<double>(frames));
    });
}

} // namespace

void run_own_stack(Trial &trial) {
    if (trial.collector() == "tactus-conservative") {
        own_stack<Style::conservative>(trial);
    } else {
        own_stack<Style::plain>(trial);
    }
}

// The resident size is what the first heap adds to the process, the code that it touches included.
void run_startup(Trial &trial) {
    std::vector<double> startups_us, teardowns_us;
    double empty_mib = 0;
    for (size_t i = 0; i < trial.churned(100); ++i) {
        const double before_mib = resident_mib();
        uint64_t start = now_ns();
        tactus_heap *heap = trial.create_heap(0);
        require(tactus_attach(heap, "main") != nullptr, "cannot attach");
        startups_us.push_back(seconds_since(start) * 1e6);
        if (i == 0) {
            sleep_until(now_ns() + 20'000'000); // until its threads have settled
            empty_mib = resident_mib() - before_mib;
        }
        start = now_ns();
        tactus_heap_destroy(heap);
        teardowns_us.push_back(seconds_since(start) * 1e6);
    }
    trial.row()
        .set("first_startup_us", startups_us.front())
        .set("startup_us", median(startups_us))
        .set("teardown_us", median(teardowns_us))
        .set("empty_rss_mib", empty_mib);
}

} // namespace tactus::bench
