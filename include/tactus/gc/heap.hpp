// A heap, and the scopes that say which heap a thread is using. Include <tactus/gc.hpp>.
#pragma once

#include <tactus/gc.h>

#include <map>
#include <mutex>
#include <new>
#include <stdexcept>
#include <utility>

namespace tactus {

class Heap;

namespace detail {

using CreateType = tactus_type *(*)(Heap &);

// One thread's copy of what a C++ type is in its current heap.
struct CachedType {
    tactus_type *type;
    CachedType *next;
};

// A Mutator's or an Outside's entry in the thread's stack of them.
struct Binding {
    Heap *heap;
    tactus_mutator *mutator;
    const Binding *outer;
};

struct ThreadState {
    tactus_mutator *mutator; // the innermost binding's
    const Binding *binding;
    CachedType *cached_types;
    bool fills_new_object; // with no safepoint since it was allocated
};

// Exported, so that a program and its shared libraries agree on it.
TACTUS_EXPORT inline thread_local constinit ThreadState thread_state{};

inline void bind(const Binding *binding) noexcept {
    ThreadState &thread = thread_state;
    tactus_mutator *mutator = binding != nullptr ? binding->mutator : nullptr;
    thread.binding = binding;
    if (std::exchange(thread.mutator, mutator) != mutator) {
        for (; thread.cached_types != nullptr; thread.cached_types = thread.cached_types->next) {
            thread.cached_types->type = nullptr;
        }
    }
}

[[gnu::cold]] inline tactus_type *fill_cache(CachedType &cached, CreateType create);

} // namespace detail

// For calling the C API. Null where the thread has no Mutator, or is Outside.
inline tactus_mutator *current_mutator() noexcept { return detail::thread_state.mutator; }

inline void poll() { tactus_poll(current_mutator()); }
inline void collect() { tactus_collect(current_mutator()); }

// Owns a heap. It must outlive its Mutators, and each Persistent that its objects do not own.
class Heap {
public:
    explicit Heap(const tactus_config &config = tactus_config_default()) {
        tactus_error error{};
        heap_ = tactus_heap_create(&config, &error);
        if (heap_ == nullptr) {
            throw std::runtime_error(error.message);
        }
    }

    // Takes over a heap that the C API made.
    explicit Heap(tactus_heap *heap) : heap_(heap) {
        if (heap_ == nullptr) {
            throw std::invalid_argument("tactus::Heap was given a null heap");
        }
    }

    Heap(const Heap &) = delete;
    Heap &operator=(const Heap &) = delete;
    ~Heap();

    [[nodiscard]] tactus_heap *get() const noexcept { return heap_; }
    [[nodiscard]] J9HookInterface **hooks() const { return tactus_heap_hooks(heap_); }
    [[nodiscard]] tactus_stats stats() const { return tactus_heap_stats(heap_); }

private:
    friend tactus_type *detail::fill_cache(detail::CachedType &, detail::CreateType);

    tactus_heap *heap_;
    std::mutex types_mutex_; // never held across a safepoint
    std::map<detail::CreateType, tactus_type *> types_;
};

// Leaves the current heap for a blocking call. Meanwhile use no Member, Local or Persistent.
class Outside {
public:
    Outside() noexcept : binding_{nullptr, nullptr, detail::thread_state.binding} {
        if (current_mutator() != nullptr) {
            tactus_leave(current_mutator());
        }
        detail::bind(&binding_);
    }
    Outside(const Outside &) = delete;
    Outside &operator=(const Outside &) = delete;
    ~Outside() {
        detail::bind(binding_.outer);
        if (current_mutator() != nullptr) {
            tactus_enter(current_mutator());
        }
    }

private:
    detail::Binding binding_;
};

// Makes a heap the thread's current one, attaching the thread if need be. Mutators nest. Under an
// inner one for another heap, the thread is outside the outer heap.
class Mutator {
public:
    explicit Mutator(Heap &heap, const char *thread_name = nullptr)
        : binding_{&heap, tactus_current_mutator(heap.get()), detail::thread_state.binding},
          left_(current_mutator() != binding_.mutator ? current_mutator() : nullptr) {
        if (left_ != nullptr) {
            tactus_leave(left_);
        }
        if (binding_.mutator == nullptr) {
            attach(thread_name);
        } else if (binding_.mutator != current_mutator() && bound_further_out()) {
            tactus_enter(binding_.mutator);
            undo_ = tactus_leave;
        }
        detail::bind(&binding_);
    }
    Mutator(const Mutator &) = delete;
    Mutator &operator=(const Mutator &) = delete;
    ~Mutator() { restore(); }

    [[nodiscard]] tactus_mutator *get() const noexcept { return binding_.mutator; }

private:
    friend class Heap;

    void attach(const char *thread_name) {
        binding_.mutator = tactus_attach(binding_.heap->get(), thread_name);
        if (binding_.mutator == nullptr) {
            restore();
            throw std::bad_alloc();
        }
        undo_ = tactus_detach;
    }

    // If not, C code attached the thread, and it is inside the heap already.
    [[nodiscard]] bool bound_further_out() const noexcept {
        const detail::Binding *binding = binding_.outer;
        while (binding != nullptr && binding->heap != binding_.heap) {
            binding = binding->outer;
        }
        return binding != nullptr;
    }

    void restore() noexcept {
        if (undo_ != nullptr) {
            undo_(binding_.mutator);
        }
        detail::bind(binding_.outer);
        if (left_ != nullptr) {
            tactus_enter(left_);
        }
    }

    detail::Binding binding_;
    tactus_mutator *left_;
    void (*undo_)(tactus_mutator *) = nullptr;
};

inline Heap::~Heap() {
    try {
        Mutator for_destructors(*this);
        for_destructors.undo_ = nullptr; // the attachment ends with the heap
        tactus_heap_destroy(heap_);
    } catch (const std::bad_alloc &) {
        tactus_heap_destroy(heap_);
    }
}

namespace detail {

inline Heap &current_heap() {
    if (current_mutator() == nullptr) {
        throw std::logic_error("this thread is in no heap: it needs a tactus::Mutator");
    }
    return *thread_state.binding->heap;
}

inline tactus_type *fill_cache(CachedType &cached, CreateType create) {
    Heap &heap = current_heap();
    const std::lock_guard lock(heap.types_mutex_);
    tactus_type *&type = heap.types_[create];
    if (type == nullptr) {
        type = create(heap);
    }
    cached = {type, std::exchange(thread_state.cached_types, &cached)};
    return type;
}

// The current heap's type for `create`, which runs once for each heap.
template <CreateType create>
[[gnu::always_inline]] inline tactus_type *cached_type() {
    static thread_local constinit CachedType cached{};
    return TACTUS_UNLIKELY(cached.type == nullptr) ? fill_cache(cached, create) : cached.type;
}

template <class T>
[[gnu::always_inline]] inline T *or_bad_alloc(T *allocated) {
    if (TACTUS_UNLIKELY(allocated == nullptr)) {
        throw std::bad_alloc();
    }
    return allocated;
}

} // namespace detail
} // namespace tactus
