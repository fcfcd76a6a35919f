// tactus-bench: runs one benchmark and prints its rows.
#include "bench/flags.hpp"
#include "bench/table.hpp"

#include <iomanip>
#include <iostream>

namespace tactus::bench {

// A benchmark adds its flags, parses them, measures, and returns its rows. It throws on failure.
Table gc_benchmark(Flags &flags);
Table hooks_benchmark(Flags &flags);
Table log_benchmark(Flags &flags);
Table lox_benchmark(Flags &flags);

namespace {

const std::initializer_list<Benchmark> benchmarks = {
    {"gc", "The collector's time, pauses and memory, beside its peers", gc_benchmark},
    {"hooks", "Raising an event, beside a bare array and Boost.Signals2", hooks_benchmark},
    {"log", "What writing and reading a log cost", log_benchmark},
    {"lox", "The Lox interpreter, with and without its tools", lox_benchmark},
};

void print_usage(std::ostream &out) {
    out << "Usage: tactus-bench BENCHMARK [--json] [--help]\n\n";
    for (const Benchmark &benchmark : benchmarks) {
        out << "  " << std::left << std::setw(12) << benchmark.name << benchmark.summary << '\n';
    }
}

} // namespace

} // namespace tactus::bench

int main(int argc, char **argv) {
    using namespace tactus::bench;
    const std::string_view name = argc > 1 ? argv[1] : "";
    for (const Benchmark &benchmark : benchmarks) {
        if (benchmark.name == name) {
            return run(benchmark, argc - 1, argv + 1);
        }
    }
    const bool asked = name == "--help" || name == "-h";
    print_usage(asked ? std::cout : std::cerr);
    return asked ? 0 : 2;
}
