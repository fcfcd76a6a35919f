#include "cli/reading.hpp"

#include "analysis/text/words.hpp"

#include <unistd.h>

#include <cstdlib>

namespace tactus::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::string_view environment(const char *name) {
    const char *value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool is_terminal(std::FILE *file) {
    return isatty(fileno(file)) != 0 && environment("TERM") != "dumb";
}

} // namespace

analysis::Style style_for(std::FILE *file) {
    return {is_terminal(file) && environment("NO_COLOR").empty()};
}

void complain(std::string_view message) {
    std::fprintf(stderr, "tactus: %s\n", analysis::printable(message).c_str());
}

Reading::Reading() : next_progress_(Clock::now() + 500ms) {
    problem_ = subscribe<tactus_problem_event>(replay_.hooks(),
                                               [this](const auto &event) { show_problem(event); });
    if (is_terminal(stderr)) {
        progress_ = subscribe<tactus_progress_event>(
            replay_.hooks(), [this](const auto &event) { show_progress(event); });
    }
}

analysis::Tracker &Reading::track(analysis::Range range,
                                  std::vector<analysis::Observer *> observers) {
    tracker_.emplace(std::move(observers), range).listen(replay_.hooks());
    return *tracker_;
}

void Reading::read(const std::vector<std::string> &logs, analysis::Range range,
                   std::vector<analysis::Observer *> observers) {
    const analysis::Tracker &tracker = track(range, std::move(observers));
    read(logs);
    if (!tracker.has_met_range()) {
        complain("nothing in the log lies in the range of --from and --to");
    }
}

void Reading::read(const std::vector<std::string> &logs) {
    try {
        replay_.read(logs);
    } catch (const ReplayError &) {
        clear_progress();
        throw;
    }
    clear_progress();
    if (problems_ > most_problems_) {
        complain("and " + analysis::say_count(problems_ - most_problems_, "more problem"));
    }
}

void Reading::show_problem(const tactus_problem_event &event) {
    if (++problems_ <= most_problems_) {
        clear_progress();
        complain(analysis::say_problem({event.file, event.line, event.message}));
    }
}

void Reading::show_progress(const tactus_progress_event &event) {
    using analysis::real;
    if (Clock::now() < next_progress_) {
        return;
    }
    next_progress_ = Clock::now() + 100ms;
    std::string text = "Read " + analysis::say_bytes(real(event.bytesRead));
    if (event.bytesTotal != 0) {
        text += " of " + analysis::say_bytes(real(event.bytesTotal)) + " (" +
                std::to_string(100 * event.bytesRead / event.bytesTotal) + "%)";
    }
    std::fprintf(stderr, "\r%-40s\r", text.c_str());
    progress_is_shown_ = true;
}

void Reading::clear_progress() {
    if (progress_is_shown_) {
        std::fprintf(stderr, "%40s\r", "");
        progress_is_shown_ = false;
    }
}

} // namespace tactus::cli
