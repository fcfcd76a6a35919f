// The pointers that the collector knows about. Include <tactus/gc.hpp>.
#pragma once

#include <tactus/gc/heap.hpp>

#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <type_traits>

namespace tactus {
namespace detail {

// What Member, Local and Persistent have in common with a raw pointer.
template <class Self, class T>
class Pointer {
public:
    operator T *() const noexcept { return static_cast<const Self &>(*this).get(); }
    T *operator->() const noexcept { return *this; }
    std::add_lvalue_reference_t<T> operator*() const noexcept { return *operator->(); }

private:
    friend Self;
    Pointer() = default;
};

// Converts any kind of pointer to what a slot may hold. The check usually folds away.
template <class T, class From>
T *first_byte(const From &from) noexcept {
    if constexpr (std::is_class_v<From>) {
        return first_byte<T>(from.operator->());
    } else {
        T *object = from;
        if (static_cast<const void *>(object) != static_cast<const void *>(from)) {
            std::fputs("tactus: a pointer to a base class that is not at the object's start\n",
                       stderr);
            std::abort();
        }
        return object;
    }
}

// A scope that may close out of order, as that of a returned or a temporary Local does.
class Scope {
public:
    [[gnu::always_inline]] Scope(const void *slots, size_t count) noexcept {
        tactus_scope_open(current_mutator(), &scope_, slots, count, TACTUS_SLOT_PLAIN);
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    [[gnu::always_inline]] ~Scope() {
        tactus_scope **link = &current_mutator()->scopes;
        while (TACTUS_RARELY(*link != &scope_)) {
            link = &(*link)->outer;
        }
        *link = scope_.outer;
    }

private:
    tactus_scope scope_;
};

// While an earlier field was allocated, the holder may have met a marker and turned old.
inline void note_first_write(const void *slot) noexcept {
    if (tactus_mutator *mutator = current_mutator();
        mutator != nullptr && (mutator->barrier_jobs & TACTUS_BARRIER_STAMPS) != 0) {
        tactus_barrier_append(mutator, &mutator->written_slots, reinterpret_cast<uintptr_t>(slot));
    }
}

} // namespace detail

template <class From, class T>
concept PointerTo = std::convertible_to<const From &, T *>;

// A field of a heap object that points at another. Name it in the class's Layout.
template <class T>
class Member : public detail::Pointer<Member<T>, T> {
public:
    Member() noexcept { __atomic_store_n(&object_, nullptr, __ATOMIC_RELAXED); }
    [[gnu::always_inline]] Member(const Member &other) noexcept : Member(other.get()) {}

    [[gnu::always_inline]] Member(const PointerTo<T> auto &from) noexcept {
        T *const object = detail::first_byte<T>(from);
        if (detail::thread_state.fills_new_object) {
            object_ = object;
            return;
        }
        detail::note_first_write(&object_);
        __atomic_store_n(&object_, object, __ATOMIC_RELEASE);
    }

    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): storing a slot's own value is harmless
    Member &operator=(const Member &other) noexcept { return *this = other.get(); }
    [[gnu::always_inline]] Member &operator=(const PointerTo<T> auto &from) noexcept {
        tactus_store(current_mutator(), &object_, detail::first_byte<T>(from));
        return *this;
    }

    [[nodiscard]] T *get() const noexcept { return object_; }

    // These two are for a field that another thread may be writing.
    [[nodiscard]] T *load() const noexcept { return static_cast<T *>(tactus_load(&object_)); }
    bool compare_and_swap(T *expected, T *desired) noexcept {
        return tactus_compare_and_swap(current_mutator(), &object_, expected, desired);
    }

private:
    T *object_;
};

// A root on the stack. It must end on the thread or fiber, and under the heap, where it began.
template <class T>
class Local : public detail::Pointer<Local<T>, T> {
public:
    Local() noexcept = default;
    Local(const Local &other) noexcept : object_(other.object_) {}
    Local(const PointerTo<T> auto &from) noexcept : object_(detail::first_byte<T>(from)) {}

    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): as for Member
    Local &operator=(const Local &other) noexcept { return *this = other.get(); }
    Local &operator=(const PointerTo<T> auto &from) noexcept {
        object_ = detail::first_byte<T>(from);
        return *this;
    }

    [[nodiscard]] T *get() const noexcept { return object_; }

private:
    T *object_ = nullptr;
    detail::Scope scope_{&object_, 1};
};

template <class T>
Local(T *) -> Local<T>;

// Several roots on the stack for the price of one. They start out null.
template <class T, size_t count>
class Locals {
public:
    T *&operator[](size_t index) noexcept { return objects_[index]; }

private:
    T *objects_[count] = {};
    detail::Scope scope_{objects_, count};
};

// A root that may live anywhere: in a global, a native container or another thread. Give it an
// object while that object's heap is current; copy and destroy it under any heap or none.
template <class T>
class Persistent : public detail::Pointer<Persistent<T>, T> {
public:
    Persistent() noexcept = default;
    Persistent(Persistent &&other) noexcept { swap(other); }
    Persistent(const Persistent &other) {
        if (other.root_ != nullptr) {
            const Mutator mutator(*other.heap_);
            *this = other.get();
        }
    }
    Persistent(const PointerTo<T> auto &from) { *this = from; }
    ~Persistent() { reset(); }

    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies before it lets go
    Persistent &operator=(const Persistent &other) { return *this = Persistent(other); }
    Persistent &operator=(Persistent &&other) noexcept {
        Persistent(std::move(other)).swap(*this);
        return *this;
    }

    Persistent &operator=(const PointerTo<T> auto &from) {
        void *object = const_cast<std::remove_const_t<T> *>(detail::first_byte<T>(from));
        if (object == nullptr) {
            reset();
        } else if (heap_ == &detail::current_heap()) {
            tactus_root_set(current_mutator(), root_, object);
        } else {
            // Dropping the old root visits its heap, which is a safepoint, so that comes last.
            Persistent previous(std::move(*this));
            root_ = detail::or_bad_alloc(tactus_root_create(current_mutator(), object));
            heap_ = &detail::current_heap();
        }
        return *this;
    }

    [[nodiscard]] T *get() const noexcept {
        return root_ != nullptr ? static_cast<T *>(tactus_root_get(root_)) : nullptr;
    }

    void reset() noexcept {
        if (root_ != nullptr) {
            const Mutator mutator(*std::exchange(heap_, nullptr));
            tactus_root_destroy(mutator.get(), std::exchange(root_, nullptr));
        }
    }

    void swap(Persistent &other) noexcept {
        std::swap(heap_, other.heap_);
        std::swap(root_, other.root_);
    }

private:
    Heap *heap_ = nullptr;
    tactus_root *root_ = nullptr;
};

// A heap object that points at another without keeping it alive. Hold it like any other object.
template <class T>
class Weak {
public:
    Weak() = delete;
    Weak(const Weak &) = delete;

    // Null once the target has been collected.
    [[nodiscard]] T *get() const noexcept {
        auto *ref = reinterpret_cast<tactus_ref *>(const_cast<Weak *>(this));
        return static_cast<T *>(tactus_ref_get(current_mutator(), ref));
    }
};

// Keeps `target` alive while it allocates.
template <class T>
Weak<T> *make_weak(T *target) {
    void *object = const_cast<std::remove_const_t<T> *>(target);
    tactus_ref *ref = tactus_ref_create(current_mutator(), TACTUS_REF_WEAK, object, nullptr);
    return reinterpret_cast<Weak<T> *>(detail::or_bad_alloc(ref));
}

template <class Self, class T>
Weak<T> *make_weak(const detail::Pointer<Self, T> &target) {
    return make_weak(target.operator->());
}

} // namespace tactus

// Objects never move, so an address is an identity.
template <class T>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows this one
struct std::hash<tactus::Member<T>> : std::hash<T *> {};
