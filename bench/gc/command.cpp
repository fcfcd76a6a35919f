// tactus-bench gc: runs each case in a process of its own, and sets the results side by side.
#include "bench/flags.hpp"
#include "bench/gc/cases.hpp"
#include "bench/gc/plot.hpp"
#include "bench/gc/trial.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <sstream>

namespace tactus::bench {
namespace {

Row run_here(const Case &which, const Settings &settings) {
    require((which.collector == "tactus-shared") ==
                std::string_view(program_invocation_short_name).ends_with("-shared"),
            "tactus-shared is the one collector that runs in tactus-bench-shared");
    Trial trial(which.collector, settings);
    trial.row().set("workload", which.workload).set("collector", which.collector);
    if (which.machine != "idle") {
        trial.row().set("machine", which.machine);
    }
    run_case(which, trial);
    return trial.row();
}

Row run_in_child(const Case &which, const Settings &settings) {
    Names command = which.collector == "tactus-shared"
                        ? Names{sibling_program("tactus-bench-shared")}
                        : Names{sibling_program("tactus-bench"), "gc"};
    command.insert(command.end(), {"--json", "--in-process", "--workloads=" + which.workload,
                                   "--collectors=" + which.collector, "--machines=" + which.machine,
                                   "--scale=" + std::to_string(settings.scale),
                                   "--churn=" + std::to_string(settings.churn),
                                   "--heap-factor=" + std::to_string(settings.heap_factor)});
    if (settings.no_limit) {
        command.emplace_back("--no-limit");
    }
    if (!settings.options.empty()) {
        command.push_back("--options=" + settings.options);
    }
    if (!settings.log.empty()) {
        command.push_back("--log=" + settings.log);
    }
    return from_json(run_child(command).out).at(0);
}

std::string text_of(const Row &row, std::string_view name) {
    return row.find(name) != nullptr ? row.get<std::string>(name) : "";
}

// A case finds pages quicker to get if the one before has just freed many, so none may always come
// after the same one.
std::vector<size_t> shuffled_within_workloads(const std::vector<Case> &cases,
                                              std::mt19937 &random) {
    std::vector<size_t> order(cases.size());
    std::ranges::iota(order, 0);
    for (auto first = order.begin(); first != order.end();) {
        const auto end = std::find_if(first, order.end(), [&](size_t i) {
            return cases[i].workload != cases[*first].workload;
        });
        std::shuffle(first, end, random);
        first = end;
    }
    return order;
}

// The cases take turns, so that a slow spell of the machine does not fall on one of them.
Table run_all(const std::vector<Case> &cases, const Settings &settings, int runs) {
    std::vector<Table> results(cases.size());
    std::map<std::string, std::string> checksums;
    int failures = 0;
    std::mt19937 random(1);
    for (int run = 1; run <= runs; ++run) {
        for (const size_t i : shuffled_within_workloads(cases, random)) {
            const Case &which = cases[i];
            std::cerr << "run " << run << " of " << runs << ": " << which.workload << " on "
                      << which.collector << '\n';
            try {
                const Row row = run_in_child(which, settings);
                const std::string checksum = text_of(row, "checksum");
                require(checksum.empty() ||
                            checksums.emplace(which.workload, checksum).first->second == checksum,
                        "its checksum differs from that of the workload's first run");
                results[i].push_back(row);
            } catch (const std::runtime_error &error) {
                std::cerr << "failed: " << error.what() << '\n';
                ++failures;
            }
        }
    }
    Table table;
    for (const Table &result : results) {
        if (!result.empty()) {
            table.push_back(median_row(result));
        }
    }
    if (failures != 0) {
        throw std::runtime_error(std::to_string(failures) + " runs failed; the others gave\n" +
                                 to_text(table));
    }
    return table;
}

// Each ratio is a row's figure over the best among some peers: below 1, the row wins.
void add_ratios(Table &table) {
    const struct {
        const char *name, *figure;
        Names peers;
    } ratios[] = {
        {"time/boehm", "wall_s", {"boehm"}},
        {"time/malloc", "wall_s", {"glibc", "mimalloc"}},
        {"gap/boehm", "max_gap_ms", {"boehm", "boehm-incremental"}},
    };
    for (Row &row : table) {
        if (row.find("checksum") == nullptr) {
            continue;
        }
        for (const auto &ratio : ratios) {
            std::vector<double> figures;
            for (const Row &peer : table) {
                if (text_of(peer, "workload") == text_of(row, "workload") &&
                    text_of(peer, "machine") == text_of(row, "machine") &&
                    std::ranges::contains(ratio.peers, text_of(peer, "collector"))) {
                    figures.push_back(peer.get(ratio.figure));
                }
            }
            if (const double best = percentile(figures, 0); best > 0) {
                row.set(ratio.name, row.get(ratio.figure) / best);
            }
        }
    }
}

void hide_details(Table &table) {
    for (Row &row : table) {
        for (const char *name : {"checksum", "limit_mib", "live_mib", "behind"}) {
            if (const Row::Value *value = row.find(name)) {
                row.set_detail(name, *value);
            }
        }
    }
}

Table read_results(const std::string &path) {
    std::ifstream file(path);
    require(file.is_open(), ("cannot read " + path).c_str());
    std::ostringstream json;
    json << file.rdbuf();
    return from_json(json.str());
}

} // namespace

Table gc_benchmark(Flags &flags) {
    const Selection choices = every_choice();
    Selection selection;
    Settings settings;
    int runs = 3;
    bool in_process = false;
    std::string plot, saved;
    flags.add("--groups", selection.groups, "Sets of cases; standard if no workload is named",
              choices.groups);
    flags.add("--workloads", selection.workloads, "Only these", choices.workloads);
    flags.add("--collectors", selection.collectors, "These in place of the usual ones",
              choices.collectors);
    flags.add("--machines", selection.machines, "What else the CPUs do", choices.machines);
    flags.add("--runs", runs, "Each figure is the median of this many");
    flags.add("--scale", settings.scale, "Multiplies the live data and the heap limit");
    flags.add("--churn", settings.churn, "Multiplies the work that is timed");
    flags.add("--heap-factor", settings.heap_factor, "The heap limit over the live data");
    flags.add("--no-limit", settings.no_limit, "Give no heap limit");
    flags.add("--options", settings.options, "More Tactus options, as in --options='-Xms8m ...'");
    flags.add("--log", settings.log,
              "Keep Tactus's log in this file, which may have %pid; or none");
    flags.add("--in-process", in_process, "Run one case once in this process, for a profiler");
    flags.add("--plot", plot, "Draw the MMU curves in this SVG file");
    flags.add("--results", saved, "Run nothing: show or plot this saved output of --json");
    flags.parse();

    if (in_process && selection.collectors.empty()) {
        selection.collectors = {"tactus"};
    }
    const std::vector<Case> cases = select_cases(selection);
    require(!in_process || cases.size() == 1, "--in-process takes one workload and one collector");
    Table table = !saved.empty() ? read_results(saved)
                  : in_process   ? Table{run_here(cases.front(), settings)}
                                 : run_all(cases, settings, runs);
    add_ratios(table);
    hide_details(table);
    if (!plot.empty()) {
        require((std::ofstream(plot) << plot_mmu(table)).flush().good(),
                ("cannot write " + plot).c_str());
    }
    return table;
}

} // namespace tactus::bench
