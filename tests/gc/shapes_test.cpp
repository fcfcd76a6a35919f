// The marker has a route for each layout and order of objects. Every one keeps just what is
// reached.
#include "gc/mark/locality.hpp"
#include "tests/gc/fixture.hpp"

#include <random>

using namespace gc_test;

namespace {

struct Layout {
    const char *name;
    std::vector<size_t> offsets;
    tactus_slot_kind kind = TACTUS_SLOT_PLAIN;
    size_t length = 0; // of an array of slots that follows the fixed part
    bool by_callback = false;
};

const Layout layouts[] = {
    {"link", {0}},
    {"pair", {0, 8}},
    {"tagged pair", {0, 8}, TACTUS_SLOT_TAGGED},
    {"sparse", {8, 24, 56}},
    {"the widest mask", {0, 504}, TACTUS_SLOT_TAGGED},
    {"beyond the mask", {0, 512}},
    {"callback", {0, 8, 16}, TACTUS_SLOT_PLAIN, 0, true},
    {"short array", {}, TACTUS_SLOT_PLAIN, 3},
    {"array with fixed slots", {8}, TACTUS_SLOT_TAGGED, 2},
    {"longest short array", {}, TACTUS_SLOT_PLAIN, 64},
    {"sliced array", {0}, TACTUS_SLOT_PLAIN, 65},
};

// Trees in which some branches are made but never linked.
class Forest {
public:
    Forest(const Layout &layout, size_t type_count, bool is_parent_first)
        : offsets_(layout.offsets), layout_(layout), is_parent_first_(is_parent_first),
          gc([](tactus_config &config) { config.tagging = {1, 1, ~uintptr_t{1}}; }) {
        tactus_type_spec spec{};
        spec.name = layout.name;
        spec.size = offsets_.empty() ? 0 : offsets_.back() + sizeof(void *);
        spec.data = this;
        spec.destroy = [](void *, void *self) { ++static_cast<Forest *>(self)->destroyed; };
        if (layout.by_callback) {
            spec.trace = [](const void *object, size_t, tactus_visitor *visitor) {
                for (const void *child : std::span(static_cast<void *const *>(object), 3)) {
                    tactus_visit(visitor, child);
                }
                return false;
            };
        } else {
            spec.layout = slots_at(layout.offsets);
        }
        const std::vector<size_t> first{0};
        if (layout.length != 0) {
            spec.element_size = sizeof(void *);
            spec.element_layout = slots_at(first);
        }
        for (size_t index = 0; index < layout.length; ++index) {
            offsets_.push_back(spec.size + index * sizeof(void *));
        }
        while (types_.size() < type_count) {
            types_.push_back(gc.type(spec));
        }
    }

    void *build(size_t objects, bool is_reached = true) {
        char *parent = is_parent_first_ ? make() : nullptr;
        std::vector<void *> children(offsets_.size());
        for (size_t i = 0; i < children.size(); ++i) {
            if (const size_t share = (objects - 1 + i) / children.size(); share != 0) {
                const bool is_linked = share > 8 || random_() % 8 != 0;
                void *child = build(share, is_reached && is_linked);
                children[i] = is_linked ? child : nullptr;
            }
        }
        parent = is_parent_first_ ? parent : make();
        for (size_t i = 0; i < children.size(); ++i) {
            const auto word = reinterpret_cast<uintptr_t>(children[i]);
            if (layout_.kind == TACTUS_SLOT_TAGGED) {
                tactus_store_tagged(gc.mutator, parent + offsets_[i], word | (word != 0 ? 1 : 0));
            } else {
                gc.store(parent + offsets_[i], children[i]);
            }
        }
        unreached += is_reached ? 0 : 1;
        return parent;
    }

    size_t destroyed = 0, unreached = 0;

private:
    [[nodiscard]] tactus_layout slots_at(const std::vector<size_t> &offsets) const {
        return layout_.kind == TACTUS_SLOT_TAGGED
                   ? tactus_layout{nullptr, 0, offsets.data(), offsets.size()}
                   : tactus_layout{offsets.data(), offsets.size(), nullptr, 0};
    }

    char *make() {
        tactus_type *type = types_[random_() % types_.size()];
        return static_cast<char *>(layout_.length != 0
                                       ? tactus_alloc_array(gc.mutator, type, layout_.length)
                                       : tactus_alloc(gc.mutator, type));
    }

    std::vector<size_t> offsets_;
    const Layout &layout_;
    bool is_parent_first_;
    std::vector<tactus_type *> types_;
    std::mt19937 random_{1};

public:
    TestHeap gc; // last, as its end calls the destructors
};

} // namespace

BOOST_AUTO_TEST_SUITE(shapes)

BOOST_AUTO_TEST_CASE(exactly_the_unlinked_branches_die_in_any_layout_and_order) {
    constexpr size_t trees = 40, objects_each = 300;
    for (const Layout &layout : layouts) {
        for (const size_t type_count : {1UZ, 3UZ}) {
            for (const bool is_parent_first : {false, true}) {
                BOOST_TEST_INFO_SCOPE(layout.name << ", " << type_count << " types, parent first "
                                                  << is_parent_first);
                Forest forest(layout, type_count, is_parent_first);
                tactus_no_collection_begin(forest.gc.mutator);
                Local<void, trees> tops(forest.gc.mutator);
                for (size_t i = 0; i < trees; ++i) {
                    tops[i] = forest.build(objects_each);
                }
                tactus_no_collection_end(forest.gc.mutator);
                BOOST_TEST(forest.unreached > 0U);
                for (const size_t work_per_step : {100'000UZ, 100UZ, 7UZ}) {
                    forest.gc.run_cycle(work_per_step);
                    BOOST_TEST(forest.destroyed == forest.unreached);
                }
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_marker_that_finds_no_order_stops_looking_for_a_while) {
    tactus::gc::Locality locality;
    locality.note_seeking(10, 0);
    BOOST_TEST(locality.is_worth_seeking());
    locality.note_seeking(2000, 1000);
    BOOST_TEST(locality.is_worth_seeking());
    locality.note_seeking(2000, 100);
    locality.note_other_work(2000);
    BOOST_TEST(!locality.is_worth_seeking());
    locality.note_other_work(100'000);
    BOOST_TEST(locality.is_worth_seeking());
}

BOOST_AUTO_TEST_SUITE_END()
