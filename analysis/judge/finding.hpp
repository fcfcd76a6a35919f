// The two forms of judgement on a log.
#pragma once

#include "analysis/records.hpp"

namespace tactus::analysis {

// Something that needs attention.
struct Finding {
    std::string_view id; // stable, for scripts
    std::string title, evidence, advice;
    Place place; // of the worst case
};

// Whether a target or a limit held.
struct Verdict {
    // From best to worst. `excused` is a miss that was probably not the collector's doing.
    enum class Outcome { held, excused, undecided, missed };

    Outcome outcome = Outcome::held;
    std::string subject, evidence;
};

constexpr std::string_view name_of(Verdict::Outcome outcome) {
    constexpr std::string_view names[] = {"held", "mostly held", "undecided", "missed"};
    return names[static_cast<std::size_t>(outcome)];
}

// Counts cases of one kind, and remembers the worst.
struct Cases {
    std::uint64_t count = 0;
    Ns total = 0, worst = 0;
    Place place;

    // Returns whether this one is now the worst.
    bool add(Ns time, const Place &where) {
        grow(total, time);
        if (++count > 1 && time <= worst) {
            return false;
        }
        worst = time;
        place = where;
        return true;
    }

    // More than an operating system's noise explains.
    [[nodiscard]] bool is_frequent(std::uint64_t among) const {
        return count >= 3 && count > among / 100;
    }
};

} // namespace tactus::analysis
