#include "tests/gc/fixture.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace gc_test {
namespace {

template <class T>
T *allocated(void *object) {
    if (object == nullptr) {
        throw std::runtime_error("the heap is full");
    }
    return static_cast<T *>(object);
}

constexpr size_t node_slots[] = {offsetof(Node, next), offsetof(Node, other)};
constexpr size_t only_slot[] = {0};

} // namespace

TestHeap::TestHeap(const Adjust &adjust) {
    tactus_config config = tactus_config_default();
    config.max_bytes = 32 * MiB;
    config.gc_threads = 1;
    config.clock = {[](void *data) {
                        auto &time = *static_cast<VirtualClock *>(data);
                        return time.now_ns.fetch_add(time.ns_per_reading,
                                                     std::memory_order_relaxed);
                    },
                    &clock};
    config.misuse_data = &misuses_;
    config.on_misuse = [](const char *message, void *data) {
        static_cast<std::string *>(data)->append(message).append("\n");
    };
    events.watch(config);
    if (adjust) {
        adjust(config);
    }
    tactus_error error{};
    heap = tactus_heap_create(&config, &error);
    if (heap == nullptr) {
        throw std::runtime_error(error.message);
    }
    mutator = tactus_attach(heap, "main");

    tactus_type_spec spec = node_spec("Node");
    node_type = type(spec);
    spec = node_spec("Watched");
    spec.destroy = mark_destroyed;
    watched_type = type(spec);

    spec = {};
    spec.name = "Bytes";
    spec.element_size = 1;
    bytes_type = type(spec);
    spec.name = "Array";
    spec.element_size = sizeof(void *);
    spec.element_layout = {only_slot, 1, nullptr, 0};
    array_type = type(spec);
}

TestHeap::~TestHeap() {
    subscriptions_.clear(); // the locals that they use may be gone
    destroy();
    BOOST_TEST(misuses_ == "");
    BOOST_TEST(events.first_violation() == "");
}

void TestHeap::destroy() {
    if (heap != nullptr) {
        tactus_heap_destroy(std::exchange(heap, nullptr));
    }
}

tactus_type_spec TestHeap::node_spec(const char *name) {
    tactus_type_spec spec{};
    spec.name = name;
    spec.size = sizeof(Node);
    spec.layout = {node_slots, std::size(node_slots), nullptr, 0};
    return spec;
}

tactus_type *TestHeap::type(const tactus_type_spec &spec) {
    tactus_error error{};
    tactus_type *made = tactus_type_create(mutator, &spec, &error);
    if (made == nullptr) {
        throw std::runtime_error(error.message);
    }
    return made;
}

Node *TestHeap::node(uint64_t value) {
    auto *made = allocated<Node>(tactus_alloc(mutator, node_type));
    made->value = value;
    return made;
}

Watched TestHeap::watched(tactus_type *of) {
    auto *made = allocated<Node>(tactus_alloc(mutator, of != nullptr ? of : watched_type));
    made->destroyed = flags_.emplace_back(std::make_unique<bool>(false)).get();
    return {made, made->destroyed};
}

void **TestHeap::array(size_t length) {
    return allocated<void *>(tactus_alloc_array(mutator, array_type, length));
}

Node *TestHeap::list(size_t length) {
    Local<Node> head(mutator);
    for (size_t value = 0; value < length; ++value) {
        Node *first = node(value);
        store(&first->next, *head);
        *head = first;
    }
    return *head;
}

void TestHeap::make_garbage(size_t bytes) {
    for (size_t made = 0; made < bytes; made += sizeof(Node)) {
        node(~uint64_t{0});
    }
}

void TestHeap::step_until(tactus_phase phase) {
    while (stats().phase != phase) {
        if (!tactus_step(mutator, 1) && phase != TACTUS_PHASE_IDLE) {
            throw std::runtime_error("the cycle ended without pausing in that phase");
        }
    }
}

size_t TestHeap::finish_cycle(size_t work_per_step) {
    size_t steps = 0;
    for (; stats().phase != TACTUS_PHASE_IDLE; ++steps) {
        tactus_step(mutator, work_per_step);
    }
    return steps;
}

size_t TestHeap::run_cycle(size_t work_per_step) {
    finish_cycle(work_per_step);
    tactus_step(mutator, work_per_step);
    return 1 + finish_cycle(work_per_step);
}

std::string TestHeap::take_misuses() { return std::exchange(misuses_, {}); }

bool is_intact_list(const Node *head, size_t length) {
    while (head != nullptr && length > 0 && head->value == length - 1) {
        head = head->next;
        --length;
    }
    return head == nullptr && length == 0;
}

void mark_destroyed(void *node, void *) {
    bool &destroyed = *static_cast<Node *>(node)->destroyed;
    if (std::exchange(destroyed, true)) {
        BOOST_ERROR("a destructor ran twice");
    }
}

uint64_t from_environment(const char *name, uint64_t otherwise) {
    const char *text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : otherwise;
}

int exit_code_of(const std::function<int()> &body) {
    const pid_t child = fork();
    if (child == 0) {
        // Boost.Test would catch these, and go on to run the other tests in the child too.
        for (const int signal : {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
            std::signal(signal, SIG_DFL);
        }
        alarm(120);
        _exit([&]() noexcept { return body(); }());
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
               ? WEXITSTATUS(status)
               : -1;
}

boost::unit_test::precondition only_if(bool condition, const char *otherwise) {
    return boost::unit_test::precondition([=](boost::unit_test::test_unit_id) {
        boost::test_tools::assertion_result result = condition;
        result.message() << otherwise;
        return result;
    });
}

} // namespace gc_test
