// tactus-bench: runs one benchmark and prints its rows.
#include "bench/flags.hpp"
#include "bench/table.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace tactus::bench {

// A benchmark adds its flags, parses them, measures, and returns its rows. It throws on failure.

namespace {

struct Benchmark {
    std::string_view name;
    const char *summary;
    Table (*run)(Flags &);
};

const std::initializer_list<Benchmark> benchmarks = {
    // name, summary, function
};

int run(const Benchmark &benchmark, int argc, char **argv) {
    CLI::App app(benchmark.summary, "tactus-bench " + std::string(benchmark.name));
    bool json = false;
    app.add_flag("--json", json, "Print the rows as a JSON array");
    Flags flags(app, [&] { app.parse(argc, argv); });
    try {
        const Table table = benchmark.run(flags);
        std::cout << (json ? to_json(table) : to_text(table));
        return 0;
    } catch (const CLI::ParseError &error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
}

void print_usage(std::ostream &out) {
    out << "Usage: tactus-bench BENCHMARK [--json] [--help]\n\n";
    for (const Benchmark &benchmark : benchmarks) {
        out << "  " << std::left << std::setw(12) << benchmark.name << benchmark.summary << '\n';
    }
}

} // namespace

void Flags::add(const std::string &name, bool &value, const std::string &help) {
    app_.add_flag(name, value, help);
}

void Flags::add(const std::string &name, int &value, const std::string &help) {
    app_.add_option(name, value, help)->capture_default_str()->check(CLI::PositiveNumber);
}

void Flags::add(const std::string &name, double &value, const std::string &help) {
    app_.add_option(name, value, help)->capture_default_str()->check(CLI::PositiveNumber);
}

void Flags::add(const std::string &name, std::string &value, const std::string &help) {
    app_.add_option(name, value, help)->capture_default_str();
}

void Flags::add(const std::string &name, std::vector<std::string> &values, const std::string &help,
                const std::vector<std::string> &choices) {
    app_.add_option(name, values, help)->delimiter(',')->check(CLI::IsMember(choices));
}

} // namespace tactus::bench

int main(int argc, char **argv) try {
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
} catch (const std::exception &error) {
    std::cerr << "tactus-bench: " << error.what() << '\n';
    return 1;
}
