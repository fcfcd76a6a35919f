// One mutator's log of the references that it overwrote while marking.
#pragma once

#include "gc/mark/work_pool.hpp"

#include <algorithm>

namespace tactus::gc {

class BarrierLog {
public:
    BarrierLog(const Space &space, WorkPool &pool) : space_(space), pool_(pool) {}

    void add(const void *reference) {
        if (space_.contains(reference)) {
            items_[count_++] = Item::object(space_.offset_of(reference));
            if (count_ == items_.size()) {
                flush();
            }
        }
    }

    // Marks are checked here, not in `add`, so that the cache misses overlap.
    void flush() {
        size_t unmarked = 0;
        for (size_t i = 0; i < count_; ++i) {
            items_[unmarked] = items_[i];
            unmarked += space_.marks().is_marked(items_[i].offset()) ? 0U : 1U;
        }
        count_ = 0;
        pool_.publish({items_.data(), unmarked}, Audience::anyone);
    }

private:
    const Space &space_;
    WorkPool &pool_;
    size_t count_ = 0;
    std::array<Item, packet_items> items_;
};

} // namespace tactus::gc
