// The roots that are scanned a little at a time: global handles and suspended fibers.
#pragma once

#include "gc/mark/marker.hpp"
#include "gc/roots/stack.hpp"

#include <list>

struct tactus_fiber {
    tactus::gc::StackRoots stack;
    tactus::gc::StackRoots::Cursor cursor;
    uint64_t scan_begun = 0; // in which cycle
    bool is_running = false;
    std::list<tactus_fiber>::iterator position;
};

namespace tactus::gc {

class Roots {
public:
    Roots(Space &space, const tactus_tagging &tagging) : space_(space), tagging_(tagging) {}

    // These are for mutators, and the first two throw std::bad_alloc.
    tactus_root &add_handle(void *object);
    tactus_fiber &add_fiber(std::span<const uintptr_t> native_stack);
    void remove_handle(tactus_root &handle);
    void remove_fiber(tactus_fiber &fiber);

    // Scans up to `count` more of the words that this cycle has yet to see, and returns how many.
    // A fiber is scanned to its end before it runs or is removed: that is its barrier.
    template <typename Visit>
    size_t scan_fiber(tactus_fiber &fiber, size_t count, Visit visit) {
        if (std::exchange(fiber.scan_begun, cycle_) != cycle_) {
            fiber.cursor = fiber.stack.begin();
        }
        const size_t done =
            fiber.stack.scan(fiber.cursor, count, space_, tagging_,
                             [&](const void *reference, Precision) { visit(reference); });
        if (done < count) {
            fiber.cursor = finished;
        }
        return done;
    }

    // The rest are for pauses.
    void begin_scan();
    [[nodiscard]] bool is_scanned() const {
        return next_chunk_ == chunks_.end() && next_fiber_ == fibers_.end();
    }
    size_t scan_some(Marker &marker); // returns the work done

    template <typename Visit>
    void for_each_handle(Visit visit) const {
        for (const Chunk &chunk : chunks_) {
            for (const tactus_root &handle : chunk) {
                visit(handle.object);
            }
        }
    }
    [[nodiscard]] const std::list<tactus_fiber> &fibers() const { return fibers_; }

private:
    static constexpr StackRoots::Cursor finished{nullptr, 0, SIZE_MAX};

    // A free handle points to the next one, which is outside the heap and so is ignored.
    using Chunk = std::array<tactus_root, slice_slots>;

    Space &space_;
    tactus_tagging tagging_;
    std::mutex lock_;
    uint64_t cycle_ = 0;
    std::list<Chunk> chunks_; // new ones go in front, where a scan has been
    std::list<tactus_fiber> fibers_;
    std::list<Chunk>::iterator next_chunk_ = chunks_.end();
    std::list<tactus_fiber>::iterator next_fiber_ = fibers_.end();
    tactus_root *free_handles_ = nullptr;
};

} // namespace tactus::gc
