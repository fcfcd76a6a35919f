#include "gc/mark/marker.hpp"

#include "gc/mark/sift.hpp"
#include "gc/mark/slots.hpp"
#include "gc/mark/stream.hpp"

#include <utility>

namespace tactus::gc {

namespace {

// An object this close to the previous one is in the cache or on its way there.
constexpr uint64_t near_words = 1024 / word_bytes;

// The part of an object that is prefetched, which usually has its slots.
constexpr size_t leading_bytes = 40;

constexpr size_t few_items = 4;

// A first touch of the ephemeron table is a page fault, so look at the clock sooner.
constexpr size_t solo_work_per_object = 4;

// Streaming may go through a thousand objects before it returns.
constexpr size_t least_streaming_work = 64;

} // namespace

void Marker::visit(const void *reference) {
    if (tracing_.space.contains(reference)) {
        push(Item::object(tracing_.space.offset_of(reference)));
    }
}

void Marker::push(Item item) {
    make_room(1);
    stack_[depth_++] = item;
}

void Marker::make_room(size_t items) {
    hold();
    if (depth_ + items > stack_items) {
        share_oldest(std::min(depth_, std::max(items, 4 * packet_items)));
    }
}

void Marker::hold() {
    if (!holds_work_) {
        holds_work_ = true;
        tracing_.pool.hold();
    }
}

// The oldest entries lead to the most work, so they are the ones worth handing over.
void Marker::share_oldest(size_t count) {
    tracing_.pool.publish({stack_.data(), count}, Audience::anyone);
    std::copy(stack_.data() + count, stack_.data() + depth_, stack_.data());
    depth_ -= count;
}

void Marker::defer(Item item) {
    if (deferred_count_ == deferred_.size()) {
        tracing_.pool.publish({deferred_.data(), std::exchange(deferred_count_, 0)},
                              Audience::increments);
    }
    deferred_[deferred_count_++] = item;
    ++deferrals_;
}

void Marker::flush() {
    while (distant_count_ != 0) {
        push(distant_[--distant_count_]);
    }
    for (; queued_ != 0; --queued_) {
        push(queue_[queue_head_++ % queue_items].item);
    }
    share_oldest(depth_);
    tracing_.pool.publish({deferred_.data(), std::exchange(deferred_count_, 0)},
                          Audience::increments);
    if (std::exchange(holds_work_, false)) {
        tracing_.pool.release();
    }
}

bool Marker::refill() {
    WorkPool &pool = tracing_.pool;
    depth_ = pool.take(audience_, stack_.data());
    if (depth_ == 0 && audience_ != Audience::anyone) {
        depth_ = pool.take(Audience::anyone, stack_.data());
    }
    if (depth_ == 0) {
        flush();
    } else if (std::exchange(holds_work_, true)) {
        pool.release(); // one hold is enough
    }
    return depth_ != 0;
}

void Marker::take_grey() {
    make_room(WorkPool::most_grey_per_block);
    depth_ += tracing_.pool.take_grey(stack_.data() + depth_);
}

size_t Marker::run(size_t work) {
    if (depth_ + distant_count_ + queued_ == 0 && !refill()) {
        return 0;
    }
    if (tracing_.solo) {
        return trace<true>(divide_up(work, solo_work_per_object)) * solo_work_per_object;
    }
    const size_t done = trace<false>(work);
    if (depth_ > 1 && !tracing_.pool.has(Audience::anyone)) {
        share_oldest(std::min(depth_ / 2, packet_items));
    }
    return done;
}

// Queues those of the items that need tracing, and returns their number.
[[gnu::noinline]] size_t Marker::fetch(std::span<Item> items, size_t queue_tail) {
    const Marks marks = tracing_.space.marks();
    const char *const base = tracing_.space.base();
    // With so few there is time to spare, and waiting for the marks first would double it.
    if (items.size() <= few_items) {
        for (const Item item : items) {
            __builtin_prefetch(base + item.first_offset());
        }
    }

    const bool marks_leaves = can_mark_leaves();
    std::array<const char *, batch_items> starts;
    size_t count = 0;
    for (const Item item : items.first(keep_unmarked(marks, items))) {
        const Offset object = item.first_offset();
        if (marks_leaves && marks.has_only_leaves(block_of(object))) {
            marks.set(object, marks.epoch());
        } else {
            queue_[(queue_tail + count) % queue_items] = {item, Heading::unknown};
            starts[count++] =
                base + object - size_t{marks.has_headers(block_of(object))} * header_bytes;
        }
    }
    for (const char *start : std::span(starts).first(count)) {
        __builtin_prefetch(start);
        __builtin_prefetch(start + leading_bytes - 1);
    }
    return count;
}

// What each step of tracing changes. It is a local, because a store to a mark byte could alias any
// member.
struct Marker::Walk {
    Item *top;
    uint64_t previous;
    size_t done = 0;
    size_t neighbours = long_course; // traced since the last jump, not counting its target
};

// For a function that uses the stack through depth_.
[[gnu::always_inline]] inline void Marker::call_out(Walk &walk, const auto &function) {
    depth_ = static_cast<size_t>(walk.top - stack_.data());
    function();
    walk.top = stack_.data() + depth_;
}

// Depth-first order is fastest over objects that lie in the order they were made. References that
// lead far away are instead gathered, and fetched a batch at a time.
template <bool solo>
size_t Marker::trace(size_t work) {
    const Space &space = tracing_.space;
    const MarkView view{reinterpret_cast<uintptr_t>(space.base()), space.capacity(), space.marks(),
                        tracing_.tagging};
    const bool distrusts_slots = tracing_.distrusts_slots;
    const bool may_stream = !solo && !distrusts_slots && work >= least_streaming_work;
    Item *const bottom = stack_.data();
    Walk walk{bottom + depth_, previous_.bits()};
    Item *&top = walk.top;
    size_t distant = distant_count_, queued = queued_, queue_head = queue_head_;

    while (walk.done < work) {
        const bool is_near =
            top != bottom && top[-1].bits() - walk.previous + near_words <= 2 * near_words;
        Item item{};
        Heading heading = Heading::unknown;
        if (is_near) {
            item = *--top;
            heading = item.bits() > walk.previous ? Heading::up : Heading::down;
            // A jump fetched only its target. Fetch the cluster around that during other work.
            if (walk.neighbours == 0 && queued != 0 && queued < queue_items - batch_items) {
                view.prefetch_cluster(item.first_offset(), heading);
                queue_[(queue_head + queued++) % queue_items] = {item, heading};
                continue;
            }
            ++walk.neighbours;
        } else if (queued > batch_items || (top == bottom && queued != 0)) {
            --queued;
            const Queued next = queue_[queue_head++ % queue_items];
            item = next.item;
            heading = next.heading;
            walk.neighbours = heading == Heading::unknown ? 0 : 1;
        } else if (top != bottom && top[-1].slice() != 0) [[unlikely]] {
            item = *--top;
            const Type &type = space.type_of(item.offset());
            call_out(walk, [&] { walk.done += 1 + trace_slice(item, type); });
            continue;
        } else if (top != bottom && distant != batch_items) {
            distant_[distant++] = *--top;
            continue;
        } else if (distant != 0) {
            const size_t fetched = fetch({distant_.data(), distant}, queue_head + queued);
            queued += fetched;
            walk.done += std::exchange(distant, 0) - fetched;
            continue;
        } else {
            break;
        }

        ++walk.done;
        walk.previous = item.bits();
        if (const Type *type = mark<solo>(view, item.first_offset(), distrusts_slots)) {
            follow(view, item, *type, may_stream ? heading : Heading::unknown, walk);
        }
    }
    depth_ = static_cast<size_t>(top - bottom);
    distant_count_ = distant;
    queued_ = queued;
    queue_head_ = queue_head;
    previous_ = Item::object(walk.previous * word_bytes);
    return std::max<size_t>(walk.done, 1);
}

// Returns the object's type if its references are yet to be followed.
template <bool solo>
[[gnu::always_inline]] inline const Type *Marker::mark(const MarkView &view, Offset object,
                                                       bool distrusts_slots) {
    const Space &space = tracing_.space;
    const Block block = block_of(object);
    uint8_t &byte = view.marks.byte(object);
    if (view.marks.has_epoch(byte) ||
        (distrusts_slots && space.find_object(space.base() + object) != object)) {
        return nullptr;
    }
    if (const BlockState state = view.marks.state(block); state != BlockState::touched) {
        if (state == BlockState::newborn) {
            return nullptr;
        }
        view.marks.set_state(block, BlockState::touched);
    }
    if constexpr (solo) {
        tracing_.waiting.wake(object);
    }
    if (view.marks.has_only_leaves(block)) {
        store_relaxed(byte, view.marks.epoch());
        return nullptr;
    }
    const Type &type = space.type_of(object);
    if (may_trace(type)) { // or else the increment that takes it over would pass it by
        store_relaxed(byte, view.marks.epoch());
    }
    return &type;
}

// Pushes the object's references. Streaming goes on through those of them that share its block.
[[gnu::always_inline]] inline void Marker::follow(const MarkView &view, Item item, const Type &type,
                                                  Heading heading, Walk &walk) {
    const Offset object = item.first_offset();
    if (type.loader != nullptr && !tracing_.space.is_marked(type.loader)) [[unlikely]] {
        call_out(walk, [&] { visit(type.loader); });
    }
    const Course course{heading, walk.neighbours};
    const bool streams = heading != Heading::unknown && !view.marks.has_headers(block_of(object));
    if (type.shape == Shape::callback && streams && may_trace(type) && type.can_be_hot() &&
        !load_relaxed(type.has_long_traces)) {
        call_out(walk, [&] {
            const size_t work = stream_by_callback(view, object, course, type);
            walk.done += work;
            walk.neighbours += work;
        });
        walk.previous = previous_.bits();
    } else if (type.shape != Shape::simple) {
        call_out(walk, [&] { walk.done += trace_slice(item, type); });
    } else if (type.slot_words != 0) {
        if (walk.top > stack_.data() + (stack_items - stream_items)) [[unlikely]] {
            call_out(walk, [&] { make_room(stream_items); });
        }
        if (streams) {
            const Stream stream = stream_block(view, object, course, type, walk.top);
            walk = {stream.top, Item::object(stream.last).bits(), walk.done + stream.work,
                    walk.neighbours + stream.work};
        } else {
            const auto push = [&](Offset target) { view.push(target, walk.top); };
            push(AnySlots(type).visit_all_but_nearest<Heading::down>(view, object, push));
        }
    }
}

size_t Marker::stream_by_callback(const MarkView &view, Offset object, Course course,
                                  const Type &type) {
    make_room(stream_items);
    CallbackSlots slots(type, tracing_.tagging, tracing_.cards);
    const Stream stream =
        stream_block_of<CallbackSlots &>(view, object, course, slots, stack_.data() + depth_);
    depth_ = static_cast<size_t>(stream.top - stack_.data());
    previous_ = Item::object(stream.last);
    if (!slots.was_too_long()) {
        return stream.work;
    }
    store_relaxed(type.has_long_traces, true);
    return stream.work + trace_slice(previous_, type);
}

size_t Marker::push_slots(Offset object, const Type &type, size_t first, size_t end) {
    make_room(end - first);
    const Space &space = tracing_.space;
    const auto base = reinterpret_cast<uintptr_t>(space.base());
    const size_t capacity = space.capacity();
    const tactus_tagging tagging = tracing_.tagging;
    Item *top = stack_.data() + depth_;
    visit_slots(space.base() + object, type, first, end, tagging,
                [&](const void *reference, size_t) {
                    const Offset target = reinterpret_cast<uintptr_t>(reference) - base;
                    if (target < capacity) {
                        *top++ = Item::object(target);
                    }
                });
    const size_t depth_before = std::exchange(depth_, static_cast<size_t>(top - stack_.data()));
    return (end - first + mark_pushed_leaves(depth_before)) / 4;
}

size_t Marker::mark_pushed_leaves(size_t depth_before) {
    const auto pushed = std::span(stack_).first(depth_).subspan(std::min(depth_before, depth_));
    const size_t marked =
        can_mark_leaves() ? mark_neighbouring_leaves(tracing_.space.marks(), pushed) : 0;
    std::shift_left(pushed.begin(), pushed.end(), static_cast<ptrdiff_t>(marked));
    depth_ -= marked;
    return marked;
}

size_t Marker::trace_slice(Item item, const Type &type) {
    const Space &space = tracing_.space;
    char *object = space.base() + item.offset();
    const size_t slice = item.slice();
    if (!may_trace(type)) {
        defer(item);
        return 0;
    }

    switch (type.shape) {
    case Shape::simple:
    case Shape::layout: {
        const size_t length = type.element_slots.empty() ? 0 : space.length_of(item.offset());
        const size_t count = slot_count(type, length);
        const size_t first = slice * slice_slots;
        const size_t end = std::min(count, first + slice_slots);
        if (end < count) {
            push(item.with_slice(slice + 1)); // beneath the children, so the stack stays short
        }
        return push_slots(item.offset(), type, first, end);
    }
    case Shape::callback: {
        tracing_.cards.note_callback(object, type);
        hold();
        const size_t depth_before = depth_;
        size_t visited = 0;
        const auto count_and_visit = [&](const void *reference) {
            ++visited;
            if (space.contains(reference)) {
                if (depth_ == stack_items) [[unlikely]] {
                    make_room(1);
                }
                stack_[depth_++] = Item::object(space.offset_of(reference));
            }
        };
        if (!visit_by_callback(object, type, slice, tracing_.tagging, count_and_visit)) {
            return visited / 2;
        }
        mark_pushed_leaves(depth_before);
        push(item.with_slice(slice + 1));
        std::swap(stack_[std::min(depth_before, depth_ - 1)], stack_[depth_ - 1]);
        return slice_slots / 4 + visited / 2; // a slice can be long and report nothing
    }
    case Shape::reference: {
        auto &ref = *reinterpret_cast<tactus_ref *>(object);
        visit(load_acquire(ref.next_queued));
        if (ref.kind == TACTUS_REF_SOFT && load_relaxed(ref.age) < tracing_.soft_age_limit) {
            visit(ref.target);
        }
        return 0;
    }
    case Shape::ephemeron:
        trace_ephemeron(*reinterpret_cast<tactus_ephemeron *>(object));
        return 1;
    }
    return 0;
}

void Marker::trace_ephemeron(tactus_ephemeron &ephemeron) {
    if (tracing_.space.is_marked(ephemeron.key)) {
        visit(load_acquire(ephemeron.value));
    } else if (tracing_.solo && ephemeron.next_waiting == nullptr) {
        tracing_.waiting.add(ephemeron, tracing_.space.offset_of(ephemeron.key));
    }
}

} // namespace tactus::gc
