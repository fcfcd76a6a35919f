// Each way to use Tactus, behind the interface that memory.hpp describes.
#pragma once

#include "bench/gc/trial.hpp"

#include <tactus/gc.hpp>

#include <thread>

// A file that holds a workload for every allocator exhausts GCC's budget for inlining. This gives
// each the code that it would have in a program of its own.
#define BENCH_INLINE [[gnu::always_inline]]

namespace tactus::bench {

// A workload's classes list their slots in a Layout, and put them first.
template <class Class, auto... fields>
constexpr size_t count_fields(const Layout<Class, fields...> *) {
    return sizeof...(fields);
}

template <class T>
constexpr size_t slot_count() {
    if constexpr (requires { typename T::Layout; }) {
        return count_fields(static_cast<const typename T::Layout *>(nullptr));
    }
    return 0;
}

template <class T, class... Arguments>
BENCH_INLINE inline T *construct(void *cell, Arguments... arguments) {
    if (cell == nullptr) [[unlikely]] {
        throw std::bad_alloc();
    }
    if constexpr (sizeof...(Arguments) == 0) {
        return static_cast<T *>(cell);
    } else {
        return ::new (cell) T{arguments...};
    }
}

inline void sleep_until(uint64_t deadline_ns) {
    std::this_thread::sleep_until(
        std::chrono::steady_clock::time_point(std::chrono::nanoseconds(deadline_ns)));
}

template <size_t count>
struct NoRoots {
    explicit NoRoots(const auto &) {}
    auto *hold(size_t, auto *object) { return object; }
};

// What every way has in common.
class TactusThread {
public:
    static void open(Trial &trial, size_t limit) { trial.open_heap(limit); }
    explicit TactusThread(Trial &trial) : attached_(trial.heap()) {}

    // Thread-local, as the peers' state is.
    [[nodiscard]] static tactus_mutator *mutator() { return current_mutator(); }
    static constexpr bool frees = false;
    void free(void *) {}
    void collect() { tactus_collect(mutator()); }
    void poll() { tactus_poll(mutator()); }

    void block(const auto &call) {
        const Outside outside;
        call();
    }

    void idle_until(uint64_t deadline_ns) {
        const uint64_t spare_ns = deadline_ns - std::min(deadline_ns, now_ns());
        tactus_work_until(mutator(), tactus_now(tactus_mutator_heap(mutator())) + spare_ns);
        block([&] { sleep_until(deadline_ns); });
    }

    [[nodiscard]] tactus_type *create_type(const tactus_type_spec &spec) const {
        tactus_error error{};
        tactus_type *type = tactus_type_create(mutator(), &spec, &error);
        require(type != nullptr, error.message);
        return type;
    }

private:
    Mutator attached_;
};

// A reference with its low bit set.
template <class T>
class Tagged {
public:
    Tagged(T *object) : word_(reinterpret_cast<uintptr_t>(object) | 1) {}
    operator T *() const { return reinterpret_cast<T *>(word_ & ~uintptr_t{1}); }
    T *operator->() const { return *this; }
    [[nodiscard]] uintptr_t word() const { return word_; }

private:
    uintptr_t word_;
};

enum class Style { plain, trace, concurrent_trace, tagged, conservative };

// The C API. Types are globals, as in a program with one heap.
template <Style style>
class TactusC : public TactusThread {
    static constexpr bool tagged = style == Style::tagged;

    template <size_t count>
    class Scope {
    public:
        explicit Scope(const TactusThread &) {
            tactus_scope_open(mutator(), &scope_, slots_, count, TACTUS_SLOT_PLAIN);
        }
        Scope(const Scope &) = delete;
        ~Scope() { tactus_scope_close(mutator(), &scope_); }

        auto *hold(size_t index, auto *object) {
            slots_[index] = object;
            return object;
        }

    private:
        void *slots_[count] = {};
        tactus_scope scope_;
    };

public:
    template <class T>
    using Slot = std::conditional_t<tagged, Tagged<T>, T *>;
    template <size_t count>
    using Roots = std::conditional_t<style == Style::conservative, NoRoots<count>, Scope<count>>;

    using TactusThread::TactusThread;

    template <class... Classes>
    void declare() {
        heap_ = tactus_mutator_heap(mutator());
        ((type_<Classes> = describe(sizeof(Classes), slot_count<Classes>(), false,
                                    trace_object<slot_count<Classes>()>)),
         ...);
        type_<void *[]> = describe(sizeof(void *), 1, true, trace_array);
        type_<char[]> = describe(1, 0, true, nullptr);
    }

    template <class T, class... Arguments>
    BENCH_INLINE T *make(Arguments... arguments) {
        return construct<T>(sizeof...(Arguments) == 0
                                ? tactus_alloc(mutator(), type_<T>)
                                : tactus_alloc_sized(mutator(), type_<T>, sizeof(T)),
                            arguments...);
    }

    template <class T>
    Slot<T> *make_slots(size_t length) {
        return construct<Slot<T>>(tactus_alloc_array(mutator(), type_<void *[]>, length));
    }

    BENCH_INLINE char *make_bytes(size_t length) {
        return construct<char>(tactus_alloc_array(mutator(), type_<char[]>, length));
    }

    template <class SlotType>
    BENCH_INLINE void store(SlotType &slot, std::type_identity_t<SlotType> value) {
        if constexpr (tagged) {
            tactus_store_tagged(mutator(), &slot, value.word());
        } else {
            tactus_store(mutator(), &slot, value);
        }
    }

private:
    tactus_type *describe(size_t size, size_t slots, bool is_array, tactus_trace_fn trace) {
        static constexpr size_t offsets[] = {0, 8, 16, 24, 32, 40, 48, 56};
        tactus_type_spec spec{};
        spec.name = is_array ? "array" : "object";
        (is_array ? spec.element_size : spec.size) = size;
        if (slots == 0) {
            spec.uninitialized = true;
        } else if (style == Style::trace || style == Style::concurrent_trace) {
            spec.trace = trace;
            spec.traces_only_slots = true;
            spec.traces_concurrently = style == Style::concurrent_trace;
        } else {
            (is_array ? spec.element_layout : spec.layout) =
                tagged ? tactus_layout{nullptr, 0, offsets, slots}
                       : tactus_layout{offsets, slots, nullptr, 0};
        }
        return create_type(spec);
    }

    static void visit(const void *object, size_t first, size_t end, tactus_visitor *visitor) {
        for (size_t i = first; i < end; ++i) {
            tactus_visit(visitor, tactus_load(static_cast<const tactus_plain_slot *>(object) + i));
        }
    }

    template <size_t slots>
    static bool trace_object(const void *object, size_t, tactus_visitor *visitor) {
        visit(object, 0, slots, visitor);
        return false;
    }

    static bool trace_array(const void *array, size_t slice, tactus_visitor *visitor) {
        constexpr size_t slice_length = 256;
        const size_t length = tactus_length_of(heap_, array);
        const size_t end = std::min(length, (slice + 1) * slice_length);
        visit(array, slice * slice_length, end, visitor);
        return end < length;
    }

    static inline tactus_heap *heap_ = nullptr;
    template <class T>
    static inline tactus_type *type_ = nullptr;
};

class TactusCpp : public TactusThread {
public:
    template <class T>
    using Slot = Member<T>;

    template <size_t count>
    class Roots {
    public:
        explicit Roots(const TactusThread &) {}
        auto *hold(size_t index, auto *object) {
            locals_[index] = object;
            return object;
        }

    private:
        Locals<void, count> locals_;
    };

    using TactusThread::TactusThread;

    template <class... Classes>
    void declare() {}

    template <class T, class... Arguments>
    BENCH_INLINE T *make(Arguments... arguments) {
        if constexpr (sizeof...(Arguments) == 0) {
            return make_for_overwrite<T>();
        } else {
            return tactus::make<T>(arguments...);
        }
    }

    template <class T>
    Member<T> *make_slots(size_t length) {
        return make_array<Member<T>>(length);
    }

    BENCH_INLINE char *make_bytes(size_t length) { return make_array_for_overwrite<char>(length); }
    BENCH_INLINE void store(auto &slot, const auto &value) { slot = value; }
};

} // namespace tactus::bench
