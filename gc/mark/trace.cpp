// A marker's main loop: which object to take next, and what to do with it.
#include "gc/mark/marker.hpp"
#include "gc/mark/stream.hpp"

namespace tactus::gc {

namespace {

// An object this close to the previous one is in the cache or on its way there.
constexpr uint64_t near_words = 1024 / word_bytes;

// A first touch of the ephemeron table is a page fault, so look at the clock sooner.
constexpr size_t solo_work_per_object = 4;

// Streaming may go through a thousand objects before it returns.
constexpr size_t least_streaming_work = 64;

// Longer arrays are traced in slices, which cost more to set up.
constexpr size_t short_array_length = 64;

} // namespace

// What each step of tracing changes. It is a local, because a store to a mark byte could alias any
// member.
struct Marker::Walk {
    Item *const bottom;
    Item *top;
    Item previous; // the last object whose references were followed
    size_t done = 0;
    size_t neighbours = long_course; // since the last jump
    size_t followed = 0, followed_in_order = 0;

    [[nodiscard]] bool is_empty() const { return top == bottom; }
    [[nodiscard]] bool has_slice_on_top() const { return !is_empty() && top[-1].slice() != 0; }
    [[nodiscard]] bool has_neighbour_on_top() const {
        return !is_empty() && top[-1].bits() - previous.bits() + near_words <= 2 * near_words;
    }

    void note(const Stream &stream) {
        top = stream.top;
        previous = Item::object(stream.last);
        done += stream.work;
        neighbours += stream.work;
        followed += stream.work;
        followed_in_order += neighbours >= long_course ? stream.work : 0;
    }
};

size_t Marker::trace(size_t work) {
    if (tracing_.solo) {
        return trace<true, true>(divide_up(work, solo_work_per_object)) * solo_work_per_object;
    }
    return locality_.is_worth_seeking() ? trace<false, true>(work) : trace<false, false>(work);
}

// For a function that uses the stack through depth_.
[[gnu::always_inline]] inline void Marker::call_out(Walk &walk, const auto &function) {
    depth_ = static_cast<size_t>(walk.top - walk.bottom);
    function();
    walk.top = walk.bottom + depth_;
}

// Depth-first order is fastest over objects that lie in the order they were made. All others go
// through the pipeline.
template <bool solo, bool seeks_neighbours>
size_t Marker::trace(size_t work) {
    const Space &space = tracing_.space;
    const MarkView view{reinterpret_cast<uintptr_t>(space.base()), space.capacity(), space.marks(),
                        tracing_.tagging};
    const bool may_stream = !solo && !tracing_.distrusts_slots && work >= least_streaming_work;
    Walk walk{stack_.data(), stack_.data() + depth_, previous_};
    const auto has_neighbour = [&] { return seeks_neighbours && walk.has_neighbour_on_top(); };
    const auto pop = [&] { return Located::of((--walk.top)->first_offset(), view.marks); };

    while (walk.done < work) {
        Located next{};
        Heading heading = Heading::unknown;
        if (has_neighbour()) {
            next = pop();
            if (may_stream) {
                heading = next.object > walk.previous.first_offset() ? Heading::up : Heading::down;
            }
        } else if (pipeline_.has_ready()) {
            next = pipeline_.take();
        } else if (walk.has_slice_on_top()) [[unlikely]] {
            const Item item = *--walk.top;
            const Type &type = space.type_of(item.offset());
            call_out(walk, [&] { walk.done += 1 + trace_slice(item, type); });
            continue;
        } else if (pipeline_.is_empty() && walk.top <= walk.bottom + 1) {
            if (walk.is_empty()) {
                break;
            }
            next = pop(); // there is nothing to overlap its misses with
        } else {
            walk.done += pipeline_.advance(view.marks, space.base(), can_mark_leaves());
            while (pipeline_.has_room() && !walk.is_empty() && !walk.has_slice_on_top() &&
                   !has_neighbour()) {
                pipeline_.add(pop());
            }
            pipeline_.fetch_marks();
            continue;
        }

        ++walk.done;
        if (const Type *type = mark<solo>(view, next)) {
            follow(view, next.object, *type, heading, walk);
        }
    }

    if (!seeks_neighbours) {
        locality_.note_other_work(walk.done);
    } else {
        previous_ = walk.previous;
        if (may_stream) {
            locality_.note_seeking(walk.followed, walk.followed_in_order);
        }
    }
    depth_ = static_cast<size_t>(walk.top - walk.bottom);
    return std::max<size_t>(walk.done, 1);
}

// Returns the object's type if its references are yet to be followed.
template <bool solo>
[[gnu::always_inline]] inline const Type *Marker::mark(const MarkView &view, Located located) {
    const Space &space = tracing_.space;
    const auto [object, byte] = located;
    const Block block = block_of(object);
    if (view.marks.has_epoch(*byte) ||
        (tracing_.distrusts_slots && space.find_object(space.base() + object) != object)) {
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
        store_relaxed(*byte, view.marks.epoch());
        return nullptr;
    }
    const Type &type = space.type_of(object);
    if (may_trace(type)) { // or else the increment that takes it over would pass it by
        store_relaxed(*byte, view.marks.epoch());
    }
    return &type;
}

// Pushes the object's references. With a heading, streams on through those that share its block.
[[gnu::always_inline]] inline void Marker::follow(const MarkView &view, Offset object,
                                                  const Type &type, Heading heading, Walk &walk) {
    walk.previous = Item::object(object);
    walk.neighbours = heading != Heading::unknown ? walk.neighbours + 1 : 0;
    ++walk.followed;
    if (type.loader != nullptr && !tracing_.space.is_marked(type.loader)) [[unlikely]] {
        call_out(walk, [&] { visit(type.loader); });
    }
    if (walk.top > walk.bottom + (stack_items - stream_items)) [[unlikely]] {
        call_out(walk, [&] { make_room(stream_items); });
    }

    const Space &space = tracing_.space;
    const bool has_header = view.marks.has_headers(block_of(object));
    const bool streams = heading != Heading::unknown && !has_header;
    const Course course{heading, walk.neighbours};
    if (type.shape == Shape::simple && streams && type.slot_words != 0) {
        walk.note(stream_block(view, object, course, type, walk.top));
    } else if (type.shape == Shape::simple) {
        push_targets(view, object, type, 0, walk.top);
    } else if (type.shape == Shape::array && has_header &&
               space.length_of(object) <= short_array_length) {
        const size_t length = space.length_of(object);
        push_targets(view, object, type, length, walk.top);
        walk.done += length / 4;
    } else if (type.shape == Shape::callback && streams && may_trace(type) && type.can_be_hot() &&
               !load_relaxed(type.has_long_traces)) {
        call_out(walk, [&] { walk.note(stream_by_callback(view, object, course, type)); });
    } else {
        call_out(walk, [&] { walk.done += trace_slice(Item::object(object), type); });
    }
}

Stream Marker::stream_by_callback(const MarkView &view, Offset object, Course course,
                                  const Type &type) {
    CallbackSlots slots(type, tracing_.tagging, tracing_.cards);
    Stream stream =
        stream_block_of<CallbackSlots &>(view, object, course, slots, stack_.data() + depth_);
    depth_ = static_cast<size_t>(stream.top - stack_.data());
    if (slots.was_too_long()) {
        store_relaxed(type.has_long_traces, true);
        stream.work += trace_slice(Item::object(stream.last), type);
    }
    return stream;
}

} // namespace tactus::gc
