// A heap's configuration, checked and with its defaults filled in.
#pragma once

#include "gc/os/system.hpp"
#include "gc/pace/pacer.hpp"

#include <tactus/heap.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

namespace tactus::gc {

// The settings that can change while running, at one moment.
struct Targets {
    uint64_t quantum_ns;
    uint64_t window_ns;
    unsigned utilization_percent;
    size_t limit;

    [[nodiscard]] double utilization() const { return utilization_percent / 100.0; }

    // The pauses that a window may hold, less a little for stopping and for overruns.
    [[nodiscard]] uint64_t allowance_ns() const {
        return window_ns * (100 - utilization_percent) / 105;
    }

    // Work stops a little early, so that the last batch and the events fit in the quantum too.
    [[nodiscard]] uint64_t increment_ns() const { return std::min(quantum_ns, allowance_ns()); }
    [[nodiscard]] uint64_t working_ns() const { return increment_ns() / 10 * 9; }

    template <typename Event>
    void describe(Event &event) const {
        event.beat = quantum_ns / 1000;
        event.timeWindow = window_ns / 1000;
        event.targetUtilization = utilization_percent;
        event.maxHeapSize = limit;
    }

    bool operator==(const Targets &) const = default;
};

class Settings {
public:
    explicit Settings(const tactus_config &config); // throws std::invalid_argument

    [[nodiscard]] const tactus_config &config() const { return config_; }
    [[nodiscard]] const os::Machine &machine() const { return machine_; }
    [[nodiscard]] size_t capacity() const { return capacity_; } // of address space
    // The machine's CPUs, if a default marker should wait for one to be idle. Otherwise 0.
    [[nodiscard]] unsigned shared_cpus() const { return shared_cpus_; }
    [[nodiscard]] Targets targets() const;
    [[nodiscard]] HeapSizes sizes() const;

    // Asks for less address space, after a failure to reserve it. False if that is not possible.
    bool lower_capacity();

    bool set_quantum(uint64_t quantum_ns);
    bool set_utilization(unsigned percent);
    bool set_limit(size_t bytes);

    // All but the times, which the heap knows.
    [[nodiscard]] MM_InitializedEvent describe() const;

private:
    tactus_config config_;
    os::Machine machine_;
    std::vector<std::string> vmargs_;
    std::vector<const char *> vmarg_pointers_;
    size_t capacity_;
    unsigned shared_cpus_ = 0;
    std::atomic<uint64_t> quantum_ns_;
    std::atomic<unsigned> utilization_;
    std::atomic<size_t> limit_;
    std::atomic<bool> limit_was_given_;
};

} // namespace tactus::gc
