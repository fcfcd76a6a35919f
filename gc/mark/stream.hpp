// The marker's innermost loop: objects of one type that lie together.
#pragma once

#include "gc/mark/cards.hpp"
#include "gc/mark/slots.hpp"
#include "gc/mark/work_pool.hpp"

namespace tactus::gc {

// What the inner loops need, small enough for registers.
struct MarkView {
    uintptr_t base;
    size_t capacity;
    Marks marks;
    tactus_tagging tagging;

    void prefetch(Offset offset) const {
        __builtin_prefetch(reinterpret_cast<const void *>(base + offset));
    }

    // The target may lie outside the heap, as null does.
    [[nodiscard]] Offset target(Offset object, unsigned word, tactus_slot_kind kind) const {
        const auto *slot = reinterpret_cast<const uintptr_t *>(base + object) + word;
        return reinterpret_cast<uintptr_t>(read_slot(slot, kind, tagging)) - base;
    }
    void push(Offset target, Item *&top) const {
        if (target < capacity) {
            *top++ = Item::object(target);
        }
    }
};

// Objects that were made after their parent lie above it, the first slot's nearest. Those made
// before it lie below, the last slot's nearest. Taking the nearest first reads memory in order.
enum class Heading : uint8_t { unknown, down, up };

// Each kind of Slots visits the targets from the farthest, and returns the nearest. Following that
// from a register, not through the stack, halves the time per object.
class AnySlots {
public:
    static constexpr size_t lines_per_object = 3; // to prefetch; larger objects leave wider gaps

    explicit AnySlots(const Type &type)
        : words_(type.slot_words), mirrored_words_(type.mirrored_slot_words),
          tagged_(type.tagged_words) {}
    static bool must_stop() { return false; }

    template <Heading heading>
    [[gnu::always_inline]] Offset visit_all_but_nearest(const MarkView &view, Offset object,
                                                        auto &visit) const {
        for (uint64_t words = heading == Heading::up ? mirrored_words_ : words_;;) {
            const auto bit = static_cast<unsigned>(__builtin_ctzll(words));
            const unsigned word = heading == Heading::up ? 63 - bit : bit;
            const Offset target =
                view.target(object, word, static_cast<tactus_slot_kind>(tagged_ >> word & 1));
            words &= words - 1;
            if (words == 0) {
                return target;
            }
            visit(target);
        }
    }

private:
    uint64_t words_, mirrored_words_, tagged_;
};

// For a simple type, or an array of `length` elements.
[[gnu::always_inline]] inline void push_targets(const MarkView &view, Offset object,
                                                const Type &type, size_t length, Item *&top) {
    const auto push = [&](Offset target) { view.push(target, top); };
    if (type.slot_words != 0) {
        push(AnySlots(type).visit_all_but_nearest<Heading::down>(view, object, push));
    }
    if (length != 0) {
        const Offset elements = object + type.size;
        const tactus_slot_kind kind = type.element_slots.front().kind;
        for (unsigned index = 0; index < length; ++index) {
            push(view.target(elements, index, kind));
        }
    }
}

// The object's first `count` words, all of one kind.
template <unsigned count, tactus_slot_kind kind>
struct LeadingSlots {
    static constexpr size_t lines_per_object = 1;

    static bool must_stop() { return false; }

    static bool describes(const Type &type) {
        return type.slot_words == (1U << count) - 1 &&
               type.tagged_words == (kind == TACTUS_SLOT_TAGGED ? type.slot_words : 0);
    }

    template <Heading heading>
    [[gnu::always_inline]] Offset visit_all_but_nearest(const MarkView &view, Offset object,
                                                        auto &visit) const {
        for (unsigned i = 0; i + 1 < count; ++i) {
            visit(view.target(object, heading == Heading::up ? count - 1 - i : i, kind));
        }
        return view.target(object, heading == Heading::up ? 0 : count - 1, kind);
    }
};

// What a trace callback reports, if that is one slice and fits the visitor.
class CallbackSlots : Visitor {
public:
    static constexpr size_t lines_per_object = 1;

    CallbackSlots(const Type &type, const tactus_tagging &tags, Cards &cards)
        : type_(type), cards_(cards) {
        end = references.data() + references.size();
        tagging = &tags;
        pass_on = [](Visitor &self) {
            self.next = self.references.data();
            static_cast<CallbackSlots &>(self).was_too_long_ = true;
        };
    }

    // The last object must then be traced again, by slices.
    [[nodiscard]] bool was_too_long() const { return was_too_long_; }
    [[nodiscard]] bool must_stop() const { return was_too_long_ || visits_ >= most_visits; }

    template <Heading heading>
    [[gnu::always_inline]] Offset visit_all_but_nearest(const MarkView &view, Offset object,
                                                        auto &visit) {
        const auto *address = reinterpret_cast<const void *>(view.base + object);
        cards_.note_callback(address, type_);
        const uintptr_t *reference = next = references.data();
        if (type_.trace(address, 0, this)) [[unlikely]] {
            was_too_long_ = true;
        }
        visits_ += static_cast<size_t>(next - reference) + 1;
        if (next == reference) {
            return view.capacity;
        }
        const uintptr_t *last = next - 1;
        while (reference != last) {
            visit((heading == Heading::up ? *last-- : *reference++) - view.base);
        }
        return *last - view.base;
    }

private:
    static constexpr size_t most_visits = 384; // a callback may be slow, and the clock is not read

    const Type &type_;
    Cards &cards_;
    size_t visits_ = 0;
    bool was_too_long_ = false;
};

constexpr size_t stream_items = 512; // of the marker's stack that streaming may use

constexpr size_t lookahead = 2 * KiB; // hardware prefetching stops at each page's edge

// Fewer neighbours than this may be just a cluster, with nothing to look ahead to.
constexpr size_t long_course = 16;

// The way that a marker has come since its last jump.
struct Course {
    Heading heading;
    size_t objects;
};

struct Stream {
    Item *top;
    size_t work;
    Offset last;
};

// Once a few objects have shown that the block is worth it, fetches what the lookahead skipped.
[[gnu::noinline]] inline void start_streaming(const MarkView &view, Offset object, Offset ahead) {
    const Offset step = ahead == lookahead ? cache_line_bytes : -cache_line_bytes;
    for (Offset distance = step; distance != ahead; distance += step) {
        view.prefetch(object + distance);
    }
    view.marks.prefetch(block_of(object));
}

// Traces a marked object, and all that it leads to within its block. Those have the same type, so
// nothing needs looking up. References that lead out of the block go on the marker's stack.
template <Heading heading, typename Slots>
[[gnu::noinline]] Stream stream_towards(const MarkView &shared_view, Offset object, bool is_long,
                                        Slots slots, Item *top) {
    constexpr size_t most_slots = 64;
    constexpr size_t lines = std::remove_reference_t<Slots>::lines_per_object;
    const MarkView view = shared_view;
    const Offset block = start_of(block_of(object));
    constexpr Offset far_ahead = heading == Heading::up ? lookahead : -lookahead;
    Offset ahead = is_long ? far_ahead : 0;
    const size_t work_before_start = is_long ? 2 : long_course;
    const BlockBytes marks = view.marks.of(block_of(object));
    const auto mark_if_unmarked = [&](Offset cell) {
        uint8_t &mark = marks[cell];
        const bool was_unmarked = !view.marks.has_epoch(mark);
        if (was_unmarked) {
            store_relaxed(mark, view.marks.epoch());
        }
        return was_unmarked;
    };

    // What is still to do in this block grows down from the end of the room, towards `top`.
    Item *const end = top + stream_items;
    Item *inside = end;
    const auto sort = [&](Offset target) {
        if (target - block < block_bytes) {
            *--inside = Item::object(target);
        } else {
            view.push(target, top);
        }
    };
    for (size_t work = 0;; ++work) {
        for (size_t line = 0; line < lines; ++line) {
            view.prefetch(object + ahead + (line - 1) * cache_line_bytes);
        }
        if (work == work_before_start) [[unlikely]] {
            ahead = far_ahead;
            start_streaming(shared_view, object, ahead);
        }
        Offset next = slots.template visit_all_but_nearest<heading>(view, object, sort);
        const bool is_full = top + most_slots >= inside || slots.must_stop();
        const bool is_for_later = next - block >= block_bytes || is_full;
        if (is_for_later || !mark_if_unmarked(next)) {
            if (is_for_later) {
                view.push(next, top);
            }
            do {
                if (inside == end || is_full) {
                    return {std::copy(inside, end, top), work, object};
                }
                next = (inside++)->first_offset();
            } while (!mark_if_unmarked(next));
        }
        object = next;
    }
}

template <typename Slots>
Stream stream_block_of(const MarkView &view, Offset object, Course course, Slots slots, Item *top) {
    const bool is_long = course.objects >= long_course;
    return course.heading == Heading::up
               ? stream_towards<Heading::up, Slots>(view, object, is_long, slots, top)
               : stream_towards<Heading::down, Slots>(view, object, is_long, slots, top);
}

// Lists and pairs, the commonest layouts, get loops of their own.
inline Stream stream_block(const MarkView &view, Offset object, Course course, const Type &type,
                           Item *top) {
    using Link = LeadingSlots<1, TACTUS_SLOT_PLAIN>;
    using Pair = LeadingSlots<2, TACTUS_SLOT_PLAIN>;
    using TaggedPair = LeadingSlots<2, TACTUS_SLOT_TAGGED>;
    return Link::describes(type)   ? stream_block_of(view, object, course, Link(), top)
           : Pair::describes(type) ? stream_block_of(view, object, course, Pair(), top)
           : TaggedPair::describes(type)
               ? stream_block_of(view, object, course, TaggedPair(), top)
               : stream_block_of(view, object, course, AnySlots(type), top);
}

} // namespace tactus::gc
