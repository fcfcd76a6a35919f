// A heap for one test: on a virtual clock, with a few types, and watched for misuse and disorder.
#pragma once

#include "tests/gc/event_order.hpp"

#include <tactus/gc.h>
#include <tactus/hook.hpp>

#include <boost/test/unit_test.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace gc_test {

inline constexpr size_t KiB = 1024, MiB = KiB * KiB;
inline constexpr uint64_t us = 1000, ms = 1000 * us;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

struct Node {
    Node *next;
    void *other;
    uint64_t value;
    bool *destroyed; // used by watched nodes only
};

// A node that knows when the collector has destroyed it. Holding one does not keep it alive.
struct Watched {
    Node *node;
    const bool *flag;
    [[nodiscard]] bool dead() const { return *flag; }
};

// Time passes only when it is read or a test moves it.
struct VirtualClock {
    std::atomic<uint64_t> now_ns = 1000 * ms;
    std::atomic<uint64_t> ns_per_reading = 5 * us;
};

// Slots that are roots while this object exists.
template <class T, size_t Count = 1>
class Local {
public:
    explicit Local(tactus_mutator *mutator, T *first = nullptr) : mutator_(mutator), slots_{first} {
        tactus_scope_open(mutator, &scope_, slots_, Count, TACTUS_SLOT_PLAIN);
    }
    Local(const Local &) = delete;
    Local &operator=(const Local &) = delete;
    ~Local() { tactus_scope_close(mutator_, &scope_); }

    T *&operator[](size_t index) { return slots_[index]; }
    T *&operator*() { return slots_[0]; }
    T *operator->() { return slots_[0]; }

private:
    tactus_mutator *mutator_;
    tactus_scope scope_{};
    T *slots_[Count];
};

class TestHeap {
public:
    using Adjust = std::function<void(tactus_config &)>;

    // 32 MiB and no background marker, unless adjusted. The calling thread is attached.
    explicit TestHeap(const Adjust &adjust = nullptr);
    TestHeap(const TestHeap &) = delete;
    TestHeap &operator=(const TestHeap &) = delete;
    ~TestHeap();
    void destroy();

    static tactus_type_spec node_spec(const char *name);
    tactus_type *type(const tactus_type_spec &spec);

    // These fail the test when the heap is full.
    Node *node(uint64_t value = 0);
    Watched watched(tactus_type *of = nullptr);
    void **array(size_t length);
    Node *list(size_t length); // holds the values length - 1 down to 0
    void make_garbage(size_t bytes);

    void store(void *slot, const void *value) { tactus_store(mutator, slot, value); }
    void collect() { tactus_collect(mutator); }
    void step_until(tactus_phase phase);
    size_t finish_cycle(size_t work_per_step = 1000); // returns the steps taken
    size_t run_cycle(size_t work_per_step = 1000);
    [[nodiscard]] tactus_stats stats() const { return tactus_heap_stats(heap); }

    // The misuses reported so far, one a line. Any that a test does not take fails it.
    std::string take_misuses();

    template <class Payload, class Callback>
    void on(Callback callback) {
        subscriptions_.push_back(
            tactus::subscribe<Payload>(tactus_heap_hooks(heap), std::move(callback)));
    }

    // Copies of the payloads from now on; their pointers dangle.
    template <class Payload>
    const std::vector<Payload> &record() {
        auto payloads = std::make_shared<std::vector<Payload>>();
        on<Payload>([payloads](const Payload &payload) { payloads->push_back(payload); });
        return *payloads;
    }

    VirtualClock clock;
    EventOrder events;
    tactus_heap *heap;
    tactus_mutator *mutator;
    tactus_type *node_type, *watched_type, *array_type, *bytes_type;

private:
    std::string misuses_;
    std::vector<std::unique_ptr<bool>> flags_;
    std::vector<tactus::Subscription> subscriptions_;
};

inline uintptr_t word(const void *object) { return reinterpret_cast<uintptr_t>(object); }
bool is_intact_list(const Node *head, size_t length);
void mark_destroyed(void *node, void *data);

uint64_t from_environment(const char *name, uint64_t otherwise);

// Runs `body` in a forked process, where it must not use Boost.Test. Returns -1 if that is killed.
int exit_code_of(const std::function<int()> &body);

// A decorator for tests that cannot run in every build, which then report a skip.
boost::unit_test::precondition only_if(bool condition, const char *otherwise);

} // namespace gc_test
