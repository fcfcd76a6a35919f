#include "bench/gc/cases.hpp"

#include "bench/gc/trial.hpp"
#include "bench/gc/workloads.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace tactus::bench {
namespace {

Names operator+(Names names, const Names &more) {
    for (const std::string &name : more) {
        if (!std::ranges::contains(names, name)) {
            names.push_back(name);
        }
    }
    return names;
}

const Names tactus{"tactus", "tactus-1thread"};
const Names peers{"boehm", "boehm-incremental", "glibc", "mimalloc"};
const Names interfaces{"tactus-cpp",    "tactus-trace",        "tactus-concurrent-trace",
                       "tactus-tagged", "tactus-conservative", "tactus-shared"};
const Names noise_floor{"none"};
const Names time_floor{"free-lists"};

const Names any_tactus = tactus + Names{"tactus-shared"} + noise_floor;
const Names any_allocator = any_tactus + peers;
const Names any_interface = tactus + interfaces + peers + noise_floor;

struct Workload {
    std::string name, group;
    void (*run)(Trial &);
    Names collectors; // that it can run on
};

template <GraphShape shape>
Workload marking(const char *name) {
    return {name, "marking", [](Trial &trial) { run_marking(trial, shape); },
            tactus + Names{"boehm"}};
}

const Workload workloads[] = {
    {"trees", "standard", run_trees, any_interface + time_floor},
    {"window", "standard", run_window, any_interface + time_floor},
    {"cache", "standard", run_cache, any_interface + time_floor},
    {"trees-2", "threads", [](Trial &trial) { run_shared_trees(trial, 2); }, any_interface},
    {"trees-8", "threads", [](Trial &trial) { run_shared_trees(trial, 8); }, any_interface},
    {"splay", "untuned", run_splay, any_allocator},
    {"documents", "untuned", run_documents, any_allocator},
    {"frames", "untuned", run_frames, any_allocator},
    {"long-array", "pauses", run_long_array, any_tactus},
    {"long-list", "pauses", run_long_list, any_tactus},
    {"weak-references", "pauses", run_weak_references, any_tactus},
    {"ephemeron-chain", "pauses", run_ephemeron_chain, any_tactus},
    {"finalizers", "pauses", run_finalizers, any_tactus},
    {"global-roots", "pauses", run_global_roots, any_tactus},
    {"fibers", "pauses", run_fibers, any_tactus},
    {"unloading", "pauses", run_unloading, any_tactus},
    {"mixed-sizes", "pauses", run_mixed_sizes, any_tactus},
    {"grow-and-shrink", "pauses", run_grow_and_shrink, any_tactus},
    marking<GraphShape::bottom_up>("bottom-up"),
    marking<GraphShape::top_down>("top-down"),
    marking<GraphShape::mixed_types>("mixed-types"),
    marking<GraphShape::small_arrays>("small-arrays"),
    marking<GraphShape::clusters>("clusters"),
    marking<GraphShape::shuffled>("shuffled"),
    {"own-stack", "costs", run_own_stack, {"tactus", "tactus-1thread", "tactus-conservative"}},
    {"startup", "costs", run_startup, tactus + Names{"tactus-shared"}},
};

struct Group {
    std::string name, workloads_of;
    Names collectors;
    Names machines = {"idle"};
};

const Group groups[] = {
    {"standard", "standard", tactus + peers + noise_floor},
    {"pauses", "pauses", Names{"tactus"} + noise_floor},
    {"threads", "threads", tactus + Names{"boehm", "glibc", "mimalloc"}},
    {"untuned", "untuned", tactus + peers + noise_floor},
    {"marking", "marking", tactus + Names{"boehm"}},
    {"costs", "costs", {"tactus", "tactus-conservative"}},
    {"interfaces", "standard", Names{"tactus"} + interfaces},
    {"crowded", "standard", tactus + Names{"boehm"} + noise_floor, {"one-cpu", "busy-neighbour"}},
};

Names either(const Names &chosen, const Names &usual) { return chosen.empty() ? usual : chosen; }

// Keeps the first `count` of the CPUs that this process may use.
void confine(int count) {
    cpu_set_t cpus;
    require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "cannot read the usable CPUs");
    for (size_t cpu = CPU_SETSIZE - 1; CPU_COUNT(&cpus) > count; --cpu) {
        CPU_CLR(cpu, &cpus);
    }
    require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "cannot choose CPUs");
}

// Another process, which computes for as long as this object lives.
class BusyNeighbour {
public:
    BusyNeighbour() : process_(fork()) {
        require(process_ >= 0, "cannot start the busy neighbour");
        if (process_ == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            for (;;) {
                keep(process_);
            }
        }
    }
    BusyNeighbour(const BusyNeighbour &) = delete;
    ~BusyNeighbour() {
        kill(process_, SIGKILL);
        waitpid(process_, nullptr, 0);
    }

private:
    pid_t process_;
};

} // namespace

Selection every_choice() {
    Selection all{{"all"}, {}, any_interface + time_floor, {}};
    for (const Group &group : groups) {
        all.groups.push_back(group.name);
        all.machines = all.machines + group.machines;
    }
    for (const Workload &workload : workloads) {
        all.workloads.push_back(workload.name);
    }
    return all;
}

std::vector<Case> select_cases(const Selection &selection) {
    const auto is_selected = [&](const Group &group, const Workload &workload) {
        const bool named = std::ranges::contains(selection.workloads, workload.name);
        if (selection.groups.empty()) {
            return group.name == workload.group &&
                   (selection.workloads.empty() ? group.name == "standard" : named);
        }
        return (std::ranges::contains(selection.groups, group.name) ||
                std::ranges::contains(selection.groups, "all")) &&
               group.workloads_of == workload.group && (selection.workloads.empty() || named);
    };
    std::vector<Case> cases;
    const auto add = [&](const Group &group, const Workload &workload) {
        for (const std::string &machine : either(selection.machines, group.machines)) {
            for (const std::string &collector : either(selection.collectors, group.collectors)) {
                const Case which{workload.name, collector, machine};
                if (std::ranges::contains(workload.collectors, collector) &&
                    !std::ranges::contains(cases, which)) {
                    cases.push_back(which);
                }
            }
        }
    };
    for (const Workload &workload : workloads) {
        for (const Group &group : groups) {
            if (is_selected(group, workload)) {
                add(group, workload);
            }
        }
    }
    require(!cases.empty(), "none of those workloads runs on any of those collectors");
    return cases;
}

void run_case(const Case &which, Trial &trial) {
    std::optional<BusyNeighbour> neighbour;
    if (which.machine == "one-cpu") {
        confine(1);
    } else if (which.machine == "busy-neighbour") {
        confine(2);
        neighbour.emplace();
    }
    if (which.collector == "none") {
        run_noise_floor(trial);
    } else {
        std::ranges::find(workloads, which.workload, &Workload::name)->run(trial);
    }
}

} // namespace tactus::bench
