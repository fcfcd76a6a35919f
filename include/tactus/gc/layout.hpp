// How a C++ class tells the collector where its Members are. Include <tactus/gc.hpp>.
#pragma once

#include <tactus/gc/pointers.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <string>
#include <type_traits>

namespace tactus {
namespace detail {

// Slots<T> has the number of Members in a T, and calls `visit` with the offset of each.
// This is the case with none. A Member is not trivially copyable, so none can hide in here.
template <class T>
struct Slots {
    static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>,
                  "this class needs a public `using Layout = tactus::Layout<Class, fields...>`");
    static_assert(
        !std::is_pointer_v<T> || !std::is_class_v<std::remove_pointer_t<T>>,
        "a raw pointer keeps nothing alive: use Member, or wrap a native one in a struct");
    static constexpr size_t count = 0;
    static void each(size_t, const auto &) {}
};

template <>
struct Slots<std::string> : Slots<char> {};

template <class T>
struct Slots<Member<T>> {
    static constexpr size_t count = 1;
    static void each(size_t offset, const auto &visit) { visit(offset); }
};

template <class T>
using SlotsOf = Slots<std::remove_cv_t<T>>;

template <class T, size_t length>
struct Slots<T[length]> {
    static constexpr size_t count = length * SlotsOf<T>::count;
    static void each(size_t offset, const auto &visit) {
        for (size_t i = 0; count != 0 && i < length; ++i) {
            SlotsOf<T>::each(offset + i * sizeof(T), visit);
        }
    }
};

template <class T, size_t length>
struct Slots<std::array<T, length>> : Slots<T[length]> {};

template <class T>
concept HasLayout = requires { typename T::Layout::Owner; };

template <HasLayout T>
struct Slots<T> : T::Layout {
    static_assert(std::is_same_v<typename T::Layout::Owner, T>,
                  "a derived class needs `using Layout = Base::Layout::Extend<Class, fields...>`");
};

template <class Field, class Class>
SlotsOf<Field> slots_of_field(Field Class::*);

// In the ABI of GCC and Clang, a pointer to a data member is its offset.
template <class Owner, class Field, class Class>
size_t offset_of(Field Class::*field) {
    return std::bit_cast<size_t>(static_cast<Field Owner::*>(field));
}

// Keeps an object, and all that some values point at, alive across safepoints.
template <class... Values>
class KeepAlive {
public:
    explicit KeepAlive(const void *object, const Values &...values) noexcept : slots_{object} {
        const void **next = slots_.data() + 1;
        (Slots<Values>::each(0,
                             [&, bytes = reinterpret_cast<const char *>(&values)](size_t offset) {
                                 std::memcpy(next++, bytes + offset, sizeof *next);
                             }),
         ...);
    }

private:
    std::array<const void *, (1 + ... + Slots<Values>::count)> slots_;
    Scope scope_{slots_.data(), slots_.size()};
};

} // namespace detail

// Lists, after the fields themselves, every field of a class that is or contains a Member:
//   using Layout = tactus::Layout<Tree, &Tree::left, &Tree::right>;
// A field may be a Member, a struct with a Layout of its own, or an array of either. None may lie
// in a union or a virtual base.
template <class Class, auto... fields>
struct Layout {
    using Owner = Class;

    // The Layout of a derived class.
    template <class Derived, auto... more_fields>
    using Extend = Layout<Derived, fields..., more_fields...>;

    static constexpr size_t count = (0 + ... + decltype(detail::slots_of_field(fields))::count);

    static void each([[maybe_unused]] size_t offset, [[maybe_unused]] const auto &visit) {
        (decltype(detail::slots_of_field(fields))::each(offset + detail::offset_of<Class>(fields),
                                                        visit),
         ...);
    }
};

} // namespace tactus
