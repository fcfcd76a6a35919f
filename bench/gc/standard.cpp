// The three standard workloads. Each limit is about 2.5 times the live data.
#include "bench/gc/memory.hpp"
#include "bench/gc/workloads.hpp"

#include <cstring>
#include <future>

namespace tactus::bench {
namespace {

// A large tree stays alive while small ones are built bottom-up, walked once and dropped.
template <class Memory>
class Trees {
public:
    explicit Trees(Worker<Memory> &worker) : worker_(worker) {}

    uint64_t run(Trial &trial, unsigned mutators) {
        worker_.template declare<Node>();
        const size_t live_nodes = trial.scaled(node_count(21));
        Roots<Memory, 1> roots(worker_);
        Node *live = roots.hold(0, build_of_size(live_nodes));

        std::vector<Meter *> meters;
        for (unsigned i = 1; i < mutators; ++i) {
            meters.push_back(&trial.add_meter());
        }
        const size_t nodes_each = trial.churned(25'000'000) / mutators;
        trial.start();
        std::vector<std::future<uint64_t>> others;
        others.reserve(meters.size());
        for (Meter *meter : meters) {
            others.push_back(std::async(std::launch::async, [&, meter] {
                Worker<Memory> worker(trial, *meter);
                return Trees(worker).churn(nodes_each, live_nodes);
            }));
        }
        uint64_t checksum = churn(nodes_each, live_nodes);
        worker_.block([&] {
            for (auto &other : others) {
                checksum += other.get();
            }
        });
        worker_.meter().skip();
        trial.stop();
        return checksum + walk_and_drop(live);
    }

private:
    struct Node {
        Slot<Memory, Node> left, right;
        int32_t depth, one;
        using Layout = tactus::Layout<Node, &Node::left, &Node::right>;
    };

    static size_t node_count(int depth) { return (2UZ << depth) - 1; }

    uint64_t churn(size_t nodes_per_depth, size_t live_nodes) {
        uint64_t checksum = 0;
        for (int depth : {4, 8, 12, 16}) {
            while (depth > 4 && node_count(depth) > live_nodes / 32) {
                --depth; // at a small scale, so that the limit stays in proportion
            }
            for (size_t made = 0; made < nodes_per_depth; made += node_count(depth)) {
                Roots<Memory, 1> roots(worker_);
                checksum += walk_and_drop(roots.hold(0, build(depth)));
            }
        }
        worker_.meter().read();
        return checksum;
    }

    Node *build(int depth) {
        worker_.template tick<256>();
        if (depth == 0) {
            return worker_.template make<Node>(nullptr, nullptr, 0, 1);
        }
        Roots<Memory, 2> roots(worker_);
        Node *left = roots.hold(0, build(depth - 1));
        Node *right = roots.hold(1, build(depth - 1));
        return worker_.template make<Node>(left, right, depth, 1);
    }

    Node *build_of_size(size_t nodes) {
        if (nodes < 3) {
            return build(0);
        }
        Roots<Memory, 2> roots(worker_);
        const size_t left_nodes = (nodes / 2 - 1) | 1; // odd, as every full tree's count is
        Node *left = roots.hold(0, build_of_size(left_nodes));
        Node *right = roots.hold(1, build_of_size(nodes - 1 - left_nodes));
        return worker_.template make<Node>(left, right, static_cast<int>(std::bit_width(nodes)), 1);
    }

    uint64_t walk_and_drop(Node *node) {
        worker_.template tick<256>();
        auto sum = static_cast<uint64_t>(node->depth) + static_cast<uint64_t>(node->one);
        if (node->left != nullptr) {
            sum += walk_and_drop(node->left);
            sum += walk_and_drop(node->right);
        }
        worker_.free(node);
        return sum;
    }

    Worker<Memory> &worker_;
};

struct Message {
    unsigned char bytes[1024];
};

// A ring of messages, in which each new one replaces the oldest.
template <class Memory>
uint64_t window(Worker<Memory> &worker, Trial &trial) {
    worker.template declare<Message>();
    const size_t length = trial.scaled(200'000);
    Roots<Memory, 1> roots(worker);
    auto *ring = roots.hold(0, worker.template make_slots<Message>(length));
    const auto make_message = [&](size_t number) {
        auto *message = worker.template make<Message>();
        std::memset(message->bytes, static_cast<int>(number % 251), sizeof message->bytes);
        return message;
    };
    for (size_t i = 0; i < length; ++i) {
        worker.store(ring[i], make_message(i));
    }

    const size_t steps = trial.churned(5'000'000);
    uint64_t checksum = 0;
    trial.start();
    for (size_t step = 0, oldest = 0; step < steps; ++step) {
        Message *message = make_message(length + step);
        Message *old = ring[oldest];
        checksum = checksum * 31 + old->bytes[0] + old->bytes[sizeof old->bytes - 1];
        worker.store(ring[oldest], message);
        worker.free(old);
        oldest = oldest + 1 == length ? 0 : oldest + 1;
        worker.template tick<16>();
    }
    trial.stop();
    return checksum;
}

// A table of entries on one list, replaced at random, so that the heap ends up shuffled.
template <class Memory>
class Cache {
public:
    explicit Cache(Worker<Memory> &worker) : worker_(worker), roots_(worker) {}

    uint64_t run(Trial &trial) {
        worker_.template declare<Entry, Value>();
        const size_t length = trial.scaled(2'000'000);
        table_ = roots_.hold(0, worker_.template make_slots<Entry>(length));
        ends_ = roots_.hold(1, make_entry(nullptr, nullptr, nullptr, 0));
        worker_.store(ends_->previous, ends_);
        worker_.store(ends_->next, ends_);
        for (size_t i = 0; i < length; ++i) {
            insert(i, i);
        }

        const size_t steps = trial.churned(30'000'000);
        Random random;
        uint64_t checksum = 0;
        trial.start();
        for (size_t step = 0; step < steps; ++step) {
            const size_t index = random.below(length);
            checksum += remove(table_[index]);
            insert(index, length + step);
            worker_.template tick<16>();
        }
        trial.stop();
        for (Entry *entry = ends_->next; entry != ends_; entry = entry->next) {
            checksum = checksum * 31 + entry->key + entry->value->words[7];
        }
        return checksum;
    }

private:
    struct Value {
        uint64_t words[8];
    };
    struct Entry {
        Slot<Memory, Entry> previous, next, collision; // keys never collide here
        Slot<Memory, Value> value;
        uint64_t key;
        using Layout =
            tactus::Layout<Entry, &Entry::previous, &Entry::next, &Entry::collision, &Entry::value>;
    };

    BENCH_INLINE Entry *make_entry(Entry *previous, Entry *next, Value *value, uint64_t key) {
        return worker_.template make<Entry>(previous, next, nullptr, value, key);
    }

    BENCH_INLINE void insert(size_t index, uint64_t key) {
        Value *value = roots_.hold(2, worker_.template make<Value>());
        std::ranges::fill(value->words, ~key);
        Entry *entry = make_entry(ends_, ends_->next, value, key);
        worker_.store(ends_->next->previous, entry);
        worker_.store(ends_->next, entry);
        worker_.store(table_[index], entry);
    }

    BENCH_INLINE uint64_t remove(Entry *entry) {
        const uint64_t read = entry->key * 3 + entry->value->words[0];
        worker_.store(entry->previous->next, entry->next);
        worker_.store(entry->next->previous, entry->previous);
        worker_.free(entry->value);
        worker_.free(entry);
        return read;
    }

    Worker<Memory> &worker_;
    Roots<Memory, 3> roots_;
    Slot<Memory, Entry> *table_ = nullptr;
    Entry *ends_ = nullptr; // the list is a ring through this entry
};

} // namespace

void run_shared_trees(Trial &trial, unsigned mutators) {
    run_on_collector<true>(trial, 320, [&](auto &worker) {
        if (mutators > 1 && trial.collector().starts_with("boehm")) {
            GC_allow_register_threads();
        }
        return Trees(worker).run(trial, mutators);
    });
}

void run_trees(Trial &trial) { run_shared_trees(trial, 1); }

void run_window(Trial &trial) {
    run_on_collector<true>(trial, 500, [&](auto &worker) { return window(worker, trial); });
}

void run_cache(Trial &trial) {
    run_on_collector<true>(trial, 576, [&](auto &worker) { return Cache(worker).run(trial); });
}

// The gaps of a loop that allocates nothing.
void run_noise_floor(Trial &trial) {
    Meter &meter = trial.add_meter();
    trial.start();
    for (const uint64_t end = now_ns() + trial.churned(1'000'000'000); now_ns() < end;) {
        meter.read();
    }
    trial.stop();
}

} // namespace tactus::bench
