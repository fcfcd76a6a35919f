// Reading a native stack, for conservative scanning.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace tactus::gc::os {

// The calling thread's. Empty if it cannot be found.
std::span<const uintptr_t> own_stack();

// Reads a stack word, which may be padding or belong to a thread that is running.
uintptr_t peek(const uintptr_t *word);

// Every word in which a thread's registers and locals may hold a reference.
class StackImage {
public:
    // For the calling thread, which runs on `stack`.
    void capture(std::span<const uintptr_t> stack);

    [[nodiscard]] size_t size() const {
        return in_use_.empty() ? 0 : innermost_.size() + in_use_.size() + fake_frames_.size();
    }
    [[nodiscard]] uintptr_t operator[](size_t index) const {
        if (index < innermost_.size()) {
            return innermost_[index];
        }
        index -= innermost_.size();
        return index < in_use_.size() ? peek(&in_use_[index])
                                      : fake_frames_[index - in_use_.size()];
    }

private:
    void copy_frames(std::span<const uintptr_t> stack);
    void copy_fake_frames();

    std::span<const uintptr_t> in_use_;

    // Our own frames hold the caller's registers, and are gone by the time of the scan.
    std::array<uintptr_t, 64> innermost_{};

    // AddressSanitizer keeps locals off the stack, in memory that a fiber may outlive.
    std::vector<uintptr_t> fake_frames_;
};

} // namespace tactus::gc::os
