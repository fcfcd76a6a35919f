#include "gc/mark/marker.hpp"

#include "gc/mark/sift.hpp"
#include "gc/mark/slots.hpp"

#include <utility>

namespace tactus::gc {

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
    pipeline_.drain([&](Offset object) { push(Item::object(object)); });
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
    if (depth_ == 0 && pipeline_.is_empty() && !refill()) {
        return 0;
    }
    const size_t done = trace(work);
    if (!tracing_.solo && depth_ > 1 && !tracing_.pool.has(Audience::anyone)) {
        share_oldest(std::min(depth_ / 2, packet_items));
    }
    return done;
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
    case Shape::array:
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
