// Allocating C++ objects and arrays in the current heap. Include <tactus/gc.hpp>.
#pragma once

#include <tactus/gc/layout.hpp>

#include <algorithm>
#include <string_view>
#include <vector>

namespace tactus {
namespace detail {

enum class Shape { object, array };
enum class Fill { zero, nothing };

template <class T>
std::string type_name() {
    const std::string_view signature = __PRETTY_FUNCTION__; // "... [with T = Name; ...]"
    const size_t start = signature.find("T = ") + 4;
    const size_t end = std::min(signature.find(';', start), signature.size() - 1);
    return std::string(signature.substr(start, end - start));
}

// A flag follows an object with a destructor, which must not run if the constructor threw.
template <class T>
inline constexpr size_t object_size =
    sizeof(T) + (std::is_trivially_destructible_v<T> ? 0 : alignof(T));

template <class T>
bool &is_constructed(void *cell) noexcept {
    return *reinterpret_cast<bool *>(static_cast<char *>(cell) + sizeof(T));
}

// The heap need not be current: the thread may be on its way in, or know only the C API.
template <class T>
void destroy(void *cell, void *data) noexcept {
    if (is_constructed<T>(cell)) {
        auto *heap = static_cast<Heap *>(data);
        const Binding binding{heap, tactus_current_mutator(heap->get()), thread_state.binding};
        bind(&binding);
        static_cast<T *>(cell)->~T();
        bind(binding.outer);
    }
}

template <class T, Shape shape, Fill fill>
tactus_type *create_type(Heap &heap) {
    static_assert(alignof(T) <= TACTUS_GRANULE, "the heap aligns objects to at most 16 bytes");
    static_assert(fill == Fill::zero || (std::is_trivial_v<T> && SlotsOf<T>::count == 0),
                  "only a trivial type without Members may be left uninitialised");
    std::vector<size_t> offsets;
    SlotsOf<T>::each(0, [&](size_t offset) { offsets.push_back(offset); });
    const tactus_layout layout{offsets.data(), offsets.size(), nullptr, 0};
    const std::string name = type_name<T>() + (shape == Shape::array ? "[]" : "");

    tactus_type_spec spec{};
    spec.name = name.c_str();
    spec.uninitialized = fill == Fill::nothing;
    if constexpr (shape == Shape::array) {
        static_assert(std::is_trivially_destructible_v<T>, "array elements are never destroyed");
        spec.element_size = sizeof(T);
        spec.element_layout = layout;
    } else {
        spec.size = object_size<T>;
        spec.layout = layout;
        if constexpr (!std::is_trivially_destructible_v<T>) {
            spec.destroy = destroy<T>;
            spec.data = &heap;
        }
    }
    tactus_error error{};
    tactus_type *type = tactus_type_create(current_mutator(), &spec, &error);
    if (type == nullptr) {
        throw std::runtime_error(error.message);
    }
    return type;
}

template <class T, Fill fill>
[[gnu::always_inline]] inline void *allocate() {
    tactus_type *type = cached_type<create_type<T, Shape::object, fill>>();
    return or_bad_alloc(tactus_alloc(current_mutator(), type));
}

// For an object that is filled in before the next safepoint.
template <class T>
[[gnu::always_inline]] inline void *allocate_sized() {
    tactus_type *type = cached_type<create_type<T, Shape::object, Fill::zero>>();
    return or_bad_alloc(tactus_alloc_sized(current_mutator(), type, object_size<T>));
}

template <class T, Fill fill>
[[gnu::always_inline]] inline T *allocate_array(size_t length) {
    tactus_type *type = cached_type<create_type<T, Shape::array, fill>>();
    return static_cast<T *>(or_bad_alloc(tactus_alloc_array(current_mutator(), type, length)));
}

// A class with private constructors befriends this.
struct Construct {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
    template <class T, class... Arguments>
    [[gnu::always_inline]] static T *at(void *cell, Arguments &&...arguments) {
        if constexpr (sizeof...(Arguments) == 0 && std::is_trivially_default_constructible_v<T>) {
            return static_cast<T *>(cell); // zero already
        } else if constexpr (std::is_aggregate_v<T> && !std::is_constructible_v<T, Arguments...>) {
            return ::new (cell) T{std::forward<Arguments>(arguments)...};
        } else {
            return ::new (cell) T(std::forward<Arguments>(arguments)...);
        }
    }

    // Allocating can throw, so filling in an aggregate that cannot throw allocates nothing.
    template <class T, class... Arguments>
    static constexpr bool has_no_safepoint = std::is_aggregate_v<T> && requires {
        { T{std::declval<Arguments>()...} } noexcept;
    };
#pragma GCC diagnostic pop
};

} // namespace detail

// Makes a T. Its constructor may allocate: the object is a root until that returns. Objects among
// the arguments must be rooted by the caller. A destructor runs inside a pause, or when the heap
// ends, so it must be quick, allocate nothing and touch no other heap object.
template <class T, class... Arguments>
[[gnu::always_inline]] inline T *make(Arguments &&...arguments) {
    constexpr bool has_no_safepoint = detail::Construct::has_no_safepoint<T, Arguments...>;
    void *cell = nullptr;
    if constexpr (has_no_safepoint && sizeof(T) <= TACTUS_CACHE_LINE) {
        cell = detail::allocate_sized<T>();
    } else {
        cell = detail::allocate<T, detail::Fill::zero>();
    }
    T *object = nullptr;
    if constexpr (has_no_safepoint) {
        detail::thread_state.fills_new_object = true;
        object = detail::Construct::at<T>(cell, std::forward<Arguments>(arguments)...);
        detail::thread_state.fills_new_object = false;
    } else {
        const detail::KeepAlive<> under_construction(cell);
        object = detail::Construct::at<T>(cell, std::forward<Arguments>(arguments)...);
    }
    if constexpr (!std::is_trivially_destructible_v<T>) {
        detail::is_constructed<T>(cell) = true;
    }
    return object;
}

// Makes an array whose bytes are all zero; no constructor runs. Root it by its first element.
template <class T>
T *make_array(size_t length) {
    return detail::allocate_array<T, detail::Fill::zero>(length);
}

// These two skip the zeroing, for plain bytes that you are about to fill.
template <class T>
[[gnu::always_inline]] inline T *make_for_overwrite() {
    return static_cast<T *>(detail::allocate<T, detail::Fill::nothing>());
}

template <class T>
T *make_array_for_overwrite(size_t length) {
    return detail::allocate_array<T, detail::Fill::nothing>(length);
}

inline size_t length_of(const void *array) {
    return tactus_length_of(detail::current_heap().get(), array);
}

} // namespace tactus
