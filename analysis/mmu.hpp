// Exact minimum mutator utilisation (MMU) of a stream of pauses.
//
// Slide a window along the run. While its right edge is in a pause, moving right cannot lower the
// paused time within it; while that edge is outside one, neither can moving left. So some worst
// window ends where a pause ends, and only those windows need measuring. That takes only the pauses
// of the latest window.
#pragma once

#include "analysis/records.hpp"

namespace tactus::analysis {

class Mmu {
public:
    struct Window {
        Ns length = 0;
        Ns worst_paused = 0; // the most in any window so far
        Ns worst_end = 0;
        Place worst_place;

        [[nodiscard]] double utilization() const { return 1 - real(worst_paused) / real(length); }
    };

    explicit Mmu(const std::vector<Ns> &lengths);

    // No window spans two runs.
    void start_run();

    // Pauses come in order. One that overlaps the last, as coarse timestamps allow, is moved up.
    void add(Ns start, Ns duration, const Place &place) {
        if (duration == 0) {
            return;
        }
        const Mark last = marks_.back();
        marks_.push_back({plus(std::max(start, last.end), duration), plus(last.paused, duration)});
        if (marks_.back().paused > next_check_ || marks_.size() >= forget_at_) {
            measure(place);
        }
    }

    void add(const Pause &pause) {
        add(minus(pause.start, pause.stop()), plus(pause.duration, pause.stop()), pause.place);
    }

    [[nodiscard]] const std::vector<Window> &windows() const { return windows_; }

private:
    // A pause's end, and the time paused from the run's start until then.
    struct Mark {
        Ns end = 0, paused = 0;
    };
    struct Cursor {
        std::size_t oldest = 1; // no mark before this one ends within the window
        Ns next_check = 0;      // the window cannot be a new worst until more than this is paused
    };

    void measure(const Place &place);
    void forget_old_marks();

    std::vector<Window> windows_;
    std::vector<Cursor> cursors_;
    std::vector<Mark> marks_; // the first lies before every window
    Ns longest_ = 0;
    Ns next_check_ = 0;
    std::size_t forget_at_ = 0;
};

} // namespace tactus::analysis
