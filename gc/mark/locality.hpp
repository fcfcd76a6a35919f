// Whether objects lie in the order that they are reached. Looking for that order where there is
// none costs a mispredicted branch for each object, so a marker then only tries now and again.
#pragma once

#include <algorithm>
#include <cstddef>

namespace tactus::gc {

class Locality {
public:
    [[nodiscard]] bool is_worth_seeking() const { return work_until_trial_ == 0; }

    // Of the objects with references, `in_order` lay among many neighbours.
    void note_seeking(size_t objects, size_t in_order) {
        objects_ += objects;
        in_order_ += in_order;
        if (objects_ >= objects_per_trial) {
            work_until_trial_ = in_order_ < objects_ / 4 ? work_between_trials : 0;
            objects_ = in_order_ = 0;
        }
    }

    void note_other_work(size_t work) { work_until_trial_ -= std::min(work_until_trial_, work); }

private:
    static constexpr size_t objects_per_trial = 1024, work_between_trials = 16 * objects_per_trial;

    size_t objects_ = 0, in_order_ = 0;
    size_t work_until_trial_ = 0;
};

} // namespace tactus::gc
