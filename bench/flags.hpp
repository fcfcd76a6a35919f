// A benchmark's command line. It wraps CLI11, which is slow to compile.
#pragma once

#include "bench/table.hpp"

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace tactus::bench {

class Flags {
public:
    Flags(CLI::App &app, std::function<void()> parse) : app_(app), parse_(std::move(parse)) {}

    // `value` holds the default. A number must be positive.
    void add(const std::string &name, bool &value, const std::string &help);
    void add(const std::string &name, int &value, const std::string &help);
    void add(const std::string &name, double &value, const std::string &help);
    void add(const std::string &name, std::string &value, const std::string &help);
    void add(const std::string &name, std::vector<std::string> &values, const std::string &help,
             const std::vector<std::string> &choices);

    // Fills in the values. For --help or a mistake it throws, and run() reports it.
    void parse() { parse_(); }

private:
    CLI::App &app_;
    std::function<void()> parse_;
};

struct Benchmark {
    std::string_view name;
    const char *summary;
    Table (*run)(Flags &);
};

// Prints a benchmark's rows, or why it failed, and returns the exit code.
int run(const Benchmark &benchmark, int argc, char **argv);

} // namespace tactus::bench
