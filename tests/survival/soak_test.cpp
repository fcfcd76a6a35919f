// Four model threads on one verified heap, with a rotating log and subscribers that come and go.
// It lasts TACTUS_SOAK_SECONDS; scripts/soak runs it for long.
#include "tests/gc/fixture.hpp"
#include "tests/gc/model/model.hpp"
#include "tests/support/files.hpp"

#include <tactus/replay.hpp>
#include <tactus/verbose.h>

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

using namespace gc_test;
using Clock = std::chrono::steady_clock;

namespace {

constexpr size_t mutators = 4;
constexpr unsigned seconds_until_hung = 300;

using Counts = std::array<uint64_t, TACTUS_EVENT_COUNT>;

size_t resident_bytes() {
    size_t mapped = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * static_cast<size_t>(getpagesize());
}

// Each listener counts in memory that is freed as soon as its subscription has ended.
void come_and_go(const std::stop_token &stop, tactus_heap *heap, std::atomic<uint64_t> &heard) {
    for (UDATA turn = 0; !stop.stop_requested(); ++turn) {
        const auto count = std::make_unique<std::atomic<uint64_t>>(0);
        {
            const auto subscription = tactus::subscribe<MM_MarkStartEvent>(
                tactus_heap_hooks(heap), 1 + turn % J9HOOK_MM_CLASS_UNLOADING_END,
                [calls = count.get()](const auto &) { ++*calls; });
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        heard += *count;
    }
}

// Adds the events in a folder of log files to `counts`, and returns how many files there were.
size_t count_logged(const support::fs::path &folder, Counts &counts) {
    std::vector<std::string> files;
    for (const auto &entry : support::fs::directory_iterator(folder)) {
        files.push_back(entry.path());
    }
    tactus::Replay replay;
    J9HookInterface **hooks = replay.hooks();
    const J9HookFunction count = [](J9HookInterface **, UDATA event, void *, void *all) {
        ++static_cast<Counts *>(all)->at(event);
    };
    for (UDATA event = 1; event < TACTUS_EVENT_COUNT; ++event) {
        (*hooks)->J9HookRegister(hooks, event, count, &counts);
    }
    replay.read(files);
    return files.size();
}

} // namespace

BOOST_AUTO_TEST_CASE(soak) {
    const auto end =
        Clock::now() + std::chrono::seconds(from_environment("TACTUS_SOAK_SECONDS", 2));
    uint64_t seed = from_environment("TACTUS_TEST_SEED", 1);
    TestHeap gc([](tactus_config &config) {
        config.max_bytes = 16 * MiB;
        config.tagging = World::tagging;
        config.soft_reference_age = 3;
        config.gc_threads = 2;
        config.clock = {};
        config.verify = true;
        config.young_cycles = TACTUS_YOUNG_CYCLES_RANDOM;
    });
    const std::unique_ptr<tactus_log, void (*)(tactus_log *)> log(tactus_log_create(),
                                                                  tactus_log_destroy);
    BOOST_REQUIRE(
        tactus_log_attach(log.get(), tactus_heap_hooks(gc.heap), tactus_heap_initialized(gc.heap)));
    World world(gc.mutator, mutators);
    std::atomic<uint64_t> heard = 0;
    const std::jthread subscriber(come_and_go, gc.heap, std::ref(heard));

    // The log is read back and deleted after each round, before its rotation wraps around.
    Counts logged{};
    std::vector<size_t> resident;
    do {
        BOOST_TEST_INFO_SCOPE("seed " << seed);
        alarm(seconds_until_hung);
        const support::TemporaryFolder folder;
        const std::string file = folder / "gc.xml";
        tactus_log_config config{};
        config.file = file.c_str();
        config.file_count = 999;
        config.cycles_per_file = 20;
        BOOST_REQUIRE(tactus_log_start(log.get(), &config, nullptr));

        run_models(gc.mutator, world, mutators, seed);
        seed += mutators;
        gc.run_cycle();

        BOOST_REQUIRE(tactus_log_stop(log.get()));
        BOOST_REQUIRE_GT(count_logged(folder.path(), logged), 1U);
#define COMPARE(constant, payload, Name, name)                                                     \
    BOOST_REQUIRE_MESSAGE(logged[constant] == gc.events.count(constant),                           \
                          #name << ": logged " << logged[constant] << " of "                       \
                                << gc.events.count(constant));
        TACTUS_GC_EVENTS(COMPARE)
#undef COMPARE
        BOOST_REQUIRE_EQUAL(gc.take_misuses(), "");
        BOOST_REQUIRE_LT(gc.stats().used_bytes, 32 * KiB);
        resident.push_back(resident_bytes());
    } while (Clock::now() < end);
    alarm(0);

    const auto middle = resident.begin() + static_cast<ptrdiff_t>(resident.size() / 2);
    const size_t early = *std::max_element(resident.begin(), middle + 1);
    const size_t late = *std::max_element(middle, resident.end());
    // A few rounds are all warming up, and the sanitizers hold on to freed memory.
    if (resident.size() >= 50 && !sanitized) {
        BOOST_TEST(late <= early + 4 * MiB);
    }
    BOOST_TEST(heard > 0U);
    std::cout << resident.size() << " rounds, " << gc.stats().cycles << " cycles, "
              << gc.stats().increments << " increments; peak resident KiB " << early / KiB
              << " in the first half, " << late / KiB << " in the second\n";
}
