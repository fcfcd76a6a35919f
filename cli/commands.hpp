// The commands. Each returns its exit code, or throws an exception whose message is for the user.
#pragma once

#include "analysis/judge/limits.hpp"
#include "analysis/range.hpp"

namespace tactus::cli {

enum ExitCode { success = 0, limit_breached = 1, no_answer = 2 };

struct Arguments {
    std::vector<std::string> logs;
    analysis::Range range;
    std::string output = "-";
    bool has_output = false;
    bool json = false;
    std::string format, profile, subscriber;
    analysis::Limits limits;
};

ExitCode summary(const Arguments &arguments);
ExitCode report(const Arguments &arguments);
ExitCode check(const Arguments &arguments);
ExitCode compare(const Arguments &arguments);
ExitCode export_log(const Arguments &arguments);
ExitCode follow(const Arguments &arguments);
ExitCode replay(const Arguments &arguments);

} // namespace tactus::cli
