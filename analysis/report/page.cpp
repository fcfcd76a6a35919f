#include "analysis/report/page.hpp"

#include "analysis/text/words.hpp"

#include <fmt/format.h>

namespace tactus::analysis {
namespace {

using Outcome = Verdict::Outcome;

constexpr std::size_t most_problems_shown = 20;

// Fills a pattern's {} with text, escaped. Everything from a log reaches the page through this.
template <class... Text>
std::string html(std::string_view pattern, const Text &...text) {
    return fmt::format(fmt::runtime(pattern), html_text(text)...);
}

// Text in which a line is not to break at an option's hyphen.
std::string with_whole_options(std::string_view text) {
    std::string markup;
    while (!text.empty()) {
        const std::string_view word = text.substr(0, std::max<std::size_t>(1, text.find(' ')));
        markup += html(word.starts_with('-') ? R"(<span class="option">{}</span>)" : "{}", word);
        text.remove_prefix(word.size());
    }
    return markup;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string short_place(const Place &place) {
    return say_place({base_name(place.file), place.line});
}

// "make (lib/a.lox:10)" becomes "make (a.lox:10)".
std::string short_frame(std::string_view frame) {
    const std::size_t path = frame.find(" (");
    return path == std::string_view::npos
               ? std::string(frame)
               : std::string(frame.substr(0, path + 2)).append(base_name(frame.substr(path + 2)));
}

std::string_view tone_of(Outcome outcome) {
    constexpr std::string_view tones[] = {"good", "good", "caution", "bad"};
    return tones[static_cast<std::size_t>(outcome)];
}

Outcome worst_outcome(const Summary &summary) {
    Outcome worst = Outcome::held;
    for (const Verdict &verdict : summary.verdicts) {
        worst = std::max(worst, verdict.outcome);
    }
    return worst;
}

std::string_view overall_tone(const Summary &summary) {
    if (summary.figures.out_of_memory > 0 || worst_outcome(summary) == Outcome::missed) {
        return "bad";
    }
    return summary.findings.empty() && summary.problems.empty() ? tone_of(worst_outcome(summary))
                                                                : "caution";
}

std::string headline(const Summary &summary) {
    constexpr std::string_view targets[] = {
        "The targets held. ", "The targets held, apart from preemption. ",
        "The log cannot show whether both targets held. ", "A target was missed. "};
    const Outcome worst = worst_outcome(summary);
    std::string text(summary.verdicts.empty() ? "" : targets[static_cast<std::size_t>(worst)]);
    if (summary.verdicts.size() > 1 && summary.verdicts[0].outcome == Outcome::missed &&
        summary.verdicts[1].outcome == Outcome::missed) {
        text = "Both targets were missed. ";
    }
    if (const std::size_t count = summary.findings.size(); count > 0) {
        text +=
            fmt::format("{} need{} attention. ", say_count(count, "thing"), count == 1 ? "s" : "");
    } else if (worst != Outcome::missed) {
        text += summary.problems.empty() ? "Nothing needs attention. "
                                         : "Nothing that could be read needs attention. ";
    }
    return text;
}

std::string verdict_list(const Summary &summary) {
    constexpr std::string_view row =
        R"(<p class="target"><span class="badge {}">{}</span> <span><b>{}.</b> )";
    std::string rows;
    for (const Verdict &verdict : summary.verdicts) {
        rows += html(row, tone_of(verdict.outcome), name_of(verdict.outcome), verdict.subject) +
                with_whole_options(verdict.evidence) + "</span></p>";
    }
    if (rows.empty()) {
        rows = R"(<p class="faint">This log sets no pause or utilisation target.</p>)";
    }
    if (!summary.problems.empty()) {
        rows += html(R"(<p class="target"><span class="badge caution">damaged</span> <span>Events )"
                     R"(may be missing in <a href="#problems">{}</a>.</span></p>)",
                     say_count(summary.figures.problems, "place"));
    }
    return rows;
}

std::string finding_list(const std::vector<Finding> &findings) {
    std::string list;
    for (const Finding &finding : findings) {
        list += html(R"(<article class="finding"><h3>{} <code>{}</code></h3><p>{}</p>)"
                     R"(<p class="advice">)",
                     finding.title, short_place(finding.place), finding.evidence) +
                with_whole_options(finding.advice) + "</p></article>";
    }
    return list;
}

std::string tiles(const Figures &figures) {
    const auto tile = [](std::string_view name, std::string_view value, std::string_view detail) {
        return html(R"(<div><dt>{}</dt><dd>{}</dd><dd class="faint">{}</dd></div>)", name, value,
                    detail);
    };
    const auto say = [](const auto &value, auto words) -> std::string {
        return value ? words(*value) : "unknown";
    };
    const auto time = [](Ns value) { return say_duration(value, 3); };
    const auto size = [](Bytes value) { return say_bytes(real(value)); };

    // The shortest window that says something.
    std::size_t window = 1;
    while (window + 1 < summary_windows.size() && figures.mmu[window] == 0 &&
           figures.mmu[window + 1]) {
        ++window;
    }
    const std::string young =
        figures.young_cycles == 0 ? "" : ", " + say_number(figures.young_cycles) + " young";
    return tile("Longest pause", time(figures.longest_pause),
                "of " + say_count(figures.pauses, "pause")) +
           tile("99th percentile", say(figures.p99, time), "median " + say(figures.p50, time)) +
           tile("Time in pauses", say(figures.gc_share(), say_percent),
                time(figures.paused) + " in " + say_count(figures.cycles, "cycle") + young) +
           tile("MMU", say(figures.mmu[window], say_percent),
                "over " + time(summary_windows[window])) +
           tile("Peak after GC", say(figures.peak_after_gc, size),
                "limit " + say(figures.max_heap, size)) +
           tile("Allocation rate", say(figures.bytes_per_second(), say_byte_rate),
                "total " + say(figures.allocated, size));
}

std::string profile_section(const Profile &profile) {
    const auto cell = [](Bytes bytes, Bytes total) {
        return fmt::format(R"(<td class="number bar" style="--share:{:.1f}%">{}</td>)",
                           total == 0 ? 0 : 100 * real(bytes) / real(total),
                           say_bytes(real(bytes)));
    };
    std::string rows;
    for (const Profile::Line &line : profile.top_lines) {
        rows += html(R"(<tr><td title="{}"><code>{}</code></td>)", line.frame,
                     short_frame(line.frame)) +
                cell(line.allocated, profile.total.allocated) +
                cell(line.live, profile.total.live) + "</tr>";
    }
    return R"(<section id="profile"><h2>Top allocating lines</h2><table><tr><th>Line</th>)"
           R"(<th class="number">Allocated</th><th class="number">Live</th></tr>)" +
           rows +
           html(R"(</table><p class="note">Of {} allocated and {} live in the whole profile.</p>)"
                "</section>",
                say_bytes(real(profile.total.allocated)), say_bytes(real(profile.total.live)));
}

std::string worst_pause_table(const Plots &plots, bool has_many_files) {
    if (plots.worst_pauses().empty()) {
        return R"(<p class="empty">There were no pauses.</p>)";
    }
    std::string table =
        R"(<div class="scroll"><table><tr><th class="number">Pause</th><th>Phase or kind</th>)"
        R"(<th>Cause</th><th>Line</th><th class="number">Time to stop</th>)"
        R"(<th class="number">Into the log</th><th>Timestamp</th></tr>)";
    for (const auto &[pause, timestamp, from_heartbeat] : plots.worst_pauses()) {
        table +=
            html(R"(<tr><td class="number"><button data-time="{}">{}</button></td><td>{}</td>)"
                 R"(<td>{}</td><td><code>{}</code></td><td class="number">{}</td>)"
                 R"(<td class="number">{}</td><td class="faint">{}</td></tr>)",
                 fmt::format("{}", in_seconds(pause.start)), say_duration(pause.duration),
                 pause.kind.name, from_heartbeat ? "longest of a heartbeat" : name_of(pause.cause),
                 has_many_files ? short_place(pause.place) : std::to_string(pause.place.line),
                 pause.time_to_stop ? say_duration(*pause.time_to_stop) : "",
                 say_duration(pause.start), timestamp);
    }
    return table + R"(</table></div><p class="note">Choose a pause to see it in the charts.</p>)";
}

std::string problem_section(const Summary &summary) {
    if (summary.problems.empty()) {
        return {};
    }
    std::string section = R"(<section id="problems"><h2>Problems in the log</h2><ul>)";
    const std::size_t shown = std::min(summary.problems.size(), most_problems_shown);
    for (std::size_t i = 0; i < shown; ++i) {
        const Problem &problem = summary.problems[i];
        section += html("<li><code>{}</code> {}</li>", short_place({problem.file, problem.line}),
                        problem.message);
    }
    if (summary.figures.problems > shown) {
        section += html("<li>and {} more</li>", say_number(summary.figures.problems - shown));
    }
    return section + "</ul></section>";
}

std::string settings(const Run &run) {
    const auto entry = [](std::string_view name, std::string_view value) {
        return value.empty() ? ""
                             : html("<dt>{}</dt><dd>", name) + with_whole_options(value) + "</dd>";
    };
    std::string options;
    for (const std::string &option : run.options) {
        options += option + ' ';
    }
    return entry("Collector", run.from_tactus ? "Tactus" : "OpenJ9") + entry("Policy", run.policy) +
           entry("Version", run.version) + entry("System", run.system) +
           entry("GC options", options);
}

std::string title(const std::vector<std::string> &logs) {
    const std::string_view first = logs[0] == "-" ? "Standard input" : base_name(logs[0]);
    return logs.size() == 1
               ? std::string(first)
               : fmt::format("{} and {}", first, say_count(logs.size() - 1, "more file"));
}

std::string subtitle(const Figures &figures, const Plots &plots) {
    const Run &run = plots.last_run();
    std::string start = plots.first_timestamp().substr(0, std::size("YYYY-MM-DD hh:mm:ss") - 1);
    std::replace(start.begin(), start.end(), 'T', ' ');
    return fmt::format("{} · {} from {} · {}{}",
                       run.from_tactus ? "Tactus" : "OpenJ9 " + run.policy,
                       say_duration(figures.elapsed, 3), start, say_count(figures.runs, "run"),
                       figures.finished ? "" : ", unfinished");
}

std::string pause_note(const Figures &figures, const Plots &plots) {
    if (figures.heartbeats > 0) {
        return "A heartbeat shows as its longest quantum.";
    }
    return plots.is_thinned()
               ? "Where pauses crowd, each dot is the longest of its kind at that moment."
               : "Each dot is a pause.";
}

// "<" could end the script element, and in JSON it occurs only within strings.
std::string script_data(std::string_view json) {
    std::string data;
    for (const char c : json) {
        data += c == '<' ? "\\u003c" : std::string_view(&c, 1);
    }
    return data;
}

} // namespace

std::string report_page(const std::vector<std::string> &logs, const Summarizer &summarizer,
                        const Plots &plots, const std::optional<Profile> &profile) {
    using fmt::arg;
    const Summary summary = summarizer.summary();
    const Figures &figures = summary.figures;
    return fmt::format(
        fmt::runtime(page_template), arg("title", html_text(title(logs))),
        arg("subtitle", html_text(subtitle(figures, plots))), arg("tone", overall_tone(summary)),
        arg("headline", html_text(headline(summary))), arg("verdicts", verdict_list(summary)),
        arg("findings", finding_list(summary.findings)), arg("tiles", tiles(figures)),
        arg("profile", profile ? profile_section(*profile) : ""),
        arg("pause_note", pause_note(figures, plots)),
        arg("mmu_note", plots.has_donated_time() ? " Time that the host donated counts as paused "
                                                   "here, but not in the verdict."
                                                 : ""),
        arg("allocation_note",
            figures.heartbeats > 0 ? "Estimated from the falls in free memory." : ""),
        arg("worst_pauses", worst_pause_table(plots, logs.size() > 1)),
        arg("problems", problem_section(summary)), arg("settings", settings(plots.last_run())),
        arg("version", TACTUS_VERSION), arg("data", script_data(plots.json(summarizer.statistics))),
        arg("style", page_style), arg("chart_library", chart_library), arg("script", page_script));
}

} // namespace tactus::analysis
