// Clocks, and what the machine and the container allow.
#pragma once

#include <cstdint>
#include <string>

namespace tactus::gc::os {

uint64_t monotonic_ns();
int64_t wall_clock_ns();
int64_t utc_offset_seconds();

struct Machine {
    uint64_t physical_bytes;
    uint64_t usable_bytes; // no more than the container's limit
    uint64_t address_space_bytes;
    unsigned cpus;
    unsigned usable_cpus; // by affinity and the container's quota
    std::string architecture, system, release;
};
Machine describe_machine();

// The tightest limits on this process's control groups and their ancestors, in either version.
struct ContainerLimits {
    uint64_t memory_bytes = UINT64_MAX;
    uint64_t cpus = UINT64_MAX;
};
ContainerLimits container_limits(const std::string &root = "");

} // namespace tactus::gc::os
