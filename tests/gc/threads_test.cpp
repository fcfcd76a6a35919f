// Several mutators on one heap, background markers, and fork.
#include "tests/gc/fixture.hpp"

#include <latch>
#include <thread>

using namespace gc_test;

namespace {

// A thread that is attached while it runs `body`. The main thread waits for it outside the heap.
class Mutator {
public:
    Mutator(TestHeap &gc, const char *name, const std::function<void(tactus_mutator *)> &body)
        : gc_(gc), thread_([&gc, name, body] {
              tactus_mutator *mutator = tactus_attach(gc.heap, name);
              body(mutator);
              tactus_detach(mutator);
          }) {}
    Mutator(const Mutator &) = delete;
    Mutator &operator=(const Mutator &) = delete;
    ~Mutator() {
        tactus_leave(gc_.mutator);
        thread_.join();
        tactus_enter(gc_.mutator);
    }

private:
    TestHeap &gc_;
    std::thread thread_;
};

void wait_outside(tactus_mutator *mutator, std::latch &latch) {
    tactus_leave(mutator);
    latch.wait();
    tactus_enter(mutator);
}

bool builds_an_intact_list(tactus_mutator *mutator, tactus_type *type, size_t length) {
    Local<Node> head(mutator);
    for (size_t value = 0; value < length; ++value) {
        auto *node = static_cast<Node *>(tactus_alloc(mutator, type));
        if (node == nullptr) {
            return false;
        }
        node->next = *head;
        node->value = value;
        *head = node;
    }
    return is_intact_list(*head, length);
}

void with_a_marker(tactus_config &config) {
    config.max_bytes = 8 * MiB;
    config.gc_threads = 2;
    config.clock = {};
}

bool holds_in_a_child(const std::function<bool()> &check) {
    return exit_code_of([&] { return check() ? 0 : 1; }) == 0;
}

#if defined(__SANITIZE_THREAD__) || defined(TACTUS_EMULATED)
constexpr bool can_fork = false;
#else
constexpr bool can_fork = true;
#endif

auto needs_fork() { return only_if(can_fork, "TSan and qemu cannot follow a threaded fork"); }

} // namespace

BOOST_FIXTURE_TEST_SUITE(threads, TestHeap)

BOOST_AUTO_TEST_CASE(a_thread_attaches_once_and_may_come_back) {
    BOOST_TEST(tactus_attach(heap, nullptr) == nullptr);
    BOOST_TEST(tactus_mutator_heap(mutator) == heap);
    tactus_detach(mutator);
    BOOST_TEST(tactus_current_mutator(heap) == nullptr);
    mutator = tactus_attach(heap, nullptr);
    BOOST_TEST(tactus_current_mutator(heap) == mutator);
    make_garbage(MiB);
    tactus_detach(mutator);
    destroy(); // by a thread that is not attached
}

BOOST_AUTO_TEST_CASE(a_thread_that_polls_or_has_left_keeps_its_roots) {
    for (const bool leaves : {false, true}) {
        const Watched held = watched();
        std::latch ready(1), collected(1);
        {
            const Mutator other(*this, "other", [&](tactus_mutator *self) {
                Local<Node> root(self, held.node);
                ready.count_down();
                if (leaves) {
                    wait_outside(self, collected);
                }
                while (!collected.try_wait()) {
                    tactus_poll(self);
                    std::this_thread::yield();
                }
            });
            wait_outside(mutator, ready);
            run_cycle();
            collect();
            BOOST_TEST(!held.dead());
            collected.count_down();
        }
        collect();
        BOOST_TEST(held.dead());
    }
}

BOOST_AUTO_TEST_CASE(a_thread_that_comes_and_goes_in_mid_mark_takes_the_barrier) {
    for (const bool detaches : {true, false}) {
        Local<Node> head(mutator, list(5000));
        Node *last = *head;
        while (last->next != nullptr) {
            last = last->next;
        }
        const Watched moved = watched();
        store(&last->other, moved.node);
        step_until(TACTUS_PHASE_MARK);

        Node *young = node();
        store(&head->other, young);
        std::thread([&] {
            tactus_mutator *self = tactus_attach(heap, "visitor");
            tactus_store(self, &young->other, last->other);
            tactus_store(self, &last->other, nullptr);
            if (detaches) {
                tactus_detach(self);
            }
        }).join();
        finish_cycle();
        BOOST_TEST(!moved.dead());
    }
}

BOOST_AUTO_TEST_CASE(a_thread_that_exits_outside_the_heap_is_detached) {
    std::thread([&] { tactus_leave(tactus_attach(heap, "quitter")); }).join();
    collect();
    BOOST_TEST(stats().cycles == 1U);
}

BOOST_AUTO_TEST_CASE(a_thread_that_is_slow_to_stop_is_named) {
    std::string named;
    uint64_t waited = 0;
    on<tactus_slow_stop_event>([&](const auto &event) {
        named = event.threadName;
        waited = event.waitedNs;
    });
    const auto &increments = record<MM_MetronomeIncrementStartEvent>();
    std::latch inside(1);
    {
        const Mutator other(*this, "dawdler", [&](tactus_mutator *self) {
            tactus_poll(self);
            inside.count_down();
            while (!__atomic_load_n(&self->poll_requested, __ATOMIC_ACQUIRE)) {
                std::this_thread::yield();
            }
            clock.now_ns += 7 * ms;
            tactus_poll(self);
        });
        inside.wait();
        collect();
    }
    BOOST_TEST(named == "dawdler");
    BOOST_TEST(waited >= 7 * ms);
    BOOST_TEST(increments.at(0).exclusiveAccessTime >= 7000U);
}

BOOST_AUTO_TEST_CASE(one_threads_scope_without_collection_holds_for_all) {
    std::latch begun(1), tried(1);
    {
        const Mutator other(*this, "other", [&](tactus_mutator *self) {
            tactus_no_collection_begin(self);
            begun.count_down();
            wait_outside(self, tried);
        }); // detaching ends the scope
        begun.wait();
        tactus_start_cycle(mutator);
        BOOST_TEST(stats().increments == 0U);
        tried.count_down();
    }
    tactus_start_cycle(mutator);
    BOOST_TEST(stats().increments == 1U);
}

BOOST_AUTO_TEST_CASE(eight_mutators_all_make_progress_while_settings_change) {
    TestHeap gc(with_a_marker);
    std::atomic<int> intact = 0, running = 8;
    {
        std::vector<std::unique_ptr<Mutator>> workers;
        workers.reserve(8);
        for (int i = 0; i < 8; ++i) {
            workers.push_back(std::make_unique<Mutator>(gc, "worker", [&](tactus_mutator *self) {
                for (int round = 0; round < 30; ++round) {
                    intact += builds_an_intact_list(self, gc.node_type, 5000);
                }
                --running;
            }));
        }
        tactus_leave(gc.mutator);
        for (unsigned turn = 0; running > 0; ++turn) {
            tactus_heap_set_quantum(gc.heap, (50 + turn % 100) * us);
            tactus_heap_set_utilization(gc.heap, 40 + turn % 40);
            tactus_heap_set_limit(gc.heap, (6 + turn % 3) * MiB);
            BOOST_TEST(gc.stats().used_bytes <= 8 * MiB);
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        tactus_enter(gc.mutator);
    }
    BOOST_TEST(intact == 8 * 30);
    BOOST_TEST(gc.stats().cycles >= 4U);
}

BOOST_AUTO_TEST_CASE(a_synchronous_collection_that_wakes_the_marker_loses_nothing) {
    TestHeap gc([](tactus_config &config) {
        config.gc_threads = 2;
        config.trigger_bytes = 24 * MiB;
    });
    constexpr size_t lists = 100, length = 2000;
    Local<Node, lists> heads(gc.mutator);
    for (size_t i = 0; i < lists; ++i) {
        heads[i] = gc.list(length);
    }
    for (size_t dropped = 0; dropped < 5; ++dropped) {
        const size_t before = gc.stats().used_bytes;
        heads[dropped] = nullptr;
        gc.collect();
        BOOST_TEST(gc.stats().used_bytes <= before - length * sizeof(Node));
        gc.make_garbage(MiB);
        gc.collect();
    }
    for (size_t i = 5; i < lists; ++i) {
        BOOST_TEST(is_intact_list(heads[i], length));
    }
}

BOOST_AUTO_TEST_CASE(a_thread_may_use_survivors_while_another_cuts_their_spans) {
    TestHeap gc([](tactus_config &config) {
        config.trigger_bytes = 12 * MiB;
        config.young_cycles = TACTUS_YOUNG_CYCLES_RANDOM;
    });
    tactus_type_spec spec = TestHeap::node_spec("Wide");
    spec.size = 200;
    tactus_type *wide = gc.type(spec);
    std::atomic<size_t> faults = 0;
    const auto churn = [&](tactus_mutator *thread) {
        Local<Node, 64> kept(thread);
        for (size_t made = 0; made < 40 * MiB / spec.size; ++made) {
            auto *node = static_cast<Node *>(tactus_alloc(thread, wide));
            const size_t index = made % 64;
            if (Node *survivor = kept[index]; survivor != nullptr) {
                tactus_store(thread, &survivor->other, nullptr);
                faults += survivor->value != index || tactus_length_of(gc.heap, survivor) != 0;
            }
            node->value = index;
            kept[index] = made % 331 == 0 ? node : kept[index];
        }
    };
    {
        const Mutator other(gc, "other", churn);
        churn(gc.mutator);
    }
    BOOST_TEST(faults == 0U);
    BOOST_TEST(gc.stats().cycles + gc.stats().young_cycles >= 4U);
}

BOOST_AUTO_TEST_CASE(a_listener_that_may_block_does_not_hold_up_other_threads) {
    std::latch blocked(1), collected(1);
    on<MM_OutOfMemoryEvent>([&](const auto &) {
        blocked.count_down();
        collected.wait();
    });
    const Mutator other(*this, "greedy", [&](tactus_mutator *self) {
        tactus_alloc_array(self, bytes_type, 64 * MiB);
    });
    wait_outside(mutator, blocked);
    const uint64_t cycles = stats().cycles;
    collect();
    BOOST_TEST(stats().cycles == cycles + 1);
    collected.count_down();
}

BOOST_AUTO_TEST_CASE(background_markers_work_between_increments_and_call_no_embedder_code) {
    TestHeap gc([](tactus_config &config) {
        config.gc_threads = 3;
        config.clock = {};
    });
    static std::atomic<int> calls, calls_on_a_marker;
    static tactus_heap *traced_heap;
    traced_heap = gc.heap;
    tactus_type_spec spec{};
    spec.name = "Traced";
    spec.size = 8;
    spec.trace = [](const void *, size_t, tactus_visitor *) {
        ++(tactus_current_mutator(traced_heap) != nullptr ? calls : calls_on_a_marker);
        return false;
    };
    tactus_type *traced = gc.type(spec);
    Local<Node> head(gc.mutator, gc.list(100'000));
    for (Node *node = *head; node != nullptr; node = node->next) {
        if (node->value % 1000 == 0) {
            void *leaf = tactus_alloc(gc.mutator, traced);
            gc.store(&node->other, leaf);
        }
    }
    gc.finish_cycle();

    // Steps this small would take tens of thousands to mark the list alone.
    const auto &cycles = gc.record<MM_GCPostCycleEndEvent>();
    calls = 0;
    while (tactus_step(gc.mutator, 1) && gc.stats().phase == TACTUS_PHASE_MARK) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    gc.finish_cycle();
    BOOST_TEST(cycles.at(0).backgroundNs > 0U);
    BOOST_TEST(calls >= 100);
    BOOST_TEST(calls_on_a_marker == 0);
}

BOOST_AUTO_TEST_CASE(a_concurrent_callback_runs_on_a_marker_while_its_objects_change) {
    TestHeap gc(with_a_marker);
    static std::atomic<int> calls_on_a_marker;
    static const auto mutator_thread = std::this_thread::get_id();
    tactus_type_spec spec{};
    spec.name = "Traced";
    spec.size = sizeof(Node);
    spec.traces_only_slots = spec.traces_concurrently = true;
    spec.trace = [](const void *node, size_t, tactus_visitor *visitor) {
        calls_on_a_marker += std::this_thread::get_id() != mutator_thread ? 1 : 0;
        tactus_visit(visitor, tactus_load(&static_cast<const Node *>(node)->next));
        return false;
    };
    gc.node_type = gc.type(spec);
    constexpr size_t length = 100'000;
    Local<Node> head(gc.mutator, gc.list(length));

    // Each round replaces the nodes with copies, a few at a time between the smallest of steps.
    for (int round = 0; round < 3; ++round) {
        for (Node *node = *head; node->next != nullptr; node = node->next) {
            Node *copy = gc.node(node->next->value);
            copy->next = node->next->next;
            gc.store(&node->next, copy);
            if (node->value % 1000 == 0) {
                tactus_step(gc.mutator, 1);
                std::this_thread::sleep_for(std::chrono::microseconds(200));
            }
        }
    }
    gc.collect();
    BOOST_TEST(is_intact_list(*head, length));
    BOOST_TEST(calls_on_a_marker > 0);
}

BOOST_AUTO_TEST_CASE(a_forked_child_goes_on_alone, *needs_fork()) {
    TestHeap gc(with_a_marker);
    Node *head = gc.list(50'000);
    tactus_root_create(gc.mutator, head);
    const auto goes_on = [&] {
        const uint64_t cycles = gc.stats().cycles;
        gc.make_garbage(10 * MiB);
        gc.collect();
        const bool sound = is_intact_list(head, 50'000) && gc.stats().cycles > cycles &&
                           gc.stats().live_bytes < 50'000 * sizeof(Node) + 64 * KiB;
        gc.destroy();
        return sound && gc.take_misuses().empty() && gc.events.first_violation().empty();
    };
    std::atomic<bool> done = false, intact = true;
    {
        const Mutator other(gc, "other", [&](tactus_mutator *self) {
            while (!done) {
                intact = builds_an_intact_list(self, gc.node_type, 10'000) && intact;
            }
        });
        for (int round = 0; round < 6; ++round) {
            tactus_step(gc.mutator, 5000);
            const bool outside = round % 2 == 1;
            if (outside) {
                tactus_leave(gc.mutator);
            }
            const auto come_back = [&] { return outside ? tactus_enter(gc.mutator) : void(); };
            BOOST_TEST(holds_in_a_child([&] { return come_back(), goes_on(); }));
            come_back();
        }
        done = true;
    }
    BOOST_TEST(intact);
    BOOST_TEST(goes_on());
}

BOOST_AUTO_TEST_CASE(mutators_may_fork_and_make_heaps_at_the_same_time, *needs_fork()) {
    std::atomic<int> children = 0;
    const auto fork_often = [&](tactus_mutator *self) {
        for (int round = 0; round < 10; ++round) {
            children +=
                holds_in_a_child([&] { return builds_an_intact_list(self, node_type, 100); });
            tactus_heap_destroy(tactus_heap_create(nullptr, nullptr));
        }
    };
    {
        const Mutator other(*this, "other", fork_often);
        fork_often(mutator);
    }
    BOOST_TEST(children == 20);
}

BOOST_AUTO_TEST_CASE(a_thread_that_is_not_attached_forks_without_waiting, *needs_fork()) {
    Local<Node> head(mutator, list(5000));
    step_until(TACTUS_PHASE_MARK);
    const auto holds_in_a_strangers_child = [](const std::function<bool()> &check) {
        bool held = false;
        std::thread([&] { held = holds_in_a_child(check); }).join();
        return held;
    };
    BOOST_TEST(holds_in_a_strangers_child([&] {
        const bool refused = tactus_attach(heap, "child") == nullptr;
        destroy();
        return refused && take_misuses().contains("forked");
    }));

    tactus_leave(mutator);
    BOOST_TEST(holds_in_a_strangers_child([&] {
        mutator = tactus_attach(heap, "child");
        collect();
        return stats().used_bytes == 0;
    }));
    tactus_enter(mutator);
}

BOOST_AUTO_TEST_SUITE_END()
