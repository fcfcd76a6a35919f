// Each of the collector's checks fires on a planted bug.
#include "tests/gc/fixture.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <unistd.h>

#include <csignal>
#include <cstdio>

using namespace gc_test;

namespace {

struct Verified : TestHeap {
    Verified()
        : TestHeap([](tactus_config &config) {
              config.verify = true;
              config.trigger_bytes = 16 * MiB; // so that only the test starts cycles
          }) {}

    void expect_misuse(std::initializer_list<const char *> words) {
        const std::string message = take_misuses();
        for (const char *word : words) {
            BOOST_CHECK_MESSAGE(message.contains(word), "no '" << word << "' in: " << message);
        }
    }

    // A place that marking reaches late.
    Node *far_node() {
        Node *node = list(5000);
        tactus_root_create(mutator, node);
        while (node->next != nullptr) {
            node = node->next;
        }
        return node;
    }

    Node *rooted(const char *type_name) {
        auto *node = static_cast<Node *>(tactus_alloc(mutator, type(node_spec(type_name))));
        tactus_root_create(mutator, node);
        return node;
    }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(checks, Verified)

BOOST_AUTO_TEST_CASE(a_missing_barrier_is_found_and_the_object_kept) {
    Node *last = far_node();
    auto *from = static_cast<Node *>(tactus_alloc(mutator, type(node_spec("Cupboard"))));
    store(&last->other, from);
    const Watched moved = watched();
    store(&from->other, moved.node);
    step_until(TACTUS_PHASE_MARK);
    Node *to = rooted("Table");
    store(&to->other, moved.node);
    from->other = nullptr; // the bug
    finish_cycle();
    expect_misuse({"missing barrier", "Cupboard", "offset 8", "Watched", "tactus_store"});
    BOOST_TEST(!moved.dead());
    run_cycle();
}

BOOST_AUTO_TEST_CASE(a_root_missing_at_the_start_of_a_cycle_is_found) {
    far_node();
    const Watched unrooted = watched(); // the bug
    step_until(TACTUS_PHASE_MARK);
    Node *holder = rooted("Cupboard");
    store(&holder->other, unrooted.node);
    finish_cycle();
    expect_misuse({"missing root", "Cupboard", "offset 8"});
    BOOST_TEST(!unrooted.dead());
}

BOOST_AUTO_TEST_CASE(a_reference_to_a_freed_object_is_found) {
    Node *holder = rooted("Cupboard");
    Node *unrooted = node(); // the bug
    collect();
    store(&holder->other, unrooted);
    collect();
    expect_misuse({"Cupboard", "offset 8", "freed", "missing root"});
    store(&holder->other, nullptr);
}

BOOST_AUTO_TEST_CASE(a_freed_object_in_a_scope_is_found) {
    Node *unrooted = node();
    collect();
    Local<Node> too_late(mutator, unrooted);
    collect();
    expect_misuse({"scope", "freed"});
}

BOOST_AUTO_TEST_CASE(a_pointer_into_the_middle_of_an_object_is_found) {
    Node *holder = rooted("Cupboard");
    store(&holder->other, &rooted("Cup")->value);
    collect();
    expect_misuse({"Cupboard", "offset 8", "interior"});
    store(&holder->other, nullptr);
}

BOOST_AUTO_TEST_CASE(a_listener_that_allocates_polls_or_collects_is_told_so) {
    const std::function<void()> offences[] = {
        [&] { BOOST_TEST(tactus_alloc(mutator, node_type) == nullptr); },
        [&] { BOOST_TEST(tactus_alloc_array(mutator, bytes_type, 10) == nullptr); },
        [&] { collect(); },
        [&] { tactus_step(mutator, 1); },
        [&] { tactus_leave(mutator); },
    };
    Local<Node> head(mutator, list(20'000));
    for (const UDATA event :
         {J9HOOK_MM_OMR_GC_CYCLE_START, J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END,
          TACTUS_HOOK_MUTATORS_RESUMED}) {
        for (const auto &offend : offences) {
            BOOST_TEST_INFO_SCOPE(EventOrder::name(event) << ", offence " << &offend - offences);
            if (event != J9HOOK_MM_OMR_GC_CYCLE_START) {
                step_until(TACTUS_PHASE_MARK);
            }
            // With runs open, so that the inline paths would succeed.
            node();
            tactus_alloc_array(mutator, bytes_type, 10);
            {
                const auto listener = tactus::subscribe<MM_MarkStartEvent>(
                    tactus_heap_hooks(heap), event, [&](const auto &) { offend(); });
                tactus_step(mutator, 1);
            }
            expect_misuse({"listener"});
            finish_cycle(100'000);
        }
    }
    BOOST_TEST(is_intact_list(*head, 20'000));
}

BOOST_AUTO_TEST_CASE(a_destructor_that_allocates_is_told_so) {
    tactus_type_spec spec = node_spec("Greedy");
    spec.data = this;
    spec.destroy = [](void *, void *data) {
        auto &gc = *static_cast<Verified *>(data);
        BOOST_TEST(tactus_alloc(gc.mutator, gc.node_type) == nullptr);
    };
    tactus_alloc(mutator, type(spec));
    collect();
    expect_misuse({"destructor"});
}

BOOST_AUTO_TEST_CASE(allocating_outside_the_heap_is_refused) {
    tactus_leave(mutator);
    BOOST_TEST(tactus_alloc(mutator, node_type) == nullptr);
    tactus_enter(mutator);
    expect_misuse({"tactus_enter"});
}

BOOST_AUTO_TEST_CASE(by_default_a_misuse_is_printed_and_aborts) {
    int channel[2];
    BOOST_REQUIRE(pipe(channel) == 0);
    const int exit_code = exit_code_of([&] {
        std::signal(SIGABRT, [](int) { _exit(SIGABRT); });
        dup2(channel[1], STDERR_FILENO);
        TestHeap gc(
            [](tactus_config &config) { config.on_misuse = tactus_config_default().on_misuse; });
        gc.on<MM_MarkStartEvent>([&](const auto &) { gc.collect(); });
        gc.collect();
        return 0;
    });
    close(channel[1]);

    char message[1000] = {};
    BOOST_TEST(read(channel[0], message, sizeof message - 1) > 0);
    close(channel[0]);
    BOOST_TEST(exit_code == SIGABRT);
    BOOST_CHECK_MESSAGE(std::string_view(message).contains("listener"), message);
}

BOOST_AUTO_TEST_CASE(stress_takes_tiny_increments_repeatably) {
    const auto work_done = [](uint64_t seed) {
        std::vector<UDATA> work;
        TestHeap gc([&](tactus_config &config) {
            config.stress = true;
            config.stress_seed = seed;
            config.gc_threads = 2;
            config.clock = {};
        });
        gc.on<MM_MetronomeIncrementEndEvent>(
            [&](const auto &event) { work.push_back(event.workDone); });
        Local<Node> head(gc.mutator, gc.list(1000));
        BOOST_TEST(work.size() >= 1000U);
        for (int i = 0; i < 1000; ++i) {
            tactus_poll(gc.mutator);
        }
        BOOST_TEST(work.size() >= 2000U);
        BOOST_TEST(is_intact_list(*head, 1000));
        return work;
    };
    BOOST_TEST((work_done(1) == work_done(1)));
    BOOST_TEST((work_done(1) != work_done(2)));
}

BOOST_AUTO_TEST_CASE(stress_exposes_a_root_that_is_missing_for_one_allocation) {
    TestHeap gc([](tactus_config &config) { config.stress = config.verify = true; });
    std::string message;
    Local<Node> head(gc.mutator);
    for (int i = 0; i < 200 && message.empty(); ++i) {
        Node *unrooted = gc.node();
        *head = gc.node();
        gc.store(&head->other, unrooted);
        for (int poll = 0; poll < 20; ++poll) {
            tactus_poll(gc.mutator);
        }
        message = gc.take_misuses();
        *head = nullptr;
    }
    BOOST_CHECK_MESSAGE(message.contains("root"), message);
}

#ifdef __SANITIZE_ADDRESS__
BOOST_AUTO_TEST_CASE(freed_cells_are_poisoned) {
    for (const size_t size : {8UZ, 200UZ, 3 * KiB, 300 * KiB}) {
        BOOST_TEST_INFO_SCOPE("size " << size);
        Local<void, 2> kept(mutator, tactus_alloc_array(mutator, bytes_type, size));
        auto *dropped = static_cast<char *>(tactus_alloc_array(mutator, bytes_type, size));
        kept[1] = tactus_alloc_array(mutator, bytes_type, size);
        BOOST_TEST(__asan_region_is_poisoned(dropped, size) == nullptr);
        run_cycle();
        BOOST_TEST(__asan_address_is_poisoned(dropped));
        BOOST_TEST(__asan_address_is_poisoned(dropped + size - 1));
        BOOST_TEST(__asan_region_is_poisoned(kept[0], size) == nullptr);
        BOOST_TEST(__asan_region_is_poisoned(kept[1], size) == nullptr);
    }
}

BOOST_AUTO_TEST_CASE(a_destroyed_heap_leaves_no_poison_behind) {
    Node *dropped = node();
    collect();
    BOOST_TEST(__asan_address_is_poisoned(dropped));
    destroy();
    BOOST_TEST(!__asan_address_is_poisoned(dropped));
}
#endif

BOOST_AUTO_TEST_SUITE_END()
