#include "analysis/judge/findings.hpp"

#include "analysis/text/words.hpp"

#include <fmt/format.h>

namespace tactus::analysis {
namespace {

// Threads that are slow to stop matter sooner to a real-time collector.
Ns slow_stop_for(const Targets &targets) {
    if (targets.quantum == 0) {
        return 50 * millisecond;
    }
    return std::clamp(times(targets.quantum, 10), 5 * millisecond, 10 * millisecond);
}

// A pause is far longer than its collection when it is over twice as long, by at least this.
constexpr Ns least_idle_time = 50 * millisecond;

// A cycle never ends when it has run this long, and ten times as long as any that did.
constexpr Ns least_endless_cycle = 5 * second;

// A stop-the-world collector that takes over half of a run this long is thrashing.
constexpr Ns least_thrashing_time = 10 * second;

} // namespace

void Findings::on_run_start(const Run &run) {
    heap_.start_run(run);
    on_settings(run);
}

void Findings::on_settings(const Run &run) {
    targets_.take_settings(run);
    slow_stop_ = slow_stop_for(run.targets);
}

void Findings::on_run_end(const Run &) { heap_.end_run(); }

void Findings::on_pause(const Pause &pause) {
    targets_.add(pause);
    heap_.add(pause);
    if (pause.cause == Cause::explicit_gc) {
        explicit_gcs_.add(pause.duration, pause.place);
    }
    if (pause.cause != Cause::donated && pause.cause != Cause::stress) {
        all_pauses_.add(pause.duration, pause.place);
    }
    if (pause.stop() > slow_stop_ && slow_stops_.add(pause.stop(), pause.place)) {
        slowest_thread_ = pause.last_thread;
    }
    if (pause.collecting) {
        const Ns idle = minus(pause.duration, *pause.collecting);
        if (idle > std::max(*pause.collecting, least_idle_time) &&
            idle_pauses_.add(idle, pause.place)) {
            idlest_pause_ = pause.duration;
        }
    }
}

void Findings::on_heartbeat(const Heartbeat &heartbeat) {
    targets_.add(heartbeat);
    heap_.add(heartbeat);
    if (heartbeat.longest_stop > slow_stop_ &&
        slow_stops_.add(heartbeat.longest_stop, heartbeat.place)) {
        slowest_thread_.clear();
    }
}

void Findings::on_cycle(const Cycle &cycle) {
    heap_.add(cycle);
    longest_cycle_ = std::max(longest_cycle_, cycle.end - cycle.start);
}

void Findings::on_unfinished_cycle(const Cycle &cycle) {
    if (cycle.end - cycle.start > std::max(least_endless_cycle, times(longest_cycle_, 10))) {
        endless_cycle_ = cycle;
    }
}

void Findings::on_allocation(const Allocation &allocation) { heap_.add(allocation); }

void Findings::on_incident(const Incident &incident) {
    if (incident.type == Incident::Type::out_of_memory) {
        out_of_memory_.add(0, incident.place);
    } else if (incident.type != Incident::Type::clock_went_back) {
        // A fatal warning outranks the others.
        excessive_gc_.add(incident.is_out_of_memory() ? 1 : 0, incident.place);
    }
}

void Findings::find_exhaustion(const Figures &figures, std::vector<Finding> &findings) const {
    if (out_of_memory_.count > 0) {
        findings.push_back(
            {"out-of-memory", "The program ran out of memory",
             fmt::format("{} failed.", say_count(out_of_memory_.count, "allocation")),
             heap_.advise_more_room(), out_of_memory_.place});
    }
    const std::string share = say_percent(figures.gc_share().value_or(0));
    if (excessive_gc_.count > 0) {
        findings.push_back({"excessive-gc", "The VM reported excessive GC",
                            fmt::format("It gave {}, {} of them fatal. Pauses took {} of the time.",
                                        say_count(excessive_gc_.count, "warning"),
                                        say_number(excessive_gc_.total), share),
                            heap_.advise_more_room(), excessive_gc_.place});
    } else if (targets_.targets().quantum == 0 && figures.elapsed >= least_thrashing_time &&
               all_pauses_.total > figures.elapsed / 2) {
        findings.push_back({"excessive-gc", "Excessive GC took most of the time",
                            fmt::format("Pauses took {} of the time.", share),
                            heap_.advise_more_room(), all_pauses_.place});
    }
    if (endless_cycle_) {
        const Cycle &cycle = *endless_cycle_;
        findings.push_back(
            {"endless-cycle", "A cycle never ended",
             fmt::format("It had run for {}, with {}, when the log stopped. {}",
                         say_duration(cycle.end - cycle.start), say_count(cycle.pauses, "pause"),
                         longest_cycle_ == 0 ? "No earlier cycle took any measurable time."
                                             : fmt::format("The longest that ended took {}.",
                                                           say_duration(longest_cycle_))),
             "Nothing is freed until marking ends. Give the collector more time or more threads, "
             "and take a thread dump if the process has hung.",
             cycle.place});
    }
}

void Findings::find_long_pauses(std::vector<Finding> &findings) const {
    if (slow_stops_.count > 0) {
        findings.push_back(
            {"slow-stop", "Threads were slow to stop",
             fmt::format("The time to stop was over {} before {}, and at worst {}{}.",
                         say_duration(slow_stop_), say_count(slow_stops_.count, "pause"),
                         say_duration(slow_stops_.worst),
                         slowest_thread_.empty()
                             ? ""
                             : fmt::format(", waiting for the thread \"{}\"", slowest_thread_)),
             "Look for a long loop, blocking call or native critical section with no safepoint, "
             "and for more runnable threads than CPUs.",
             slow_stops_.place});
    }
    if (idle_pauses_.count > 0) {
        findings.push_back(
            {"pause-outside-collection", "A pause was far longer than its collection",
             fmt::format("{} spent most of the time outside the collection. The worst lasted {}, "
                         "of which collecting took {}.",
                         say_count(idle_pauses_.count, "pause"), say_duration(idlest_pause_),
                         say_duration(idlest_pause_ - idle_pauses_.worst)),
             "A larger heap will not help. Look for a slow disk under the log (try "
             "-Xgc:bufferedLogging), swapping, CPU throttling, or a dump being written.",
             idle_pauses_.place});
    }
    if (explicit_gcs_.count > 0) {
        findings.push_back(
            {"explicit-gc", "The program asked for explicit GCs",
             fmt::format("{} stopped it for {} in all. The longest took {}.",
                         say_count(explicit_gcs_.count, "explicit GC"),
                         say_duration(explicit_gcs_.total), say_duration(explicit_gcs_.worst)),
             "Remove the calls, or have them ignored with -Xdisableexplicitgc.",
             explicit_gcs_.place});
    }
}

std::vector<Finding> Findings::findings(const Figures &figures) const {
    std::vector<Finding> findings;
    find_exhaustion(figures, findings);
    heap_.find(findings);
    // A few extra increments do no harm if every window still had its share, and a log
    // without its header does not say what the share was.
    const std::vector<Verdict> verdicts = targets_.verdicts();
    if (verdicts.empty() || verdicts.back().outcome != Verdict::Outcome::missed) {
        std::erase_if(findings,
                      [](const Finding &finding) { return finding.id == "falling-behind"; });
    }
    targets_.find(findings);
    find_long_pauses(findings);
    return findings;
}

std::vector<Verdict> Findings::verdicts(const Figures &figures) const {
    std::vector<Verdict> verdicts = targets_.verdicts();
    for (Verdict &verdict : verdicts) {
        if (figures.problems > 0 && verdict.outcome < Verdict::Outcome::undecided) {
            verdict.outcome = Verdict::Outcome::undecided;
            verdict.evidence += " But part of the log is missing.";
        }
    }
    return verdicts;
}

} // namespace tactus::analysis
