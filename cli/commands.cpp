#include "cli/commands.hpp"

#include "analysis/output/export.hpp"
#include "analysis/output/follow.hpp"
#include "analysis/report/page.hpp"
#include "cli/output_file.hpp"
#include "cli/reading.hpp"

#include <glob.h>
#include <unistd.h>

namespace tactus::cli {

using namespace analysis;

namespace {

void print(const std::string &text) {
    OutputFile output("-", {});
    output.write(text);
    output.commit();
}

// One argument can stand for a rotated set.
std::vector<std::string> files_matching(const std::string &pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t *)> release(&found, globfree);
    if (access(pattern.c_str(), F_OK) == 0 || glob(pattern.c_str(), 0, nullptr, &found) != 0) {
        return {pattern};
    }
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

} // namespace

ExitCode summary(const Arguments &arguments) {
    Reading reading;
    Summarizer summarizer;
    reading.read(arguments.logs, arguments.range, summarizer.observers());
    print(arguments.json ? summary_json(summarizer.summary())
                         : summary_text(summarizer.summary(), style_for(stdout)));
    return success;
}

ExitCode report(const Arguments &arguments) {
    std::vector<std::string> inputs = arguments.logs;
    std::optional<Profile> profile;
    if (!arguments.profile.empty()) {
        inputs.push_back(arguments.profile);
        profile = read_profile(arguments.profile == "-" ? "/dev/stdin" : arguments.profile);
    }
    OutputFile output(arguments.output, inputs);
    Reading reading;
    Summarizer summarizer;
    Plots plots;
    std::vector<Observer *> observers = summarizer.observers();
    observers.push_back(&plots);
    reading.read(arguments.logs, arguments.range, observers);
    if (summarizer.statistics.figures().runs == 0) {
        return no_answer;
    }
    output.write(report_page(arguments.logs, summarizer, plots, profile));
    output.commit();
    return success;
}

ExitCode check(const Arguments &arguments) {
    Reading reading;
    LimitChecker checker(arguments.limits);
    reading.read(arguments.logs, arguments.range, {&checker});
    const std::vector<LimitResult> results = checker.results();
    print(check_text(results, style_for(stdout)));
    for (const std::string &note : checker.notes()) {
        complain(note);
    }

    Verdict::Outcome worst = Verdict::Outcome::held;
    for (const LimitResult &result : results) {
        worst = std::max(worst, result.verdict.outcome);
    }
    if (worst == Verdict::Outcome::held) {
        return success;
    }
    return worst == Verdict::Outcome::missed ? limit_breached : no_answer;
}

ExitCode compare(const Arguments &arguments) {
    Reading readings[2];
    Statistics statistics[2];
    for (std::size_t side = 0; side < 2; ++side) {
        readings[side].read(files_matching(arguments.logs[side]), arguments.range,
                            {&statistics[side]});
    }
    print(comparison_text(statistics[0].figures(), statistics[1].figures(), style_for(stdout)));
    return success;
}

ExitCode export_log(const Arguments &arguments) {
    OutputFile output(arguments.output, arguments.logs);
    Reading reading;
    if (output.is_terminal()) {
        reading.hide_progress();
    }
    const std::unique_ptr<Exporter> exporter =
        make_exporter(arguments.format, [&](std::string_view text) {
            if (!output.write(text)) {
                reading.replay().stop();
            }
        });
    reading.read(arguments.logs, arguments.range, exporter->observers());
    exporter->finish();
    output.commit();
    return success;
}

ExitCode follow(const Arguments &arguments) {
    OutputFile output("-", arguments.logs);
    Reading reading;
    reading.hide_progress();
    reading.show_every_problem();
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    CyclePrinter printer(stdout, style_for(stdout));
    const Tracker &tracker = reading.track(arguments.range, {&printer});
    const Subscription on_progress =
        subscribe<tactus_progress_event>(reading.replay().hooks(), [&](const auto &) {
            if (std::ferror(stdout) != 0 || tracker.is_past_range()) {
                reading.replay().stop();
            }
        });
    reading.replay().follow(arguments.logs[0]);
    output.commit();
    return success;
}

} // namespace tactus::cli
