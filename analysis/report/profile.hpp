// An allocation profile, totalled by line of the guest program.
#pragma once

#include "analysis/units.hpp"

#include <string>
#include <vector>

namespace tactus::analysis {

struct Profile {
    struct Line {
        std::string frame; // "function (file:line)"
        Bytes allocated = 0, live = 0;
    };

    Line total;
    std::vector<Line> top_lines;
};

// Reads folded stacks, such as "live;main (a.lox:3);make (a.lox:10) 4096", and gives the lines
// that allocated most and those that keep most alive. Throws std::runtime_error naming the place.
Profile read_profile(const std::string &path);

} // namespace tactus::analysis
