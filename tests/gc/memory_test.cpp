// How much memory the heap holds, and what it says about where that went.
#include "tests/gc/fixture.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

using namespace gc_test;

namespace {

void no_limit(tactus_config &config) { config.max_bytes = 0; }

size_t resident_bytes(const void *start, size_t bytes) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    std::vector<unsigned char> pages(bytes / page);
    const uintptr_t first = reinterpret_cast<uintptr_t>(start) / page * page;
    BOOST_REQUIRE(mincore(reinterpret_cast<void *>(first), pages.size() * page, pages.data()) == 0);
    return page * static_cast<size_t>(
                      std::ranges::count_if(pages, [](int state) { return (state & 1) != 0; }));
}

void churn(TestHeap &gc, size_t bytes) {
    for (size_t made = 0; made < bytes; made += 2 * KiB) {
        tactus_alloc_array(gc.mutator, gc.bytes_type, 2 * KiB - 8);
        gc.clock.now_ns += 10 * us;
    }
}

std::vector<tactus_path_step> path_to(TestHeap &gc, const void *object) {
    using Path = std::vector<tactus_path_step>;
    Path path;
    const bool found = tactus_path_to(
        gc.mutator, object,
        [](const tactus_path_step *step, void *data) {
            static_cast<Path *>(data)->push_back(*step);
        },
        &path);
    BOOST_TEST(found == !path.empty());
    return path;
}

} // namespace

BOOST_AUTO_TEST_SUITE(memory)

BOOST_AUTO_TEST_CASE(the_heap_follows_the_live_data_up_and_gradually_down) {
    TestHeap gc(no_limit);
    constexpr size_t pieces = 100;
    Local<void *> live(gc.mutator, gc.array(pieces));
    for (size_t i = 0; i < pieces; ++i) {
        void *piece = std::memset(tactus_alloc_array(gc.mutator, gc.bytes_type, MiB), 1, MiB);
        gc.store(&(*live)[i], piece);
        churn(gc, 2 * MiB);
    }
    BOOST_TEST(gc.stats().committed_bytes >= pieces * MiB);
    BOOST_TEST(gc.stats().committed_bytes <= 3 * pieces * MiB * 11 / 10);

    size_t committed = gc.stats().committed_bytes, largest_drop = 0;
    gc.on<MM_MetronomeIncrementEndEvent>([&](const auto &) {
        const size_t before = std::exchange(committed, gc.stats().committed_bytes);
        largest_drop = std::max(largest_drop, before - std::min(before, committed));
    });
    for (size_t i = pieces / 10; i < pieces; ++i) {
        gc.store(&(*live)[i], nullptr);
    }
    churn(gc, 500 * MiB);
    BOOST_TEST(gc.stats().committed_bytes <= 3 * gc.stats().live_bytes * 11 / 10);
    BOOST_TEST(largest_drop <= pieces * MiB / 4);
    BOOST_TEST(gc.stats().synchronous_gcs == 0U);
}

BOOST_FIXTURE_TEST_CASE(an_explicit_collection_really_returns_pages, TestHeap) {
    void *bytes = std::memset(tactus_alloc_array(mutator, bytes_type, 24 * MiB), 1, 24 * MiB);
    BOOST_TEST(resident_bytes(bytes, 24 * MiB) == 24 * MiB);
    collect();
    BOOST_TEST(stats().committed_bytes <= 8 * MiB);
    BOOST_TEST(resident_bytes(bytes, 24 * MiB) <= 8 * MiB);
}

BOOST_AUTO_TEST_CASE(only_live_data_outgrows_the_soft_limit) {
    TestHeap gc([](tactus_config &config) { config.soft_max_bytes = 8 * MiB; });
    size_t most_used = 0;
    for (int round = 0; round < 400; ++round) {
        churn(gc, 100 * KiB);
        most_used = std::max(most_used, gc.stats().used_bytes);
    }
    BOOST_TEST(most_used <= 8 * MiB);
    Local<Node> live(gc.mutator, gc.list(16 * MiB / sizeof(Node)));
    BOOST_TEST(gc.stats().used_bytes >= 16 * MiB);
}

BOOST_AUTO_TEST_CASE(a_heap_below_its_minimum_is_left_alone) {
    TestHeap gc([](tactus_config &config) {
        config.max_bytes = 0;
        config.min_bytes = 64 * MiB;
    });
    churn(gc, 24 * MiB);
    BOOST_TEST(gc.stats().increments == 0U);
}

BOOST_AUTO_TEST_CASE(external_bytes_bring_cycles_forward_but_are_outside_the_limit) {
    for (const size_t limit : {0UZ, 32 * MiB}) {
        TestHeap gc([&](tactus_config &config) { config.max_bytes = limit; });
        tactus_type_spec spec = TestHeap::node_spec("Image");
        spec.data = gc.heap;
        spec.destroy = [](void *, void *heap) {
            tactus_external_remove(static_cast<tactus_heap *>(heap), MiB);
        };
        tactus_type *image = gc.type(spec);
        size_t most = 0;
        for (int i = 0; i < 2000; ++i) {
            tactus_external_add(gc.mutator, MiB);
            tactus_alloc(gc.mutator, image);
            gc.clock.now_ns += ms;
            most = std::max(most, gc.stats().external_bytes);
        }
        BOOST_TEST(most < 100 * MiB);

        tactus_external_add(gc.mutator, 1000 * MiB);
        gc.make_garbage(MiB);
        BOOST_TEST(gc.stats().synchronous_gcs == 0U);
    }
}

BOOST_FIXTURE_TEST_CASE(holes_count_as_fragmentation_and_are_used_again, TestHeap) {
    Local<Node> head(mutator, list(16 * MiB / sizeof(Node)));
    for (Node *node = *head; node != nullptr; node = node->next) {
        store(&node->next, node->next->next);
    }
    collect();
    const tactus_stats holed = stats();
    BOOST_TEST(holed.used_bytes == holed.live_bytes);
    BOOST_TEST(holed.live_bytes / MiB == 8U);
    BOOST_TEST((holed.fragmented_bytes + MiB / 2) / MiB == 8U);
    BOOST_TEST(holed.used_bytes + holed.fragmented_bytes <= holed.committed_bytes);

    Local<Node> more(mutator, list(22 * MiB / sizeof(Node)));
    BOOST_TEST(stats().fragmented_bytes < MiB);
}

BOOST_FIXTURE_TEST_CASE(the_total_allocated_never_falls, TestHeap) {
    node();
    const uint64_t before = stats().allocated_bytes;
    collect();
    BOOST_TEST(before >= sizeof(Node));
    BOOST_TEST(stats().allocated_bytes >= before);
}

BOOST_FIXTURE_TEST_CASE(a_census_counts_what_is_strongly_reachable_in_any_phase, TestHeap) {
    struct Row {
        const tactus_type *type;
        size_t count, bytes;
    };
    Local<void, 3> roots(mutator, list(2000));
    roots[1] = tactus_alloc_array(mutator, bytes_type, MiB);
    roots[2] = tactus_ref_create(mutator, TACTUS_REF_WEAK, array(5), nullptr);
    make_garbage(100 * KiB);
    do {
        std::vector<Row> rows;
        const auto report = [](const tactus_type *type, size_t count, size_t bytes, void *data) {
            static_cast<std::vector<Row> *>(data)->push_back({type, count, bytes});
        };
        BOOST_REQUIRE(tactus_census(mutator, report, &rows));
        BOOST_REQUIRE(rows.size() == 3U); // the last is the reference itself
        BOOST_TEST((rows[0].type == bytes_type && rows[0].count == 1 && rows[0].bytes >= MiB));
        BOOST_TEST((rows[1].type == node_type && rows[1].count == 2000));
        BOOST_TEST(rows[1].bytes >= 2000 * sizeof(Node));
    } while (tactus_step(mutator, 200));
    BOOST_TEST(is_intact_list(static_cast<Node *>(roots[0]), 2000));
}

BOOST_FIXTURE_TEST_CASE(the_path_to_an_object_is_a_shortest_one, TestHeap) {
    Local<Node> long_way(mutator, list(10));
    Node *target = long_way->next->next->next->next->next;
    BOOST_TEST(path_to(*this, target).size() == 6U);

    void **slots = array(8);
    tactus_root *root = tactus_root_create(mutator, slots);
    Node *holder = node();
    store(&slots[5], holder);
    store(&holder->other, target);
    const auto path = path_to(*this, target);
    BOOST_REQUIRE(path.size() == 3U);
    BOOST_TEST(std::string_view(path[0].holder).contains("global"), path[0].holder);
    BOOST_TEST((path[0].object == slots && path[0].type == array_type));
    BOOST_TEST(path[1].holder == "Array");
    BOOST_TEST(path[1].slot == 5 * sizeof(void *));
    BOOST_TEST(path[2].holder == "Node");
    BOOST_TEST(path[2].slot == offsetof(Node, other));
    BOOST_TEST(path[2].object == target);

    tactus_root_destroy(mutator, root);
    BOOST_TEST(path_to(*this, holder).empty());
    BOOST_TEST(path_to(*this, nullptr).empty());
}

BOOST_FIXTURE_TEST_CASE(samples_stand_for_all_allocation_and_each_is_freed_once, TestHeap) {
    size_t node_weight = 0;
    std::set<uint64_t> unfreed;
    on<tactus_allocation_sample_event>([&](const auto &sample) {
        node_weight += sample.typeName == std::string("Node") ? sample.weight : 0;
        BOOST_TEST(unfreed.insert(sample.sampleId).second);
    });
    on<tactus_sample_freed_event>(
        [&](const auto &freed) { BOOST_TEST(unfreed.erase(freed.sampleId) == 1U); });
    tactus_heap_sample_allocations(heap, 16 * KiB);
    Local<Node> live(mutator, list(4 * MiB / sizeof(Node)));
    make_garbage(12 * MiB);
    tactus_heap_sample_allocations(heap, 0);
    make_garbage(8 * MiB);
    collect();
    BOOST_TEST((node_weight > 14 * MiB && node_weight < 18 * MiB), node_weight);
    BOOST_TEST((unfreed.size() > 200 && unfreed.size() < 312), unfreed.size());
    *live = nullptr;
    collect();
    BOOST_TEST(unfreed.empty());
}

BOOST_AUTO_TEST_SUITE_END()
