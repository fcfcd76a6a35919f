// A list far longer than any stack is deep. It takes 1.6 GB, so only optimised builds run it.
#include "tests/gc/fixture.hpp"

using namespace gc_test;

BOOST_AUTO_TEST_CASE(a_list_of_100_million_nodes_loses_nothing) {
    struct Link {
        Link *next;
        size_t value;
    };
    constexpr size_t length = 100'000'000;
    TestHeap gc([](tactus_config &config) { config.max_bytes = 2048 * MiB; });
    tactus_type_spec spec = TestHeap::node_spec("Link");
    spec.size = sizeof(Link);
    spec.layout.plain_count = 1;
    tactus_type *type = gc.type(spec);

    Local<Link> head(gc.mutator);
    size_t made = 0;
    for (; made < length; ++made) {
        auto *link = static_cast<Link *>(tactus_alloc(gc.mutator, type));
        if (link == nullptr) {
            break;
        }
        *link = {*head, made};
        *head = link;
    }
    BOOST_REQUIRE(made == length);
    BOOST_TEST(gc.run_cycle(100'000) > 500U);
    BOOST_TEST(gc.stats().live_bytes >= length * sizeof(Link));

    gc.make_garbage(64 * MiB);
    for (const Link *link = *head; link != nullptr && link->value == made - 1; link = link->next) {
        --made;
    }
    BOOST_TEST(made == 0U);
}
