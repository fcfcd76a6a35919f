#include "gc/roots/roots.hpp"

namespace tactus::gc {

tactus_root &Roots::add_handle(void *object) {
    const std::lock_guard guard(lock_);
    if (free_handles_ == nullptr) {
        for (tactus_root &handle : chunks_.emplace_front()) {
            handle.object = std::exchange(free_handles_, &handle);
        }
    }
    tactus_root &handle = *free_handles_;
    free_handles_ = static_cast<tactus_root *>(std::exchange(handle.object, object));
    return handle;
}

void Roots::remove_handle(tactus_root &handle) {
    const std::lock_guard guard(lock_);
    handle.object = std::exchange(free_handles_, &handle);
}

tactus_fiber &Roots::add_fiber(std::span<const uintptr_t> native_stack) {
    const std::lock_guard guard(lock_);
    tactus_fiber &fiber = fibers_.emplace_front();
    fiber.stack = StackRoots(native_stack);
    fiber.cursor = finished;
    fiber.scan_begun = cycle_;
    fiber.position = fibers_.begin();
    return fiber;
}

void Roots::remove_fiber(tactus_fiber &fiber) {
    const std::lock_guard guard(lock_);
    if (next_fiber_ == fiber.position) {
        ++next_fiber_;
    }
    fibers_.erase(fiber.position);
}

void Roots::begin_scan() {
    ++cycle_;
    next_chunk_ = chunks_.begin();
    next_fiber_ = fibers_.begin();
}

size_t Roots::scan_some(Marker &marker) {
    if (next_chunk_ != chunks_.end()) {
        for (const tactus_root &handle : *next_chunk_++) {
            marker.visit(handle.object);
        }
        return slice_slots / 4;
    }
    const size_t words = scan_fiber(*next_fiber_, slice_slots,
                                    [&](const void *reference) { marker.visit(reference); });
    if (words < slice_slots) {
        ++next_fiber_;
    }
    return 8 + words; // a fiber's record and stack are likely to be out of the cache
}

} // namespace tactus::gc
