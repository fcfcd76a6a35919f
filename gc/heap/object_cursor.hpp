// Visits the objects of chosen spans, and can stop and resume between any two.
#pragma once

#include "gc/heap/space.hpp"

namespace tactus::gc {

class ObjectCursor {
public:
    // Returns whether it reached the end. `spend(work)` returns whether to go on.
    template <typename Wanted, typename Visit, typename Spend>
    bool advance(const Space &space, Wanted wanted, Visit visit, Spend spend) {
        while (block_ < space.blocks().frontier()) {
            const Span *span = space.span_of(start_of(block_));
            if (span != nullptr && wanted(*span)) {
                while (cell_ < span->cells) {
                    const size_t index = cell_++;
                    if (!spend(space.holds_object(*span, index) ? visit(span->cell(index)) : 1)) {
                        return false;
                    }
                }
            }
            block_ = span != nullptr ? span->first_block() + span->blocks : block_ + 1;
            cell_ = 0;
            if (!spend(1UZ)) {
                return false;
            }
        }
        *this = {};
        return true;
    }

private:
    Block block_ = 1;
    size_t cell_ = 0;
};

} // namespace tactus::gc
