// Vector and HashMap, against the standard containers.
#include "tests/cpp_api/fixture.hpp"

#include <map>
#include <random>

using namespace cpp_api;
using namespace tactus;

namespace {

// Keeps a cycle running throughout, whatever the mode.
void advance_collector() { tactus_step(current_mutator(), 20); }

// Grows for the first half of the steps, and then shrinks.
bool should_add(std::mt19937 &random, int step, int steps) {
    return random() % 4 < (step < steps / 2 ? 3U : 1U);
}

} // namespace

BOOST_AUTO_TEST_SUITE(containers)

static_assert(std::ranges::random_access_range<Vector<int>>);
static_assert(std::ranges::forward_range<HashMap<int, int>>);

HEAP_TEST(a_vector_matches_a_model) {
    const Local vector = make<Vector<Member<Counted>>>();
    std::vector<int> model;
    std::mt19937 random(1);
    for (int step = 0, steps = 4000; step < steps; ++step) {
        if (model.empty() || should_add(random, step, steps)) {
            vector->push_back(make<Counted>(step));
            model.push_back(step);
        } else {
            const size_t index = random() % model.size();
            std::swap((*vector)[index], vector->back());
            std::swap(model[index], model.back());
            vector->pop_back();
            model.pop_back();
        }
        advance_collector();
        if (step % 500 == 499) {
            BOOST_TEST(alive_after_collecting() == std::ssize(model));
            BOOST_TEST(std::ranges::equal(*vector, model, {}, [](Counted *c) { return c->value; }));
        }
    }
}

HEAP_TEST(a_vector_never_moves_its_elements_and_gives_memory_back) {
    const Local vector = make<Vector<int>>();
    vector->push_back(100'000);
    const int *first = &vector->at(0);
    for (int i = 99'999; i > 0; --i) {
        vector->push_back(i);
    }
    BOOST_TEST(first == &vector->at(0));
    BOOST_CHECK_THROW(vector->at(100'000), std::out_of_range);
    std::sort(vector->begin(), vector->end());
    while (vector->size() > 10) {
        vector->pop_back();
    }
    BOOST_TEST(vector->back() == 10);
    collect();
    BOOST_TEST(heap.stats().live_bytes < 1000U);
    vector->clear();
    BOOST_TEST(vector->empty());
}

HEAP_TEST(a_vector_that_cannot_grow_is_unchanged) {
    struct Page {
        size_t number, rest[511];
    };
    const Local vector = make<Vector<Page>>();
    size_t pushed = 0;
    const auto fill = [&] {
        for (;; ++pushed) {
            vector->push_back({pushed, {}});
        }
    };
    BOOST_CHECK_THROW(fill(), std::bad_alloc);
    BOOST_TEST(vector->size() == pushed);
    BOOST_TEST(vector->back().number == pushed - 1);
}

HEAP_TEST(a_map_matches_a_model) {
    const Local map = make<HashMap<std::string, Member<Counted>>>();
    std::map<std::string, int> model;
    std::mt19937 random(2);
    for (int step = 0, steps = 6000; step < steps; ++step) {
        const std::string key = "long enough to be allocated " + std::to_string(random() % 600);
        if (should_add(random, step, steps)) {
            BOOST_REQUIRE(map->set(key, make<Counted>(step)) ==
                          model.insert_or_assign(key, step).second);
            BOOST_REQUIRE((*map->find(key))->value == step);
        } else {
            BOOST_REQUIRE(map->erase(key) == (model.erase(key) == 1));
            BOOST_REQUIRE(!map->contains(key));
        }
        advance_collector();
        if (step % 1000 == 999) {
            BOOST_TEST(alive_after_collecting() == std::ssize(model));
            BOOST_TEST(std::ranges::distance(*map) == std::ssize(model));
            for (const auto &[name, counted] : *map) {
                BOOST_REQUIRE(model.at(name) == counted->value);
            }
        }
    }
    map->clear();
    BOOST_TEST(alive_after_collecting() == 0);
    BOOST_TEST(map->set("again", nullptr));
}

HEAP_TEST(a_map_keeps_object_keys_alive_and_shrinks) {
    const Local map = make<HashMap<Member<Counted>, int>>();
    std::vector<Counted *> keys;
    for (int i = 0; i < 3000; ++i) {
        keys.push_back(make<Counted>(i));
        map->set(keys.back(), i);
    }
    BOOST_TEST(alive_after_collecting() == 3000);
    for (Counted *key : keys) {
        BOOST_REQUIRE(*map->find(key) == key->value);
        BOOST_REQUIRE(map->erase(key));
    }
    BOOST_TEST(alive_after_collecting() == 0);
    BOOST_TEST(heap.stats().live_bytes < 1000U);
}

BOOST_AUTO_TEST_CASE(no_insertion_hashes_or_compares_many_keys) {
    static int calls = 0;
    struct Hash {
        size_t operator()(size_t key) const { return ++calls, key; }
    };
    struct Equal {
        bool operator()(size_t a, size_t b) const { return ++calls, a == b; }
    };
    Heap heap;
    const Mutator mutator(heap);
    const Local map = make<HashMap<size_t, char, Hash, Equal>>();
    int most = 0;
    for (size_t i = 0; i < 50'000; ++i) {
        map->set(i << 20, 'x');
        most = std::max(most, std::exchange(calls, 0));
    }
    BOOST_TEST(most == 1);
    BOOST_TEST(map->size() == 50'000U);
}

BOOST_AUTO_TEST_SUITE_END()
