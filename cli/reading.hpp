// Reads logs for a command, with problems and progress on standard error.
#pragma once

#include "analysis/text/style.hpp"
#include "analysis/tracker.hpp"

#include <tactus/replay.hpp>

#include <chrono>

namespace tactus::cli {

// Colour only on a terminal, and not under NO_COLOR.
analysis::Style style_for(std::FILE *file);

// Prints "tactus: message" on standard error.
void complain(std::string_view message);

// The records that observers keep refer to this, so declare it first.
class Reading {
public:
    Reading();
    Reading(const Reading &) = delete;
    Reading &operator=(const Reading &) = delete;

    void read(const std::vector<std::string> &logs);
    void read(const std::vector<std::string> &logs, analysis::Range range,
              std::vector<analysis::Observer *> observers);
    analysis::Tracker &track(analysis::Range range, std::vector<analysis::Observer *> observers);

    Replay &replay() { return replay_; }

    // For a command whose output goes to the terminal while it reads.
    void hide_progress() { progress_.reset(); }
    // For a command that never ends, whose problems all matter.
    void show_every_problem() { most_problems_ = analysis::forever; }

private:
    void show_problem(const tactus_problem_event &event);
    void show_progress(const tactus_progress_event &event);
    void clear_progress();

    Replay replay_;
    std::optional<analysis::Tracker> tracker_;
    std::uint64_t problems_ = 0;
    std::uint64_t most_problems_ = 100;
    std::chrono::steady_clock::time_point next_progress_;
    bool progress_is_shown_ = false;
    Subscription problem_, progress_;
};

} // namespace tactus::cli
