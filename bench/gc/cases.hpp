// Which workloads run on which collectors and machines.
#pragma once

#include <string>
#include <vector>

namespace tactus::bench {

class Trial;
using Names = std::vector<std::string>;

struct Case {
    std::string workload, collector, machine;
    bool operator==(const Case &) const = default;
};

// The groups give the cases; any other list that is not empty replaces theirs.
struct Selection {
    Names groups, workloads, collectors, machines;
};

Selection every_choice();
std::vector<Case> select_cases(const Selection &selection);

// Runs the case in this process, which it may confine to one CPU.
void run_case(const Case &which, Trial &trial);

} // namespace tactus::bench
