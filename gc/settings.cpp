#include "gc/settings.hpp"

#include "gc/heap/geometry.hpp"
#include "gc/os/memory.hpp"
#include "gc/require.hpp"

#include <span>
#include <utility>

namespace tactus::gc {

namespace {

constexpr uint64_t default_window_ns = 10'000'000;
constexpr uint64_t least_quanta_per_window = 20;
constexpr uint64_t longest_window_ns = 3600'000'000'000;
constexpr unsigned most_gc_threads = 64;

bool is_quantum(uint64_t ns) { return ns >= 1'000 && ns <= 1'000'000'000; }
bool is_utilization(unsigned percent) { return percent >= 1 && percent <= 99; }
bool is_limit(size_t bytes) { return bytes >= smallest_limit && bytes <= largest_limit; }

// OpenJ9's rule: most of a container, but only a quarter of a machine that others share.
size_t default_limit(const os::Machine &machine) {
    const uint64_t memory = machine.usable_bytes;
    const uint64_t limit =
        memory < machine.physical_bytes
            ? std::min(std::max(memory / 2, memory - std::min(memory, 512 * MiB)), memory / 4 * 3)
            : std::clamp(memory / 4, std::min(memory / 2, 512 * MiB), 25 * GiB);
    return std::clamp(std::min(limit, machine.address_space_bytes / 4), smallest_limit,
                      largest_limit);
}

size_t least_capacity(size_t limit) { return round_up(limit + block_bytes, huge_page_bytes); }

} // namespace

Settings::Settings(const tactus_config &config)
    : config_(config), machine_(os::describe_machine()), quantum_ns_(config.quantum_ns),
      utilization_(config.utilization), limit_was_given_(config.max_bytes != 0) {
    require(config.max_bytes == 0 || is_limit(config.max_bytes),
            "the heap limit must be from 1 MiB to 256 GiB");
    const size_t limit =
        config.max_bytes != 0
            ? config.max_bytes
            : std::max({default_limit(machine_), config.min_bytes, config.soft_max_bytes});
    require(is_limit(limit) && config.min_bytes <= limit,
            "the initial heap size is above the heap limit");
    require(config.soft_max_bytes == 0 ||
                (config.soft_max_bytes >= config.min_bytes && config.soft_max_bytes <= limit),
            "the soft limit must lie between the initial heap size and the heap limit");
    require(is_quantum(config.quantum_ns), "the quantum must be from 1 us to 1 s");
    require(config.window_ns == 0 ||
                (config.window_ns >= config.quantum_ns && config.window_ns <= longest_window_ns),
            "the window must be from one quantum to an hour");
    require(is_utilization(config.utilization), "the utilisation must be from 1 to 99 percent");
    require(config.gc_threads <= most_gc_threads, "there can be at most 64 collector threads");
    require(config.vmargs != nullptr || config.vmarg_count == 0, "vmargs is null but has a count");
    limit_ = limit / block_bytes * block_bytes;

    // Spare address space lets a large object fit a fragmented heap, and the limit be raised.
    const uint64_t roomy = std::max<uint64_t>(4 * limit, machine_.usable_bytes);
    const uint64_t affordable =
        std::min({roomy, machine_.address_space_bytes / 3, largest_capacity});
    capacity_ = std::max(affordable / huge_page_bytes * huge_page_bytes, least_capacity(limit));

    if (config_.gc_threads == 0 || config_.stress) {
        config_.gc_threads = machine_.usable_cpus >= 2 && !config_.stress ? 2 : 1;
        // The machine's load says nothing about a few CPUs that may be set aside for the process.
        shared_cpus_ =
            config_.gc_threads > 1 && machine_.usable_cpus == machine_.cpus ? machine_.cpus : 0;
    }
    if (config_.young_cycles == TACTUS_YOUNG_CYCLES_AUTO && config_.stress) {
        config_.young_cycles = TACTUS_YOUNG_CYCLES_RANDOM;
    } else if (config_.young_cycles == TACTUS_YOUNG_CYCLES_AUTO && config_.trigger_bytes != 0) {
        config_.young_cycles = TACTUS_YOUNG_CYCLES_NEVER;
    }
    if (config_.mark_stack_bytes == 0) {
        config_.mark_stack_bytes = std::max(capacity_ / 256, 64 * KiB);
    }
    config_.mark_stack_bytes = std::min(config_.mark_stack_bytes, capacity_);
    config_.trigger_bytes = std::min(config_.trigger_bytes, limit);
    for (const char *argument : std::span(config.vmargs, config.vmarg_count)) {
        vmargs_.emplace_back(argument);
    }
    for (const std::string &argument : vmargs_) {
        vmarg_pointers_.push_back(argument.c_str());
    }
}

bool Settings::lower_capacity() {
    if (!limit_was_given_ && limit_ / 2 >= std::max(smallest_limit, config_.min_bytes)) {
        limit_ = std::min(limit_.load(), std::max(capacity_ / 4, limit_ / 2)) / block_bytes *
                 block_bytes;
    }
    const size_t lower = std::max(round_up(capacity_ / 2, huge_page_bytes), least_capacity(limit_));
    config_.mark_stack_bytes = std::min(config_.mark_stack_bytes, lower / 32);
    return std::exchange(capacity_, lower) > lower;
}

Targets Settings::targets() const {
    const uint64_t quantum = quantum_ns_.load();
    const uint64_t window = config_.window_ns != 0
                                ? config_.window_ns
                                : std::max(default_window_ns, least_quanta_per_window * quantum);
    return {quantum, window, utilization_.load(), limit_.load()};
}

HeapSizes Settings::sizes() const {
    const size_t limit = limit_.load();
    const size_t given = limit_was_given_.load() ? limit : 0;
    return {.limit = limit,
            .ceiling = config_.soft_max_bytes != 0 ? config_.soft_max_bytes : given,
            .floor = config_.min_bytes,
            .trigger = config_.trigger_bytes,
            .headroom = config_.headroom_bytes};
}

bool Settings::set_quantum(uint64_t quantum_ns) {
    if (is_quantum(quantum_ns)) {
        quantum_ns_ = quantum_ns;
    }
    return is_quantum(quantum_ns);
}

bool Settings::set_utilization(unsigned percent) {
    if (is_utilization(percent)) {
        utilization_ = percent;
    }
    return is_utilization(percent);
}

bool Settings::set_limit(size_t bytes) {
    if (!is_limit(bytes) || bytes > capacity_) {
        return false;
    }
    limit_ = bytes / block_bytes * block_bytes;
    limit_was_given_ = true;
    return true;
}

MM_InitializedEvent Settings::describe() const {
    MM_InitializedEvent event{};
    targets().describe(event);
    event.gcPolicy = "-Xgcpolicy:metronome";
    event.initialHeapSize = config_.min_bytes;
    event.softMaxHeapSize = config_.soft_max_bytes;
    event.physicalMemory = machine_.physical_bytes;
    event.usableMemory = machine_.usable_bytes;
    event.numCPUs = machine_.cpus;
    event.activeCPUs = machine_.usable_cpus;
    event.gcThreads = config_.gc_threads;
    event.architecture = machine_.architecture.c_str();
    event.os = machine_.system.c_str();
    event.osVersion = machine_.release.c_str();
    event.headRoom = config_.headroom_bytes;
    event.heapPageSize = event.heapRequestedPageSize = os::page_bytes();
    event.heapPageType = event.heapRequestedPageType = "not used";
    event.regionSize = block_bytes;
    event.regionCount = event.maxHeapSize / block_bytes;
    event.version = "tactus-" TACTUS_VERSION;
    event.vmargs = vmarg_pointers_.data();
    event.vmargCount = vmarg_pointers_.size();
    return event;
}

} // namespace tactus::gc
