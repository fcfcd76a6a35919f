// A growable array in the heap. Include <tactus/gc.hpp>.
#pragma once

#include <tactus/gc/make.hpp>

#include <algorithm>
#include <compare>
#include <iterator>

namespace tactus {

// Elements lie in segments, each twice as long as the one before. Growing adds a segment and
// copies no element, so every operation takes constant time and elements keep their addresses.
//
// A Vector is a heap object: get one from make<Vector<T>>(). T is a Member, a struct with a Layout
// or plain data, and has no destructor.
template <class T>
class Vector {
    template <class Element>
    class Iterator;

public:
    Vector(const Vector &) = delete;
    Vector &operator=(const Vector &) = delete;

    [[nodiscard]] size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

    T &operator[](size_t index) noexcept { return element(index); }
    const T &operator[](size_t index) const noexcept { return element(index); }
    T &back() noexcept { return element(size_ - 1); }
    T &at(size_t index) {
        if (index >= size_) {
            throw std::out_of_range("tactus::Vector::at");
        }
        return element(index);
    }

    // A safepoint that keeps the vector and the value alive. If it throws, nothing has changed.
    // NOLINTNEXTLINE(performance-unnecessary-value-param): the safepoint needs a copy
    void push_back(T value) {
        if (TACTUS_UNLIKELY(size_ == capacity(segment_count_))) {
            const detail::KeepAlive<T> kept(this, value);
            add_segment();
        }
        element(size_++) = value;
    }

    void pop_back() noexcept {
        if constexpr (detail::Slots<T>::count != 0) {
            detail::Slots<T>::each(0, [bytes = reinterpret_cast<char *>(&back())](size_t offset) {
                tactus_store(current_mutator(), bytes + offset, nullptr);
            });
        }
        --size_;
        // One empty segment stays, so that pushing and popping at a boundary allocates nothing.
        if (segment_count_ > 2 && size_ == capacity(segment_count_ - 2)) {
            segments_[--segment_count_] = nullptr;
        }
    }

    void clear() noexcept {
        segments_ = nullptr;
        size_ = segment_count_ = 0;
    }

    // An iterator is an index: it stays valid as the vector grows, and is no root.
    auto begin() noexcept { return Iterator<T>(this, 0); }
    auto end() noexcept { return Iterator<T>(this, size_); }
    auto begin() const noexcept { return Iterator<const T>(this, 0); }
    auto end() const noexcept { return Iterator<const T>(this, size_); }

private:
    friend detail::Construct;
    Vector() = default;

    static constexpr unsigned first_length_log2 = 3;
    static constexpr size_t first_length = size_t{1} << first_length_log2;

    static size_t capacity(size_t segments) noexcept {
        return (first_length << segments) - first_length;
    }

    T &element(size_t index) const noexcept {
        const size_t biased = index + first_length;
        const auto top_bit = static_cast<size_t>(63 - std::countl_zero(biased));
        return segments_[top_bit - first_length_log2][biased - (size_t{1} << top_bit)];
    }

    void add_segment() {
        const Local<T> segment = make_array<T>(first_length << segment_count_);
        auto *segments = make_array<Member<T>>(segment_count_ + 1);
        std::copy_n(segments_.get(), segment_count_, segments);
        segments[segment_count_++] = segment;
        segments_ = segments;
    }

    Member<Member<T>> segments_;
    size_t segment_count_ = 0;
    size_t size_ = 0;

public:
    using Layout = tactus::Layout<Vector, &Vector::segments_>;
};

template <class T>
template <class Element>
class Vector<T>::Iterator {
public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = Element *;
    using reference = Element &;

    Iterator() = default;
    Iterator(const Vector *vector, size_t index)
        : vector_(vector), index_(static_cast<difference_type>(index)) {}

    reference operator*() const { return vector_->element(static_cast<size_t>(index_)); }
    pointer operator->() const { return &**this; }
    reference operator[](difference_type distance) const { return *(*this + distance); }

    Iterator &operator+=(difference_type distance) {
        index_ += distance;
        return *this;
    }
    Iterator &operator-=(difference_type distance) { return *this += -distance; }
    Iterator &operator++() { return *this += 1; }
    Iterator &operator--() { return *this -= 1; }
    Iterator operator++(int) { return std::exchange(*this, *this + 1); }
    Iterator operator--(int) { return std::exchange(*this, *this - 1); }

    friend Iterator operator+(Iterator from, difference_type distance) { return from += distance; }
    friend Iterator operator+(difference_type distance, Iterator from) { return from += distance; }
    friend Iterator operator-(Iterator from, difference_type distance) { return from -= distance; }
    friend difference_type operator-(Iterator a, Iterator b) { return a.index_ - b.index_; }
    friend auto operator<=>(const Iterator &, const Iterator &) = default;

private:
    const Vector *vector_ = nullptr;
    difference_type index_ = 0;
};

} // namespace tactus
