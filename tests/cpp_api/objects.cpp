// make, the pointers, and heaps.
#include "tests/cpp_api/fixture.hpp"

#include <atomic>
#include <optional>
#include <thread>

using namespace cpp_api;
using namespace tactus;

namespace {

struct Node {
    Member<Node> next;
    int value;
    using Layout = tactus::Layout<Node, &Node::next>;
};

struct Pair {
    Member<Counted> first, second;
    using Layout = tactus::Layout<Pair, &Pair::first, &Pair::second>;
};

Node *make_list(int length) {
    Local<Node> list;
    for (int i = 1; i <= length; ++i) {
        list = make<Node>(list, i);
    }
    return list;
}

int sum_of(const Node *list) {
    int sum = 0;
    for (; list != nullptr; list = list->next) {
        sum += list->value;
    }
    return sum;
}

static_assert(sizeof(Member<Node>) == sizeof(void *) && std::is_trivially_destructible_v<Node>);
static_assert(!std::is_default_constructible_v<Vector<int>>, "on the stack it would be no root");

} // namespace

BOOST_AUTO_TEST_SUITE(objects)

HEAP_TEST(a_local_keeps_what_it_reaches_and_no_more) {
    Local<Pair> pair = make<Pair>();
    BOOST_TEST(!pair->first);
    pair->first = make<Counted>(1);
    pair->second = make<Counted>(2);
    make<Counted>(3);
    BOOST_TEST(alive_after_collecting() == 2);
    pair->first = pair->second;
    BOOST_TEST(alive_after_collecting() == 1);
    BOOST_TEST((*pair->first).value == 2);
    pair = nullptr;
    BOOST_TEST(alive_after_collecting() == 0);
}

// A root is scanned while empty, and then takes the only other reference.
BOOST_AUTO_TEST_CASE(assigning_a_member_applies_the_barrier) {
    tactus_config config = small_heap(false, false);
    config.gc_threads = 1; // so that marking gets no further than the test lets it
    Heap heap(config);
    const Mutator mutator(heap);
    const Local<Node> head = make_list(100'000);
    Node *last = head;
    while (last->next->next != nullptr) {
        last = last->next;
    }
    const Local<Weak<Node>> watch = make_weak(last->next);
    collect();
    Local<Node> moved;
    tactus_step(current_mutator(), 1);
    BOOST_TEST_REQUIRE(heap.stats().phase == TACTUS_PHASE_MARK);
    moved = std::exchange(last->next, nullptr);
    while (tactus_step(current_mutator(), 1000)) {
    }
    BOOST_TEST(watch->get() == moved.get());
}

HEAP_TEST(several_locals_share_a_scope) {
    Locals<Counted, 3> locals;
    locals[0] = make<Counted>();
    locals[2] = make<Counted>();
    BOOST_TEST(alive_after_collecting() == 2);
}

HEAP_TEST(locals_may_end_in_any_order) {
    const auto returned = [] {
        const Local<Counted> inner = make<Counted>(1);
        return Local(make<Counted>(inner->value + 1));
    };
    std::optional<Local<Counted>> early(make<Counted>(0));
    const Local<Counted> result = returned();
    const Local<Pair> pair = make<Pair>(Local(make<Counted>(3)), Local(make<Counted>(4)));
    early.reset();
    BOOST_TEST(alive_after_collecting() == 3);
    BOOST_TEST(result->value * 100 + pair->first->value * 10 + pair->second->value == 234);
}

namespace {
struct Base {
    virtual ~Base() = default;
    Member<Counted> inherited;
    using Layout = tactus::Layout<Base, &Base::inherited>;
};
struct Second {
    char padding = 0;
    Member<Counted> mixed_in;
};
struct Derived : Base, Second {
    std::string native = std::string(100, 'x');
    Pair pairs[2];
    std::array<Member<Counted>, 3> array;
    using Layout =
        Base::Layout::Extend<Derived, &Derived::mixed_in, &Derived::pairs, &Derived::array>;
};
} // namespace

HEAP_TEST(a_layout_reaches_into_structs_arrays_and_bases) {
    Derived *derived = make<Derived>();
    const Local<Base> base = derived;
    for (Member<Counted> *slot : {&derived->inherited, &derived->mixed_in, &derived->pairs[0].first,
                                  &derived->pairs[1].second, &derived->array[2]}) {
        *slot = make<Counted>();
    }
    BOOST_TEST(alive_after_collecting() == 5);
}

namespace {
struct Tree {
    explicit Tree(int depth) noexcept // NOLINT(bugprone-exception-escape)
        : left(depth > 0 ? make<Tree>(depth - 1) : nullptr), mark(depth) {
        collect();
        right = depth > 0 ? make<Tree>(depth - 1) : nullptr;
    }
    Member<Tree> left, right;
    Counted mark;
    using Layout = tactus::Layout<Tree, &Tree::left, &Tree::right>;
};
struct Aggregate {
    Member<Counted> first = make<Counted>(1);
    int alive = alive_after_collecting();
    using Layout = tactus::Layout<Aggregate, &Aggregate::first>;
};
} // namespace

HEAP_TEST(a_constructor_may_allocate_and_collect) {
    BOOST_TEST(make<Aggregate>()->alive == 1);
    const Local<Tree> tree = make<Tree>(3);
    BOOST_TEST(alive_after_collecting() == 15);
    BOOST_TEST(tree->right->left->mark.value == 1);
}

namespace {
struct Fragile {
    Fragile() { throw std::runtime_error("broken"); }
    Counted part;
    using Layout = tactus::Layout<Fragile>;
};
} // namespace

HEAP_TEST(no_destructor_follows_a_constructor_that_threw) {
    BOOST_CHECK_THROW(make<Fragile>(), std::runtime_error);
    BOOST_TEST(alive_after_collecting() == 0);
}

namespace {
struct alignas(16) Wide {
    Counted part;
    using Layout = tactus::Layout<Wide>;
};
} // namespace

HEAP_TEST(objects_are_aligned_zeroed_and_named) {
    for (int i = 0; i < 10; ++i) {
        BOOST_TEST(reinterpret_cast<uintptr_t>(make<Wide>()) % 16 == 0);
        BOOST_TEST(reinterpret_cast<uintptr_t>(make_array<long double>(3)) % 16 == 0);
        *make_for_overwrite<long>() = -1;
        BOOST_TEST(*make<long>() == 0);
    }
    const auto name_of = [&](const void *object) {
        return std::string(tactus_type_name(tactus_type_of(heap.get(), object)));
    };
    BOOST_TEST(name_of(make<Counted>()) == "cpp_api::Counted");
    BOOST_TEST(name_of(make_array_for_overwrite<char>(5)) == "char[]");
}

HEAP_TEST(an_array_traces_its_elements) {
    const Local<Pair> pairs = make_array<Pair>(5000);
    pairs[0].first = make<Counted>();
    pairs[4999].second = make<Counted>();
    BOOST_TEST(length_of(pairs) == 5000U);
    BOOST_TEST(alive_after_collecting() == 2);
}

HEAP_TEST(a_full_heap_throws_and_stays_usable) {
    const Local<Node> list = make_list(10);
    BOOST_CHECK_THROW(make_array<char>(32 << 20), std::bad_alloc);
    BOOST_CHECK_THROW(make_array<Pair>(SIZE_MAX / 8), std::bad_alloc);
    BOOST_TEST(sum_of(make<Node>(list, 45)) == 100);
}

HEAP_TEST(persistents_copy_move_and_let_go) {
    std::vector<Persistent<Counted>> roots;
    for (int i = 0; i < 100; ++i) {
        roots.emplace_back(make<Counted>(i)); // NOLINT(performance-*): growing moves them
    }
    BOOST_TEST(alive_after_collecting() == 100);
    Persistent<const Counted> copy = roots[7];
    const Persistent<Counted> moved = std::move(roots[8]);
    roots[0] = roots[9];
    roots.resize(1);
    BOOST_TEST(alive_after_collecting() == 3);
    BOOST_TEST(copy->value * 100 + moved->value * 10 + roots[0]->value == 789);
    copy = make<Counted>();
    roots[0] = nullptr;
    BOOST_TEST(alive_after_collecting() == 2);
}

namespace {
struct Owner {
    ~Owner() { member = nullptr; }
    Persistent<Counted> root = make<Counted>();
    Member<Owner> member;
    using Layout = tactus::Layout<Owner, &Owner::member>;
};
} // namespace

HEAP_TEST(a_destructor_may_drop_roots_and_clear_members) {
    make<Owner>();
    collect();
    BOOST_TEST(alive_after_collecting() == 0);
    make<Owner>(); // and one for the heap's end
}

HEAP_TEST(a_weak_pointer_clears_when_its_target_dies) {
    Local<Counted> target = make<Counted>(5);
    const Persistent<Weak<Counted>> weak = make_weak(target);
    BOOST_TEST(alive_after_collecting() == 1);
    BOOST_TEST(weak->get()->value == 5);
    target = nullptr;
    BOOST_TEST(alive_after_collecting() == 0);
    BOOST_TEST(weak->get() == nullptr);
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(heaps)

BOOST_AUTO_TEST_CASE(mistakes_in_setting_up_throw) {
    BOOST_CHECK_THROW(make<Node>(), std::logic_error);
    tactus_config config = tactus_config_default();
    config.utilization = 100;
    BOOST_CHECK_THROW(Heap{config}, std::runtime_error);

    Heap heap(small_heap());
    const Mutator mutator(heap);
    make<Node>();
    const Outside outside;
    BOOST_CHECK_THROW(make<Node>(), std::logic_error);
}

BOOST_AUTO_TEST_CASE(the_end_of_a_heap_runs_the_remaining_destructors) {
    {
        Heap heap(small_heap(false, false));
        const Mutator mutator(heap);
        make<Counted>();
        BOOST_TEST(Counted::alive == 1);
    }
    BOOST_TEST(Counted::alive == 0);
    BOOST_TEST(current_mutator() == nullptr);
}

HEAP_TEST(one_thread_moves_between_heaps) {
    const Local<Node> outer_list = make_list(100);
    Heap other(small_heap());
    Persistent<Counted> in_other;
    {
        const Mutator inner(other);
        const Local<Node> inner_list = make_list(10);
        in_other = make<Counted>(1);
        {
            const Mutator back(heap);
            BOOST_TEST(tactus_type_of(heap.get(), make<Node>()) ==
                       tactus_type_of(heap.get(), outer_list));
            collect();
        }
        BOOST_TEST(tactus_type_of(other.get(), make<Node>()) !=
                   tactus_type_of(heap.get(), outer_list));
        BOOST_TEST(alive_after_collecting() == 1);
        BOOST_TEST(sum_of(inner_list) == 55);
    }
    BOOST_TEST(tactus_current_mutator(other.get()) == nullptr);
    Persistent<Counted> copy = in_other;
    in_other = make<Counted>(2); // it now belongs to the outer heap
    const auto alive_after_collecting_both = [&] {
        collect();
        const Mutator inner(other);
        return alive_after_collecting();
    };
    BOOST_TEST(alive_after_collecting_both() == 2);
    copy.reset();
    BOOST_TEST(alive_after_collecting_both() == 1);
    BOOST_TEST(in_other->value == 2);
    BOOST_TEST(sum_of(outer_list) == 5050);
}

BOOST_AUTO_TEST_CASE(a_mutator_shares_an_attachment_made_in_c) {
    Heap heap(tactus_heap_create(nullptr, nullptr));
    tactus_mutator *attached = tactus_attach(heap.get(), "C");
    {
        const Mutator mutator(heap);
        BOOST_TEST(mutator.get() == attached);
        make<objects::Owner>();
    }
    tactus_collect(attached);
    tactus_collect(attached);
    BOOST_TEST(Counted::alive == 0);
}

// Each thread enters the two heaps in its own order, which would deadlock if it stayed in both.
HEAP_TEST(threads_share_two_heaps) {
    Heap other(small_heap(false, false));
    const Local<Node> stack = make<Node>();
    std::atomic<int> sums = 0;
    const auto work = [&, top = &stack->next](Heap &first, Heap &second) {
        const Mutator outer(first);
        for (int round = 0; round < 20; ++round) {
            const Mutator inner(second);
            const Local<Node> list = make_list(100);
            collect();
            sums += sum_of(list);
            const Mutator shared(heap);
            Node *node = make<Node>(nullptr, 1);
            do {
                node->next = top->load();
            } while (!top->compare_and_swap(node->next, node));
        }
    };
    {
        const Outside outside;
        const std::jthread one([&] { work(heap, other); });
        const std::jthread two([&] { work(other, heap); });
    }
    BOOST_TEST(sums == 2 * 20 * 5050);
    BOOST_TEST(sum_of(stack) == 2 * 20);
}

BOOST_AUTO_TEST_SUITE_END()
