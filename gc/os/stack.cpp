#include "gc/os/stack.hpp"

#include <pthread.h>

#include <set>

// Weak, so that a sanitized program can use an ordinary build of the library.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void *__asan_get_current_fake_stack();
[[gnu::weak, gnu::visibility("default")]] void *
__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **begin, void **end);
}

namespace tactus::gc::os {

std::span<const uintptr_t> own_stack() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
        return {};
    }
    void *low = nullptr;
    size_t bytes = 0;
    pthread_attr_getstack(&attributes, &low, &bytes);
    pthread_attr_destroy(&attributes);
    return {static_cast<const uintptr_t *>(low), bytes / sizeof(uintptr_t)};
}

__attribute__((noinline, no_sanitize("address", "thread"))) uintptr_t peek(const uintptr_t *word) {
    return *static_cast<const volatile uintptr_t *>(word);
}

[[gnu::noinline]] void StackImage::capture(std::span<const uintptr_t> stack) {
    __builtin_unwind_init();
    copy_frames(stack);
    asm volatile("" ::: "memory"); // a tail call would pop the registers first
    if (__asan_get_current_fake_stack != nullptr) [[unlikely]] {
        copy_fake_frames();
    }
}

[[gnu::noinline]] void StackImage::copy_frames(std::span<const uintptr_t> stack) {
    const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const size_t unused = (here - reinterpret_cast<uintptr_t>(stack.data())) / sizeof(uintptr_t);
    in_use_ = unused < stack.size() ? stack.subspan(unused) : std::span<const uintptr_t>();
    for (size_t i = 0; i < innermost_.size(); ++i) {
        innermost_[i] = i < in_use_.size() ? peek(&in_use_[i]) : 0;
    }
}

// A function that has a fake frame keeps its address in the real one, or in a register.
[[gnu::noinline]] void StackImage::copy_fake_frames() {
    fake_frames_.clear();
    void *const fake_stack = __asan_get_current_fake_stack();
    std::set<void *> copied;
    for (size_t i = 0, real_words = size(); i < real_words; ++i) {
        void *begin = nullptr, *end = nullptr;
        if (__asan_addr_is_in_fake_stack(fake_stack, reinterpret_cast<void *>((*this)[i]), &begin,
                                         &end) != nullptr &&
            copied.insert(begin).second) {
            for (const auto *word = static_cast<const uintptr_t *>(begin); word != end; ++word) {
                fake_frames_.push_back(peek(word));
            }
        }
    }
}

} // namespace tactus::gc::os
