// Clocks, statistics, child processes and scratch files for the benchmarks.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace tactus::bench {

inline uint64_t now_ns() {
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now().time_since_epoch();
    return static_cast<uint64_t>(time.count());
}

inline double seconds_since(uint64_t start_ns) {
    return static_cast<double>(now_ns() - start_ns) / 1e9;
}

// Makes the compiler compute `value`, and forget what it knew of memory.
template <class T>
void keep(const T &value) {
    asm volatile("" : : "r,m"(value) : "memory");
}

// These three are of the whole process.
double cpu_seconds();
double resident_mib();
double peak_resident_mib();

// Both give 0 for no values. A percentile is by nearest rank, with `share` from 0 to 1.
double median(std::vector<double> values);
double percentile(std::vector<double> values, double share);

struct ChildRun {
    std::string out; // its standard output; standard error is ours
    double wall_s, cpu_s, peak_rss_mib;
};

// Runs a program, without a shell, and waits for it. Throws unless it exits with 0.
ChildRun run_child(const std::vector<std::string> &arguments);

// The path of a program in the same folder as this one.
std::string sibling_program(const std::string &name);

// An empty file in the temporary folder, removed with this object.
class ScratchFile {
public:
    ScratchFile();
    ScratchFile(const ScratchFile &) = delete;
    ScratchFile &operator=(const ScratchFile &) = delete;
    ~ScratchFile();

    [[nodiscard]] const std::string &path() const { return path_; }

private:
    std::string path_;
};

} // namespace tactus::bench
