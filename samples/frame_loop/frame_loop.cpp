// A simulation at 120 Hz that gives the collector the rest of each frame.
//
//   tactus-frame-loop [options] [FRAMES]
//
// Time given this way is work that the collector need not take from the middle of a frame.
#include <tactus/gc.hpp>
#include <tactus/hook.hpp>
#include <tactus/runtime.h>

#include <charconv>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <random>
#include <thread>

namespace {

constexpr uint64_t frame_ns = 1'000'000'000 / 120;
constexpr uint64_t margin_ns = 300'000; // the last increment may overrun, and waking takes time

struct Spark {
    tactus::Member<Spark> next;
    float height, speed;
    using Layout = tactus::Layout<Spark, &Spark::next>;
};

// Fountains of sparks. A spark never changes: moving it makes a new one, and garbage of the old.
class World {
public:
    World() {
        for (size_t i = 0; i < fountain_count; ++i) {
            fountains_->push_back(advance(nullptr));
        }
    }

    void simulate_frame() {
        for (size_t i = 0; i < fountain_count / 10; ++i) {
            tactus::Member<Spark> &fountain = (*fountains_)[turn_++ % fountain_count];
            fountain = advance(fountain);
        }
    }

private:
    static constexpr size_t fountain_count = 10'000, sparks_per_fountain = 50;
    using Fountains = tactus::Vector<tactus::Member<Spark>>;

    // Moves the sparks that are still in the air, and launches others in place of the rest.
    Spark *advance(const Spark *old) {
        tactus::Local<Spark> sparks;
        size_t count = 0;
        for (; old != nullptr; old = old->next) {
            if (const float height = old->height + old->speed; height > 0) {
                sparks = tactus::make<Spark>(sparks, height, old->speed - 1);
                ++count;
            }
        }
        for (; count < sparks_per_fountain; ++count) {
            sparks = tactus::make<Spark>(sparks, 0.0F, launch_speed_(random_));
        }
        return sparks;
    }

    tactus::Persistent<Fountains> fountains_ = tactus::make<Fountains>();
    size_t turn_ = 0;
    std::minstd_rand random_;
    std::uniform_real_distribution<float> launch_speed_{2, 20};
};

void run(tactus::Heap &heap, uint64_t frames) {
    const tactus::Mutator mutator(heap, "frame loop");
    World world;

    uint64_t donated = 0, forced = 0;
    const tactus::Subscription counter =
        tactus::subscribe<MM_MetronomeIncrementStartEvent>(heap.hooks(), [&](const auto &event) {
            ++(event.cause == TACTUS_CAUSE_DONATED ? donated : forced);
        });

    const auto now = [&] { return tactus_now(heap.get()); };
    uint64_t missed = 0, longest_ns = 0;
    uint64_t deadline = now();
    for (uint64_t frame = 0; frame < frames; ++frame) {
        deadline += frame_ns;
        const uint64_t start = now();
        world.simulate_frame();
        longest_ns = std::max(longest_ns, now() - start);

        tactus_work_until(mutator.get(), deadline - margin_ns);

        if (const uint64_t end = now(); end > deadline) {
            ++missed;
            deadline = end;
        } else {
            const tactus::Outside outside; // so that no pause waits for a sleeping thread
            std::this_thread::sleep_for(std::chrono::nanoseconds(deadline - end));
        }
    }

    std::printf("%" PRIu64 " frames, %" PRIu64 " missed; the longest took %.2f ms to simulate\n",
                frames, missed, static_cast<double>(longest_ns) / 1e6);
    std::printf("%" PRIu64 " increments in spare time, %" PRIu64 " inside frames\n", donated,
                forced);
}

} // namespace

int main(int argc, char **argv) try {
    std::vector<const char *> options;
    uint64_t frames = 600;
    for (int i = 1; i < argc; ++i) {
        const char *end = argv[i] + std::strlen(argv[i]);
        if (tactus_runtime_is_option(argv[i])) {
            options.push_back(argv[i]);
        } else if (const auto read = std::from_chars(argv[i], end, frames);
                   read.ec != std::errc() || read.ptr != end) {
            std::fprintf(stderr, "Usage: tactus-frame-loop [options] [FRAMES]\n\n%s",
                         tactus_runtime_usage());
            return 2;
        }
    }

    tactus_error error{};
    tactus_heap *made = tactus_runtime_create_argv(options.size(), options.data(), nullptr, &error);
    if (made == nullptr) {
        throw std::runtime_error(error.message);
    }
    tactus::Heap heap(made);
    run(heap, frames);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "tactus-frame-loop: %s\n", error.what());
    return 1;
}
