// Workloads that attack the pause bound. Each checks afterwards that nothing was lost.
#include "bench/gc/memory.hpp"
#include "bench/gc/workloads.hpp"

#include <numeric>

namespace tactus::bench {
namespace {

using Memory = TactusC<Style::plain>;

struct Cell {
    Cell *next;
    size_t number;
    using Layout = tactus::Layout<Cell, &Cell::next>;
};

struct Scrap {
    Cell *cell;
    size_t words[7];
    using Layout = tactus::Layout<Scrap, &Scrap::cell>;
};

// A heap, a few roots, and the garbage that keeps cycles coming.
class Attack : public Worker<Memory> {
public:
    Attack(Trial &trial, double usual_limit_mib)
        : Worker(opened(trial, usual_limit_mib)), trial_(trial), roots_(*this) {
        declare<Cell, Scrap>();
    }

    template <class T>
    T *hold(size_t index, T *object) {
        return roots_.hold(index, object);
    }

    Cell *make_cell(size_t number, Cell *next = nullptr) {
        tick<16>();
        return make<Cell>(next, number);
    }

    void make_garbage() {
        for (int i = 0; i < 64; ++i) {
            keep(make<Scrap>());
        }
        tick<1>();
    }

    void make_garbage_for_cycles(uint64_t count) {
        for (const uint64_t end = cycles() + count; cycles() < end;) {
            for (int i = 0; i < 64; ++i) {
                make_garbage();
            }
        }
    }

    // Repeats `round` for at least a second and three cycles.
    void repeat(const auto &round) {
        const uint64_t end_ns = now_ns() + trial_.churned(1'000'000'000);
        for (const uint64_t end = cycles() + 3; now_ns() < end_ns || cycles() < end;) {
            round();
        }
    }

    void measure(const auto &round) {
        trial_.start();
        repeat(round);
        trial_.stop();
    }

    // Measures `change`, with garbage between its calls.
    void measure_steps(const auto &change) {
        measure([&] {
            for (int i = 0; i < 64; ++i) {
                change();
                make_garbage();
            }
        });
    }

private:
    static Trial &opened(Trial &trial, double usual_limit_mib) {
        open(trial, trial.choose_limit(usual_limit_mib));
        return trial;
    }

    uint64_t cycles() { return trial_.heap().stats().cycles; }

    Trial &trial_;
    Memory::Roots<3> roots_;
};

template <class T>
T *made(T *object) {
    return construct<T>(object);
}

Cell *make_list(Attack &attack, size_t root, size_t length) {
    Cell *list = nullptr;
    for (size_t i = 0; i < length; ++i) {
        list = attack.hold(root, attack.make_cell(i, list));
    }
    return list;
}

void check_list(const Cell *list, size_t length) {
    for (; list != nullptr; list = list->next) {
        require(list->number == --length, "a list was damaged");
    }
    require(length == 0, "a list was cut short");
}

} // namespace

void run_long_array(Trial &trial) {
    Attack attack(trial, 1000);
    const size_t length = trial.scaled(50'000'000);
    const size_t distinct = length / 50 + 1;
    Cell **array = attack.hold(0, attack.make_slots<Cell>(length));
    for (size_t i = 0; i < length; ++i) {
        attack.store(array[i], i < distinct ? attack.make_cell(i) : array[i % distinct]);
    }
    Random random;
    attack.measure_steps([&] {
        const size_t index = random.below(distinct);
        attack.store(array[index], attack.make_cell(index));
    });
    for (size_t i = 0; i < length; ++i) {
        require(array[i]->number == i % distinct, "an element was lost");
    }
}

void run_long_list(Trial &trial) {
    Attack attack(trial, 768);
    const size_t length = trial.scaled(20'000'000);
    const Cell *list = make_list(attack, 0, length);
    attack.measure_steps([] {});
    check_list(list, length);
}

// In each round every other target dies, all in the same cycle.
void run_weak_references(Trial &trial) {
    Attack attack(trial, 160);
    const size_t count = trial.scaled(1'000'000);
    tactus_ref **refs = attack.hold(0, attack.make_slots<tactus_ref>(count));
    Cell **targets = attack.hold(1, attack.make_slots<Cell>(count));
    const auto renew = [&](size_t first, size_t stride) {
        for (size_t i = first; i < count; i += stride) {
            attack.store(targets[i], attack.make_cell(i));
            attack.store(refs[i], made(tactus_ref_create(attack.mutator(), TACTUS_REF_WEAK,
                                                         targets[i], nullptr)));
        }
    };
    renew(0, 1);
    attack.measure([&] {
        renew(1, 2);
        for (size_t i = 1; i < count; i += 2) {
            attack.store(targets[i], nullptr);
            attack.tick<256>();
        }
        attack.make_garbage_for_cycles(2);
    });
    for (size_t i = 0; i < count; ++i) {
        require(tactus_ref_get(attack.mutator(), refs[i]) == targets[i],
                "a weak reference is wrong");
    }
}

// Each value is the next key. The table holds them in no order, which is quadratic for a collector
// that rescans its ephemerons.
void run_ephemeron_chain(Trial &trial) {
    Attack attack(trial, 120);
    const size_t count = trial.scaled(1'000'000);
    std::vector<size_t> places(count);
    std::ranges::iota(places, 0);
    Random random;
    for (size_t i = 1; i < count; ++i) {
        std::swap(places[i], places[random.below(i + 1)]);
    }
    tactus_ephemeron **table = attack.hold(0, attack.make_slots<tactus_ephemeron>(count));
    Cell *key = attack.hold(1, attack.make_cell(0));
    for (size_t i = 0; i < count; ++i) {
        Cell *value = attack.make_cell(i + 1);
        attack.store(table[places[i]], made(tactus_ephemeron_create(attack.mutator(), key, value)));
        key = value;
    }
    attack.measure_steps([] {});
    for (size_t i = 0; i < count; ++i) {
        const void *value = tactus_ephemeron_value(attack.mutator(), table[places[i]]);
        require(value != nullptr && static_cast<const Cell *>(value)->number == i + 1,
                "the chain of ephemerons broke");
    }
}

// In each round they all die at once.
void run_finalizers(Trial &trial) {
    Attack attack(trial, 100);
    const size_t count = trial.scaled(1'000'000);
    attack.measure([&] {
        for (Cell *cell = make_list(attack, 0, count); cell != nullptr; cell = cell->next) {
            require(tactus_register_finalizer(attack.mutator(), cell), "out of memory");
            attack.tick<16>();
        }
        attack.hold<Cell>(0, nullptr);
        attack.make_garbage_for_cycles(2);
        size_t finalized = 0;
        for (; tactus_next_finalizable(attack.mutator()) != nullptr; ++finalized) {
            attack.tick<16>();
        }
        require(finalized == count, "not every dead object was queued once");
    });
}

void run_global_roots(Trial &trial) {
    Attack attack(trial, 40);
    std::vector<tactus_root *> roots(trial.scaled(1'000'000));
    for (size_t i = 0; i < roots.size(); ++i) {
        roots[i] = made(tactus_root_create(attack.mutator(), attack.make_cell(i)));
    }
    Random random;
    attack.measure_steps([&] {
        const size_t index = random.below(roots.size());
        tactus_root_set(attack.mutator(), roots[index], attack.make_cell(index));
    });
    for (size_t i = 0; i < roots.size(); ++i) {
        require(static_cast<Cell *>(tactus_root_get(roots[i]))->number == i, "a root was lost");
    }
}

// Stackless fibers, as a virtual machine has them: each is a chain of frames in native memory.
void run_fibers(Trial &trial) {
    struct Frame {
        tactus_scope scope;
        Cell *slots[8];
    };
    struct Fiber {
        tactus_fiber *handle;
        Frame frames[16];
    };
    std::vector<Fiber> fibers(trial.scaled(10'000));
    Attack attack(trial, 50);
    tactus_mutator *mutator = attack.mutator();
    for (size_t i = 0; i < fibers.size(); ++i) {
        fibers[i].handle = made(tactus_fiber_create(mutator, nullptr, 0));
        tactus_fiber_switch(mutator, fibers[i].handle);
        for (Frame &frame : fibers[i].frames) {
            tactus_scope_open(mutator, &frame.scope, frame.slots, std::size(frame.slots),
                              TACTUS_SLOT_PLAIN);
            std::ranges::generate(frame.slots, [&] { return attack.make_cell(i); });
        }
        tactus_fiber_switch(mutator, nullptr);
    }
    Random random;
    attack.measure_steps([&] {
        const size_t index = random.below(fibers.size());
        tactus_fiber_switch(mutator, fibers[index].handle);
        Cell *cell = attack.make_cell(index);
        fibers[index].frames[random.below(16)].slots[random.below(8)] = cell;
        tactus_fiber_switch(mutator, nullptr);
    });
    for (size_t i = 0; i < fibers.size(); ++i) {
        for (const Frame &frame : fibers[i].frames) {
            require(std::ranges::all_of(frame.slots, [&](Cell *cell) { return cell->number == i; }),
                    "a fiber's root was lost");
        }
        tactus_fiber_destroy(mutator, fibers[i].handle);
    }
}

// Each type has a loader of its own and one instance. In each round they all die at once.
void run_unloading(Trial &trial) {
    static size_t loaded = 0; // static, as the heap may outlive this call
    Attack attack(trial, 32);
    const size_t count = trial.scaled(100'000);
    constexpr size_t next_offset = offsetof(Cell, next);
    tactus_type_spec spec{};
    spec.name = "short-lived";
    spec.size = sizeof(Cell);
    spec.layout = {&next_offset, 1, nullptr, 0};
    attack.measure([&] {
        for (Cell *list = nullptr; loaded < count; ++loaded) {
            const auto on_unload = [](void *) { --loaded; };
            spec.loader = attack.hold(
                1, made(tactus_loader_create(attack.mutator(), nullptr, on_unload, nullptr)));
            void *cell = tactus_alloc(attack.mutator(), attack.create_type(spec));
            list = attack.hold(0, construct<Cell>(cell, list, loaded));
            attack.tick<4>();
        }
        attack.hold<Cell>(0, nullptr);
        attack.hold<Cell>(1, nullptr);
        attack.make_garbage_for_cycles(2);
        require(loaded == 0, "not every dead type was unloaded");
    });
}

// Every power of two from 16 bytes to 16 MiB is replaced equally often. Half of the objects are
// bytes, and half are references, which must be zeroed and traced.
void run_mixed_sizes(Trial &trial) {
    Attack attack(trial, 480);
    const size_t bytes_per_size = std::max<size_t>(16, trial.scaled(16UZ << 20));
    const auto sizes =
        std::min<size_t>(21, static_cast<size_t>(std::bit_width(bytes_per_size / 16)));
    constexpr size_t most_kept = 4096;
    void **kept = attack.hold(0, attack.make_slots<void>(sizes * most_kept));
    const auto count_of = [&](size_t size_index) {
        return std::clamp<size_t>(bytes_per_size / (16UZ << size_index), 2, most_kept);
    };
    Random random;
    const auto replace = [&](size_t size_index, size_t place) {
        const size_t most = 16UZ << size_index;
        const size_t bytes = std::max<size_t>(16, most - random.below(most / 2));
        void *&slot = kept[size_index * most_kept + place];
        if (place % 2 == 0) {
            require(slot == nullptr || *static_cast<size_t *>(slot) == place, "bytes were lost");
            attack.store(slot, ::new (attack.make_bytes(bytes)) size_t(place));
        } else {
            require(slot == nullptr || (*static_cast<Cell **>(slot))->number == place,
                    "an element was lost");
            Cell **slots = attack.make_slots<Cell>(bytes / sizeof(void *));
            attack.store(slot, slots);
            attack.store(slots[0], attack.make_cell(place));
        }
    };
    for (size_t size_index = 0; size_index < sizes; ++size_index) {
        for (size_t place = 0; place < count_of(size_index); ++place) {
            replace(size_index, place);
        }
    }
    attack.measure_steps([&] {
        const size_t size_index = random.below(sizes);
        replace(size_index, random.below(count_of(size_index)));
    });
}

// With no limit, so that the heap has to follow the live data.
void run_grow_and_shrink(Trial &trial) {
    Attack attack(trial, 0);
    const size_t length = trial.scaled(2'000'000);
    const Cell *base = make_list(attack, 0, length);
    trial.start();
    Cell *growth = nullptr;
    for (size_t i = 0; i < 9 * length; ++i) {
        growth = attack.hold(1, attack.make_cell(i, growth));
        if (i % 256 == 0) {
            attack.make_garbage();
        }
    }
    attack.make_garbage_for_cycles(1);
    attack.hold<Cell>(1, nullptr);
    attack.repeat([&] { attack.make_garbage_for_cycles(1); });
    const double rss_mib = resident_mib();
    attack.meter().resume();
    trial.stop();
    trial.row()
        .set("final_rss_mib", rss_mib)
        .set("rss_per_live", rss_mib * mib / static_cast<double>(length * sizeof(Cell)));
    check_list(base, length);
}

} // namespace tactus::bench
