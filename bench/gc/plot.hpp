#pragma once

#include "bench/table.hpp"

namespace tactus::bench {

// An SVG with a panel of MMU curves for each workload, and a line for each collector.
std::string plot_mmu(const Table &results);

} // namespace tactus::bench
