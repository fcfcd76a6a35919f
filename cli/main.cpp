// The command line of `tactus`.
#include "analysis/text/words.hpp"
#include "cli/commands.hpp"
#include "cli/reading.hpp"

#include <CLI/CLI.hpp>

#include <csignal>

namespace tactus::cli {
namespace {

class CommandLine {
public:
    CommandLine() {
        app_.set_version_flag("--version", "tactus " TACTUS_VERSION);
        app_.require_subcommand(0, 1);
        app_.footer("Examples:\n"
                    "  tactus summary gc.xml\n"
                    "  tactus report gc.xml -o report.html\n"
                    "  tactus check gc.xml --max-pause 1ms --min-mmu 70%@10ms\n\n"
                    "See `tactus COMMAND --help` and `man tactus` for more.");
        add_summary();
        add_report();
        add_check();
        add_compare();
        add_export();
        add_follow();
        add_replay();
    }

    int run(int argc, char **argv) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::Success &help_or_version) {
            return app_.exit(help_or_version);
        } catch (const CLI::ParseError &error) {
            return wrong_usage(error.what());
        }
        if (command_ == nullptr) {
            std::fputs(app_.help().c_str(), stderr);
            return no_answer;
        }
        const auto &[from, to] = arguments_.range;
        if (from.on_wall_clock == to.on_wall_clock && from.time >= to.time) {
            return wrong_usage("--from must come before --to");
        }
        return command_(arguments_);
    }

private:
    using Command = ExitCode (*)(const Arguments &);

    int wrong_usage(const std::string &message) {
        const auto chosen = app_.get_subcommands();
        complain(message + " (see `tactus " + (chosen.empty() ? "" : chosen[0]->get_name() + " ") +
                 "--help`)");
        return no_answer;
    }

    CLI::App &add_command(const char *name, Command command, const char *purpose,
                          const std::string &examples) {
        CLI::App &app = *app_.add_subcommand(name, purpose);
        app.footer("Examples:\n" + examples);
        app.callback([this, command] { command_ = command; });
        add_value(app, "--from", "TIME", arguments_.range.from, analysis::parse_moment,
                  "Start here: 90s into the log, or 2026-03-01T10:00:00");
        add_value(app, "--to", "TIME", arguments_.range.to, analysis::parse_moment, "Stop here");
        return app;
    }

    template <class Target, class Parse>
    static CLI::Option *add_value(CLI::App &app, const char *name, const char *type, Target &target,
                                  Parse parse, const char *help) {
        return add_parsed(app, name, type, help,
                          [&target, parse](const std::string &text) { target = parse(text); });
    }

    static CLI::Option *add_parsed(CLI::App &app, const char *name, const char *type,
                                   const char *help,
                                   const std::function<void(const std::string &)> &take) {
        const auto take_all = [name, take](const CLI::results_t &texts) {
            try {
                std::for_each(texts.begin(), texts.end(), take);
            } catch (const std::invalid_argument &error) {
                throw CLI::ValidationError(name, error.what());
            }
            return true;
        };
        return app.add_option(name, take_all, help)->type_name(type);
    }

    CLI::Option *add_logs(CLI::App &app, const char *name = "LOG",
                          const char *help = "Log files in any order; - is standard input") {
        return add_parsed(app, name, "", help,
                          [this](const std::string &path) { arguments_.logs.push_back(path); })
            ->required();
    }

    void add_many_logs(CLI::App &app) { add_logs(app)->expected(1, -1)->allow_extra_args(); }

    CLI::Option *add_output(CLI::App &app, const char *help) {
        return add_parsed(app, "-o,--output", "FILE", help, [this](const std::string &path) {
            arguments_.output = path;
            arguments_.has_output = true;
        });
    }

    void add_summary() {
        CLI::App &app = add_command("summary", summary, "Print a log's figures and findings",
                                    "  tactus summary gc.xml\n"
                                    "  tactus summary --json --from 30s gc.xml.*");
        add_many_logs(app);
        app.add_flag("--json", arguments_.json, "Print one JSON object");
    }

    void add_report() {
        CLI::App &app = add_command("report", report, "Write a self-contained HTML report",
                                    "  tactus report gc.xml -o report.html\n"
                                    "  tactus report gc.xml --profile alloc.folded -o report.html");
        add_many_logs(app);
        add_output(app, "The page to write; - is standard output")->required();
        app.add_option("--profile", arguments_.profile, "An allocation profile, as folded stacks")
            ->type_name("FILE");
    }

    void add_check() {
        CLI::App &app = add_command(
            "check", check, "Hold a log to limits, for CI",
            "  tactus check gc.xml --max-pause 1ms --max-p99 300us --no-oom\n"
            "  tactus check gc.xml --from 5s --min-mmu 70%@10ms --min-mmu 90%@1s\n\n"
            "Exits with 0 when all hold, 1 on a breach, and 2 when the log cannot decide.");
        add_many_logs(app);
        analysis::Limits &limits = arguments_.limits;
        const std::vector<CLI::Option *> options{
            add_value(app, "--max-pause", "TIME", limits.max_pause, analysis::parse_duration,
                      "The longest pause allowed"),
            add_value(app, "--max-p99", "TIME", limits.max_p99, analysis::parse_duration,
                      "The longest 99th percentile allowed"),
            add_parsed(app, "--min-mmu", "PERCENT@TIME",
                       "The program's least share of any such window; may be repeated",
                       [&limits](const std::string &text) {
                           limits.min_mmu.push_back(analysis::parse_mmu_limit(text));
                       })
                ->take_all(),
            add_value(app, "--max-gc-share", "PERCENT", limits.max_gc_share,
                      analysis::parse_percent, "The most of the time that pauses may take"),
            app.add_flag("--no-sync-gc", limits.no_sync_gc, "Allow no synchronous GC"),
            app.add_flag("--no-oom", limits.no_oom, "Allow no failed allocation")};
        app.callback([this, options] {
            if (std::all_of(options.begin(), options.end(), std::mem_fn(&CLI::Option::empty))) {
                throw CLI::RequiredError("A limit, such as --max-pause 1ms,");
            }
            command_ = check;
        });
    }

    void add_compare() {
        CLI::App &app = add_command("compare", compare, "Print two logs' figures side by side",
                                    "  tactus compare before.xml after.xml\n"
                                    "  tactus compare --from 10s 'old/gc.xml.*' 'new/gc.xml.*'");
        add_logs(app, "BEFORE", "A log, a quoted pattern of files, or - for standard input");
        add_logs(app, "AFTER", "Another");
    }

    void add_export() {
        CLI::App &app = add_command("export", export_log, "Convert a log for other tools",
                                    "  tactus export --format csv gc.xml > pauses.csv\n"
                                    "  tactus export --format perfetto gc.xml -o trace.json");
        add_many_logs(app);
        app.add_option("--format", arguments_.format, "What to write")
            ->required()
            ->type_name("")
            ->check(CLI::IsMember({"csv", "jsonl", "perfetto", "prometheus"}));
        add_output(app, "Write here, not to standard output");
    }

    void add_follow() {
        CLI::App &app = add_command("follow", follow, "Print each cycle of a growing log",
                                    "  tactus follow gc.xml\n"
                                    "  tactus follow gc.xml.001");
        add_logs(app, "LOG", "A log, or one file of a rotated set; - is standard input");
    }

    void add_replay() {
        CLI::App &app =
            add_command("replay", replay, "Run a log's events through the log writer or your code",
                        "  tactus replay gc.xml --from 10s --to 20s -o excerpt.xml\n"
                        "  tactus replay gc.xml --subscriber ./libmine.so");
        add_many_logs(app);
        add_output(app, "Write the log here, not to standard output");
        app.add_option("--subscriber", arguments_.subscriber,
                       "A library that exports void tactus_subscribe(J9HookInterface **hook)")
            ->type_name("LIB.so");
    }

    CLI::App app_{"See, gate and export the GC logs of Tactus and OpenJ9.", "tactus"};
    Arguments arguments_;
    Command command_ = nullptr;
};

} // namespace
} // namespace tactus::cli

int main(int argc, char **argv) {
    // A closed pipe ends the program quietly, even if the parent ignores the signal.
    std::signal(SIGPIPE, SIG_DFL);
    try {
        return tactus::cli::CommandLine().run(argc, argv);
    } catch (const std::exception &error) {
        tactus::cli::complain(error.what());
        return tactus::cli::no_answer;
    }
}
