// Tracing. Each thread that marks has a Marker; they meet only in the work pool.
#pragma once

#include "gc/mark/cards.hpp"
#include "gc/mark/work_pool.hpp"
#include "gc/refs/objects.hpp"

namespace tactus::gc {

// What all markers share. It changes only in a pause, while the pool is drained.
struct Tracing {
    const Space &space;
    WorkPool &pool;
    tactus_tagging tagging;
    Cards cards;
    WaitingEphemerons waiting;
    uint32_t soft_age_limit = 0; // younger soft references are strong

    // Set for the end of marking, when the leader of each pause marks alone and wakes ephemerons.
    bool solo = false;

    // The verifier found a dangling reference and the embedder chose to go on.
    bool distrusts_slots = false;
};

struct MarkView;
struct Course;

// Objects that were made after their parent lie above it, the first slot's nearest. Those made
// before it lie below, the last slot's nearest. Taking the nearest first reads memory in order.
enum class Heading : uint8_t { unknown, down, up };

class Marker {
public:
    // Items for `Audience::increments` are traced only by a marker that runs in pauses.
    Marker(Tracing &tracing, Audience audience) : tracing_(tracing), audience_(audience) {}

    void visit(const void *reference);

    // Marks the value if the key is marked; otherwise, once marking is solo, waits for the key.
    void trace_ephemeron(tactus_ephemeron &ephemeron);

    // Does about `work` units, a unit being one reference followed. Returns how many it did: 0
    // when neither it nor the pool has any.
    size_t run(size_t work);

    // These take up the references of an object that is marked already, and return the work that it
    // took: one slice, with the next to follow, or the slots numbered [first, end).
    size_t trace_slice(Item item, const Type &type);
    size_t push_slots(Offset object, const Type &type, size_t first, size_t end);

    // Takes over the grey objects of one block.
    void take_grey();

    // How many objects it has left to the increments since the last call.
    size_t take_deferrals() { return std::exchange(deferrals_, 0); }

    // Publishes all that it holds, so that it can stop.
    void flush();

private:
    static constexpr size_t stack_items = 2048;
    static constexpr size_t batch_items = 64; // more cache misses than a core overlaps
    static constexpr size_t queue_items = 4 * batch_items;

    struct Walk;
    struct Queued {
        Item item;
        Heading heading;
    };

    template <bool solo>
    size_t trace(size_t work);
    template <bool solo>
    const Type *mark(const MarkView &view, Offset object, bool distrusts_slots);
    void follow(const MarkView &view, Item item, const Type &type, Heading heading, Walk &walk);
    void call_out(Walk &walk, const auto &function);
    [[nodiscard]] bool may_trace(const Type &type) const {
        return !type.needs_pause || audience_ == Audience::increments;
    }
    [[nodiscard]] bool can_mark_leaves() const {
        return !tracing_.solo && !tracing_.distrusts_slots;
    }
    size_t fetch(std::span<Item> items, size_t queue_tail);
    size_t stream_by_callback(const MarkView &view, Offset object, Course course, const Type &type);
    size_t mark_pushed_leaves(size_t depth_before);
    void defer(Item item);
    void push(Item item);
    void make_room(size_t items);
    void share_oldest(size_t count);
    void hold();
    bool refill();

    Tracing &tracing_;
    Audience audience_;
    bool holds_work_ = false;
    size_t depth_ = 0;
    size_t distant_count_ = 0, queued_ = 0, queue_head_ = 0;
    size_t deferred_count_ = 0, deferrals_ = 0;
    Item previous_ = Item::object(0);
    std::array<Item, batch_items> distant_;
    std::array<Queued, queue_items> queue_; // unmarked, and on their way to the cache
    std::array<Item, packet_items> deferred_;
    std::array<Item, stack_items> stack_;
};

} // namespace tactus::gc
