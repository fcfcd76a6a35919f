#include "analysis/judge/limits.hpp"

#include "analysis/text/words.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

namespace tactus::analysis {
namespace {

using Outcome = Verdict::Outcome;

constexpr std::size_t most_listed = 100;

// The pauses of one window are kept in memory.
constexpr Ns longest_window = 60 * second;

// Enough digits to tell a breach from its limit.
std::string say_exactly(Ns time) { return say_duration(time, 9); }

std::vector<Ns> windows_of(const Limits &limits) {
    std::vector<Ns> windows;
    windows.reserve(limits.min_mmu.size());
    for (const MmuLimit &limit : limits.min_mmu) {
        windows.push_back(limit.window);
    }
    return windows;
}

Outcome missed_if(bool breached) { return breached ? Outcome::missed : Outcome::held; }

// Why a limit that was not breached may still not have held; empty if nothing is missing.
std::string missing_evidence(const Figures &figures) {
    if (figures.problems > 0) {
        return "the log is damaged or has gaps";
    }
    if (figures.runs == 0) {
        return "the log has nothing in that range of time";
    }
    if (figures.pauses == 0 && !figures.finished) {
        return "the log is unfinished and has no pause yet";
    }
    return {};
}

} // namespace

MmuLimit parse_mmu_limit(std::string_view text) {
    const std::size_t at = text.find('@');
    if (at == std::string_view::npos) {
        throw std::invalid_argument(
            fmt::format("'{}' is not a percentage and a window, such as 70%@10ms", text));
    }
    const MmuLimit limit{parse_percent(text.substr(0, at)), parse_duration(text.substr(at + 1))};
    if (limit.window == 0 || limit.window > longest_window) {
        throw std::invalid_argument(fmt::format("the window in '{}' must be above 0 and at most {}",
                                                text, say_duration(longest_window)));
    }
    return limit;
}

void LimitChecker::Breaches::add(std::string_view what, std::optional<Ns> duration, Ns time,
                                 const Place &place) {
    cases.add(duration.value_or(0), place);
    if (listed.size() < most_listed) {
        listed.push_back(fmt::format("{}: {}{}, {} into the log", say_place(place), what,
                                     duration ? " of " + say_exactly(*duration) : "",
                                     say_duration(time)));
    }
}

std::vector<std::string> LimitChecker::Breaches::lines() const {
    std::vector<std::string> lines = listed;
    if (cases.count > listed.size()) {
        lines.push_back(fmt::format("and {} more", say_number(cases.count - listed.size())));
    }
    return lines;
}

LimitChecker::LimitChecker(Limits limits) : limits_(std::move(limits)), mmu_(windows_of(limits_)) {}

void LimitChecker::on_run_start(const Run &run) {
    Statistics::on_run_start(run);
    mmu_.start_run();
}

void LimitChecker::on_pause(const Pause &pause) {
    if (pause.cause == Cause::shutdown) {
        at_shutdown_.add(pause.duration, pause.place);
        return;
    }
    Statistics::on_pause(pause);
    all_pauses_.add(pause.duration, pause.place);
    mmu_.add(pause);
    if (pause.duration > limits_.max_pause.value_or(forever)) {
        long_pauses_.add("pause", pause.duration, pause.start, pause.place);
    }
    if (pause.duration > limits_.max_p99.value_or(forever)) {
        over_p99_.add(pause.duration, pause.place);
    }
    if (pause.synchronous) {
        sync_gcs_.add("synchronous GC", pause.duration, pause.start, pause.place);
    }
}

void LimitChecker::on_heartbeat(const Heartbeat &heartbeat) {
    Statistics::on_heartbeat(heartbeat);
    all_pauses_.add(heartbeat.longest, heartbeat.place);
    if (heartbeat.longest > limits_.max_pause.value_or(forever)) {
        long_pauses_.add("heartbeat with a quantum", heartbeat.longest, heartbeat.end,
                         heartbeat.place);
    }
}

void LimitChecker::on_incident(const Incident &incident) {
    Statistics::on_incident(incident);
    if (incident.is_out_of_memory()) {
        out_of_memory_.add(name_of(incident.type), std::nullopt, incident.time, incident.place);
    }
}

LimitResult LimitChecker::check_max_pause(const Figures &figures) const {
    const Cases &cases = long_pauses_.cases;
    return {{missed_if(cases.count > 0), "--max-pause " + say_exactly(*limits_.max_pause),
             fmt::format("the longest pause took {}{}", say_exactly(figures.longest_pause),
                         cases.count > 0 ? ", at " + say_place(cases.place) : "")},
            long_pauses_.lines()};
}

// Decided by counting, so it is exact where the percentile itself is not.
LimitResult LimitChecker::check_p99(const Figures &figures) const {
    LimitResult result{{Outcome::undecided, "--max-p99 " + say_exactly(*limits_.max_p99),
                        "heartbeats do not tell percentiles"},
                       {}};
    if (figures.heartbeats > 0) {
        return result;
    }
    const bool breached = over_p99_.count > figures.pauses - Histogram::rank(990, figures.pauses);
    result.verdict.evidence = fmt::format(
        "p99 is {}, with {} of {} over the limit", say_duration(figures.p99.value_or(0)),
        say_number(over_p99_.count), say_count(figures.pauses, "pause"));
    // Unlike the other figures, a percentile could be lowered by the pauses that are missing.
    result.verdict.outcome = missed_if(breached && figures.problems == 0);
    if (result.verdict.outcome == Outcome::missed) {
        result.breaches = {fmt::format("{}: the longest, of {}", say_place(over_p99_.place),
                                       say_exactly(over_p99_.worst))};
    }
    return result;
}

LimitResult LimitChecker::check_mmu(std::size_t index, const Figures &figures) const {
    const MmuLimit &limit = limits_.min_mmu[index];
    const Mmu::Window &worst = mmu_.windows()[index];
    const Ns allowed = whole(std::round((1 - limit.utilization) * real(limit.window)));
    LimitResult result{
        {missed_if(worst.worst_paused > allowed),
         fmt::format("--min-mmu {}@{}", say_percent(limit.utilization), say_exactly(limit.window)),
         fmt::format("the worst window left the program {}", say_percent(worst.utilization()))},
        {}};
    if (result.verdict.outcome == Outcome::missed) {
        result.breaches = {fmt::format(
            "{}: {} paused in the window that ends {} into the log", say_place(worst.worst_place),
            say_exactly(worst.worst_paused), say_duration(worst.worst_end))};
    } else if (!figures.tells_mmu(limit.window)) {
        result.verdict.outcome = Outcome::undecided;
        result.verdict.evidence = figures.heartbeats > 0
                                      ? "heartbeats do not say when each quantum ran"
                                      : "no run is as long as the window";
    }
    return result;
}

LimitResult LimitChecker::check_gc_share(const Figures &figures) const {
    LimitResult result{{Outcome::undecided, "--max-gc-share " + say_percent(*limits_.max_gc_share),
                        "the log covers no time"},
                       {}};
    if (const std::optional<double> share = figures.gc_share()) {
        result.verdict.outcome = missed_if(*share > *limits_.max_gc_share);
        result.verdict.evidence =
            fmt::format("pauses took {} of {}", say_percent(*share), say_duration(figures.elapsed));
    }
    if (result.verdict.outcome == Outcome::missed) {
        result.breaches = {fmt::format("{}: the longest pause, of {}", say_place(all_pauses_.place),
                                       say_exactly(all_pauses_.worst))};
    }
    return result;
}

LimitResult LimitChecker::check_none(const char *option, const char *what,
                                     const Breaches &breaches) {
    return {{missed_if(breaches.cases.count > 0), option, say_count(breaches.cases.count, what)},
            breaches.lines()};
}

std::vector<std::string> LimitChecker::notes() const {
    std::vector<std::string> notes;
    if (at_shutdown_.count > 0) {
        notes.push_back(fmt::format(
            "{}: left out {} at shutdown, of up to {}", say_place(at_shutdown_.place),
            say_count(at_shutdown_.count, "synchronous GC"), say_duration(at_shutdown_.worst)));
    }
    if (!figures().finished) {
        notes.emplace_back("the log is unfinished, so this covers only what was written");
    }
    return notes;
}

std::vector<LimitResult> LimitChecker::results() const {
    const Figures figures = Statistics::figures();
    std::vector<LimitResult> results;
    if (limits_.max_pause) {
        results.push_back(check_max_pause(figures));
    }
    if (limits_.max_p99) {
        results.push_back(check_p99(figures));
    }
    for (std::size_t i = 0; i < limits_.min_mmu.size(); ++i) {
        results.push_back(check_mmu(i, figures));
    }
    if (limits_.max_gc_share) {
        results.push_back(check_gc_share(figures));
    }
    if (limits_.no_sync_gc) {
        results.push_back(check_none("--no-sync-gc", "synchronous GC", sync_gcs_));
    }
    if (limits_.no_oom) {
        results.push_back(check_none("--no-oom", "out-of-memory event", out_of_memory_));
    }
    const std::string missing = missing_evidence(figures);
    for (LimitResult &result : results) {
        if (!missing.empty() && result.verdict.outcome == Outcome::held) {
            result.verdict.outcome = Outcome::undecided;
            result.verdict.evidence += ", but " + missing;
        }
    }
    return results;
}

} // namespace tactus::analysis
