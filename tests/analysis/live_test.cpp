// The statistics on a real heap.
#include <tactus/gc.h>
#include <tactus/replay.hpp>
#include <tactus/statistics.h>
#include <tactus/verbose.h>

#include <boost/test/unit_test.hpp>

#include <atomic>
#include <sstream>
#include <thread>

namespace {

std::string all_of(const tactus_statistics *statistics) {
    const tactus_figures f = tactus_statistics_figures(statistics);
    std::ostringstream text;
    text.precision(15);
    text << f.runs << ' ' << f.policy << ' ' << f.finished << ' ' << f.elapsed_ms << ' ' << f.cycles
         << ' ' << f.sync_gcs << ' ' << f.allocated_bytes << " pauses " << f.pauses.count << ' '
         << f.pauses.total_ms << ' ' << f.pauses.max_ms << ' ' << f.pauses.p50_ms << ' '
         << f.pauses.p99_ms << ' ' << f.time_to_stop.total_ms << " mmu " << f.mmu.over_1ms << ' '
         << f.mmu.over_10ms << " heap " << f.heap.max_bytes << ' ' << f.heap.peak_after_gc_bytes;
    return text.str();
}

struct Subscribers {
    tactus_statistics *statistics = nullptr;
    tactus_log *log = tactus_log_create();
    std::string text;
};

void subscribe(J9HookInterface **hooks, void *data) {
    auto &subscribers = *static_cast<Subscribers *>(data);
    subscribers.statistics = tactus_statistics_create(hooks, nullptr);
    tactus_log_config config{};
    config.sink.data = &subscribers.text;
    config.sink.write = [](void *text, const char *bytes, std::size_t size) {
        static_cast<std::string *>(text)->append(bytes, size);
        return 0;
    };
    BOOST_TEST(tactus_log_attach(subscribers.log, hooks, nullptr));
    BOOST_TEST(tactus_log_start(subscribers.log, &config, nullptr));
}

void make_garbage(tactus_heap *heap) {
    tactus_mutator *mutator = tactus_attach(heap, "main");
    tactus_type_spec spec{};
    spec.name = "garbage";
    spec.size = 256;
    tactus_type *type = tactus_type_create(mutator, &spec, nullptr);
    for (int i = 0; i < 200'000; ++i) {
        tactus_alloc(mutator, type);
    }
    tactus_collect(mutator);
}

} // namespace

BOOST_AUTO_TEST_CASE(a_heap_and_its_log_give_the_same_figures) {
    tactus_config config = tactus_config_default();
    config.max_bytes = 16 << 20;
    Subscribers subscribers;
    config.subscribe = subscribe;
    config.subscribe_data = &subscribers;
    tactus_heap *heap = tactus_heap_create(&config, nullptr);
    tactus_statistics *live = subscribers.statistics;
    tactus_statistics *late =
        tactus_statistics_create(tactus_heap_hooks(heap), tactus_heap_initialized(heap));

    std::atomic<bool> done = false;
    bool went_back = false;
    std::thread watcher([&] {
        for (std::uint64_t pauses = 0; !done; std::this_thread::yield()) {
            const std::uint64_t now = tactus_statistics_figures(live).pauses.count;
            went_back |= now < pauses;
            pauses = now;
        }
    });
    make_garbage(heap);
    tactus_heap_destroy(heap);
    done = true;
    watcher.join();
    tactus_log_destroy(subscribers.log);

    tactus::Replay replay;
    tactus_statistics *replayed = tactus_statistics_create(replay.hooks(), nullptr);
    replay.read_bytes(subscribers.text);
    BOOST_TEST(!went_back);
    BOOST_TEST(tactus_statistics_figures(live).cycles >= 3U);
    BOOST_TEST(all_of(live) == all_of(replayed));
    BOOST_TEST(all_of(live) == all_of(late));
    tactus_statistics_destroy(late);
    tactus_statistics_destroy(replayed);
    tactus_statistics_destroy(live);
}
