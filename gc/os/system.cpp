#include "gc/os/system.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

namespace tactus::gc::os {

namespace {

int64_t read_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// "No limit" is spelled "max" or -1, or there is no file. All give 0 here.
struct Numbers {
    int64_t first = 0, second = 0;
};
Numbers read_numbers(const std::string &path) {
    Numbers numbers;
    std::ifstream file;
    file.imbue(std::locale::classic());
    file.open(path);
    file >> numbers.first >> numbers.second;
    return numbers;
}

void tighten(uint64_t &limit, int64_t amount, int64_t unit = 1) {
    if (amount > 0 && unit > 0) {
        limit = std::min(limit, static_cast<uint64_t>(std::max<int64_t>(amount / unit, 1)));
    }
}

} // namespace

uint64_t monotonic_ns() { return static_cast<uint64_t>(read_clock(CLOCK_MONOTONIC)); }
int64_t wall_clock_ns() { return read_clock(CLOCK_REALTIME); }

int64_t utc_offset_seconds() {
    const time_t now = time(nullptr);
    tm local{};
    tzset();
    localtime_r(&now, &local);
    return local.tm_gmtoff;
}

// Each line is "id:controllers:path", with no controllers in version 2. A container may have its
// own group mounted as the root while the path is still the host's; going up finds that too.
ContainerLimits container_limits(const std::string &root) {
    ContainerLimits limits;
    std::ifstream groups(root + "/proc/self/cgroup");
    std::string id, controllers, path;
    while (getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, path)) {
        const std::string mount = (root + "/sys/fs/cgroup/").append(controllers);
        const std::string listed = std::string(",").append(controllers).append(",");
        for (;; path.resize(path.rfind('/'))) {
            const std::string folder = mount + path;
            if (controllers.empty()) {
                tighten(limits.memory_bytes, read_numbers(folder + "/memory.max").first);
                const Numbers quota = read_numbers(folder + "/cpu.max");
                tighten(limits.cpus, quota.first, quota.second);
            }
            if (listed.contains(",memory,")) {
                tighten(limits.memory_bytes, read_numbers(folder + "/memory.limit_in_bytes").first);
            }
            if (listed.contains(",cpu,")) {
                tighten(limits.cpus, read_numbers(folder + "/cpu.cfs_quota_us").first,
                        read_numbers(folder + "/cpu.cfs_period_us").first);
            }
            if (path.size() <= 1 || path.front() != '/') {
                break;
            }
        }
    }
    return limits;
}

Machine describe_machine() {
    const ContainerLimits container = container_limits();
    const auto physical = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    const auto cpus = static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN));
    cpu_set_t affinity;
    const unsigned allowed = sched_getaffinity(0, sizeof affinity, &affinity) == 0
                                 ? static_cast<unsigned>(CPU_COUNT(&affinity))
                                 : cpus;
    rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    utsname names{};
    uname(&names);
    return {.physical_bytes = physical,
            .usable_bytes = std::min(physical, container.memory_bytes),
            .address_space_bytes = address_space.rlim_cur,
            .cpus = cpus,
            .usable_cpus = static_cast<unsigned>(std::min<uint64_t>(allowed, container.cpus)),
            .architecture = names.machine,
            .system = names.sysname,
            .release = names.release};
}

} // namespace tactus::gc::os
