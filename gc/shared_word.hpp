// Atomic access to memory that cannot be declared std::atomic: slots, and tables in fresh pages.
#pragma once

#include <type_traits>

namespace tactus::gc {

template <typename T>
T load_relaxed(const T &word) {
    return __atomic_load_n(&word, __ATOMIC_RELAXED);
}

template <typename T>
T load_acquire(const T &word) {
    return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}

template <typename T>
void store_relaxed(T &word, std::type_identity_t<T> value) {
    __atomic_store_n(&word, value, __ATOMIC_RELAXED);
}

template <typename T>
void store_release(T &word, std::type_identity_t<T> value) {
    __atomic_store_n(&word, value, __ATOMIC_RELEASE);
}

// For a counter that any thread reads, but only one at a time writes.
template <typename T>
void add_exclusively(T &counter, std::type_identity_t<T> amount) {
    store_relaxed(counter, counter + amount);
}

} // namespace tactus::gc
