// The marker's innermost loop: objects of one simple type that lie together.
#pragma once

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

// Both kinds of Slots return the last slot's target. Following it from a register, not through the
// stack, halves the time per object.
class AnySlots {
public:
    explicit AnySlots(const Type &type) : words_(type.slot_words), tagged_(type.tagged_words) {}

    [[gnu::always_inline]] Offset push_all_but_last(const MarkView &view, Offset object,
                                                    Item *&top) const {
        for (uint64_t words = words_;;) {
            const auto word = static_cast<unsigned>(__builtin_ctzll(words));
            const Offset target =
                view.target(object, word, static_cast<tactus_slot_kind>(tagged_ >> word & 1));
            words &= words - 1;
            if (words == 0) {
                return target;
            }
            view.push(target, top);
        }
    }

private:
    uint64_t words_, tagged_;
};

// The object's first `count` words, all of one kind.
template <unsigned count, tactus_slot_kind kind>
struct LeadingSlots {
    explicit LeadingSlots(const Type &) {}

    static bool describes(const Type &type) {
        return type.slot_words == (1U << count) - 1 &&
               type.tagged_words == (kind == TACTUS_SLOT_TAGGED ? type.slot_words : 0);
    }

    [[gnu::always_inline]] Offset push_all_but_last(const MarkView &view, Offset object,
                                                    Item *&top) const {
        for (unsigned word = 0; word + 1 < count; ++word) {
            view.push(view.target(object, word, kind), top);
        }
        return view.target(object, count - 1, kind);
    }
};

constexpr size_t stream_items = 256; // of stack that streaming may use

struct Stream {
    Item *top;
    size_t work;
    Offset last;
};

// Traces a marked object, and goes on for as long as the next is in the same block. There it has
// the same type, so nothing needs looking up.
template <typename Slots>
[[gnu::noinline]] Stream stream_block_of(const MarkView &shared_view, Offset object,
                                         const Type &type, const Item *bottom, Item *top) {
    constexpr size_t lookahead = 2 * KiB; // hardware prefetching stops at each page's edge
    const MarkView view = shared_view;
    const Slots slots(type);
    const Item *const ceiling = top + (stream_items - 64);
    const Offset block = start_of(block_of(object));
    const Offset ahead = object - block < block_bytes / 2 ? lookahead : -lookahead;
    uint8_t *const marks = view.marks.bytes_of(block_of(object));
    const unsigned shift =
        view.marks.stride_log2(block_of(object)) + unsigned{std::countr_zero(granule_bytes)};
    const auto mark_of = [&](Offset cell) -> uint8_t & { return marks[(cell - block) >> shift]; };
    for (size_t work = 0;; ++work) {
        view.prefetch(object + ahead);
        Offset next = slots.push_all_but_last(view, object, top);
        if (next - block >= block_bytes || top > ceiling || view.marks.has_epoch(mark_of(next))) {
            view.push(next, top);
            do {
                if (top == bottom || top > ceiling ||
                    top[-1].bits() - block / word_bytes >= block_bytes / word_bytes) {
                    return {top, work, object};
                }
                next = (--top)->first_offset();
            } while (view.marks.has_epoch(mark_of(next)));
        }
        store_relaxed(mark_of(next), view.marks.epoch());
        object = next;
    }
}

// Lists and pairs, the commonest layouts, get loops of their own.
inline Stream stream_block(const MarkView &view, Offset object, const Type &type,
                           const Item *bottom, Item *top) {
    using Link = LeadingSlots<1, TACTUS_SLOT_PLAIN>;
    using Pair = LeadingSlots<2, TACTUS_SLOT_PLAIN>;
    using TaggedPair = LeadingSlots<2, TACTUS_SLOT_TAGGED>;
    const auto stream = Link::describes(type)         ? stream_block_of<Link>
                        : Pair::describes(type)       ? stream_block_of<Pair>
                        : TaggedPair::describes(type) ? stream_block_of<TaggedPair>
                                                      : stream_block_of<AnySlots>;
    return stream(view, object, type, bottom, top);
}

} // namespace tactus::gc
