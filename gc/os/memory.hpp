// Address space and pages.
#pragma once

#include <cstddef>
#include <type_traits>

namespace tactus::gc::os {

size_t page_bytes();

// Zeroed address space that takes a page when it is first touched. It never takes a huge page by
// itself, as faulting one in can take milliseconds.
class Reservation {
public:
    explicit Reservation(size_t bytes, size_t alignment = 1); // throws std::system_error
    Reservation(const Reservation &) = delete;
    Reservation &operator=(const Reservation &) = delete;
    ~Reservation();

    [[nodiscard]] char *data() const { return data_; }

private:
    size_t mapped_bytes_;
    void *mapping_;
    char *data_;
};

// An array that starts as zeros and costs memory only where it is used.
template <typename T>
class Table {
    static_assert(std::is_trivially_destructible_v<T>);

public:
    explicit Table(size_t count, size_t alignment = 1) : memory_(count * sizeof(T[1]), alignment) {}
    [[nodiscard]] T *data() const { return reinterpret_cast<T *>(memory_.data()); }
    T &operator[](size_t index) const { return data()[index]; }

private:
    Reservation memory_;
};

// Faults pages in without changing them, so other threads may be using them meanwhile.
void touch_pages(void *start, size_t bytes);

// The same, as a huge page if the system has one to give.
void touch_huge_page(void *start, size_t bytes);

// Gives back the whole pages within the range, which then read as zero. False if they were kept,
// as locked pages are.
bool discard_pages(void *start, size_t bytes);

// Tell AddressSanitizer, if the program has it, which memory is free.
bool poisons();
void poison(const void *start, size_t bytes);
void unpoison(const void *start, size_t bytes);

} // namespace tactus::gc::os
