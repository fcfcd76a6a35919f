// tactus-lox: makes a heap from the command line, installs the tools asked for, runs a script.
#include "samples/lox/probes.hpp"
#include "samples/lox/run_files.hpp"
#include "samples/lox/syntax/large_stack.hpp"

#include <tactus/instrument_tools.hpp>
#include <tactus/runtime.h>

#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <optional>

namespace tactus::lox {
namespace {

constexpr const char *usage = "Usage: tactus-lox [options] SCRIPT\n";
constexpr const char *help = R"(Runs a Lox script on the Tactus collector.

Tools:
  --coverage FILE       write statement counts per line, in lcov's format
  --alloc-profile FILE  write allocated and live bytes by guest stack, as folded stacks
  --line-map FILE       write each line's probes
  --dump-tree FILE      write the syntax tree, with its probes and their instruments
  --debug               stop at the first statement and read commands; try "help"
  --help, --version

Collector:
)";

enum Report : std::uint8_t { coverage, alloc_profile, line_map, dump_tree, report_count };

struct Options {
    std::string script;
    std::vector<const char *> collector;
    const char *reports[report_count]{}; // file names
    bool debug = false;
    bool any_tool = false;
};

// Returns an exit code if there is nothing to run.
std::optional<ExitCode> parse(int argc, char **argv, Options &options) {
    std::vector<char *> own{argv[0]};
    for (char *argument : std::span(argv + 1, argv + argc)) {
        tactus_runtime_is_option(argument) ? options.collector.push_back(argument)
                                           : own.push_back(argument);
    }
    const option known[] = {{"coverage", required_argument, nullptr, coverage},
                            {"alloc-profile", required_argument, nullptr, alloc_profile},
                            {"line-map", required_argument, nullptr, line_map},
                            {"dump-tree", required_argument, nullptr, dump_tree},
                            {"debug", no_argument, nullptr, 'd'},
                            {"help", no_argument, nullptr, 'h'},
                            {"version", no_argument, nullptr, 'V'},
                            {}};
    const int count = static_cast<int>(own.size());
    int found = 0;
    while ((found = getopt_long(count, own.data(), "h", known, nullptr)) != -1 && found != '?') {
        if (found == 'h') {
            std::cout << usage << help << tactus_runtime_usage();
            return exit_success;
        }
        if (found == 'V') {
            std::cout << "tactus-lox " TACTUS_VERSION "\n";
            return exit_success;
        }
        if (found == 'd') {
            options.debug = true;
        } else {
            options.reports[found] = optarg;
        }
        options.any_tool = true;
    }
    if (found == '?' || optind != count - 1) {
        std::cerr << usage << "Try --help for the options.\n";
        return exit_usage;
    }
    options.script = own.back();
    return std::nullopt;
}

tactus_log_status log_status(tactus_heap *heap) {
    tactus_log_status status{};
    tactus_log_get_status(tactus_runtime_log(heap), &status);
    return status;
}

// Unlike tactus_collect and tactus_heap_destroy, this puts no long pause in the log.
void finish_cycle(tactus_mutator *mutator) {
    constexpr std::uint64_t work_ns = 100'000, rest_us = 400;
    tactus_heap *heap = tactus_mutator_heap(mutator);
    const bool rests = log_status(heap).running;
    while (tactus_heap_stats(heap).phase != TACTUS_PHASE_IDLE) {
        if (rests) {
            tactus_leave(mutator);
            usleep(rest_us);
            tactus_enter(mutator);
        }
        tactus_work_until(mutator, tactus_now(heap) + work_ns);
    }
}

// Samples grow rarer as they add up: a short run gets enough, and a long one is not slowed.
Subscription sample_allocations(tactus_heap *heap) {
    static constexpr std::size_t densest = instrument::AllocationProfile::suggested_sample_bytes;
    tactus_heap_sample_allocations(heap, densest);
    return subscribe<tactus_allocation_sample_event>(
        tactus_heap_hooks(heap), [heap, allocated = 0UZ](const auto &sample) mutable {
            allocated += sample.weight;
            tactus_heap_sample_allocations(heap, std::clamp(allocated / 256, densest, 8 * densest));
        });
}

class Tools {
public:
    Tools(const Options &options, RunFiles &files, Interpreter &interpreter, tactus_heap *heap)
        : options_(options), files_(files), mutator_(interpreter.heap().mutator()),
          probes_(interpreter), profile_(tactus_heap_hooks(heap)) {
        if (options.reports[coverage] != nullptr) {
            coverage_.install(probes_.instrumenter());
        }
        if (options.reports[line_map] != nullptr) {
            line_map_.install(probes_.instrumenter());
        }
        if (options.reports[alloc_profile] != nullptr) {
            profile_.install(probes_.instrumenter());
            sampling_ = sample_allocations(heap);
        }
        if (options.debug) {
            debugger_.install(probes_.instrumenter());
        }
    }

    // A script that did not compile leaves earlier reports as they are.
    bool write_reports() {
        if (!probes_.has_trees()) {
            return true;
        }
        bool written = write(coverage, [&](std::ostream &out) { coverage_.write_lcov(out); });
        written &= write(line_map, [&](std::ostream &out) { line_map_.write(out); });
        written &= write(dump_tree, [&](std::ostream &out) { probes_.dump_trees(out); });
        written &= write(alloc_profile, [&](std::ostream &out) {
            // After a whole new cycle, "live" is what the globals still reach.
            finish_cycle(mutator_);
            tactus_start_cycle(mutator_);
            finish_cycle(mutator_);
            profile_.write_folded(out);
        });
        return written;
    }

private:
    bool write(Report report, const std::function<void(std::ostream &)> &contents) const {
        const char *file = options_.reports[report];
        try {
            if (file != nullptr) {
                files_.write_report(file, contents);
            }
            return true;
        } catch (const FileError &error) {
            std::cerr << "tactus-lox: " << error.what() << '\n';
            return false;
        }
    }

    const Options &options_;
    RunFiles &files_;
    tactus_mutator *mutator_;
    Probes probes_;
    instrument::Coverage coverage_;
    instrument::LineMap line_map_;
    instrument::AllocationProfile profile_;
    Subscription sampling_;
    instrument::Debugger debugger_{
        std::cin, std::cout,
        [this] { std::exit(write_reports() ? exit_success : exit_output_error); }};
};

ExitCode run(const Options &options) {
    RunFiles files(options.script, options.debug);
    for (const char *file : options.reports) {
        if (file != nullptr) {
            files.add_report(file);
        }
    }

    tactus_config config = tactus_config_default();
    config.tagging = Value::tagging;
    tactus_error error;
    const std::unique_ptr<tactus_heap, void (*)(tactus_heap *)> heap(
        tactus_runtime_create_argv(options.collector.size(), options.collector.data(), &config,
                                   &error),
        tactus_heap_destroy);
    if (!heap) {
        std::cerr << "tactus-lox: " << error.message << '\n';
        return exit_usage;
    }

    if (const std::string log = log_status(heap.get()).file; files.has_displaced(log)) {
        std::cerr << "tactus-lox: the log is '" << log << "'\n";
    }

    Interpreter interpreter(heap.get());
    interpreter.before_reading = [&](const std::string &script) {
        files.check_script(script, log_status(heap.get()).file);
    };
    std::optional<Tools> tools;
    if (options.any_tool) {
        tools.emplace(options, files, interpreter, heap.get());
    }
    const ExitCode code = interpreter.run(options.script);

    bool written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
    if (!written) {
        std::cerr << "tactus-lox: cannot write 'stdout': " << std::strerror(errno) << '\n';
    }
    if (tools) {
        written &= tools->write_reports();
    }
    finish_cycle(interpreter.heap().mutator());
    return code == exit_success && !written ? exit_output_error : code;
}

} // namespace
} // namespace tactus::lox

int main(int argc, char **argv) {
    using namespace tactus::lox;
    try {
        Options options;
        std::optional<ExitCode> code = parse(argc, argv, options);
        if (!code) {
            on_large_stack([&] { code = run(options); });
        }
        return code.value_or(exit_success);
    } catch (const FileError &error) {
        std::cerr << "tactus-lox: " << error.what() << '\n';
        return error.exit_code;
    } catch (const std::bad_alloc &) {
        std::cerr << "Out of memory.\n";
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
    }
    return exit_runtime_error;
}
