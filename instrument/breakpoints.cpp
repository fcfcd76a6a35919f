#include "instrument/breakpoints.hpp"

#include "instrument/text.hpp"

#include <algorithm>
#include <stdexcept>

namespace tactus::instrument {
namespace {

// A source goes by its path or by any trailing part of it.
bool is_named(std::string_view source, std::string_view name) {
    return source.ends_with(name) &&
           (source.size() == name.size() || source[source.size() - name.size() - 1] == '/');
}

bool is_in(const Debugger::Breakpoint &breakpoint, std::string_view source) {
    return breakpoint.is_pending ? is_named(source, breakpoint.source)
                                 : source == breakpoint.source;
}

} // namespace

void Breakpoints::enable(Instrumenter &instrumenter) {
    if (std::exchange(instrumenter_, &instrumenter) == nullptr) {
        lines_.install(instrumenter);
    }
    lines_.enable();
    for (auto &[number, breakpoint] : by_number_) {
        arm(breakpoint);
    }
}

void Breakpoints::disable() {
    lines_.disable();
    for (auto &[number, breakpoint] : by_number_) {
        breakpoint.instruments.clear();
    }
}

const Debugger::Breakpoint &Breakpoints::add(std::string_view source, uint32_t line,
                                             std::string_view condition) {
    Armed wanted;
    wanted.source = source;
    wanted.line = line;
    settle_if_loaded(wanted);
    wanted.number = ++last_number_;
    arm(by_number_[last_number_] = std::move(wanted));
    return set_condition(last_number_, condition);
}

const Debugger::Breakpoint &Breakpoints::set_condition(unsigned number,
                                                       std::string_view condition) {
    Armed &breakpoint = numbered(number);
    breakpoint.condition = condition;
    breakpoint.evaluate_condition = instrumenter_->evaluator(breakpoint.condition);
    return breakpoint;
}

void Breakpoints::remove(unsigned number) {
    numbered(number); // refuses an unknown one
    by_number_.erase(number);
}

std::vector<Debugger::Breakpoint> Breakpoints::all() const {
    std::vector<Breakpoint> copies;
    copies.reserve(by_number_.size());
    for (const auto &[number, breakpoint] : by_number_) {
        copies.push_back(static_cast<const Breakpoint &>(breakpoint));
    }
    return copies;
}

std::vector<Breakpoints::Hit> Breakpoints::hits(const Execution &at) {
    std::vector<Hit> found;
    for (auto &[number, breakpoint] : by_number_) {
        if (const std::optional<Hit> hit = test(breakpoint, at)) {
            ++breakpoint.hits;
            found.push_back(*hit);
        }
    }
    return found;
}

Breakpoints::Armed &Breakpoints::numbered(unsigned number) {
    const auto found = by_number_.find(number);
    if (found == by_number_.end()) {
        throw std::invalid_argument("There is no breakpoint " + std::to_string(number) + '.');
    }
    return found->second;
}

// Until its source is loaded, a breakpoint does not know its line and watches the whole file.
void Breakpoints::arm(Armed &breakpoint) {
    breakpoint.instruments.clear();
    Instrument watcher =
        instrumenter_->for_each_probe(Tag::statement, [this, &breakpoint](Probe &probe) {
            if ((breakpoint.is_pending || probe.range().line == breakpoint.line) &&
                is_in(breakpoint, probe.range().source)) {
                breakpoint.instruments.push_back(probe.attach(listener_, "breakpoint"));
            }
        });
    breakpoint.instruments.push_back(std::move(watcher));
}

// Binds the breakpoint to a source, at the first statement from its line on if there is one.
bool Breakpoints::settle(Breakpoint &breakpoint, std::string_view source) const {
    const auto line = lines_.next_line(source, breakpoint.line, Tag::statement);
    breakpoint.source = source;
    breakpoint.line = line.value_or(breakpoint.line);
    breakpoint.is_pending = false;
    return line.has_value();
}

void Breakpoints::settle_if_loaded(Breakpoint &breakpoint) const {
    std::vector<std::string_view> sources = lines_.sources();
    const bool is_exact = std::ranges::contains(sources, breakpoint.source);
    std::erase_if(sources, [&](std::string_view source) {
        return is_exact ? source != breakpoint.source : !is_named(source, breakpoint.source);
    });
    if (sources.size() > 1) {
        throw std::invalid_argument("Several files are named " + breakpoint.source +
                                    "; give more of the path.");
    }
    if (sources.size() == 1 && !settle(breakpoint, sources[0])) {
        throw std::invalid_argument("There is no statement at or after " +
                                    location(breakpoint.source, breakpoint.line) + '.');
    }
}

std::optional<Breakpoints::Hit> Breakpoints::test(Armed &breakpoint, const Execution &at) {
    const SourceRange &range = at.probe.range();
    if (breakpoint.is_pending && is_in(breakpoint, range.source)) {
        settle(breakpoint, range.source);
        arm(breakpoint);
    }
    if (range.line != breakpoint.line || !is_in(breakpoint, range.source)) {
        return std::nullopt;
    }
    if (breakpoint.condition.empty()) {
        return Hit{breakpoint.number, nullptr};
    }
    const Outcome outcome = breakpoint.evaluate_condition(at);
    const bool stops = outcome.exception ? !may_precede_loop_variable(at.probe)
                                         : instrumenter_->language().is_true(outcome.value);
    return stops ? std::optional(Hit{breakpoint.number, outcome.exception}) : std::nullopt;
}

// A condition on a loop's line may name a variable that only its last statement can see.
bool Breakpoints::may_precede_loop_variable(const Probe &statement) const {
    bool has_loop = false;
    const Probe *last = nullptr;
    for (const Probe *probe : lines_.probes(statement.range().source, statement.range().line)) {
        has_loop = has_loop || probe->has_tag(Tag::loop);
        last = probe->has_tag(Tag::statement) ? probe : last;
    }
    return has_loop && last != &statement;
}

} // namespace tactus::instrument
