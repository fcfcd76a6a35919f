// Control groups, laid out as in the kernel's cgroup-v2.rst, cgroup-v1/memory.rst and
// sched-bwc.rst.
#include "gc/os/system.hpp"
#include "tests/support/files.hpp"

#include <utility>
#include <vector>

BOOST_AUTO_TEST_CASE(the_tightest_limits_of_the_control_groups_apply) {
    constexpr uint64_t none = UINT64_MAX;
    const struct {
        const char *name;
        const char *membership;
        std::vector<std::pair<const char *, const char *>> files;
        uint64_t memory_bytes, cpus;
    } cases[] = {
        {"no control groups", "", {}, none, none},
        {"version 2, unlimited",
         "0::/a\n",
         {{"a/memory.max", "max\n"}, {"a/cpu.max", "max 100000\n"}},
         none,
         none},
        {"version 2, in a namespace",
         "0::/\n",
         {{"memory.max", "536870912\n"}, {"cpu.max", "250000 100000\n"}},
         536870912,
         2},
        {"version 2, limited by an ancestor",
         "0::/a/b/c\n",
         {{"a/memory.max", "4096000\n"},
          {"a/b/memory.max", "max\n"},
          {"a/b/c/memory.max", "8192000\n"},
          {"a/b/cpu.max", "20000 100000\n"},
          {"other/memory.max", "4096\n"}},
         4096000,
         1},
        {"version 2, with a colon and a space in its name",
         "0::/a:b c\n",
         {{"a:b c/memory.max", "4096000\n"}},
         4096000,
         none},
        {"version 2, outside its namespace", "0::/../a\n", {{"memory.max", "max\n"}}, none, none},
        {"version 1, unlimited",
         "3:cpu,cpuacct:/\n",
         {{"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
         none,
         none},
        {"version 1, mounted at the container's group",
         "5:cpuset:/docker/1\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n1:name=systemd:/\n0::/"
         "\n",
         {{"memory/memory.limit_in_bytes", "268435456\n"},
          {"cpu,cpuacct/cpu.cfs_quota_us", "150000\n"},
          {"cpu,cpuacct/cpu.cfs_period_us", "50000\n"}},
         268435456,
         3},
        {"version 1, below an unlimited root",
         "4:memory:/a\n",
         {{"memory/memory.limit_in_bytes", "9223372036854771712\n"},
          {"memory/a/memory.limit_in_bytes", "4096000\n"}},
         4096000,
         none},
    };
    for (const auto &expected : cases) {
        BOOST_TEST_INFO_SCOPE(expected.name);
        const support::TemporaryFolder root;
        const auto write = [](const support::fs::path &path, const char *text) {
            create_directories(path.parent_path());
            support::write_file(path, text);
        };
        write(root / "proc/self/cgroup", expected.membership);
        for (const auto &[name, text] : expected.files) {
            write(root / "sys/fs/cgroup" / name, text);
        }
        const auto limits = tactus::gc::os::container_limits(root.path());
        BOOST_TEST(limits.memory_bytes == expected.memory_bytes);
        BOOST_TEST(limits.cpus == expected.cpus);
    }
}
