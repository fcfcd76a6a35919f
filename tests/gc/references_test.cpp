// Weak, soft and phantom references, ephemerons, finalizers, destructors, loaders and teardown.
#include "tests/gc/fixture.hpp"

#include <algorithm>

using namespace gc_test;

namespace {

using IncrementEnd = MM_MetronomeIncrementEndEvent;

UDATA total(const std::vector<IncrementEnd> &increments, UDATA IncrementEnd::*count) {
    UDATA sum = 0;
    for (const IncrementEnd &increment : increments) {
        sum += increment.*count;
    }
    return sum;
}

struct References : TestHeap {
    using TestHeap::TestHeap;

    tactus_ref *ref(tactus_ref_kind kind, void *target) {
        return tactus_ref_create(mutator, kind, target, nullptr);
    }
    void *get(void *reference) {
        return tactus_ref_get(mutator, static_cast<tactus_ref *>(reference));
    }

    tactus_loader *loader(int &unloads, void *owner = nullptr) {
        return tactus_loader_create(
            mutator, owner, [](void *count) { ++*static_cast<int *>(count); }, &unloads);
    }
    tactus_type *type_of(tactus_loader *owner) {
        tactus_type_spec spec = node_spec("Instance");
        spec.destroy = mark_destroyed;
        spec.loader = owner;
        return type(spec);
    }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(references, References)

BOOST_AUTO_TEST_CASE(a_weak_reference_is_cleared_and_counted_once) {
    const auto &increments = record<IncrementEnd>();
    const Watched target = watched();
    Local<void, 2> roots(mutator, target.node);
    roots[1] = tactus_ref_create(mutator, TACTUS_REF_WEAK, target.node, this);
    run_cycle();
    BOOST_TEST(get(roots[1]) == target.node);
    roots[0] = nullptr;
    run_cycle();
    BOOST_TEST((target.dead() && get(roots[1]) == nullptr));
    run_cycle();
    BOOST_TEST(total(increments, &IncrementEnd::weakReferenceClearCount) == 1U);
    BOOST_TEST(tactus_ref_data(static_cast<tactus_ref *>(roots[1])) == this);
}

// At whichever step of a cycle a dying target is read, the reader gets null or a lasting object.
BOOST_AUTO_TEST_CASE(reading_a_dying_target_at_any_step_is_safe) {
    Local<void, 3> roots(mutator, list(300));
    for (const int kind : {0, 1, 2}) {
        size_t saved = 0, cleared = 0;
        for (size_t steps = 1, running = 1; running != 0; ++steps) {
            BOOST_TEST_INFO_SCOPE("kind " << kind << " after " << steps << " steps");
            const Watched target = watched();
            roots[2] = target.node;
            auto *entry = kind == 1   ? tactus_ephemeron_create(mutator, target.node, nullptr)
                          : kind == 2 ? tactus_ephemeron_create(mutator, node(), target.node)
                                      : nullptr;
            roots[1] = kind == 0 ? static_cast<void *>(ref(TACTUS_REF_WEAK, target.node)) : entry;
            roots[2] = nullptr;
            for (size_t step = 0; step < steps && running != 0; ++step) {
                running = tactus_step(mutator, 4);
            }
            roots[2] = kind == 0   ? get(roots[1])
                       : kind == 1 ? tactus_ephemeron_key(mutator, entry)
                                   : tactus_ephemeron_value(mutator, entry);
            finish_cycle();
            BOOST_TEST(target.dead() == (roots[2] == nullptr));
            ++(target.dead() ? cleared : saved);
        }
        BOOST_TEST((saved > 0 && cleared > 0));
    }
}

BOOST_AUTO_TEST_CASE(creating_a_reference_keeps_its_arguments_alive) {
    References gc([](tactus_config &config) { config.stress = true; });
    for (int round = 0; round < 300; ++round) {
        const Watched target = gc.watched();
        Local<void, 2> roots(gc.mutator, gc.ref(TACTUS_REF_WEAK, target.node));
        BOOST_REQUIRE(gc.get(roots[0]) == target.node);
        roots[1] = target.node;
        const Watched value = gc.watched();
        roots[1] = nullptr;
        auto *entry = tactus_ephemeron_create(gc.mutator, target.node, value.node);
        BOOST_REQUIRE(tactus_ephemeron_value(gc.mutator, entry) == value.node);
        BOOST_REQUIRE(!target.dead() && !value.dead());
    }
    BOOST_TEST(gc.stats().cycles + gc.stats().young_cycles > 2U);
}

BOOST_AUTO_TEST_CASE(a_soft_reference_lasts_while_it_is_read) {
    References gc([](tactus_config &config) { config.soft_reference_age = 4; });
    const auto &increments = gc.record<IncrementEnd>();
    Local<void, 2> soft(gc.mutator);
    const Watched used = gc.watched();
    soft[0] = gc.ref(TACTUS_REF_SOFT, used.node);
    const Watched unused = gc.watched();
    soft[1] = gc.ref(TACTUS_REF_SOFT, unused.node);
    for (int cycle = 1; cycle <= 8; ++cycle) {
        gc.run_cycle();
        BOOST_TEST(gc.get(soft[0]) == used.node);
        BOOST_TEST((cycle > 2 || !unused.dead()));
    }
    BOOST_TEST((unused.dead() && gc.get(soft[1]) == nullptr));
    BOOST_TEST(total(increments, &IncrementEnd::softReferenceClearCount) == 1U);
    BOOST_TEST(increments.back().softReferenceThreshold == 4U);
}

BOOST_AUTO_TEST_CASE(soft_references_age_faster_in_a_fuller_heap) {
    const auto cycles_lasted = [](size_t ballast) {
        References gc([](tactus_config &config) { config.soft_reference_age = 20; });
        Local<void, 2> roots(gc.mutator, tactus_alloc_array(gc.mutator, gc.bytes_type, ballast));
        const Watched target = gc.watched();
        roots[1] = gc.ref(TACTUS_REF_SOFT, target.node);
        int cycles = 0;
        for (; !target.dead() && cycles < 100; ++cycles) {
            gc.run_cycle();
        }
        return cycles;
    };
    BOOST_TEST(2 * cycles_lasted(28 * MiB) < cycles_lasted(1));
}

BOOST_AUTO_TEST_CASE(soft_references_are_cleared_before_an_allocation_fails) {
    Local<void *> cache(mutator, array(100));
    for (size_t i = 0; i < 100; ++i) {
        void *entry = tactus_alloc_array(mutator, bytes_type, 3 * MiB);
        BOOST_REQUIRE(entry != nullptr);
        tactus_ref *soft = ref(TACTUS_REF_SOFT, entry);
        store(&(*cache)[i], soft);
        std::for_each(*cache, *cache + i, [&](void *older) { get(older); });
    }
}

BOOST_AUTO_TEST_CASE(a_phantom_is_queued_only_if_it_is_reachable) {
    const auto &increments = record<IncrementEnd>();
    Local<void, 2> roots(mutator, node());
    roots[1] = ref(TACTUS_REF_PHANTOM, roots[0]);
    ref(TACTUS_REF_PHANTOM, roots[0]);
    BOOST_TEST(get(roots[1]) == nullptr);
    run_cycle();
    BOOST_TEST(tactus_next_phantom(mutator) == nullptr);

    void *phantom = roots[1];
    roots[0] = nullptr;
    ref(TACTUS_REF_PHANTOM, node());
    run_cycle();
    roots[1] = nullptr;
    collect(); // the queue is a root
    BOOST_TEST(tactus_next_phantom(mutator) == phantom);
    BOOST_TEST(tactus_next_phantom(mutator) == nullptr);
    BOOST_TEST(total(increments, &IncrementEnd::phantomReferenceClearCount) == 1U);
}

BOOST_AUTO_TEST_CASE(an_ephemerons_value_does_not_keep_its_key_alive) {
    const Watched key = watched();
    Local<Node> root(mutator, key.node);
    const Watched value = watched();
    store(&value.node->next, key.node);
    Local<tactus_ephemeron> entry(mutator, tactus_ephemeron_create(mutator, key.node, value.node));
    run_cycle();
    BOOST_TEST(!value.dead());
    BOOST_TEST(tactus_ephemeron_key(mutator, *entry) == key.node);

    *root = nullptr;
    run_cycle();
    BOOST_TEST((key.dead() && value.dead()));
    tactus_ephemeron_set_value(mutator, *entry, *entry);
    BOOST_TEST(tactus_ephemeron_key(mutator, *entry) == nullptr);
    BOOST_TEST(tactus_ephemeron_value(mutator, *entry) == nullptr);
}

BOOST_AUTO_TEST_CASE(a_chain_of_ephemerons_takes_linear_work_in_any_order) {
    const auto steps_for = [](size_t length, size_t stride) {
        References gc;
        Local<void *> table(gc.mutator, gc.array(length));
        const Watched last = gc.watched();
        Local<Node> key(gc.mutator, last.node);
        for (size_t i = 0; i < length; ++i) {
            Node *earlier = gc.node();
            auto *entry = tactus_ephemeron_create(gc.mutator, earlier, *key);
            gc.store(&(*table)[i * stride % length], entry);
            *key = earlier;
        }
        gc.finish_cycle();
        const size_t steps = gc.run_cycle(100);
        BOOST_TEST(!last.dead());
        *key = nullptr;
        BOOST_TEST(gc.run_cycle(100) > length / 1000);
        BOOST_TEST(last.dead());
        return steps;
    };
    for (const size_t stride : {1UZ, 7919UZ, 19'999UZ}) {
        const size_t short_chain = steps_for(2000, stride), long_chain = steps_for(20'000, stride);
        BOOST_TEST(long_chain > 5 * short_chain);
        BOOST_TEST(long_chain < 20 * short_chain);
    }
}

BOOST_AUTO_TEST_CASE(a_key_without_references_is_found_through_an_array) {
    constexpr size_t length = 500;
    Local<void *> table(mutator, array(length));
    const Watched last = watched();
    Local<void, 2> key_and_value(mutator, last.node);
    for (size_t i = 0; i < length; ++i) {
        key_and_value[1] = array(1);
        store(key_and_value[1], key_and_value[0]);
        key_and_value[0] = tactus_alloc_array(mutator, bytes_type, 8);
        store(&(*table)[i * 131 % length],
              tactus_ephemeron_create(mutator, key_and_value[0], key_and_value[1]));
    }
    collect();
    BOOST_TEST(!last.dead());
}

BOOST_AUTO_TEST_CASE(finalization_comes_after_clearing_and_before_destruction) {
    const auto &increments = record<IncrementEnd>();
    const Watched object = watched();
    Local<void, 4> roots(mutator, object.node);
    const Watched child = watched();
    store(&object.node->next, child.node);
    roots[1] = ref(TACTUS_REF_WEAK, child.node);
    roots[2] = ref(TACTUS_REF_PHANTOM, object.node);
    auto *entry = tactus_ephemeron_create(mutator, object.node, child.node);
    roots[3] = entry;
    BOOST_TEST(tactus_register_finalizer(mutator, object.node));
    run_cycle();
    BOOST_TEST(tactus_next_finalizable(mutator) == nullptr);

    roots[0] = nullptr;
    run_cycle();
    run_cycle();
    BOOST_TEST(get(roots[1]) == nullptr);
    BOOST_TEST(tactus_ephemeron_key(mutator, entry) == nullptr);
    BOOST_TEST(total(increments, &IncrementEnd::finalizableCount) == 1U);

    roots[0] = tactus_next_finalizable(mutator);
    BOOST_TEST(roots[0] == object.node);
    run_cycle();
    BOOST_TEST((!object.dead() && !child.dead()));
    BOOST_TEST(tactus_next_phantom(mutator) == nullptr);

    roots[0] = nullptr;
    run_cycle();
    BOOST_TEST((object.dead() && child.dead()));
    BOOST_TEST(tactus_next_finalizable(mutator) == nullptr);
    BOOST_TEST(tactus_next_phantom(mutator) == roots[2]);
}

BOOST_AUTO_TEST_CASE(each_registration_queues_the_object_once) {
    Node *object = node();
    tactus_register_finalizer(mutator, object);
    tactus_register_finalizer(mutator, object);
    int queued = 0;
    for (int cycle = 0; cycle < 4; ++cycle) {
        run_cycle();
        while (tactus_next_finalizable(mutator) == object) {
            ++queued;
        }
    }
    BOOST_TEST(queued == 2);
}

BOOST_AUTO_TEST_CASE(references_that_only_a_finalizable_object_holds_stay_sound) {
    Local<Node> live(mutator, node());
    Local<void *> holder(mutator, array(4));
    const auto hold = [&](size_t index, void *object) { store(&(*holder)[index], object); };
    hold(0, ref(TACTUS_REF_WEAK, *live));
    const Watched weakly_held = watched();
    hold(1, ref(TACTUS_REF_WEAK, weakly_held.node));
    const Watched value = watched();
    auto *entry = tactus_ephemeron_create(mutator, *live, value.node);
    hold(2, entry);
    const Watched softly_held = watched();
    hold(3, ref(TACTUS_REF_SOFT, softly_held.node));
    tactus_register_finalizer(mutator, std::exchange(*holder, nullptr));

    run_cycle(1);
    *holder = static_cast<void **>(tactus_next_finalizable(mutator));
    BOOST_REQUIRE(*holder != nullptr);
    BOOST_TEST(get((*holder)[0]) == *live);
    BOOST_TEST((weakly_held.dead() && get((*holder)[1]) == nullptr));
    BOOST_TEST((!value.dead() && tactus_ephemeron_value(mutator, entry) == value.node));
    BOOST_TEST(softly_held.dead() == (get((*holder)[3]) == nullptr));
}

BOOST_AUTO_TEST_CASE(many_references_finalizers_and_destructors_are_handled_in_pieces) {
    constexpr size_t count = 20'000;
    void *(*const makers[])(References &) = {
        [](References &gc) -> void * { return gc.ref(TACTUS_REF_WEAK, gc.node()); },
        [](References &gc) -> void * { return gc.ref(TACTUS_REF_PHANTOM, gc.node()); },
        [](References &gc) -> void * {
            return tactus_ephemeron_create(gc.mutator, gc.node(), nullptr);
        },
        [](References &gc) -> void * {
            return tactus_register_finalizer(gc.mutator, gc.node()), nullptr;
        },
        [](References &gc) -> void * { return gc.watched(), nullptr; },
        [](References &gc) -> void * {
            return gc.type_of(tactus_loader_create(gc.mutator, nullptr, nullptr, nullptr)), nullptr;
        },
    };
    for (const auto &make : makers) {
        BOOST_TEST_INFO_SCOPE("case " << &make - makers);
        References gc;
        Local<void *> table(gc.mutator, gc.array(count));
        tactus_no_collection_begin(gc.mutator);
        for (size_t i = 0; i < count; ++i) {
            gc.store(&(*table)[i], make(gc));
        }
        tactus_no_collection_end(gc.mutator);
        size_t steps_after_marking = 0;
        while (tactus_step(gc.mutator, 100)) {
            steps_after_marking += gc.stats().phase != TACTUS_PHASE_MARK;
        }
        BOOST_TEST(steps_after_marking > count / 1000);
    }
}

BOOST_AUTO_TEST_CASE(a_destructor_may_destroy_a_root_and_remove_external_bytes) {
    tactus_type_spec spec{};
    spec.name = "Owner";
    spec.size = sizeof(tactus_root *);
    spec.data = this;
    spec.destroy = [](void *object, void *data) {
        auto &gc = *static_cast<References *>(data);
        tactus_root_destroy(gc.mutator, *static_cast<tactus_root **>(object));
        tactus_external_remove(gc.heap, 1000);
    };
    tactus_external_add(mutator, 1000);
    const Watched held = watched();
    tactus_root *root = tactus_root_create(mutator, held.node);
    *static_cast<tactus_root **>(tactus_alloc(mutator, type(spec))) = root;
    run_cycle();
    run_cycle();
    BOOST_TEST(held.dead());
    BOOST_TEST(stats().external_bytes == 0U);
}

BOOST_AUTO_TEST_CASE(a_loader_is_unloaded_once_its_last_instance_is_gone) {
    const auto &increments = record<IncrementEnd>();
    const auto &unloadings = record<MM_ClassUnloadingEndEvent>();
    int unloads = 0;
    const Watched owner = watched();
    Local<tactus_loader> loaded(mutator, loader(unloads, owner.node));
    tactus_type *first = type_of(*loaded);
    type_of(*loaded);
    BOOST_TEST(tactus_type_loader(first) == *loaded);
    BOOST_TEST(tactus_loader_owner(*loaded) == owner.node);

    // Early instances share blocks and later ones have their own: each must hold the loader.
    Local<Node> instance(mutator);
    for (const int earlier : {0, 10'000}) {
        for (int i = 0; i <= earlier; ++i) {
            *instance = watched(first).node;
        }
        *loaded = nullptr;
        run_cycle();
        run_cycle();
        BOOST_REQUIRE(unloads == 0 && !owner.dead());
    }

    *instance = nullptr;
    run_cycle();
    BOOST_TEST((unloads == 1 && owner.dead()));
    BOOST_TEST(unloadings.back().classLoaderCount == 1U);
    BOOST_TEST(unloadings.back().classesCount == 2U);
    run_cycle();
    BOOST_TEST(total(increments, &IncrementEnd::classLoadersUnloaded) == 1U);
    BOOST_TEST(total(increments, &IncrementEnd::classesUnloaded) == 2U);
}

BOOST_AUTO_TEST_CASE(two_hundred_thousand_short_lived_types_fit_in_16_mib) {
    int unloads = 0;
    References gc([](tactus_config &config) { config.max_bytes = 16 * MiB; });
    const auto &increments = gc.record<IncrementEnd>();
    for (int i = 0; i < 200'000; ++i) {
        Local<tactus_loader> loaded(gc.mutator, gc.loader(unloads));
        gc.watched(gc.type_of(*loaded));
    }
    BOOST_TEST(unloads > 0);
    gc.collect();
    BOOST_TEST(unloads == 200'000);
    BOOST_TEST(total(increments, &IncrementEnd::classesUnloaded) == 200'000U);
}

BOOST_AUTO_TEST_CASE(the_class_gc_setting_decides_when_unloading_happens) {
    const struct {
        tactus_class_gc setting;
        uint64_t events;
        int unloads;
    } cases[] = {{TACTUS_CLASS_GC_AUTO, 1, 1},
                 {TACTUS_CLASS_GC_NEVER, 0, 0},
                 {TACTUS_CLASS_GC_ALWAYS, 2, 1}};
    for (const auto &expected : cases) {
        int unloads = 0;
        References gc([&](tactus_config &config) { config.class_gc = expected.setting; });
        gc.run_cycle();
        const Watched owner = gc.watched();
        gc.loader(unloads, owner.node);
        gc.run_cycle();
        BOOST_TEST(gc.events.count(J9HOOK_MM_CLASS_UNLOADING_END) == expected.events);
        BOOST_TEST(unloads == expected.unloads);
        BOOST_TEST(owner.dead() == (unloads == 1));
    }
}

BOOST_AUTO_TEST_CASE(teardown_follows_its_stated_order_from_any_step_of_a_cycle) {
    static std::string story;
    for (size_t steps = 0, running = 1; running != 0; ++steps) {
        BOOST_TEST_INFO_SCOPE("after " << steps << " steps");
        story.clear();
        TestHeap gc;
        gc.on<tactus_shutdown_event>([](const auto &) { story += "shutdown "; });
        tactus_heap_at_destroy(gc.heap, [](void *) { story += "first"; }, nullptr);
        tactus_heap_at_destroy(gc.heap, [](void *) { story += "second "; }, nullptr);
        tactus_root_create(gc.mutator, gc.list(50));

        tactus_type_spec spec = TestHeap::node_spec("Instance");
        spec.destroy = [](void *, void *) { story += "destructor "; };
        spec.loader =
            tactus_loader_create(gc.mutator, nullptr, [](void *) { story += "unload "; }, nullptr);
        tactus_root_create(gc.mutator, spec.loader);
        tactus_type *type = gc.type(spec);
        tactus_root_create(gc.mutator, tactus_alloc(gc.mutator, type));
        tactus_register_finalizer(gc.mutator, tactus_alloc(gc.mutator, type));
        tactus_alloc(gc.mutator, type);
        for (size_t step = 0; step < steps && running != 0; ++step) {
            running = tactus_step(gc.mutator, 4);
        }
        gc.destroy();
        BOOST_TEST(story == "destructor destructor destructor unload shutdown second first");
    }
}

BOOST_AUTO_TEST_SUITE_END()
