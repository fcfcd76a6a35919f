// Which free blocks each mutator is given.
#include "gc/heap/blocks.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <random>
#include <span>
#include <vector>

using namespace tactus::gc;

namespace {

constexpr size_t capacity = 16 * MiB, all_blocks = capacity / block_bytes;

struct SomeBlocks {
    os::Table<uint8_t> mark_bytes{Marks::table_bytes(capacity), huge_page_bytes};
    os::Table<Marks::BlockMarks> block_marks{all_blocks};
    Marks marks{capacity, mark_bytes.data(), block_marks.data()};
    Blocks blocks{capacity, marks};

    void give_pages_to(size_t count) { blocks.give(blocks.take(count, capacity).first, count); }
    Block take(Taker taker) { return blocks.take(1, capacity, taker).first; }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(free_blocks, SomeBlocks)

BOOST_AUTO_TEST_CASE(each_taker_gets_back_the_blocks_that_it_had) {
    give_pages_to(all_blocks - 1);
    const auto take_in_turn = [&](const std::vector<Taker> &turns) {
        std::vector<Taker> holders(all_blocks);
        for (size_t turn = 0; turn < 100 * turns.size(); ++turn) {
            holders[take(turns[turn % turns.size()])] = turns[turn % turns.size()];
        }
        for (Block block = 1; block < all_blocks; ++block) {
            blocks.give(block, holders[block] != 0 ? 1 : 0);
        }
        return holders;
    };
    const std::vector<Taker> at_first = take_in_turn({1, 2, 2, 3});
    BOOST_TEST((take_in_turn({3, 2, 1, 2}) == at_first));
}

BOOST_AUTO_TEST_CASE(a_taker_prefers_the_blocks_of_another_to_new_pages) {
    const Block others = take(1);
    blocks.give(others, 1);
    BOOST_TEST(take(2) == others);
    BOOST_TEST(blocks.committed_bytes() == block_bytes);
}

BOOST_AUTO_TEST_CASE(no_block_is_given_twice_and_none_is_refused_while_some_fit) {
    give_pages_to(all_blocks / 2);
    std::mt19937 random(1);
    std::vector<char> is_used(all_blocks);
    is_used[0] = 1;
    std::vector<std::span<char>> held;
    for (int step = 0; step < 20'000; ++step) {
        const size_t count = 1 + random() % 9;
        const auto taker = static_cast<Taker>(random() % 4);
        const auto lowest = std::search_n(is_used.begin(), is_used.end(), count, 0);
        const Block first = blocks.take(count, capacity, taker).first;
        BOOST_REQUIRE((first == 0) == (lowest == is_used.end()));
        if (first != 0) {
            BOOST_REQUIRE((taker != 0 || first == lowest - is_used.begin()));
            held.push_back(std::span(is_used).subspan(first, count));
            BOOST_REQUIRE(std::ranges::count(held.back(), 1) == 0);
            std::ranges::fill(held.back(), 1);
        }
        while (!held.empty() && random() % 100 < 49) {
            std::swap(held[random() % held.size()], held.back());
            blocks.give(static_cast<Block>(held.back().data() - is_used.data()),
                        held.back().size());
            std::ranges::fill(held.back(), 0);
            held.pop_back();
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
