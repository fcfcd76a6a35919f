// The ways in which the inline allocator gets its cells: ranges, lists, raw cells and long spans.
#include "gc/heap/geometry.hpp"
#include "tests/gc/fixture.hpp"

#include <cstring>
#include <random>

using namespace gc_test;
using tactus::gc::block_bytes;

namespace {

enum class Way { plain, sized, mixed };

// Objects whose first word links the kept ones, and whose other bytes all hold one value.
class Chain {
public:
    Chain(TestHeap &gc, size_t size) : gc_(gc), size_(size), head_(gc.mutator) {
        static constexpr size_t first[] = {0};
        tactus_type_spec spec{};
        spec.name = "Link";
        spec.size = size;
        spec.layout = {first, 1, nullptr, 0};
        type_ = gc.type(spec);
    }

    // Returns how many of the new objects were not zero.
    size_t churn(Way way, size_t bytes, size_t keep_one_in) {
        size_t dirty = 0;
        for (size_t made = 0; made < bytes; made += size_) {
            const bool is_sized = way == Way::sized || (way == Way::mixed && random_() % 2 == 0);
            void *object = is_sized ? tactus_alloc_sized(gc_.mutator, type_, size_)
                                    : tactus_alloc(gc_.mutator, type_);
            if (object == nullptr) {
                BOOST_FAIL("the heap is full");
            }
            dirty += holds(object, 0, 0) ? 0U : 1U;
            straddlers +=
                reinterpret_cast<uintptr_t>(object) % block_bytes + size_ > block_bytes ? 1U : 0U;
            const bool keeps = random_() % keep_one_in == 0;
            // Garbage gets a link too, so that a cell which is not zeroed again is dangerous.
            std::memset(object, keeps ? value_of(++kept_) : 0xff, size_);
            gc_.store(object, *head_);
            *head_ = keeps ? object : *head_;
        }
        return dirty;
    }

    [[nodiscard]] bool is_intact() {
        size_t number = kept_;
        for (void *link = *head_; link != nullptr; link = *static_cast<void **>(link), --number) {
            if (!holds(link, sizeof(void *), value_of(number)) ||
                tactus_type_of(gc_.heap, link) != type_) {
                return false;
            }
        }
        return number == 0;
    }

    [[nodiscard]] size_t kept() const { return kept_; }
    [[nodiscard]] const tactus_type *type() const { return type_; }

    size_t straddlers = 0; // objects that lay in two blocks

private:
    static unsigned char value_of(size_t number) {
        return static_cast<unsigned char>(number % 251);
    }

    bool holds(const void *object, size_t from, unsigned char value) const {
        const auto *bytes = static_cast<const unsigned char *>(object) + from;
        return bytes[0] == value && std::memcmp(bytes, bytes + 1, size_ - from - 1) == 0;
    }

    TestHeap &gc_;
    size_t size_;
    Local<void> head_;
    tactus_type *type_ = nullptr;
    size_t kept_ = 0;
    std::minstd_rand random_{1};
};

} // namespace

BOOST_AUTO_TEST_SUITE(runs)

BOOST_AUTO_TEST_CASE(cells_among_survivors_and_in_empty_spans_come_zeroed_and_apart) {
    for (const Way way : {Way::plain, Way::sized, Way::mixed}) {
        for (const size_t size : {16U, 20U, 40U, 64U, 72U, 1000U}) {
            BOOST_TEST_INFO_SCOPE("way " << static_cast<int>(way) << ", size " << size);
            TestHeap gc([](tactus_config &config) { config.max_bytes = 2 * MiB; });
            Chain chain(gc, size);
            BOOST_TEST(chain.churn(way, 2 * MiB, 5000) == 0U);
            BOOST_TEST(chain.churn(way, 1 * MiB, 3) == 0U);
            BOOST_TEST(chain.churn(way, 2 * MiB, 50) == 0U);
            BOOST_TEST(gc.stats().cycles >= 2U);
            BOOST_TEST(chain.is_intact());
        }
    }
}

BOOST_AUTO_TEST_CASE(long_spans_are_cut_around_survivors_that_may_straddle_blocks) {
    for (const size_t size : {120U, 1000U, 2040U}) {
        for (const auto young : {TACTUS_YOUNG_CYCLES_NEVER, TACTUS_YOUNG_CYCLES_RANDOM}) {
            BOOST_TEST_INFO_SCOPE("size " << size << ", young cycles " << young);
            TestHeap gc([&](tactus_config &config) {
                config.trigger_bytes = 12 * MiB;
                config.young_cycles = young;
            });
            Chain chain(gc, size);
            BOOST_TEST(chain.churn(Way::sized, 24 * MiB, SIZE_MAX) == 0U);
            BOOST_TEST(chain.churn(Way::sized, 48 * MiB, 4 * block_bytes / size) == 0U);
            BOOST_TEST(chain.straddlers > 0U);
            gc.collect();
            BOOST_TEST(chain.is_intact());
            BOOST_TEST(gc.stats().used_bytes == chain.kept() * size);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_few_survivors_hold_no_more_than_their_own_blocks) {
    TestHeap gc([](tactus_config &config) { config.trigger_bytes = 12 * MiB; });
    Chain chain(gc, 128); // none straddles
    chain.churn(Way::sized, 24 * MiB, SIZE_MAX);
    chain.churn(Way::sized, 8 * MiB, 1000);
    gc.collect();
    BOOST_TEST(chain.kept() > 30U);
    BOOST_TEST(gc.stats().used_bytes + gc.stats().fragmented_bytes <= chain.kept() * block_bytes);
}

BOOST_FIXTURE_TEST_CASE(types_of_one_size_do_not_share_their_usual_run, TestHeap) {
    constexpr size_t size = 24;
    Chain first(*this, size), second(*this, size), same_run(*this, size + 256);
    for (int round = 0; round < 4; ++round) {
        for (Chain *chain : {&first, &second, &same_run}) {
            BOOST_TEST(chain->churn(Way::sized, 64 * KiB, 10) == 0U);
            BOOST_TEST(chain->is_intact());
        }
    }
    BOOST_TEST(first.type()->raw_run == TACTUS_USUAL_RUN(size));
}

BOOST_FIXTURE_TEST_CASE(cells_that_were_reserved_but_not_used_are_given_back, TestHeap) {
    Local<Node> head(mutator);
    constexpr size_t nodes = 5001;
    for (size_t i = 0; i < nodes; ++i) {
        auto *node = static_cast<Node *>(tactus_alloc_sized(mutator, node_type, sizeof(Node)));
        *node = {*head, nullptr, i, nullptr};
        *head = node;
        if (i % 500 == 0) {
            tactus_step(mutator, 1000);
        }
    }
    collect();
    BOOST_TEST(is_intact_list(*head, nodes));
    BOOST_TEST(stats().used_bytes == stats().live_bytes);
    *head = nullptr;
    collect();
    BOOST_TEST(stats().used_bytes == 0U);
}

BOOST_FIXTURE_TEST_CASE(a_size_that_is_not_the_types_is_misuse, TestHeap) {
    BOOST_TEST(tactus_alloc_sized(mutator, node_type, sizeof(void *)) == nullptr);
    BOOST_TEST(take_misuses().contains("not the type's"));
}

BOOST_AUTO_TEST_SUITE_END()
