#include "analysis/output/follow.hpp"

#include <fmt/format.h>

namespace tactus::analysis {

void CyclePrinter::print(Ns time, const std::string &text) {
    std::fprintf(file_, "%s  %s\n", style_(clock_.at(*run_, time), Tone::faint).c_str(),
                 text.c_str());
}

void CyclePrinter::on_run_start(const Run &run) {
    run_ = &run;
    if (run.number > 1) {
        print(run.start, style_("a new run began", Tone::strong));
    }
}

void CyclePrinter::on_cycle(const Cycle &cycle) {
    std::string text = fmt::format("{:<8} cycle  {:>10}, {:>8} in all, max {:>8}", cycle.kind.name,
                                   say_count(cycle.pauses, "pause"), say_duration(cycle.paused),
                                   say_duration(cycle.longest));
    if (cycle.used_after) {
        text += fmt::format("  heap {}{}",
                            cycle.used_before ? say_bytes(real(*cycle.used_before)) + " -> " : "",
                            say_bytes(real(*cycle.used_after)));
    }
    print(cycle.end, style_(text) + (cycle.fell_behind ? style_("  behind", Tone::caution) : ""));
}

void CyclePrinter::on_incident(const Incident &incident) {
    print(incident.time,
          style_(fmt::format("{} ({})", name_of(incident.type), say_place(incident.place)),
                 Tone::bad));
}

} // namespace tactus::analysis
