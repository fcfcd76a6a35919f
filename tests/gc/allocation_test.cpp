// Making heaps, types and objects, and running out of room.
#include "tests/gc/fixture.hpp"

#include <algorithm>
#include <cstring>

using namespace gc_test;

namespace {

bool is_all(const void *object, size_t bytes, char value) {
    const auto *first = static_cast<const char *>(object);
    return bytes == 0 || (first[0] == value && std::memcmp(first, first + 1, bytes - 1) == 0);
}

size_t fill_heap(TestHeap &gc, Node *&head) {
    size_t length = 0;
    while (auto *node = static_cast<Node *>(tactus_alloc(gc.mutator, gc.node_type))) {
        node->value = length++;
        gc.store(&node->next, head);
        head = node;
    }
    return length;
}

void four_mib(tactus_config &config) { config.max_bytes = 4 * MiB; }

} // namespace

BOOST_AUTO_TEST_SUITE(allocation)

BOOST_AUTO_TEST_CASE(a_null_config_means_the_defaults) {
    tactus_heap *heap = tactus_heap_create(nullptr, nullptr);
    BOOST_REQUIRE(heap != nullptr);
    const MM_InitializedEvent &settings = *tactus_heap_initialized(heap);
    BOOST_TEST(settings.beat == 100U);
    BOOST_TEST(settings.timeWindow == 10'000U);
    BOOST_TEST(settings.targetUtilization == 70U);
    BOOST_TEST(settings.gcThreads == std::min<UDATA>(settings.activeCPUs, 2));
    BOOST_TEST(settings.maxHeapSize <= settings.usableMemory);
    BOOST_TEST(settings.usableMemory <= settings.physicalMemory);
    BOOST_TEST(tactus_heap_stats(heap).committed_bytes <= 2 * MiB);
    tactus_heap_destroy(heap);
}

BOOST_AUTO_TEST_CASE(a_bad_config_is_refused_with_a_reason) {
    void (*const spoilers[])(tactus_config &) = {
        [](tactus_config &config) { config.max_bytes = MiB - 1; },
        [](tactus_config &config) { config.max_bytes = 257 * KiB * MiB; },
        [](tactus_config &config) { config.max_bytes = SIZE_MAX; },
        [](tactus_config &config) { config.max_bytes = MiB, config.min_bytes = 2 * MiB; },
        [](tactus_config &config) { config.quantum_ns = 999; },
        [](tactus_config &config) { config.quantum_ns = 1001 * ms; },
        [](tactus_config &config) { config.utilization = 0; },
        [](tactus_config &config) { config.utilization = 100; },
        [](tactus_config &config) { config.gc_threads = 65; },
    };
    for (const auto &spoil : spoilers) {
        BOOST_TEST_INFO_SCOPE("case " << &spoil - spoilers);
        tactus_config config = tactus_config_default();
        spoil(config);
        tactus_error error{};
        BOOST_TEST(tactus_heap_create(&config, &error) == nullptr);
        BOOST_TEST(std::strlen(error.message) > 10U);
        BOOST_TEST(tactus_heap_create(&config, nullptr) == nullptr);
    }
}

BOOST_FIXTURE_TEST_CASE(a_senseless_type_is_refused_with_a_reason, TestHeap) {
    static constexpr size_t unaligned[] = {4}, beyond[] = {sizeof(Node)}, wraps[] = {SIZE_MAX - 7};
    static constexpr size_t first[] = {0};
    using Spec = tactus_type_spec;
    void (*const spoilers[])(Spec &) = {
        [](Spec &spec) { spec.layout = {unaligned, 1, nullptr, 0}; },
        [](Spec &spec) { spec.layout = {nullptr, 0, beyond, 1}; },
        [](Spec &spec) { spec.layout = {wraps, 1, nullptr, 0}; },
        [](Spec &spec) { spec.layout = {nullptr, 1, nullptr, 0}; },
        [](Spec &spec) { spec.element_layout = {first, 1, nullptr, 0}; },
        [](Spec &spec) { spec.element_size = 12, spec.element_layout = {first, 1, nullptr, 0}; },
        [](Spec &spec) {
            spec.size += 4, spec.element_size = 8, spec.element_layout = {first, 1, nullptr, 0};
        },
        [](Spec &spec) {
            spec.trace = [](const void *, size_t, tactus_visitor *) { return false; };
        },
        [](Spec &spec) { spec.uninitialized = true; },
        [](Spec &spec) { spec.traces_concurrently = true; },
        [](Spec &spec) {
            spec.layout = {}, spec.uninitialized = true, spec.destroy = mark_destroyed;
        },
        [](Spec &spec) { spec.size = SIZE_MAX; },
    };
    for (const auto &spoil : spoilers) {
        BOOST_TEST_INFO_SCOPE("case " << &spoil - spoilers);
        Spec spec = node_spec("Spoilt");
        spoil(spec);
        tactus_error error{};
        BOOST_TEST(tactus_type_create(mutator, &spec, &error) == nullptr);
        BOOST_TEST(std::strlen(error.message) > 10U);
    }
}

BOOST_FIXTURE_TEST_CASE(a_type_copies_its_name_and_layout, TestHeap) {
    std::string name = "Copied";
    size_t offset = offsetof(Node, other);
    tactus_type_spec spec = node_spec(name.c_str());
    spec.layout = {&offset, 1, nullptr, 0};
    spec.data = &name;
    tactus_type *copied = type(spec);
    name[0] = 'X';
    offset = 0;

    Local<Node> holder(mutator, static_cast<Node *>(tactus_alloc(mutator, copied)));
    const Watched in_slot = watched();
    store(&holder->other, in_slot.node);
    const Watched in_other_word = watched();
    holder->next = in_other_word.node;
    collect();
    BOOST_TEST(!in_slot.dead());
    BOOST_TEST(in_other_word.dead());
    BOOST_TEST(tactus_type_name(copied) == "Copied");
    BOOST_TEST(tactus_type_data(copied) == &name);
    BOOST_TEST(tactus_type_loader(copied) == nullptr);
}

BOOST_AUTO_TEST_CASE(objects_of_every_size_are_zeroed_aligned_and_apart) {
    TestHeap gc(four_mib);
    for (size_t size = 1; size < 300 * KiB; size += 1 + size / 9) {
        BOOST_TEST_INFO_SCOPE("size " << size);
        tactus_type_spec spec{};
        spec.name = "Fixed";
        spec.size = size;
        tactus_type *fixed = gc.type(spec);
        constexpr size_t kept = 4;
        Local<void, kept> recent(gc.mutator);
        bool sound = true;
        // Enough of each for the type to move from shared blocks to its own.
        const size_t count = std::clamp<size_t>(256 * KiB / size, 2 * kept, 1500);
        for (size_t i = 0; i < count; ++i) {
            const bool as_array = i % 4 == 3;
            void *object = as_array ? tactus_alloc_array(gc.mutator, gc.bytes_type, size)
                                    : tactus_alloc(gc.mutator, fixed);
            const size_t alignment = size % 16 == 0 ? 16 : 8;
            sound = sound && object != nullptr && is_all(object, size, 0) &&
                    reinterpret_cast<uintptr_t>(object) % alignment == 0 &&
                    tactus_type_of(gc.heap, object) == (as_array ? gc.bytes_type : fixed) &&
                    tactus_length_of(gc.heap, object) == (as_array ? size : 0) &&
                    (i < kept || is_all(recent[i % kept], size, static_cast<char>(1 + i % kept)));
            if (!sound) {
                break;
            }
            recent[i % kept] = std::memset(object, static_cast<int>(1 + i % kept), size);
        }
        BOOST_TEST(sound);
    }
    BOOST_TEST(gc.stats().cycles > 2U); // so cells were used again
}

BOOST_FIXTURE_TEST_CASE(empty_arrays_are_distinct_objects, TestHeap) {
    Local<void *, 3> empty(mutator);
    for (size_t i = 0; i < 3; ++i) {
        empty[i] = array(0);
    }
    collect();
    BOOST_TEST((empty[0] != empty[1] && empty[1] != empty[2]));
    BOOST_TEST(tactus_type_of(heap, empty[1]) == array_type);
    BOOST_TEST(tactus_length_of(heap, empty[1]) == 0U);
}

BOOST_FIXTURE_TEST_CASE(one_object_can_fill_nearly_the_whole_heap, TestHeap) {
    for (int round = 0; round < 3; ++round) {
        make_garbage(MiB);
        auto *bytes = static_cast<char *>(tactus_alloc_array(mutator, bytes_type, 31 * MiB));
        BOOST_REQUIRE(bytes != nullptr);
        BOOST_TEST(is_all(bytes, 31 * MiB, 0));
        bytes[0] = bytes[31 * MiB - 1] = 1;
    }
}

BOOST_FIXTURE_TEST_CASE(sizes_that_overflow_fail_cleanly, TestHeap) {
    Local<Node> kept(mutator, list(100));
    for (const size_t length : {SIZE_MAX, SIZE_MAX - 7, SIZE_MAX / 8, SIZE_MAX / 8 + 1,
                                SIZE_MAX / 8 + 2, 1UZ << 32, (1UZ << 32) + 1, 33 * MiB}) {
        BOOST_TEST_INFO_SCOPE("length " << length);
        BOOST_TEST(tactus_alloc_array(mutator, array_type, length) == nullptr);
        BOOST_TEST(tactus_alloc_array(mutator, bytes_type, length) == nullptr);
    }
    BOOST_TEST(events.count(J9HOOK_MM_PRIVATE_OUT_OF_MEMORY) == 16U);
    make_garbage(MiB);
    BOOST_TEST(is_intact_list(*kept, 100));
}

BOOST_AUTO_TEST_CASE(a_full_heap_collects_then_reports_then_returns_null_and_recovers) {
    TestHeap gc(four_mib);
    const auto &collections = gc.record<MM_MetronomeSynchronousGCStartEvent>();
    const auto &failures = gc.record<MM_OutOfMemoryEvent>();
    Local<Node> head(gc.mutator);
    for (size_t round = 1; round <= 3; ++round) {
        const size_t length = fill_heap(gc, *head);
        BOOST_TEST(length * sizeof(Node) > 4 * MiB * 9 / 10);
        BOOST_TEST(gc.stats().committed_bytes <= 4 * MiB);
        BOOST_TEST(is_intact_list(*head, length));
        BOOST_REQUIRE(failures.size() == round);
        BOOST_REQUIRE(collections.size() >= round);
        BOOST_TEST(collections.back().reason == UDATA{OUT_OF_MEMORY_TRIGGER});
        BOOST_TEST(collections.back().reasonParameter == sizeof(Node));
        BOOST_TEST(collections.back().timestamp <= failures.back().timestamp);
        BOOST_TEST(failures.back().requestedBytes == sizeof(Node));
        BOOST_TEST(failures.back().currentThread == gc.mutator);
        *head = nullptr;
    }
}

BOOST_AUTO_TEST_CASE(garbage_made_during_a_cycle_is_no_reason_to_fail) {
    TestHeap gc(four_mib);
    Local<Node> kept(gc.mutator, gc.list(10'000));
    gc.step_until(TACTUS_PHASE_MARK);
    for (int round = 0; round < 4; ++round) {
        BOOST_TEST(tactus_alloc_array(gc.mutator, gc.bytes_type, 3 * MiB) != nullptr);
    }
}

BOOST_AUTO_TEST_CASE(every_kind_of_creation_fails_with_null_in_a_full_heap) {
    TestHeap gc([](tactus_config &config) { config.max_bytes = MiB; });
    Local<Node> head(gc.mutator);
    const size_t length = fill_heap(gc, *head);
    BOOST_TEST(tactus_ref_create(gc.mutator, TACTUS_REF_WEAK, *head, nullptr) == nullptr);
    BOOST_TEST(tactus_ephemeron_create(gc.mutator, *head, *head) == nullptr);
    Local<tactus_loader> last(gc.mutator); // a block that types share may still have room
    while (tactus_loader *loader = tactus_loader_create(gc.mutator, *last, nullptr, nullptr)) {
        *last = loader;
    }
    BOOST_TEST(gc.events.count(J9HOOK_MM_PRIVATE_OUT_OF_MEMORY) == 4U);
    BOOST_TEST(is_intact_list(*head, length));
}

BOOST_AUTO_TEST_CASE(without_synchronous_gc_a_full_heap_fails_after_a_few_quanta) {
    TestHeap gc([](tactus_config &config) {
        config.max_bytes = 4 * MiB;
        config.synchronous_gc_on_oom = false;
    });
    Local<Node> head(gc.mutator);
    fill_heap(gc, *head);
    const uint64_t increments = gc.stats().increments;
    BOOST_TEST(tactus_alloc_array(gc.mutator, gc.bytes_type, MiB) == nullptr);
    BOOST_TEST(gc.stats().increments - increments <= 4U);
    BOOST_TEST(gc.stats().synchronous_gcs == 0U);
    BOOST_TEST(gc.events.count(J9HOOK_MM_PRIVATE_OUT_OF_MEMORY) == 2U);

    *head = nullptr;
    gc.run_cycle();
    BOOST_TEST(tactus_alloc_array(gc.mutator, gc.bytes_type, MiB) != nullptr);
}

BOOST_FIXTURE_TEST_CASE(a_type_with_few_instances_costs_next_to_nothing, TestHeap) {
    constexpr size_t count = 100'000;
    Local<void *> instances(mutator, array(count));
    std::vector<tactus_type *> types;
    for (size_t i = 0; i < count; ++i) {
        types.push_back(type(node_spec("Cold")));
        void *instance = tactus_alloc(mutator, types.back());
        store(&(*instances)[i], instance);
    }
    collect();
    BOOST_TEST(stats().committed_bytes < count * 4 * sizeof(Node));
    BOOST_TEST(std::equal(types.begin(), types.end(), *instances, [&](auto *of, void *instance) {
        return instance != nullptr && tactus_type_of(heap, instance) == of;
    }));
}

BOOST_AUTO_TEST_CASE(there_can_be_more_busy_types_than_runs) {
    TestHeap gc([](tactus_config &config) { config.max_bytes = 8 * MiB; });
    Local<Node> head(gc.mutator);
    constexpr size_t types = 2 * size_t{TACTUS_RUNS};
    for (size_t i = 0; i < types; ++i) {
        tactus_type *busy = gc.type(TestHeap::node_spec("Busy"));
        Node *last = nullptr;
        for (int made = 0; made < 3000; ++made) {
            last = static_cast<Node *>(tactus_alloc(gc.mutator, busy));
        }
        BOOST_REQUIRE(last != nullptr);
        BOOST_REQUIRE(tactus_type_of(gc.heap, last) == busy);
        last->value = i;
        gc.store(&last->next, *head);
        *head = last;
    }
    BOOST_TEST(is_intact_list(*head, types));
}

BOOST_AUTO_TEST_CASE(heaps_are_independent) {
    TestHeap first(four_mib), second(four_mib);
    const Watched foreign = second.watched();
    Local<Node> holder(first.mutator, first.node());
    first.store(&holder->other, foreign.node);
    first.make_garbage(8 * MiB);
    BOOST_TEST(first.stats().cycles > 0U);
    BOOST_TEST(second.stats().increments == 0U);
    BOOST_TEST(tactus_current_mutator(first.heap) == first.mutator);
    BOOST_TEST(tactus_current_mutator(second.heap) == second.mutator);
    BOOST_TEST(!foreign.dead());

    second.collect();
    BOOST_TEST(foreign.dead());
    second.destroy();
    first.collect();
    BOOST_TEST(holder->other == foreign.node);
}

BOOST_AUTO_TEST_SUITE_END()
