// Runs one source on every allocator.
//
// A workload is a template over a Memory, of which each of its threads has one:
//   Slot<T>                     a field that points at a T
//   Roots<N>, hold(i, object)   keeps up to N objects alive to the end of a scope
//   declare<Classes...>()       once, before allocating
//   make<T>(fields...)          give every field, or none to leave a class without slots raw
//   make_slots<T>(n), make_bytes(n), store(slot, value)
//   frees, free(object)         for allocators that do not collect
//   collect()                   for those that do
//   poll(), block(call), idle_until(deadline)
#pragma once

#include "bench/gc/tactus_memory.hpp"

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>

#include <cstring>

namespace tactus::bench {

// What Boehm and the mallocs have in common.
struct Peer {
    template <class T>
    using Slot = T *;
    template <size_t count>
    using Roots = NoRoots<count>;

    template <class... Classes>
    void declare() {}
    void poll() {}
    void block(const auto &call) { call(); }
};

void start_boehm(size_t limit, bool incremental);

template <bool incremental>
class Boehm : public Peer {
public:
    static void open(Trial &, size_t limit) { start_boehm(limit, incremental); }

    explicit Boehm(Trial &) : registers_(GC_thread_is_registered() == 0) {
        GC_stack_base stack{};
        if (registers_) {
            GC_get_stack_base(&stack);
            GC_register_my_thread(&stack);
        }
    }
    Boehm(const Boehm &) = delete;
    ~Boehm() {
        if (registers_) {
            GC_unregister_my_thread();
        }
    }

    template <class T, class... Arguments>
    BENCH_INLINE T *make(Arguments... arguments) {
        if constexpr (slot_count<T>() == 0) {
            return construct<T>(GC_malloc_atomic(sizeof(T)), arguments...);
        } else {
            T *object = construct<T>(GC_malloc(sizeof(T)), arguments...);
            dirty(object, arguments...);
            return object;
        }
    }

    template <class T>
    T **make_slots(size_t length) {
        return construct<T *>(GC_malloc(length * sizeof(void *)));
    }

    BENCH_INLINE char *make_bytes(size_t length) {
        return construct<char>(GC_malloc_atomic(length));
    }

    template <class T>
    BENCH_INLINE void store(T *&slot, std::type_identity_t<T *> value) {
        slot = value;
        dirty(&slot, value);
    }

    static constexpr bool frees = false;
    void free(void *) {}
    void collect() { GC_gcollect(); }

    // A step may take its whole time limit, so none starts in the last millisecond.
    void idle_until(uint64_t deadline_ns) {
        while (incremental && now_ns() + 1'000'000 < deadline_ns && GC_collect_a_little() != 0) {
        }
        sleep_until(deadline_ns);
    }

private:
    static void dirty([[maybe_unused]] const void *changed, [[maybe_unused]] auto... stored) {
        if constexpr (incremental) {
            GC_end_stubborn_change(changed);
            (keep(stored), ...);
        }
    }

    bool registers_;
};

// glibc or mimalloc. A call through a pointer costs what a call into a shared library does.
class Malloc : public Peer {
public:
    static void open(Trial &trial, size_t);
    explicit Malloc(Trial &) {}

    template <class T, class... Arguments>
    BENCH_INLINE T *make(Arguments... arguments) {
        return construct<T>(malloc_(sizeof(T)), arguments...);
    }

    template <class T>
    T **make_slots(size_t length) {
        return construct<T *>(calloc_(length, sizeof(void *)));
    }

    BENCH_INLINE char *make_bytes(size_t length) { return construct<char>(malloc_(length)); }
    BENCH_INLINE void store(auto &slot, auto value) { slot = value; }

    static constexpr bool frees = true;
    void free(void *object) { free_(object); }
    void idle_until(uint64_t deadline_ns) { sleep_until(deadline_ns); }

private:
    static inline void *(*malloc_)(size_t) = std::malloc;
    static inline void *(*calloc_)(size_t, size_t) = std::calloc;
    static inline void (*free_)(void *) = std::free;
};

// The floor: an inline free list for each class and no collector, so the time is the program's own.
class FreeLists : public Malloc {
public:
    static void open(Trial &, size_t) {}
    using Malloc::Malloc;

    template <class T, class... Arguments>
    BENCH_INLINE T *make(Arguments... arguments) {
        void *cell = free_cells_<T>;
        if (cell == nullptr) [[unlikely]] {
            cell = more_cells(sizeof(T));
        }
        std::memcpy(&free_cells_<T>, cell, sizeof(void *));
        return construct<T>(cell, arguments...);
    }

    template <class T>
    BENCH_INLINE void free(T *object) {
        std::memcpy(static_cast<void *>(object), &free_cells_<T>, sizeof(void *));
        free_cells_<T> = object;
    }

private:
    static void *more_cells(size_t bytes); // a list of them, in a huge page

    template <class T>
    static inline void *free_cells_ = nullptr;
};

// One mutator of a workload: a Memory that also reads the clock.
template <class Memory>
class Worker : public Memory {
public:
    Worker(Trial &trial, Meter &meter) : Memory(trial), meter_(meter) {}
    explicit Worker(Trial &trial) : Worker(trial, trial.add_meter()) {}

    // Every `period` calls, reads the clock and reaches a safepoint.
    template <unsigned period>
    BENCH_INLINE void tick() {
        if (++ticks_ % period == 0) [[unlikely]] {
            poll_and_read();
        }
    }

    Meter &meter() { return meter_; }

private:
    [[gnu::noinline]] void poll_and_read() noexcept {
        this->poll();
        meter_.read();
    }

    Meter &meter_;
    unsigned ticks_ = 0;
};

template <class Memory, class T>
using Slot = typename Memory::template Slot<T>;
template <class Memory, size_t count>
using Roots = typename Memory::template Roots<count>;

// Calls `workload(worker)` with the trial's collector, and records the checksum that it returns.
template <bool every_interface>
void run_on_collector(Trial &trial, double usual_limit_mib, const auto &workload) {
    const auto run = [&]<class Memory>(std::type_identity<Memory>) {
        Memory::open(trial, trial.choose_limit(usual_limit_mib));
        Worker<Memory> worker(trial);
        trial.set_checksum(workload(worker));
    };
    const std::string &name = trial.collector();
    if (name == "boehm") {
        return run(std::type_identity<Boehm<false>>());
    }
    if (name == "boehm-incremental") {
        return run(std::type_identity<Boehm<true>>());
    }
    if (name == "glibc" || name == "mimalloc") {
        return run(std::type_identity<Malloc>());
    }
    if constexpr (every_interface) {
        if (name == "free-lists") {
            return run(std::type_identity<FreeLists>());
        }
        if (name == "tactus-cpp") {
            return run(std::type_identity<TactusCpp>());
        }
        if (name == "tactus-trace") {
            return run(std::type_identity<TactusC<Style::trace>>());
        }
        if (name == "tactus-concurrent-trace") {
            return run(std::type_identity<TactusC<Style::concurrent_trace>>());
        }
        if (name == "tactus-tagged") {
            return run(std::type_identity<TactusC<Style::tagged>>());
        }
        if (name == "tactus-conservative") {
            return run(std::type_identity<TactusC<Style::conservative>>());
        }
    }
    run(std::type_identity<TactusC<Style::plain>>());
}

} // namespace tactus::bench
