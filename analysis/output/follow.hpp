// Prints a line for each cycle, and for whatever else should not wait.
#pragma once

#include "analysis/text/style.hpp"
#include "analysis/text/words.hpp"

#include <cstdio>

namespace tactus::analysis {

class CyclePrinter final : public Observer {
public:
    CyclePrinter(std::FILE *file, Style style) : file_(file), style_(style) {}

    void on_run_start(const Run &run) override;
    void on_cycle(const Cycle &cycle) override;
    void on_incident(const Incident &incident) override;

private:
    void print(Ns time, const std::string &text);

    std::FILE *file_;
    Style style_;
    const Run *run_ = nullptr;
    WallClock clock_;
};

} // namespace tactus::analysis
