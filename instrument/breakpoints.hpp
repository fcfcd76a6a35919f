// The debugger's breakpoints: where each one is, and whether an execution hits it.
#pragma once

#include <tactus/instrument_tools.hpp>

namespace tactus::instrument {

// A wrong place or number throws a std::invalid_argument whose message is for the user.
class Breakpoints {
public:
    using Breakpoint = Debugger::Breakpoint;

    struct Hit {
        unsigned number;
        std::exception_ptr error; // from its condition
    };

    // `listener` hears each statement that may be a hit.
    explicit Breakpoints(StandardListener listener) : listener_(std::move(listener)) {}

    void enable(Instrumenter &instrumenter);
    void disable();

    const Breakpoint &add(std::string_view source, uint32_t line, std::string_view condition);
    const Breakpoint &set_condition(unsigned number, std::string_view condition);
    void remove(unsigned number);
    void clear() { by_number_.clear(); }
    [[nodiscard]] std::vector<Breakpoint> all() const;

    // Evaluates conditions and counts the hits, so ask once for each execution.
    std::vector<Hit> hits(const Execution &at);

private:
    struct Armed : Breakpoint {
        std::function<Outcome(const Execution &)> evaluate_condition;
        std::vector<Instrument> instruments;
    };

    Armed &numbered(unsigned number);
    void arm(Armed &breakpoint);
    bool settle(Breakpoint &breakpoint, std::string_view source) const;
    void settle_if_loaded(Breakpoint &breakpoint) const;
    std::optional<Hit> test(Armed &breakpoint, const Execution &at);
    [[nodiscard]] bool may_precede_loop_variable(const Probe &statement) const;

    StandardListener listener_;
    Instrumenter *instrumenter_ = nullptr;
    LineMap lines_;
    std::map<unsigned, Armed> by_number_;
    unsigned last_number_ = 0;
};

} // namespace tactus::instrument
