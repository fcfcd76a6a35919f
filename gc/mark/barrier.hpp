// One mutator's log of the references that it overwrote while marking.
#pragma once

#include "gc/mark/work_pool.hpp"

#include <utility>

namespace tactus::gc {

class BarrierLog {
public:
    BarrierLog(const Space &space, WorkPool &pool) : space_(space), pool_(pool) {}

    // The reference often comes from a cache miss. Nothing here waits for it, so the program's
    // other misses overlap with it.
    void add(const void *reference) {
        const size_t count = count_++;
        references_[count] = reference;
        if (count + 1 == packet_items) [[unlikely]] {
            flush();
        }
    }

    [[gnu::noinline]] void flush() {
        const Marks marks = space_.marks();
        std::array<Item, packet_items> items;
        size_t in_heap = 0, unmarked = 0;
        for (const void *reference : std::span(references_).first(std::exchange(count_, 0))) {
            if (space_.contains(reference)) {
                items[in_heap++] = Item::object(space_.offset_of(reference));
                __builtin_prefetch(&marks.byte(space_.offset_of(reference)));
            }
        }
        for (const Item item : std::span(items).first(in_heap)) {
            items[unmarked] = item;
            unmarked += marks.is_marked(item.first_offset()) ? 0U : 1U;
        }
        pool_.publish({items.data(), unmarked}, Audience::anyone);
    }

private:
    const Space &space_;
    WorkPool &pool_;
    size_t count_ = 0;
    std::array<const void *, packet_items> references_;
};

} // namespace tactus::gc
