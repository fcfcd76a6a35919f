#include "gc/pace/generations.hpp"

#include <algorithm>
#include <utility>

namespace tactus::gc {

namespace {

// Below this a full cycle is as good as a young one.
constexpr size_t least_old_bytes = 2 * MiB;

// A larger nursery gives objects longer to die, and takes more memory.
constexpr size_t old_per_nursery = 4, least_nursery_bytes = 4 * MiB;

// Only a full cycle notices that old objects have died. One comes after this many times the old
// bytes have been allocated, or sooner if it would take only a small part of the time.
constexpr size_t patience_if_steady = 16, patience_if_changing = 3;
constexpr uint64_t most_ns_per_full_cycle_ns = 64;

// If the young objects all survive, the heap is either growing or filling with old garbage, and
// only a full cycle can tell which.
constexpr uint64_t ns_per_full_cycle_ns_in_vain = 3;

// Young cycles do not pay if they rescan, or promote in vain, more than one part in this many.
constexpr size_t least_waste_ratio = 4;
constexpr unsigned least_wait = 16, most_wait = 256;

size_t excess(size_t amount, size_t over) { return amount - std::min(amount, over); }

bool mostly_survived(size_t allocated, size_t survived) {
    return excess(allocated, survived) < allocated / least_waste_ratio;
}

} // namespace

bool Generations::wants_cards() const {
    return fulls_to_wait_ == 0 && old_bytes_ >= least_old_bytes;
}

size_t Generations::nursery_bytes() const {
    return std::max(old_bytes_ / old_per_nursery, least_nursery_bytes);
}

size_t Generations::young_bytes(uint64_t allocated) const {
    return excess(allocated, at_start_.allocated);
}

size_t Generations::bytes_until_cycle(uint64_t allocated) const {
    return excess(nursery_bytes(), young_bytes(allocated));
}

CycleKind Generations::choose(const Progress &progress, size_t room, bool has_room_to_fail) const {
    const size_t patience = is_steady_ ? patience_if_steady : patience_if_changing;
    const uint64_t rest =
        freed_little_ && was_tried_ ? ns_per_full_cycle_ns_in_vain : most_ns_per_full_cycle_ns;
    const bool is_full_due = progress.now_ns >= full_end_ns_ + rest * full_ns_ ||
                             progress.allocated >= at_full_start_.allocated + patience * old_bytes_;
    const bool can_free_much =
        std::min(young_bytes(progress.allocated), room) >= nursery_bytes() / 4;
    const bool is_safe = has_room_to_fail || !freed_little_;
    return can_free_much && is_safe && !is_full_due ? CycleKind::young : CycleKind::full;
}

void Generations::note_no_room_to_fail() {
    if (wants_cards() && is_in_doubt_) {
        fulls_to_wait_ = last_wait_;
    }
}

// A stamped card counts double, as only increments can scan it.
void Generations::note_stamped(size_t bytes) {
    if (wants_cards() && 2 * bytes > old_bytes_ / least_waste_ratio) {
        give_up();
    }
}

void Generations::begin_cycle(CycleKind kind, const Progress &progress) {
    young_at_start_ = young_bytes(progress.allocated);
    at_start_ = progress;
    if (kind == CycleKind::full) {
        allocated_between_fulls_ = excess(progress.allocated, at_full_start_.allocated);
        at_full_start_ = progress;
    }
}

void Generations::end_young_cycle(size_t old_bytes, const Progress &progress) {
    was_tried_ = wants_cards(); // unless they were given up during this one
    const size_t promoted = old_bytes - std::exchange(old_bytes_, old_bytes);
    freed_little_ = mostly_survived(young_at_start_, promoted);
    const size_t worth_tracing = promoted + old_bytes / least_waste_ratio;
    if (was_tried_ && static_cast<double>(progress.work - at_start_.work) >
                          static_cast<double>(worth_tracing) * full_work_per_byte_) {
        give_up();
    }
}

void Generations::end_full_cycle(size_t live_bytes, size_t dead_old_bytes,
                                 const Progress &progress) {
    freed_little_ = mostly_survived(allocated_between_fulls_, excess(live_bytes, live_bytes_));
    old_bytes_ = live_bytes;
    const auto [less, more] = std::minmax({std::exchange(live_bytes_, live_bytes), live_bytes});
    is_steady_ = more - less <= more / 8;
    full_end_ns_ = progress.now_ns;
    full_ns_ = progress.now_ns - at_start_.now_ns;
    full_work_per_byte_ = static_cast<double>(progress.work - at_start_.work) /
                          static_cast<double>(std::max(live_bytes, least_old_bytes));

    fulls_to_wait_ -= fulls_to_wait_ != 0 ? 1 : 0;
    const bool was_tried = std::exchange(was_tried_, false);
    if (wants_cards() && dead_old_bytes > allocated_between_fulls_ / least_waste_ratio) {
        give_up();
    } else if (was_tried) {
        is_in_doubt_ = false;
        last_wait_ /= 2;
    }
}

void Generations::give_up() {
    is_in_doubt_ = true;
    was_tried_ = false;
    fulls_to_wait_ = last_wait_ = std::clamp(4 * last_wait_, least_wait, most_wait);
}

} // namespace tactus::gc
