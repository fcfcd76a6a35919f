// Workloads that check whether the tuning carries over. Do not tune the collector to them.
#include "bench/gc/memory.hpp"
#include "bench/gc/workloads.hpp"

#include <cstring>

namespace tactus::bench {
namespace {

// A splay tree of steady size: every step rewires the old objects along two paths.
template <class Memory>
class Splay {
public:
    explicit Splay(Worker<Memory> &worker) : worker_(worker), roots_(worker) {}

    uint64_t run(Trial &trial) {
        worker_.template declare<Node, Payload>();
        header_ = roots_.hold(0, make_node(nullptr, nullptr, nullptr, 0));
        for (size_t i = trial.scaled(50'000); i > 0; --i) {
            insert(random_.next());
        }
        uint64_t checksum = 0;
        trial.start();
        for (size_t i = trial.churned(1'000'000); i > 0; --i) {
            insert(random_.next());
            checksum = checksum * 31 + remove_near(random_.next());
            worker_.template tick<2>();
        }
        trial.stop();
        return checksum;
    }

private:
    struct Payload {
        Slot<Memory, Payload> left, right;
        Slot<Memory, char> text; // in a leaf
        using Layout = tactus::Layout<Payload, &Payload::left, &Payload::right, &Payload::text>;
    };
    struct Node {
        Slot<Memory, Node> left, right;
        Slot<Memory, Payload> payload;
        uint64_t key;
        using Layout = tactus::Layout<Node, &Node::left, &Node::right, &Node::payload>;

        Slot<Memory, Node> &child(bool on_right) { return on_right ? right : left; }
    };

    Node *make_node(Node *left, Node *right, Payload *payload, uint64_t key) {
        return worker_.template make<Node>(left, right, payload, key);
    }

    Payload *make_payload(int depth, uint64_t key) {
        Roots<Memory, 2> roots(worker_);
        if (depth == 0) {
            constexpr size_t length = 40;
            char *text = roots.hold(0, worker_.make_bytes(length));
            std::memset(text, static_cast<int>(key % 128), length);
            return worker_.template make<Payload>(nullptr, nullptr, text);
        }
        Payload *left = roots.hold(0, make_payload(depth - 1, key));
        Payload *right = roots.hold(1, make_payload(depth - 1, key));
        return worker_.template make<Payload>(left, right, nullptr);
    }

    void drop(Payload *payload) {
        if (payload->left != nullptr) {
            drop(payload->left);
            drop(payload->right);
        } else {
            worker_.free(payload->text);
        }
        worker_.free(payload);
    }

    // Top-down: brings the key, or a neighbour of it, to the top of a tree.
    Node *splay(Node *top, uint64_t key) {
        Node *edges[2] = {header_, header_}; // of the trees of greater and of lesser keys
        while (key != top->key) {
            const bool right = key > top->key;
            Node *next = top->child(right);
            if (next != nullptr && key != next->key && (key > next->key) == right) {
                worker_.store(top->child(right), next->child(!right));
                worker_.store(next->child(!right), top);
                top = std::exchange(next, next->child(right));
            }
            if (next == nullptr) {
                break;
            }
            worker_.store(edges[right]->child(right), top);
            edges[right] = std::exchange(top, next);
        }
        worker_.store(edges[1]->right, top->left);
        worker_.store(edges[0]->left, top->right);
        worker_.store(top->left, header_->right);
        worker_.store(top->right, header_->left);
        return top;
    }

    void insert(uint64_t key) {
        Payload *payload = roots_.hold(2, make_payload(3, key));
        Node *node = make_node(nullptr, nullptr, payload, key);
        if (top_ != nullptr) {
            Node *neighbour = splay(top_, key);
            const bool right = key > neighbour->key;
            worker_.store(node->child(right), neighbour->child(right));
            worker_.store(node->child(!right), neighbour);
            worker_.store(neighbour->child(right), nullptr);
        }
        top_ = roots_.hold(1, node);
    }

    uint64_t remove_near(uint64_t key) {
        Node *removed = splay(top_, key);
        Node *top = removed->right;
        if (removed->left != nullptr) {
            top = splay(removed->left, removed->key);
            worker_.store(top->right, removed->right);
        }
        top_ = roots_.hold(1, top);
        const char *text = removed->payload->left->right->left->text;
        const uint64_t read = removed->key + static_cast<uint64_t>(text[0]);
        if constexpr (Memory::frees) {
            drop(removed->payload);
            worker_.free(removed);
        }
        return read;
    }

    Worker<Memory> &worker_;
    Roots<Memory, 3> roots_;
    Random random_;
    Node *header_ = nullptr;
    Node *top_ = nullptr;
};

// Nested lists of quoted strings: most are words, some are lines, and a few are pages.
void write_list(std::string &source, Random &random, int depth) {
    source += '[';
    for (size_t items = 4 + random.below(8); items > 0; --items) {
        if (depth > 0 && random.below(3) != 0) {
            write_list(source, random, depth - 1);
            continue;
        }
        const size_t kind = random.below(1000);
        const size_t length = 1 + random.below(kind < 850 ? 16 : kind < 998 ? 200 : 8000);
        source.append(1, '"').append(length, static_cast<char>('a' + kind % 26)).append(1, '"');
    }
    source += ']';
}

// Parses documents into trees, and keeps the latest few.
template <class Memory>
class Documents {
public:
    explicit Documents(Worker<Memory> &worker) : worker_(worker) {}

    uint64_t run(Trial &trial) {
        worker_.template declare<Item>();
        Random random;
        std::vector<std::string> sources(16);
        for (std::string &source : sources) {
            write_list(source, random, 4);
        }
        const size_t kept = trial.scaled(256);
        Roots<Memory, 1> roots(worker_);
        auto *latest = roots.hold(0, worker_.template make_slots<Item>(kept));
        const auto parse_any = [&] {
            rest_ = sources[random.below(sources.size())];
            return parse();
        };
        for (size_t i = 0; i < kept; ++i) {
            worker_.store(latest[i], parse_any());
        }

        uint64_t checksum = 0;
        trial.start();
        for (size_t i = trial.churned(4000); i > 0; --i) {
            checksum = checksum * 31 + read_and_drop(latest[i % kept]);
            worker_.store(latest[i % kept], parse_any());
        }
        trial.stop();
        return checksum;
    }

private:
    struct Item {
        Slot<Memory, Item> first_child, next;
        Slot<Memory, char> text;
        size_t length;
        using Layout = tactus::Layout<Item, &Item::first_child, &Item::next, &Item::text>;
    };

    Item *parse() {
        worker_.template tick<32>();
        Roots<Memory, 1> roots(worker_);
        if (rest_.front() == '"') {
            const size_t length = rest_.find('"', 1) - 1;
            char *text = roots.hold(0, worker_.make_bytes(length));
            rest_.copy(text, length, 1);
            rest_.remove_prefix(length + 2);
            return worker_.template make<Item>(nullptr, nullptr, text, length);
        }
        Item *list = roots.hold(0, worker_.template make<Item>(nullptr, nullptr, nullptr, 0U));
        rest_.remove_prefix(1);
        for (auto *link = &list->first_child; rest_.front() != ']'; link = &(*link)->next) {
            worker_.store(*link, parse());
        }
        rest_.remove_prefix(1);
        return list;
    }

    uint64_t read_and_drop(Item *item) {
        uint64_t sum = 0;
        while (item != nullptr) {
            worker_.template tick<32>();
            if (item->text != nullptr) {
                sum += item->length * static_cast<uint64_t>(item->text[item->length - 1]);
                worker_.free(item->text);
            } else {
                sum += read_and_drop(item->first_child);
            }
            worker_.free(std::exchange(item, item->next));
        }
        return sum;
    }

    Worker<Memory> &worker_;
    std::string_view rest_;
};

// A simulation at 120 Hz that offers the collector the rest of each frame. Its wall time is that of
// the frames' own work; its CPU time includes what the collector did in the rest.
template <class Memory>
class Frames {
public:
    explicit Frames(Worker<Memory> &worker) : worker_(worker) {}

    uint64_t run(Trial &trial) {
        worker_.template declare<Point>();
        const size_t bodies = trial.scaled(100'000);
        Roots<Memory, 1> roots(worker_);
        auto *trails = roots.hold(0, worker_.template make_slots<Point>(bodies));
        for (size_t i = 0; i < bodies; ++i) {
            worker_.store(trails[i], plot(i));
        }

        constexpr uint64_t frame_ns = 1'000'000'000 / 120;
        constexpr uint64_t margin_ns = 300'000; // for waking up
        uint64_t checksum = 0;
        double missed = 0;
        size_t body = 0;
        trial.start();
        uint64_t frame_end = now_ns();
        for (size_t frame = trial.churned(360); frame > 0; --frame) {
            frame_end += frame_ns;
            for (size_t moved = 0; moved < bodies / 20; ++moved) {
                body = (body + 7919) % bodies;
                const uint64_t end = follow_and_drop(trails[body]);
                worker_.store(trails[body], plot(end));
                checksum += end;
                worker_.template tick<8>();
            }
            worker_.meter().read();
            worker_.idle_until(frame_end - margin_ns);
            if (const uint64_t now = now_ns(); now > frame_end) {
                missed += static_cast<double>((now - frame_end) / frame_ns + 1); // NOLINT: whole
                frame_end = now;
            }
            worker_.meter().resume();
        }
        trial.stop();
        trial.row().set("missed_frames", missed);
        return checksum;
    }

private:
    struct Point {
        Slot<Memory, Point> previous;
        uint64_t x, y, z;
        using Layout = tactus::Layout<Point, &Point::previous>;
    };

    Point *plot(uint64_t start) {
        Roots<Memory, 1> roots(worker_);
        Point *last = nullptr;
        for (uint64_t i = 0; i < 16; ++i) {
            last = roots.hold(0, worker_.template make<Point>(last, start + i, start ^ i, i));
        }
        return last;
    }

    uint64_t follow_and_drop(Point *point) {
        uint64_t sum = 0;
        while (point != nullptr) {
            sum += point->x * 3 + point->y + point->z;
            worker_.free(std::exchange(point, point->previous));
        }
        return sum;
    }

    Worker<Memory> &worker_;
};

} // namespace

void run_splay(Trial &trial) {
    run_on_collector<false>(trial, 108, [&](auto &worker) { return Splay(worker).run(trial); });
}

void run_documents(Trial &trial) {
    run_on_collector<false>(trial, 330, [&](auto &worker) { return Documents(worker).run(trial); });
}

void run_frames(Trial &trial) {
    run_on_collector<false>(trial, 124, [&](auto &worker) { return Frames(worker).run(trial); });
}

} // namespace tactus::bench
