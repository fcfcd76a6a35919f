// When the system refuses something, the collector says so or does without. Each try is a process.
#include "gc/os/system.hpp"
#include "tests/gc/fixture.hpp"
#include "tests/support/files.hpp"
#include "tests/survival/faults.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cstring>

using namespace gc_test;
using faults::Call;

namespace {

// A child's exit status. To tell a crash from these, none is 0 or 1.
enum Ending { worked = 10, refused, corrupt, unexplained, met_no_fault };

struct Workload {
    size_t nodes;
    bool verify;
    size_t max_bytes = 0;
};

void require(bool condition, Ending otherwise) {
    if (!condition) {
        _exit(otherwise);
    }
}

Ending ending_for(const tactus_error &error) {
    const bool explained = std::strstr(error.message, "native memory") != nullptr ||
                           std::strstr(error.message, "address space") != nullptr;
    return explained ? refused : unexplained;
}

// Uses each call that needs native memory. Any may fail, and the heap must go on regardless.
Ending exercise(tactus_heap *heap, tactus_mutator *mutator, size_t nodes) {
    tactus_error error{};
    const tactus_type_spec spec = TestHeap::node_spec("a name too long for a short string");
    tactus_type *type = tactus_type_create(mutator, &spec, &error);
    if (type == nullptr) {
        return ending_for(error);
    }
    tactus_heap_at_destroy(heap, [](void *) {}, nullptr);
    tactus_heap_sample_allocations(heap, nodes * sizeof(Node) / 4);
    J9HookInterface **hooks = tactus_heap_hooks(heap);
    const J9HookFunction ignore = [](J9HookInterface **, UDATA, void *, void *) {};
    for (const UDATA event :
         {TACTUS_HOOK_ALLOCATION_SAMPLE, TACTUS_HOOK_SAMPLE_FREED, J9HOOK_MM_PRIVATE_MARK_END}) {
        (*hooks)->J9HookRegister(hooks, event, ignore, nullptr);
    }

    Local<Node> head(mutator);
    for (size_t made = 0; made < 4 * nodes; ++made) {
        auto *node = static_cast<Node *>(tactus_alloc(mutator, type));
        require(node != nullptr && node->value == 0 && node->next == nullptr, corrupt);
        node->value = made / 4;
        node->next = *head;
        *head = made % 4 == 0 ? node : *head;
        if (made % nodes == nodes - 1) {
            tactus_step(mutator, 5);
            tactus_root *root = tactus_root_create(mutator, *head);
            tactus_fiber *fiber = tactus_fiber_create(mutator, nullptr, 0);
            tactus_register_finalizer(mutator,
                                      tactus_loader_create(mutator, *head, nullptr, nullptr));
            tactus_census(mutator, [](const tactus_type *, size_t, size_t, void *) {}, nullptr);
            tactus_path_to(mutator, *head, [](const tactus_path_step *, void *) {}, nullptr);
            tactus_collect(mutator);
            tactus_fiber_destroy(mutator, fiber);
            tactus_root_destroy(mutator, root);
        }
    }
    (*hooks)->J9HookUnregister(hooks, J9HOOK_MM_PRIVATE_MARK_END, ignore, nullptr);
    tactus_hook_synchronize(hooks);
    return is_intact_list(*head, nodes) ? worked : corrupt;
}

Ending run(const Workload &workload) {
    tactus_config config = tactus_config_default();
    config.max_bytes = workload.max_bytes;
    config.gc_threads = 3;
    config.verify = config.conservative_stacks = workload.verify;
    config.on_misuse = [](const char *message, void *) {
        require(std::strstr(message, "native memory") != nullptr, corrupt);
    };
    tactus_error error{};
    tactus_heap *heap = tactus_heap_create(&config, &error);
    if (heap == nullptr) {
        return ending_for(error);
    }
    tactus_mutator *mutator = tactus_attach(heap, "main");
    const Ending ending = mutator != nullptr ? exercise(heap, mutator, workload.nodes) : refused;
    tactus_heap_destroy(heap);
    return ending;
}

int run_with_fault(const Workload &workload, Call call, size_t successes, size_t failures) {
    return exit_code_of([&] {
        faults::plan(call, successes, failures);
        const Ending ending = run(workload);
        return ending == worked && faults::failed_so_far() == 0 ? met_no_fault : ending;
    });
}

struct Tally {
    size_t worked = 0, refused = 0;
};

// Fails the first such call, then the second, and so on: each alone, and each with all after it.
Tally fail_each(const Workload &workload, Call call) {
    Tally tally;
    for (size_t successes = 0;; ++successes) {
        for (const size_t failures : {1UZ, SIZE_MAX}) {
            const int ending = run_with_fault(workload, call, successes, failures);
            if (ending == met_no_fault) {
                return tally;
            }
            BOOST_REQUIRE_MESSAGE(ending == worked || ending == refused,
                                  "ending " << ending << " with " << failures << " failures after "
                                            << successes);
            ++(ending == worked ? tally.worked : tally.refused);
        }
    }
}

int run_within(size_t spare_address_space, const Workload &workload) {
    return exit_code_of([&] {
        const size_t pages = std::stoul(support::read_file("/proc/self/statm"));
        const rlim_t bytes = pages * static_cast<size_t>(getpagesize()) + spare_address_space;
        const rlimit limit{bytes, bytes};
        setrlimit(RLIMIT_AS, &limit);
        return run(workload);
    });
}

constexpr Workload tiny{8, true}, small{20'000, false}, large{300'000, false};

} // namespace

BOOST_AUTO_TEST_SUITE(refusals)

BOOST_AUTO_TEST_CASE(each_malloc_fails_in_turn) {
    const Tally tally = fail_each(tiny, Call::malloc);
    BOOST_TEST(tally.refused > 10U);
    BOOST_TEST(tally.worked > 10U);
}

BOOST_AUTO_TEST_CASE(each_mmap_fails_in_turn) {
    const Tally tally = fail_each(small, Call::mmap);
    BOOST_TEST(tally.refused > 0U);
    BOOST_TEST(tally.worked > 0U); // with a smaller reservation
}

BOOST_AUTO_TEST_CASE(each_thread_start_fails_in_turn) {
    const bool has_cpu_for_marker = tactus::gc::os::describe_machine().usable_cpus > 1;
    const Tally tally = fail_each(small, Call::thread_start);
    BOOST_TEST(tally.refused == 0U);
    BOOST_TEST((tally.worked > 0) == has_cpu_for_marker);
}

// Refusing all advice is a kernel without huge pages, in a process whose pages are locked.
BOOST_AUTO_TEST_CASE(the_heap_works_without_madvise) {
    BOOST_TEST(run_with_fault(large, Call::madvise, 0, SIZE_MAX) == worked);
}

BOOST_AUTO_TEST_CASE(the_heap_works_without_membarrier) {
    BOOST_TEST(run_with_fault(small, Call::membarrier, 0, SIZE_MAX) == worked);
}

BOOST_AUTO_TEST_CASE(the_heap_fits_itself_into_a_tight_address_space) {
    for (size_t spare = MiB; spare <= 1024 * MiB; spare += spare / 2) {
        const int ending = run_within(spare, small);
        BOOST_CHECK_MESSAGE((ending == worked || (ending == refused && spare < 24 * MiB)),
                            "ending " << ending << " with " << spare / KiB << " KiB");
    }
    BOOST_TEST(run_within(100 * MiB, {large.nodes, false, 64 * MiB}) == worked);
    BOOST_TEST(run_within(100 * MiB, {large.nodes, false, 128 * MiB}) == refused);
}

BOOST_AUTO_TEST_SUITE_END()
