#include "gc/os/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

// Weak, so that a sanitized program gets poisoning from an ordinary build of the library.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(const volatile void *,
                                                                           size_t);
[[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(const volatile void *,
                                                                             size_t);
}

namespace tactus::gc::os {

namespace {

char *align_up(void *address, size_t alignment) {
    const size_t padding = -reinterpret_cast<uintptr_t>(address) & (alignment - 1);
    return static_cast<char *>(address) + padding;
}

} // namespace

size_t page_bytes() { return static_cast<size_t>(getpagesize()); }

Reservation::Reservation(size_t bytes, size_t alignment)
    : mapped_bytes_(bytes + alignment - 1),
      mapping_(mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (mapping_ == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot reserve address space");
    }
    data_ = align_up(mapping_, alignment);
    madvise(mapping_, mapped_bytes_, MADV_NOHUGEPAGE); // fails only where there are none
}

Reservation::~Reservation() { munmap(mapping_, mapped_bytes_); }

// MADV_POPULATE_WRITE would hold the process's mapping lock throughout, and so stall every mmap.
__attribute__((no_sanitize("address", "thread"))) void touch_pages(void *start, size_t bytes) {
    auto *memory = static_cast<volatile char *>(start);
    const size_t page = page_bytes();
    for (size_t offset = 0; offset < bytes; offset += page) {
        __sync_bool_compare_and_swap(memory + offset, 0, 0);
    }
}

// The advice governs faults only, so taking it back leaves the page huge.
void touch_huge_page(void *start, size_t bytes) {
    madvise(start, bytes, MADV_HUGEPAGE);
    touch_pages(start, bytes);
    madvise(start, bytes, MADV_NOHUGEPAGE);
}

bool discard_pages(void *start, size_t bytes) {
    const size_t page = page_bytes();
    char *first = align_up(start, page);
    char *end = align_up(static_cast<char *>(start) + bytes + 1, page) - page;
    return first >= end || madvise(first, static_cast<size_t>(end - first), MADV_DONTNEED) == 0;
}

bool poisons() { return __asan_poison_memory_region != nullptr; }

void poison(const void *start, size_t bytes) {
    if (poisons()) {
        __asan_poison_memory_region(start, bytes);
    }
}

void unpoison(const void *start, size_t bytes) {
    if (poisons()) {
        __asan_unpoison_memory_region(start, bytes);
    }
}

} // namespace tactus::gc::os
