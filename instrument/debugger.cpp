// The debugger's dialogue. Breakpoints and stepping are instruments on statements, and while the
// guest is stopped the command loop runs inside their listener.
#include "instrument/breakpoints.hpp"
#include "instrument/text.hpp"

#include <algorithm>
#include <charconv>
#include <istream>
#include <limits>
#include <ostream>
#include <stdexcept>
#include <utility>

namespace tactus::instrument {
namespace {

constexpr size_t unlimited = std::numeric_limits<size_t>::max();

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

// The first word, and the rest.
std::pair<std::string_view, std::string_view> split_word(std::string_view text) {
    text = trimmed(text);
    const size_t end = std::min(text.find_first_of(" \t"), text.size());
    return {text.substr(0, end), trimmed(text.substr(end))};
}

uint32_t parse_number(std::string_view text, const std::string &what) {
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end() || number == 0) {
        throw std::invalid_argument("Expected a " + what + ", not '" + std::string(text) + "'.");
    }
    return number;
}

std::string describe(const StackFrame &frame) {
    return std::string(frame.function) + " (" + location(frame.source, frame.line) + ')';
}

std::string message_of(const std::exception_ptr &exception) {
    try {
        std::rethrow_exception(exception);
    } catch (const std::exception &error) {
        return error.what();
    } catch (...) {
        return "The code threw an exception.";
    }
}

std::string summary(const Debugger::Breakpoint &breakpoint) {
    return "Breakpoint " + std::to_string(breakpoint.number) + " at " +
           location(breakpoint.source, breakpoint.line) +
           (breakpoint.condition.empty() ? "" : " if " + breakpoint.condition) +
           (breakpoint.is_pending ? " (pending until that file is loaded)" : "");
}

} // namespace

class Debugger::Session {
public:
    Session(Debugger &tool, std::istream &commands, std::ostream &out, std::function<void()> quit)
        : tool_(tool), commands_(commands), out_(out), quit_(std::move(quit)) {}

    Breakpoints breakpoints{listener()};

    void attach() {
        breakpoints.enable(tool_.instrumenter());
        step_to_depth(unlimited);
    }

    void detach() {
        breakpoints.disable();
        stepper_.dispose();
        visit_.reset();
    }

private:
    struct Command {
        std::string_view name, abbreviation, arguments, help;
        void (Session::*run)(std::string_view arguments);
    };
    static const Command command_table[];

    // The guest's passage along a line on which it has stopped. It does not stop there again
    // until it goes back, as a loop does, or comes in another frame.
    struct Visit {
        SourceRange range;
        size_t depth;
        uint64_t execution;
    };

    [[nodiscard]] Language &language() const { return tool_.instrumenter().language(); }
    void say(const std::string &line) { out_ << escaped(line) << '\n'; }

    // Stopping

    bool continues_visit(const Execution &at) {
        const SourceRange &now = at.probe.range();
        if (visit_ && visit_->execution != at.id) {
            const SourceRange &last = visit_->range;
            if (now.source == last.source && now.line == last.line && now.begin > last.begin &&
                language().stack_depth() == visit_->depth) {
                visit_ = Visit{now, visit_->depth, at.id};
            } else {
                visit_.reset();
            }
        }
        return visit_.has_value();
    }

    // Several instruments may report one execution; the first decides for all of them.
    void on_statement(const Execution &at) {
        if (std::exchange(last_execution_, at.id) == at.id || continues_visit(at)) {
            return;
        }
        std::string reason;
        for (const auto &[number, error] : breakpoints.hits(at)) {
            if (error) {
                say("Error in the condition of breakpoint " + std::to_string(number) + ": " +
                    message_of(error));
            }
            reason += "Breakpoint " + std::to_string(number) + ", ";
        }
        if (!reason.empty() || (stepper_ && language().stack_depth() <= step_depth_)) {
            stop(at, reason.empty() ? "Stopped in " : reason);
        }
    }

    void stop(const Execution &at, const std::string &reason) {
        const SourceRange &range = at.probe.range();
        visit_ = Visit{range, language().stack_depth(), at.id};
        stopped_at_ = &at;
        const std::vector<StackFrame> frames = stack(1);
        say(reason + (frames.empty() ? location(range.source, range.line) : describe(frames[0])));
        show_line(range.line);
        while (stopped_at_ != nullptr) {
            out_ << "(debug) " << std::flush;
            if (std::string line; std::getline(commands_, line)) {
                execute(line);
            } else {
                out_ << '\n';
                let_go();
            }
        }
        out_.flush();
    }

    void execute(std::string_view line);

    // The innermost frame is at the statement, whatever line the interpreter last noted for it.
    std::vector<StackFrame> stack(size_t limit) {
        std::vector<StackFrame> frames;
        language().walk_stack(frames, limit);
        if (!frames.empty()) {
            frames[0].line = stopped_at_->probe.range().line;
        }
        return frames;
    }

    void show_line(uint32_t line) {
        const std::string text = language().source_line(stopped_at_->probe.range().source, line);
        if (!trimmed(text).empty()) {
            say(std::to_string(line) + '\t' + text.substr(0, text.find_last_not_of("\r\n") + 1));
        }
    }

    // Resuming

    void step_to_depth(size_t depth) {
        step_depth_ = depth;
        stopped_at_ = nullptr;
        if (!stepper_) {
            stepper_ = tool_.instrumenter().attach(Tag::statement, listener(), "step");
        }
    }

    void let_go() {
        stopped_at_ = nullptr;
        tool_.disable();
    }

    void step(std::string_view) { step_to_depth(unlimited); }
    void next(std::string_view) { step_to_depth(language().stack_depth()); }

    void finish(std::string_view) {
        if (language().stack_depth() <= 1) {
            throw std::invalid_argument("This is the outermost frame; use 'continue'.");
        }
        step_to_depth(language().stack_depth() - 1);
    }

    void resume(std::string_view) {
        stepper_.dispose();
        stopped_at_ = nullptr;
    }

    void quit(std::string_view) {
        let_go();
        out_.flush();
        if (quit_) {
            quit_();
        }
    }

    // Breakpoints

    StandardListener listener() {
        return {.enter = [this](const Execution &at) { on_statement(at); }};
    }

    void add_breakpoint(std::string_view arguments) {
        const size_t if_at = std::min(arguments.find(" if "), arguments.size());
        const std::string_view place = trimmed(arguments.substr(0, if_at));
        const size_t colon = place.rfind(':');
        const bool has_file = colon != std::string_view::npos && colon > 0;

        const std::string_view source =
            has_file ? place.substr(0, colon) : stopped_at_->probe.range().source;
        const uint32_t line =
            parse_number(has_file ? place.substr(colon + 1) : place, "line number");
        say(summary(breakpoints.add(source, line, split_word(arguments.substr(if_at)).second)));
    }

    void change_condition(std::string_view arguments) {
        const auto [number, condition] = split_word(arguments);
        say(summary(
            breakpoints.set_condition(parse_number(number, "breakpoint number"), condition)));
    }

    void delete_breakpoint(std::string_view number) {
        if (number.empty()) {
            breakpoints.clear();
        } else {
            breakpoints.remove(parse_number(number, "breakpoint number"));
        }
    }

    // Looking

    void list_breakpoints(std::string_view) {
        const std::vector<Breakpoint> all = breakpoints.all();
        if (all.empty()) {
            say("There are no breakpoints.");
        }
        for (const Breakpoint &breakpoint : all) {
            say(summary(breakpoint) + ", hits: " + std::to_string(breakpoint.hits));
        }
    }

    void backtrace(std::string_view) {
        size_t number = 0;
        for (const StackFrame &frame : stack(unlimited)) {
            say('#' + std::to_string(number++) + ' ' + describe(frame));
        }
    }

    void print(std::string_view code) {
        if (code.empty()) {
            throw std::invalid_argument("Expected an expression to print.");
        }
        const Outcome outcome = tool_.instrumenter().evaluate(*stopped_at_, code);
        say(outcome.exception ? "Error: " + message_of(outcome.exception)
                              : language().show(outcome.value));
    }

    void list(std::string_view) {
        const uint32_t here = stopped_at_->probe.range().line;
        for (uint32_t line = std::max(here, 6U) - 5; line <= here + 5; ++line) {
            show_line(line);
        }
    }

    void help(std::string_view);

    Debugger &tool_;
    std::istream &commands_;
    std::ostream &out_;
    std::function<void()> quit_;

    Instrument stepper_;
    size_t step_depth_ = 0; // a step ends in a frame no deeper than this
    uint64_t last_execution_ = 0;
    std::optional<Visit> visit_;
    const Execution *stopped_at_ = nullptr; // null while the guest runs
};

const Debugger::Session::Command Debugger::Session::command_table[] = {
    {"break", "b", "[FILE:]LINE [if CODE]", "stop at a line", &Session::add_breakpoint},
    {"condition", "cond", "N [CODE]", "set or drop a condition", &Session::change_condition},
    {"delete", "d", "[N]", "delete one breakpoint, or all", &Session::delete_breakpoint},
    {"info", "i", "", "list the breakpoints", &Session::list_breakpoints},
    {"continue", "c", "", "run to a breakpoint", &Session::resume},
    {"step", "s", "", "run to the next line, into calls", &Session::step},
    {"next", "n", "", "run to the next line, over calls", &Session::next},
    {"finish", "f", "", "run to the next line of a caller", &Session::finish},
    {"backtrace", "bt", "", "show the calls in progress", &Session::backtrace},
    {"print", "p", "CODE", "evaluate an expression here", &Session::print},
    {"list", "l", "", "show the source around here", &Session::list},
    {"quit", "q", "", "end the program", &Session::quit},
    {"help", "h", "", "show this list", &Session::help},
};

void Debugger::Session::execute(std::string_view line) {
    const auto [word, arguments] = split_word(line);
    try {
        for (const Command &command : command_table) {
            if (word == command.name || word == command.abbreviation) {
                return (this->*command.run)(arguments);
            }
        }
    } catch (const std::invalid_argument &error) {
        return say(error.what());
    }
    if (!word.empty()) {
        say("Unknown command '" + std::string(word) + "'; try 'help'.");
    }
}

void Debugger::Session::help(std::string_view) {
    for (const Command &command : command_table) {
        std::string line(command.name);
        line.append(", ").append(command.abbreviation).append(" ").append(command.arguments);
        line.resize(34, ' ');
        say(line.append(command.help));
    }
}

Debugger::Debugger(std::istream &commands, std::ostream &out, std::function<void()> quit)
    : session_(std::make_unique<Session>(*this, commands, out, std::move(quit))) {}

Debugger::~Debugger() = default;

std::vector<Debugger::Breakpoint> Debugger::breakpoints() const {
    return session_->breakpoints.all();
}

void Debugger::on_enable() { session_->attach(); }
void Debugger::on_disable() { session_->detach(); }
void Debugger::on_reset() { session_->breakpoints.clear(); }

} // namespace tactus::instrument
