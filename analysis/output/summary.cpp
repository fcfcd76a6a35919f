#include "analysis/output/summary.hpp"

#include "analysis/text/json.hpp"
#include "analysis/text/words.hpp"

#include <fmt/format.h>

namespace tactus::analysis {
namespace {

constexpr std::size_t most_problems = 1000;
constexpr std::size_t line_width = 80;

enum class Unit { count, time, bytes, byte_rate, fraction };
enum class Better { lower, higher, neither };

struct Row {
    std::string name;
    std::optional<double> value;
    Unit unit;
    Better better = Better::lower;

    [[nodiscard]] std::string say() const {
        if (!value) {
            return "unknown";
        }
        switch (unit) {
        case Unit::time:
            return say_duration(whole(*value));
        case Unit::bytes:
            return say_bytes(*value);
        case Unit::byte_rate:
            return say_byte_rate(*value);
        case Unit::fraction:
            return say_percent(*value);
        default:
            return say_number(whole(*value));
        }
    }
};

std::vector<Row> rows_of(const Figures &figures) {
    const auto known = [](std::optional<std::uint64_t> value) {
        return value ? std::optional(real(*value)) : std::nullopt;
    };
    std::vector<Row> rows{
        {"Elapsed", real(figures.elapsed), Unit::time, Better::neither},
        {"Cycles", real(figures.cycles), Unit::count, Better::neither},
        {"  young", real(figures.young_cycles), Unit::count, Better::neither},
        {"Synchronous GCs", real(figures.sync_gcs), Unit::count},
        {"  at shutdown", real(figures.sync_gcs_at_shutdown), Unit::count, Better::neither},
        {"Out of memory", real(figures.out_of_memory), Unit::count},
        {"Allocated", known(figures.allocated), Unit::bytes, Better::neither},
        {"  rate", figures.bytes_per_second(), Unit::byte_rate, Better::neither},
        {"Pauses", real(figures.pauses), Unit::count, Better::neither},
        {"  total", real(figures.paused), Unit::time},
        {"  share of time", figures.gc_share(), Unit::fraction},
        {"  p50", known(figures.p50), Unit::time},
        {"  p99", known(figures.p99), Unit::time},
        {"  p99.9", known(figures.p999), Unit::time},
        {"  max", real(figures.longest_pause), Unit::time},
        {"Time to stop", known(figures.stopping), Unit::time},
        {"  max", known(figures.longest_stop), Unit::time},
    };
    for (std::size_t i = 0; i < summary_windows.size(); ++i) {
        rows.push_back({"MMU over " + say_duration(summary_windows[i]), figures.mmu[i],
                        Unit::fraction, Better::higher});
    }
    rows.push_back({"Heap limit", known(figures.max_heap), Unit::bytes, Better::neither});
    rows.push_back({"  peak after GC", known(figures.peak_after_gc), Unit::bytes});
    return rows;
}

std::string describe_log(const Figures &figures) {
    return fmt::format("{}, {}, {}{}", figures.policy.empty() ? "unknown policy" : figures.policy,
                       say_count(figures.runs, "run"), figures.finished ? "finished" : "unfinished",
                       figures.problems > 0 ? ", " + say_count(figures.problems, "problem") : "");
}

// Indented, and broken at spaces.
std::string paragraph(std::string_view text) {
    const std::string safe = printable(text);
    std::string lines;
    for (std::string_view rest = safe; !rest.empty();) {
        std::size_t end =
            rest.size() <= line_width - 2 ? rest.size() : rest.rfind(' ', line_width - 2);
        end = std::min(end != std::string_view::npos ? end : rest.find(' '), rest.size());
        lines += fmt::format("  {}\n", rest.substr(0, end));
        rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    return lines;
}

Tone tone_of(Verdict::Outcome outcome) {
    constexpr Tone tones[] = {Tone::good, Tone::good, Tone::caution, Tone::bad};
    return tones[static_cast<std::size_t>(outcome)];
}

std::string say_change(const Row &before, const Row &after, Style style) {
    if (!before.value || !after.value || before.say() == after.say()) {
        return {};
    }
    const double change = *after.value - *before.value;
    std::string text;
    if (before.unit == Unit::fraction) {
        text = fmt::format("{:+.2f} points", change * 100);
    } else if (*before.value == 0) {
        text = fmt::format("+{}", after.say());
    } else {
        text = fmt::format("{:+.1f}%", change / *before.value * 100);
    }
    if (before.better == Better::neither) {
        return "   " + text;
    }
    const bool improved = (change > 0) == (before.better == Better::higher);
    return "   " +
           style(text + (improved ? " better" : " worse"), improved ? Tone::good : Tone::bad);
}

} // namespace

void ProblemList::on_problem(const Problem &problem) {
    if (kept_.size() < most_problems) {
        kept_.push_back(problem);
    } else {
        ++left_out_;
    }
}

std::vector<Problem> ProblemList::problems() const {
    std::vector<Problem> problems = kept_;
    if (left_out_ > 0) {
        problems.push_back(
            {kept_.back().file, kept_.back().line, "and " + say_count(left_out_, "more problem")});
    }
    return problems;
}

Summary Summarizer::summary() const {
    const Figures figures = statistics.figures();
    return {figures, findings.verdicts(figures), findings.findings(figures), problems.problems()};
}

std::string summary_text(const Summary &summary, Style style) {
    std::string text = style(describe_log(summary.figures), Tone::strong) + "\n\n";
    for (const Row &row : rows_of(summary.figures)) {
        text += fmt::format(
            "{:<18}{}\n", row.name,
            style(fmt::format("{:>14}", row.say()), row.value ? Tone::plain : Tone::faint));
    }
    text += '\n';
    for (const Verdict &verdict : summary.verdicts) {
        text += fmt::format("{}: {}\n{}", style(verdict.subject, Tone::strong),
                            style(name_of(verdict.outcome), tone_of(verdict.outcome)),
                            paragraph(verdict.evidence));
    }
    if (summary.findings.empty()) {
        text += style("No findings.", Tone::good) + '\n';
    }
    for (const Finding &finding : summary.findings) {
        text += fmt::format("{}{} {}\n{}{}", text.ends_with("\n\n") ? "" : "\n",
                            style(finding.title, Tone::caution),
                            style(fmt::format("({})", say_place(finding.place)), Tone::faint),
                            paragraph(finding.evidence), paragraph(finding.advice));
    }
    return text;
}

std::string summary_json(const Summary &summary) {
    const Figures &figures = summary.figures;
    Json json;
    json.object([&] {
        json.member("runs", figures.runs);
        json.member("policy", unless_empty(figures.policy));
        json.member("finished", figures.finished);
        json.milliseconds("elapsed_ms", figures.elapsed);
        json.member("cycles", figures.cycles);
        json.member("young_cycles", figures.young_cycles);
        json.member("sync_gcs", figures.sync_gcs);
        json.member("sync_gcs_at_shutdown", figures.sync_gcs_at_shutdown);
        json.member("out_of_memory", figures.out_of_memory);
        json.member("allocated_bytes", figures.allocated);
        json.object("pauses", [&] {
            json.member("count", figures.pauses);
            json.milliseconds("total_ms", figures.paused);
            json.milliseconds("max_ms", figures.longest_pause);
            json.milliseconds("p50_ms", figures.p50);
            json.milliseconds("p99_ms", figures.p99);
            json.milliseconds("p999_ms", figures.p999);
        });
        json.object("time_to_stop", [&] {
            json.milliseconds("total_ms", figures.stopping);
            json.milliseconds("max_ms", figures.longest_stop);
        });
        json.object("mmu", [&] {
            for (std::size_t i = 0; i < summary_windows.size(); ++i) {
                json.member(summary_window_names[i], figures.mmu[i]);
            }
        });
        json.object("heap", [&] {
            json.member("max_bytes", figures.max_heap);
            json.member("peak_after_gc_bytes", figures.peak_after_gc);
        });
        json.array("problems", summary.problems, [&](const Problem &problem) {
            json.object([&] {
                json.member("file", problem.file);
                json.member("line", problem.line);
                json.member("message", problem.message);
            });
        });
        json.array("findings", summary.findings, [&](const Finding &finding) {
            json.object([&] {
                json.member("id", finding.id);
                json.member("title", finding.title);
                json.member("evidence", finding.evidence);
                json.member("advice", finding.advice);
                json.member("file", finding.place.file);
                json.member("line", finding.place.line);
            });
        });
    });
    return json.text() + '\n';
}

std::string comparison_text(const Figures &before, const Figures &after, Style style) {
    std::string text = fmt::format(
        "Before: {}\nAfter:  {}\n\n{}\n", style(describe_log(before)), style(describe_log(after)),
        style(fmt::format("{:>32}{:>14}   Change", "Before", "After"), Tone::strong));
    const std::vector<Row> old_rows = rows_of(before);
    const std::vector<Row> new_rows = rows_of(after);
    for (std::size_t i = 0; i < old_rows.size(); ++i) {
        text += fmt::format("{:<18}{:>14}{:>14}{}\n", old_rows[i].name, old_rows[i].say(),
                            new_rows[i].say(), say_change(old_rows[i], new_rows[i], style));
    }
    return text;
}

std::string check_text(const std::vector<LimitResult> &results, Style style) {
    std::string text;
    for (const auto &[verdict, breaches] : results) {
        text += fmt::format(
            "{} {}: {}\n",
            style(fmt::format("{:<9}", name_of(verdict.outcome)), tone_of(verdict.outcome)),
            style(verdict.subject, Tone::strong), style(verdict.evidence));
        for (const std::string &breach : breaches) {
            text += fmt::format("  {}\n", style(breach));
        }
    }
    return text;
}

} // namespace tactus::analysis
