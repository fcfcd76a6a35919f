#include "analysis/judge/targets.hpp"

#include "analysis/text/words.hpp"

#include <fmt/format.h>

#include <cstring>

namespace tactus::analysis {
namespace {

// An increment checks the clock between pieces of work, so it may run a little over.
constexpr Ns overrun_quanta = 2;

// A few of a scheduler's time slices. A longer stall needs attention whatever caused it.
constexpr Ns longest_preemption = 20 * millisecond;

bool is_the_hosts(Cause cause) {
    return cause == Cause::donated || cause == Cause::stress || cause == Cause::shutdown;
}

std::string_view debugging_options(const Run &run) {
    if (!run.from_tactus) {
        return {};
    }
    const bool stress = std::ranges::any_of(run.options, [](const std::string &option) {
        return option.starts_with("-Xgc:") && strcasestr(option.c_str(), "stress") != nullptr;
    });
    if (run.has_option("-Xcheck:gc")) {
        return stress ? "-Xcheck:gc and stress mode" : "-Xcheck:gc";
    }
    return stress ? "stress mode" : "";
}

std::string with_debugging(std::string_view options) {
    return options.empty() ? "" : fmt::format(", with {} on", options);
}

std::string_view advice_for(std::string_view phase) {
    if (phase == "mark") {
        return "Look for a root scan, thread stack or trace callback that cannot stop part-way.";
    }
    if (phase == "sweep") {
        return "Look for slow destructors, and for paging while memory is returned.";
    }
    if (phase == "classunload") {
        return "Unload fewer classes at once, or turn unloading off with -Xnoclassgc.";
    }
    return "Look for a slow hook listener.";
}

} // namespace

bool TargetJudge::Phase::looks_preempted(const Pause &pause) const {
    if (!pause.work || pause.duration > longest_preemption) {
        return false;
    }
    const double done = real(*pause.work);
    const bool no_more_than_usual = done <= 1.5 * real(most_work);
    const bool at_half_the_usual_rate = 2 * done * time <= work * real(pause.duration);
    return no_more_than_usual || at_half_the_usual_rate;
}

bool TargetJudge::Phase::is_at_fault() const {
    return overruns.count > preempted || overruns.is_frequent(pauses);
}

std::string TargetJudge::Phase::advice() const {
    if (!debugging.empty()) {
        return fmt::format("The run had {} on. That is for finding bugs and lengthens pauses, so "
                           "judge them on a run without it.",
                           debugging);
    }
    const bool mostly_preempted = 2 * preempted > overruns.count;
    return fmt::format(
        "{}{} If the machine is busy, give the process a CPU of its own.",
        mostly_preempted ? "Most did little work, so they were preempted or kept waiting. " : "",
        advice_for(name));
}

void TargetJudge::take_settings(const Run &run) {
    const Targets &targets = run.targets;
    earlier_worst_ = worst_utilization();
    debugging_ = debugging_options(run);
    targets_ = targets;
    quantum_ = targets.quantum != 0 ? targets.quantum : quantum_;
    measured_.reset();
    without_preemption_.reset();
    if (targets.window != 0) {
        measured_ = Mmu({targets.window});
    }
}

TargetJudge::Phase &TargetJudge::phase_of(const Kind &kind, std::uint64_t pauses) {
    Phase &phase = phases_[kind.id];
    phase.name = kind.name;
    grow(phase.pauses, pauses);
    return phase;
}

void TargetJudge::add_overrun(Phase &phase, Ns duration, const Place &place) const {
    if (phase.overruns.add(duration, place)) {
        phase.quantum = targets_.quantum;
        phase.debugging = debugging_;
    }
}

void TargetJudge::add(const Pause &pause) {
    if (targets_.quantum == 0 || is_the_hosts(pause.cause)) {
        return;
    }
    longest_ = std::max(longest_, pause.duration);
    const bool overran = pause.duration > times(overrun_quanta, targets_.quantum);
    Ns own_time = pause.duration;
    if (pause.synchronous) {
        if (overran) {
            synchronous_.add(pause.duration, pause.place);
        }
    } else if (Phase &phase = phase_of(pause.kind, 1); !overran) {
        phase.work += real(pause.work.value_or(0));
        phase.time += real(pause.duration);
        phase.most_work = std::max(phase.most_work, pause.work.value_or(0));
    } else {
        add_overrun(phase, pause.duration, pause.place);
        if (debugging_.empty() && phase.looks_preempted(pause)) {
            ++phase.preempted;
            own_time = targets_.quantum;
            if (!without_preemption_) {
                without_preemption_ = measured_; // until now the two were the same
            }
        }
    }
    if (measured_) {
        measured_->add(pause);
    }
    if (without_preemption_) {
        without_preemption_->add(minus(pause.start, pause.stop()), plus(own_time, pause.stop()),
                                 pause.place);
    }
}

void TargetJudge::add(const Heartbeat &heartbeat) {
    if (targets_.quantum == 0) {
        return;
    }
    has_heartbeats_ = true;
    longest_ = std::max(longest_, heartbeat.longest);
    Phase &phase = phase_of(heartbeat.kind, heartbeat.count);
    if (heartbeat.longest > times(overrun_quanta, targets_.quantum)) {
        add_overrun(phase, heartbeat.longest, heartbeat.place);
    }
}

std::optional<TargetJudge::Utilization> TargetJudge::worst_utilization() const {
    if (!measured_) {
        return earlier_worst_;
    }
    const Utilization now{
        targets_, debugging_, measured_->windows()[0].utilization(),
        (without_preemption_ ? without_preemption_ : measured_)->windows()[0].utilization()};
    const auto worseness = [](const Utilization &u) {
        return std::pair(std::min(0.0, u.without_preemption - u.targets.utilization),
                         u.measured - u.targets.utilization);
    };
    return earlier_worst_ && worseness(*earlier_worst_) < worseness(now) ? earlier_worst_ : now;
}

Verdict TargetJudge::judge_pauses() const {
    std::uint64_t pauses = synchronous_.count;
    std::uint64_t overruns = synchronous_.count;
    bool at_fault = synchronous_.count > 0;
    std::string_view debugging;
    for (const Phase &phase : phases_) {
        grow(pauses, phase.pauses);
        overruns += phase.overruns.count;
        at_fault |= phase.is_at_fault();
        debugging = phase.debugging.empty() ? debugging : phase.debugging;
    }
    Verdict verdict{
        Verdict::Outcome::held, fmt::format("Pauses of {}", say_duration(quantum_)),
        fmt::format("The collector took {} of its own accord, and the longest lasted {}.",
                    say_number(pauses), say_duration(longest_))};
    if (pauses == 0) {
        verdict.evidence = "The collector took none of its own accord.";
    } else if (overruns > 0) {
        verdict.outcome = at_fault ? Verdict::Outcome::missed : Verdict::Outcome::excused;
        verdict.evidence = fmt::format(
            "{}{} of {} lasted over twice that, up to {}{}.", has_heartbeats_ ? "At least " : "",
            say_number(overruns), say_number(pauses), say_duration(longest_),
            at_fault ? with_debugging(debugging)
                     : ", but did little work: the system probably preempted the thread");
    }
    return verdict;
}

Verdict TargetJudge::judge_utilization(const Utilization &worst) const {
    const Targets &targets = worst.targets;
    // The last increment in a window is scheduled before its length is known.
    const double least = targets.utilization - real(targets.quantum) / real(targets.window);
    Verdict verdict{Verdict::Outcome::held,
                    fmt::format("{} of every {} for the program", say_percent(targets.utilization),
                                say_duration(targets.window)),
                    fmt::format("The worst window left it {}", say_percent(worst.measured))};
    if (worst.without_preemption < least) {
        verdict.outcome = Verdict::Outcome::missed;
        verdict.evidence += with_debugging(worst.debugging);
    } else if (has_heartbeats_) {
        verdict.outcome = Verdict::Outcome::undecided;
        verdict.evidence = "Heartbeats do not say when each quantum ran";
    } else if (worst.measured < least) {
        verdict.outcome = Verdict::Outcome::excused;
        verdict.evidence += fmt::format(", or {} without the preempted pauses",
                                        say_percent(worst.without_preemption));
    } else if (worst.measured < targets.utilization) {
        verdict.evidence += ", within one quantum of the target";
    }
    verdict.evidence += '.';
    return verdict;
}

std::vector<Verdict> TargetJudge::verdicts() const {
    std::vector<Verdict> verdicts;
    if (quantum_ != 0) {
        verdicts.push_back(judge_pauses());
        if (const std::optional<Utilization> worst = worst_utilization()) {
            verdicts.push_back(judge_utilization(*worst));
        }
    }
    return verdicts;
}

void TargetJudge::find(std::vector<Finding> &findings) const {
    for (const Phase &phase : phases_) {
        if (!phase.is_at_fault()) {
            continue;
        }
        const Cases &overruns = phase.overruns;
        findings.push_back(
            {"overrun", fmt::format("Pauses overran in the {} phase", phase.name),
             fmt::format("{}{} of {} lasted over twice the quantum of {}. The longest took {}.",
                         has_heartbeats_ ? "At least " : "", say_number(overruns.count),
                         say_count(phase.pauses, "pause"), say_duration(phase.quantum),
                         say_duration(overruns.worst)),
             phase.advice(), overruns.place});
    }
}

} // namespace tactus::analysis
