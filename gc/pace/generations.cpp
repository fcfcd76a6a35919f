#include "gc/pace/generations.hpp"

#include <algorithm>
#include <utility>

namespace tactus::gc {

namespace {

// Below this a full cycle is as good as a young one.
constexpr size_t least_old_bytes = 2 * MiB;

// A larger nursery gives objects longer to die, and takes more memory.
constexpr size_t old_per_nursery = 4, least_nursery_bytes = 4 * MiB;

// Only a full cycle notices that old objects have died.
constexpr size_t most_allocation_per_old = 16;

constexpr double most_overhead = 0.25; // of a full cycle's work
constexpr uint64_t allocation_per_old_death = 4;
constexpr unsigned least_wait = 16, most_wait = 256;

} // namespace

bool Generations::wants_cards() const {
    return fulls_to_wait_ == 0 && old_bytes_ >= least_old_bytes;
}

size_t Generations::nursery_bytes() const {
    return std::max(old_bytes_ / old_per_nursery, least_nursery_bytes);
}

size_t Generations::young_bytes(uint64_t allocated) const {
    return allocated - std::min(allocated, allocated_at_start_);
}

size_t Generations::bytes_until_cycle(uint64_t allocated) const {
    return nursery_bytes() - std::min(nursery_bytes(), young_bytes(allocated));
}

CycleKind Generations::choose(uint64_t allocated, size_t room) const {
    const bool is_worthwhile = std::min(young_bytes(allocated), room) >= nursery_bytes() / 4;
    const bool is_full_due = allocated >= allocated_at_full_ + most_allocation_per_old * old_bytes_;
    return is_worthwhile && !is_full_due ? CycleKind::young : CycleKind::full;
}

// Writing to young objects stamps cards too.
void Generations::note_stamped(size_t bytes, uint64_t allocated) {
    const size_t among_old = bytes - std::min(bytes, young_bytes(allocated));
    if (wants_cards() &&
        static_cast<double>(among_old) > static_cast<double>(old_bytes_) * most_overhead) {
        give_up();
    }
}

void Generations::begin_cycle(CycleKind kind, uint64_t allocated, uint64_t total_work) {
    kind_ = kind;
    allocated_at_start_ = std::max(allocated, allocated_at_start_);
    work_at_start_ = total_work;
    if (kind == CycleKind::full) {
        allocated_between_fulls_ = allocated_at_start_ - allocated_at_full_;
        allocated_at_full_ = allocated_at_start_;
    }
}

void Generations::end_cycle(size_t old_bytes, uint64_t total_work) {
    const auto work = static_cast<double>(total_work - work_at_start_);
    const size_t before = std::exchange(old_bytes_, old_bytes);
    if (kind_ == CycleKind::young) {
        was_tried_ = true;
        const double on_survivors = static_cast<double>(old_bytes - before) * full_work_per_byte_;
        if (work - on_survivors >
            static_cast<double>(old_bytes) * full_work_per_byte_ * most_overhead) {
            give_up();
        }
        return;
    }

    full_work_per_byte_ = work / static_cast<double>(std::max(old_bytes, least_old_bytes));
    fulls_to_wait_ -= fulls_to_wait_ != 0 ? 1 : 0;
    if (std::exchange(was_tried_, false)) {
        const size_t died = before - std::min(before, old_bytes);
        if (died * allocation_per_old_death > allocated_between_fulls_) {
            give_up();
        } else {
            last_wait_ /= 2;
        }
    }
}

void Generations::give_up() {
    was_tried_ = false;
    fulls_to_wait_ = last_wait_ = std::clamp(4 * last_wait_, least_wait, most_wait);
}

} // namespace tactus::gc
