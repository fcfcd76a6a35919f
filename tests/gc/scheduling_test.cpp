// When the collector runs and what it says about it, on the virtual clock.
#include "tests/gc/fixture.hpp"

#include <algorithm>

using namespace gc_test;

namespace {

struct Pause {
    uint64_t start, end;
    UDATA cause;
};

// A heap that remembers its pauses.
struct Timed : TestHeap {
    explicit Timed(const Adjust &adjust = nullptr) : TestHeap(adjust) {
        on<MM_MetronomeIncrementStartEvent>(
            [this](const auto &event) { pauses.push_back({event.timestamp, 0, event.cause}); });
        on<MM_MetronomeIncrementEndEvent>(
            [this](const auto &event) { pauses.back().end = event.timestamp; });
    }

    // Allocates at a steady rate of virtual time.
    void play(uint64_t duration_ns, size_t bytes_per_ms) {
        for (uint64_t played = 0; played < duration_ns; played += 10 * us) {
            make_garbage(bytes_per_ms / 100);
            clock.now_ns += 10 * us;
        }
    }

    // Builds a list, and lets the pacer forget that this took no time.
    Node *settled_list(size_t length) {
        Local<Node> head(mutator, list(length));
        play(1000 * ms, 10 * KiB);
        finish_cycle();
        pauses.clear();
        return *head;
    }

    [[nodiscard]] size_t count(UDATA cause) const {
        return static_cast<size_t>(std::ranges::count(pauses, cause, &Pause::cause));
    }

    [[nodiscard]] uint64_t longest() const {
        uint64_t length = 0;
        for (const Pause &pause : pauses) {
            length = std::max(length, pause.end - pause.start);
        }
        return length;
    }

    [[nodiscard]] double least_utilization(uint64_t window_ns) const {
        uint64_t most_paused = 0;
        for (auto first = pauses.begin(); first != pauses.end(); ++first) {
            const uint64_t window_end = first->start + window_ns;
            uint64_t paused = 0;
            for (auto pause = first; pause != pauses.end() && pause->start < window_end; ++pause) {
                paused += std::min(pause->end, window_end) - pause->start;
            }
            most_paused = std::max(most_paused, paused);
        }
        return 1 - static_cast<double>(most_paused) / static_cast<double>(window_ns);
    }

    std::vector<Pause> pauses;
};

std::shared_ptr<std::string> narrate(TestHeap &gc) {
    auto story = std::make_shared<std::string>();
#define NARRATE(constant, payload, Name, name)                                                     \
    gc.on<payload>([story](const auto &) { *story += #name " "; });
    TACTUS_EVENTS(NARRATE)
#undef NARRATE
    return story;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(scheduling, Timed)

BOOST_AUTO_TEST_CASE(the_initialized_event_reports_the_config) {
    std::string option = "-Xmx32m";
    const char *vmargs[] = {option.c_str()};
    TestHeap gc([&](tactus_config &config) {
        config.min_bytes = 2 * MiB;
        config.soft_max_bytes = 16 * MiB;
        config.quantum_ns = 2 * ms;
        config.utilization = 55;
        config.gc_threads = 3;
        config.vmargs = vmargs;
        config.vmarg_count = 1;
    });
    option[1] = '?';
    const MM_InitializedEvent &event = *tactus_heap_initialized(gc.heap);
    BOOST_TEST(gc.events.count(J9HOOK_MM_OMR_INITIALIZED) == 1U);
    BOOST_TEST(event.gcPolicy == "-Xgcpolicy:metronome");
    BOOST_TEST(event.maxHeapSize == 32 * MiB);
    BOOST_TEST(event.softMaxHeapSize == 16 * MiB);
    BOOST_TEST(event.initialHeapSize == 2 * MiB);
    BOOST_TEST(event.beat == 2000U);
    BOOST_TEST(event.timeWindow == 40'000U);
    BOOST_TEST(event.targetUtilization == 55U);
    BOOST_TEST(event.gcThreads == 3U);
    BOOST_TEST(event.wallClockNs == 0);
    BOOST_TEST(event.version == "tactus-" TACTUS_VERSION);
    BOOST_REQUIRE(event.vmargCount == 1U);
    BOOST_TEST(event.vmargs[0] == "-Xmx32m");
}

BOOST_AUTO_TEST_CASE(an_explicit_collection_raises_upstreams_sequence) {
    const auto story = narrate(*this);
    const auto &starts = record<MM_MetronomeSynchronousGCStartEvent>();
    collect();
    BOOST_TEST(
        *story ==
        "trigger_start cycle_start sync_gc_start increment_start mark_start mark_end sweep_start "
        "sweep_end sync_gc_end increment_end cycle_end trigger_end mutators_resumed ");
    BOOST_TEST(starts.at(0).reason == UDATA{SYSTEM_GC_TRIGGER});
    BOOST_TEST(starts.at(0).currentThread == mutator);
    BOOST_TEST(starts.at(0).eventid == UDATA{J9HOOK_MM_PRIVATE_METRONOME_SYNCHRONOUS_GC_START});
}

BOOST_AUTO_TEST_CASE(a_paced_cycle_lies_between_trigger_events_and_yields) {
    Local<Node> live(mutator, list(50'000));
    finish_cycle();
    const auto story = narrate(*this);
    for (const uint64_t before = stats().cycles; stats().cycles == before;) {
        play(10 * us, 200 * KiB);
    }
    BOOST_TEST(story->starts_with("trigger_start cycle_start increment_start mark_start "), *story);
    BOOST_TEST(story->contains("increment_end mutators_resumed increment_start"), *story);
    BOOST_TEST(story->ends_with("increment_end cycle_end trigger_end mutators_resumed "), *story);
}

BOOST_AUTO_TEST_CASE(payloads_tell_the_true_sizes) {
    std::vector<UDATA> used;
    const auto note_use = [&](const auto &event) {
        BOOST_TEST(event.commonData->tenureTotalBytes == 32 * MiB);
        used.push_back(event.commonData->tenureTotalBytes - event.commonData->tenureFreeBytes);
    };
    on<MM_GCCycleStartEvent>(note_use);
    on<MM_GCPostCycleEndEvent>(note_use);
    const auto &starts = record<MM_GCCycleStartEvent>();
    const auto &ends = record<MM_GCPostCycleEndEvent>();
    const auto &increments = record<MM_MetronomeIncrementEndEvent>();

    tactus_no_collection_begin(mutator);
    Local<Node> live(mutator, list(MiB / sizeof(Node)));
    make_garbage(2 * MiB);
    tactus_external_add(mutator, 12'345);
    tactus_no_collection_end(mutator);
    run_cycle();

    // Cells in shared blocks are a little larger than their objects.
    const auto is_about = [](uint64_t found, size_t expected) {
        return found >= expected && found < expected + expected / 16;
    };
    BOOST_TEST(is_about(used.at(0), 3 * MiB), used.at(0));
    BOOST_TEST(is_about(used.at(1), MiB), used.at(1));
    BOOST_TEST(starts.at(0).allocatedBytes == used.at(0));
    BOOST_TEST(starts.at(0).cycleType == 1U);
    BOOST_TEST(ends.at(0).allocatedBytes == used.at(0));
    BOOST_TEST(ends.at(0).liveBytes == used.at(1));
    BOOST_TEST(ends.at(0).externalBytes == 12'345U);
    BOOST_TEST(ends.back().committedBytes == stats().committed_bytes);
    BOOST_TEST(increments.back().heapFree == 32 * MiB - used.at(1));
    BOOST_TEST(increments.front().workDone > 0U);
    BOOST_TEST(stats().increments == increments.size());
    BOOST_TEST(events.count(TACTUS_HOOK_MUTATORS_RESUMED) == increments.size());
    BOOST_TEST(stats().cycles + stats().young_cycles == ends.size());
}

BOOST_AUTO_TEST_CASE(an_explicit_collection_in_mid_cycle_frees_all_that_is_unreachable_now) {
    Local<Node, 2> roots(mutator, list(1000));
    const Watched dropped = watched();
    roots[1] = dropped.node;
    step_until(TACTUS_PHASE_MARK);
    roots[1] = nullptr;
    const Watched young = watched();
    collect();
    BOOST_TEST((dropped.dead() && young.dead()));
    BOOST_TEST(stats().phase == TACTUS_PHASE_IDLE);
}

BOOST_AUTO_TEST_CASE(explicit_collections_can_be_switched_off) {
    TestHeap gc([](tactus_config &config) { config.explicit_gc = false; });
    gc.collect();
    BOOST_TEST(gc.stats().increments == 0U);
}

BOOST_AUTO_TEST_CASE(a_steady_load_gets_its_quantum_and_utilization) {
    Local<Node> live(mutator, settled_list(200'000));
    play(500 * ms, 200 * KiB);
    BOOST_TEST(stats().cycles + stats().young_cycles >= 3U);
    BOOST_TEST(count(TACTUS_CAUSE_SCHEDULED) == pauses.size());
    BOOST_TEST(longest() <= 125 * us);
    BOOST_TEST(least_utilization(10 * ms) >= 0.69);
}

BOOST_AUTO_TEST_CASE(falling_behind_takes_more_quanta_and_never_longer_ones) {
    Local<Node> live(mutator, list(20 * MiB / sizeof(Node)));
    make_garbage(48 * MiB); // in no time at all
    BOOST_TEST(count(TACTUS_CAUSE_BEHIND) > 0U);
    BOOST_TEST(stats().synchronous_gcs == 0U);
    BOOST_TEST(longest() <= 125 * us);
}

BOOST_AUTO_TEST_CASE(so_does_a_heap_that_is_all_but_full_of_objects_that_die_in_turn) {
    for (const size_t live_percent : {75U, 94U}) {
        constexpr size_t limit = 8 * MiB, list_length = 100;
        Timed gc([](tactus_config &config) { config.max_bytes = limit; });
        gc.clock.ns_per_reading = 40 * us; // each quantum gets little done
        const size_t lists = limit * live_percent / 100 / (list_length * sizeof(Node));
        Local<void *> ring(gc.mutator, gc.array(lists));
        for (size_t i = 0; i < 3 * lists / 2 * list_length; ++i) {
            void **head = *ring + i / list_length % lists;
            auto *node =
                static_cast<Node *>(tactus_alloc_sized(gc.mutator, gc.node_type, sizeof(Node)));
            if (node == nullptr) {
                BOOST_FAIL("the heap is full");
            }
            node->next = i % list_length != 0 ? static_cast<Node *>(*head) : nullptr;
            gc.store(head, node);
        }
        BOOST_TEST(gc.count(TACTUS_CAUSE_BEHIND) > 0U);
        BOOST_TEST(gc.stats().synchronous_gcs == 0U);
    }
}

BOOST_AUTO_TEST_CASE(a_sweep_hurries_when_the_last_blocks_go_whatever_other_sizes_have_free) {
    constexpr size_t limit = 16 * MiB;
    Timed gc([](tactus_config &config) { config.max_bytes = limit; });
    tactus_no_collection_begin(gc.mutator);
    Local<Node> live(gc.mutator, gc.list(limit / sizeof(Node) * 985 / 1000));
    tactus_no_collection_end(gc.mutator);
    for (Node *node = *live; node != nullptr && node->next != nullptr; node = node->next) {
        gc.store(&node->next, node->next->next);
    }
    gc.step_until(TACTUS_PHASE_SWEEP);
    while (gc.stats().used_bytes > limit * 9 / 10) {
        tactus_step(gc.mutator, 1);
    }

    size_t allocated = 0;
    for (; gc.stats().phase == TACTUS_PHASE_SWEEP; allocated += KiB) {
        tactus_alloc_array(gc.mutator, gc.bytes_type, KiB - TACTUS_HEADER_SIZE);
    }
    BOOST_TEST(allocated < limit / 256); // a quarter of the free blocks
}

BOOST_AUTO_TEST_CASE(a_fixed_trigger_starts_the_cycle) {
    TestHeap gc([](tactus_config &config) { config.trigger_bytes = 5 * MiB; });
    gc.make_garbage(5 * MiB - 256 * KiB);
    BOOST_TEST(gc.stats().increments == 0U);
    gc.make_garbage(512 * KiB);
    BOOST_TEST(gc.stats().increments > 0U);
}

BOOST_AUTO_TEST_CASE(starting_a_cycle_takes_one_increment_unless_one_is_running) {
    Local<Node> live(mutator, list(100'000));
    finish_cycle();
    pauses.clear();
    const auto &starts = record<MM_GCCycleStartEvent>();
    tactus_start_cycle(mutator);
    tactus_start_cycle(mutator);
    BOOST_TEST(pauses.size() == 1U);
    BOOST_TEST(starts.at(0).reason == UDATA{TIME_TRIGGER});
    BOOST_TEST(stats().phase == TACTUS_PHASE_MARK);
}

BOOST_AUTO_TEST_CASE(donated_work_ends_by_its_deadline) {
    BOOST_TEST(!tactus_work_until(mutator, tactus_now(heap) + ms));
    BOOST_TEST(pauses.empty());

    Local<Node> live(mutator, list(300'000));
    finish_cycle();
    tactus_start_cycle(mutator);
    pauses.clear();
    BOOST_TEST(tactus_work_until(mutator, tactus_now(heap) - 1));
    BOOST_TEST(pauses.empty());

    size_t frames = 0;
    for (bool running = true; running; ++frames) {
        const uint64_t deadline = tactus_now(heap) + 250 * us;
        running = tactus_work_until(mutator, deadline);
        BOOST_REQUIRE_LE(pauses.back().end, deadline + 25 * us);
    }
    BOOST_TEST(frames > 2U);
    BOOST_TEST(stats().phase == TACTUS_PHASE_IDLE);
    BOOST_TEST(count(TACTUS_CAUSE_DONATED) == pauses.size());
    BOOST_TEST(longest() <= 125 * us);
}

BOOST_AUTO_TEST_CASE(donated_time_reduces_forced_work) {
    const auto forced_pauses = [](bool donate) {
        Timed gc;
        Local<Node> live(gc.mutator, gc.settled_list(200'000));
        for (int frame = 0; frame < 200; ++frame) {
            const uint64_t frame_end = tactus_now(gc.heap) + 8333 * us;
            gc.play(2 * ms, 256 * KiB);
            if (donate) {
                tactus_work_until(gc.mutator, frame_end);
            }
            gc.clock.now_ns = std::max(gc.clock.now_ns.load(), frame_end);
        }
        BOOST_TEST(gc.stats().cycles >= 2U);
        return gc.pauses.size() - gc.count(TACTUS_CAUSE_DONATED);
    };
    BOOST_TEST(4 * forced_pauses(true) < forced_pauses(false));
}

BOOST_AUTO_TEST_CASE(no_increment_starts_in_a_scope_without_collection) {
    tactus_no_collection_begin(mutator);
    tactus_no_collection_begin(mutator);
    tactus_no_collection_end(mutator);
    while (tactus_alloc_array(mutator, bytes_type, 100 * KiB) != nullptr) {
        clock.now_ns += ms;
    }
    tactus_start_cycle(mutator);
    tactus_work_until(mutator, tactus_now(heap) + ms);
    tactus_step(mutator, 100);
    collect();
    BOOST_TEST(pauses.empty());
    BOOST_TEST(events.count(J9HOOK_MM_PRIVATE_OUT_OF_MEMORY) == 1U);
    tactus_no_collection_end(mutator);
    BOOST_TEST(tactus_alloc_array(mutator, bytes_type, 100 * KiB) != nullptr);
}

BOOST_AUTO_TEST_CASE(the_quantum_and_utilization_change_while_running) {
    const auto &changes = record<tactus_settings_event>();
    Local<Node> live(mutator, settled_list(200'000));
    BOOST_TEST(!tactus_heap_set_quantum(heap, 999));
    BOOST_TEST(!tactus_heap_set_utilization(heap, 100));
    BOOST_TEST(!tactus_heap_set_limit(heap, MiB - 1));
    run_cycle();
    BOOST_TEST(changes.empty());

    BOOST_TEST(tactus_heap_set_quantum(heap, 400 * us));
    BOOST_TEST(tactus_heap_set_utilization(heap, 85));
    tactus_start_cycle(mutator); // a young one would not fill a quantum
    pauses.clear();
    play(600 * ms, 100 * KiB);
    BOOST_REQUIRE(changes.size() == 1U);
    BOOST_TEST(changes[0].beat == 400U);
    BOOST_TEST(changes[0].targetUtilization == 85U);
    BOOST_TEST(longest() > 300 * us);
    BOOST_TEST(longest() <= 425 * us);
    BOOST_TEST(least_utilization(10 * ms) >= 0.84);
}

BOOST_AUTO_TEST_CASE(large_objects_that_take_no_time_still_pay_for_marking) {
    Local<Node> live(mutator, settled_list(400'000));
    tactus_type_spec spec{};
    spec.size = MiB;
    spec.uninitialized = true;
    tactus_type *raw = type(spec);
    const uint64_t before = stats().synchronous_gcs;
    clock.ns_per_reading = 1 * us;
    for (int i = 0; i < 100; ++i) {
        BOOST_REQUIRE(tactus_alloc(mutator, raw) != nullptr);
    }
    BOOST_TEST(stats().synchronous_gcs == before);
}

BOOST_AUTO_TEST_CASE(the_limit_changes_while_running) {
    Local<void> large(mutator, tactus_alloc_array(mutator, bytes_type, 20 * MiB));
    BOOST_TEST(tactus_heap_set_limit(heap, 8 * MiB));
    BOOST_TEST(stats().limit_bytes == 8 * MiB);
    BOOST_TEST(tactus_alloc_array(mutator, bytes_type, MiB) == nullptr);
    *large = nullptr;
    BOOST_TEST(tactus_alloc_array(mutator, bytes_type, 9 * MiB) == nullptr);
    BOOST_TEST(tactus_alloc_array(mutator, bytes_type, 7 * MiB) != nullptr);

    BOOST_TEST(tactus_heap_set_limit(heap, 64 * MiB));
    BOOST_TEST(tactus_alloc_array(mutator, bytes_type, 48 * MiB) != nullptr);
}

BOOST_AUTO_TEST_CASE(a_clock_that_steps_back_is_reported_and_does_no_harm) {
    Local<Node> live(mutator, settled_list(200'000));
    step_until(TACTUS_PHASE_MARK);
    pauses.clear();
    const auto &ends = record<MM_GCPostCycleEndEvent>();
    clock.now_ns -= 900 * ms;
    play(400 * ms, 200 * KiB);
    BOOST_TEST(events.count(J9HOOK_MM_PRIVATE_NON_MONOTONIC_TIME) == 1U);
    BOOST_TEST(ends.size() >= 2U);
    BOOST_TEST(count(TACTUS_CAUSE_SCHEDULED) == pauses.size());
    BOOST_TEST(longest() <= 125 * us);
}

BOOST_AUTO_TEST_CASE(a_clock_that_stands_still_hangs_nothing) {
    clock.ns_per_reading = 0;
    Local<Node> live(mutator, list(100'000));
    make_garbage(40 * MiB);
    BOOST_TEST(!tactus_work_until(mutator, tactus_now(heap) + ms));
    BOOST_TEST(is_intact_list(*live, 100'000));
}

BOOST_AUTO_TEST_CASE(the_same_program_pauses_at_the_same_times) {
    const auto run = [] {
        Timed gc;
        Local<Node> live(gc.mutator, gc.list(50'000));
        gc.play(100 * ms, 300 * KiB);
        std::vector<uint64_t> ends;
        std::ranges::transform(gc.pauses, std::back_inserter(ends), &Pause::end);
        return ends;
    };
    const auto first = run();
    BOOST_TEST(first.size() > 1U);
    BOOST_TEST((first == run()));
}

BOOST_AUTO_TEST_SUITE_END()
