// Tracing. Each thread that marks has a Marker; they meet only in the work pool.
#pragma once

#include "gc/mark/cards.hpp"
#include "gc/mark/locality.hpp"
#include "gc/mark/pipeline.hpp"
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
struct Stream;
enum class Heading : uint8_t;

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

    struct Walk;

    size_t trace(size_t work);
    template <bool solo, bool seeks_neighbours>
    size_t trace(size_t work);
    template <bool solo>
    const Type *mark(const MarkView &view, Located located);
    void follow(const MarkView &view, Offset object, const Type &type, Heading heading, Walk &walk);
    void call_out(Walk &walk, const auto &function);
    [[nodiscard]] bool may_trace(const Type &type) const {
        return !type.needs_pause || audience_ == Audience::increments;
    }
    [[nodiscard]] bool can_mark_leaves() const {
        return !tracing_.solo && !tracing_.distrusts_slots;
    }
    Stream stream_by_callback(const MarkView &view, Offset object, Course course, const Type &type);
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
    size_t deferred_count_ = 0, deferrals_ = 0;
    Item previous_ = Item::object(0);
    Locality locality_;
    Pipeline pipeline_;
    std::array<Item, packet_items> deferred_;
    std::array<Item, stack_items> stack_;
};

} // namespace tactus::gc
