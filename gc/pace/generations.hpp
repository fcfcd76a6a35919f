// Whether young cycles pay, and when one is due. Arithmetic only.
//
// Young cycles come several times as often as full ones, and keep the barrier on between them. They
// are tried until one of these shows that they do not pay:
//  - the program writes all over the old objects;
//  - a young cycle spends much of a full cycle's work on anything but its survivors;
//  - a full cycle finds that much of what was allocated had turned old before it died.
// They are then tried again after some full cycles, more of them each time, and only when the heap
// has room for the attempt to fail. So must it after any cycle that found little garbage.
#pragma once

#include "gc/heap/geometry.hpp"

namespace tactus::gc {

// Counters since the heap began.
struct Progress {
    uint64_t now_ns = 0;
    uint64_t allocated = 0;
    uint64_t work = 0; // of all steps and threads, in Budget's units
};

class Generations {
public:
    // Whether to keep cards, so that the next cycle can be young.
    [[nodiscard]] bool wants_cards() const;

    [[nodiscard]] size_t young_bytes(uint64_t allocated) const;
    [[nodiscard]] size_t bytes_until_cycle(uint64_t allocated) const;

    // For a cycle that is due. `room` is what could be allocated before a full cycle had to start,
    // if all the young objects were freed.
    [[nodiscard]] CycleKind choose(const Progress &progress, size_t room,
                                   bool has_room_to_fail) const;

    void note_no_room_to_fail();
    void note_stamped(size_t bytes);
    void begin_cycle(CycleKind kind, const Progress &progress);
    void end_young_cycle(size_t old_bytes, const Progress &progress);
    void end_full_cycle(size_t live_bytes, size_t dead_old_bytes, const Progress &progress);

private:
    [[nodiscard]] size_t nursery_bytes() const;
    void give_up();

    Progress at_start_, at_full_start_;
    uint64_t allocated_between_fulls_ = 0;
    size_t young_at_start_ = 0, old_bytes_ = 0, live_bytes_ = 0;
    double full_work_per_byte_ = 0;
    bool is_steady_ = false; // the last two full cycles found about as much alive
    uint64_t full_end_ns_ = 0, full_ns_ = 0;
    bool freed_little_ = false; // the last cycle
    bool is_in_doubt_ = false;  // they were given up, and have not paid since
    bool was_tried_ = false;    // since the last full cycle
    unsigned fulls_to_wait_ = 0, last_wait_ = 0;
};

} // namespace tactus::gc
