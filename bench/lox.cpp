// tactus-bench lox: the interpreter's time, and what instrumentation adds to it.
#include "bench/flags.hpp"
#include "bench/measure.hpp"

#include <stdexcept>

namespace tactus::bench {
namespace {

struct Variant {
    const char *name;
    std::vector<std::string> command;
    double target; // the most time it may take, as a ratio to the baseline
    std::vector<double> wall_s{}, cpu_s{}, rss_mib{}, ratios{};
};

// The variants take turns, and each run is compared with the baseline's of the same round.
void measure(const std::string &script, int runs, Table &table) {
    const std::string lox = sibling_program("tactus-lox");
    const ScratchFile report;
    Variant variants[] = {{"compiled-out", {sibling_program("tactus-bench-lox-plain")}, 1},
                          {"nothing-attached", {lox}, 1.02},
                          {"disposed", {sibling_program("tactus-bench-lox-disposed")}, 1.02},
                          {"coverage", {lox, "--coverage", report.path()}, 1.25},
                          {"alloc-profile", {lox, "--alloc-profile", report.path()}, 1.05}};
    for (Variant &variant : variants) {
        variant.command.push_back(LOX_SCRIPTS "/" + script + ".lox");
    }
    for (int round = 0; round < runs; ++round) {
        ChildRun baseline{};
        for (Variant &variant : variants) {
            const ChildRun run = run_child(variant.command);
            if (&variant == variants) {
                baseline = run;
            } else if (run.out != baseline.out) {
                throw std::runtime_error(script + " prints something else with " + variant.name);
            }
            variant.wall_s.push_back(run.wall_s);
            variant.cpu_s.push_back(run.cpu_s);
            variant.rss_mib.push_back(run.peak_rss_mib);
            variant.ratios.push_back(run.wall_s / baseline.wall_s);
        }
    }
    for (const Variant &variant : variants) {
        table.push_back(Row()
                            .set("script", script)
                            .set("variant", variant.name)
                            .set("wall_s", median(variant.wall_s))
                            .set("cpu_s", median(variant.cpu_s))
                            .set("peak_rss_mib", median(variant.rss_mib))
                            .set("ratio", median(variant.ratios))
                            .set("target", variant.target));
    }
}

} // namespace

Table lox_benchmark(Flags &flags) {
    const std::vector<std::string> all = {"fib",      "loops",   "methods", "trees",
                                          "closures", "strings", "classes"};
    std::vector<std::string> scripts = all;
    int runs = 7;
    flags.add("--script", scripts, "The scripts to run", all);
    flags.add("--runs", runs, "Runs of each, of which the median is reported");
    flags.parse();

    Table table;
    for (const std::string &script : scripts) {
        measure(script, runs, table);
    }
    return table;
}

} // namespace tactus::bench
