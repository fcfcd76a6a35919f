#include "bench/flags.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace tactus::bench {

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
    } catch (const std::exception &error) {
        std::cerr << "tactus-bench: " << error.what() << '\n';
        return 1;
    }
}

} // namespace tactus::bench
