// Full collections of live data alone, in the shapes that programs give it.
#include "bench/gc/memory.hpp"
#include "bench/gc/workloads.hpp"

namespace tactus::bench {
namespace {

template <class Memory>
class Forest {
public:
    Forest(Worker<Memory> &worker, GraphShape shape) : worker_(worker), shape_(shape) {}

    uint64_t run(Trial &trial) {
        worker_.template declare<Node<1>, Node<2>, Node<3>>();
        const size_t objects = trial.scaled(2'000'000);
        const size_t each = shape_ == GraphShape::clusters   ? 15
                            : shape_ == GraphShape::shuffled ? 1
                                                             : objects;
        const size_t trees = std::max(objects / each, 1UZ);
        Roots<Memory, 1> roots(worker_);
        void **tops = roots.hold(0, worker_.template make_slots<void>(trees));
        for (size_t i = 0; i < trees; ++i) {
            void *tree = build(each);
            const size_t place = random_.below(i + 1);
            worker_.store(tops[i], tops[place]);
            worker_.store(tops[place], tree);
        }
        if (shape_ == GraphShape::shuffled) {
            join(tops, trees);
        }

        trial.start();
        for (size_t i = trial.churned(10); i > 0; --i) {
            if constexpr (!Memory::frees) {
                worker_.collect();
            }
        }
        trial.stop();
        uint64_t survivors = 0;
        for (void *top : std::span(tops, trees)) {
            survivors += count(top);
        }
        require(survivors == trees * each, "an object was lost");
        return survivors;
    }

private:
    template <size_t words>
    struct Node {
        void *left, *right;
        std::array<uint64_t, words> data;
        using Layout = tactus::Layout<Node, &Node::left, &Node::right>;
    };

    template <size_t words>
    void *make_node() {
        return worker_.template make<Node<words>>(nullptr, nullptr, std::array<uint64_t, words>{});
    }

    // Whatever its type, an object's first two words are its children.
    void **make() {
        const size_t kind = random_.below(3);
        if (shape_ == GraphShape::small_arrays) {
            return worker_.template make_slots<void>(2 + 2 * kind);
        }
        return static_cast<void **>(shape_ != GraphShape::mixed_types || kind == 0 ? make_node<1>()
                                    : kind == 1 ? make_node<2>()
                                                : make_node<3>());
    }

    void *build(size_t objects) {
        if (objects == 0) {
            return nullptr;
        }
        Roots<Memory, 3> roots(worker_);
        const bool is_parent_first = shape_ != GraphShape::bottom_up;
        void **parent = roots.hold(0, is_parent_first ? make() : nullptr);
        void *left = roots.hold(1, build(objects / 2));
        void *right = roots.hold(2, build(objects - 1 - objects / 2));
        parent = is_parent_first ? parent : make();
        worker_.store(parent[0], left);
        worker_.store(parent[1], right);
        return parent;
    }

    // Makes one tree of single objects.
    void join(void **tops, size_t trees) {
        for (size_t i = trees - 1; i > 0; --i) {
            worker_.store(static_cast<void **>(tops[(i - 1) / 2])[i % 2], tops[i]);
            worker_.store(tops[i], nullptr);
        }
    }

    static uint64_t count(void *object) {
        void *const *children = static_cast<void **>(object);
        return object == nullptr ? 0 : 1 + count(children[0]) + count(children[1]);
    }

    Worker<Memory> &worker_;
    GraphShape shape_;
    Random random_;
};

} // namespace

void run_marking(Trial &trial, GraphShape shape) {
    run_on_collector<false>(trial, 240,
                            [&](auto &worker) { return Forest(worker, shape).run(trial); });
}

} // namespace tactus::bench
