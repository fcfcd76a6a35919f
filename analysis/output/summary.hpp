// What `summary`, `compare` and `check` print.
#pragma once

#include "analysis/judge/findings.hpp"
#include "analysis/judge/limits.hpp"
#include "analysis/text/style.hpp"

namespace tactus::analysis {

// Keeps the first problems and counts the rest.
class ProblemList final : public Observer {
public:
    void on_problem(const Problem &problem) override;

    // If some were left out, the last entry says how many.
    [[nodiscard]] std::vector<Problem> problems() const;

private:
    std::vector<Problem> kept_;
    std::uint64_t left_out_ = 0;
};

struct Summary {
    Figures figures;
    std::vector<Verdict> verdicts;
    std::vector<Finding> findings;
    std::vector<Problem> problems;
};

// The observers behind a summary, which is valid as long as they are.
struct Summarizer {
    Statistics statistics;
    Findings findings;
    ProblemList problems;

    std::vector<Observer *> observers() { return {&statistics, &findings, &problems}; }
    [[nodiscard]] Summary summary() const;
};

std::string summary_text(const Summary &summary, Style style);
std::string summary_json(const Summary &summary);
std::string comparison_text(const Figures &before, const Figures &after, Style style);
std::string check_text(const std::vector<LimitResult> &results, Style style);

} // namespace tactus::analysis
