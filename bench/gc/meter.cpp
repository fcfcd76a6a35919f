#include "bench/gc/meter.hpp"

#include <algorithm>

namespace tactus::bench {

std::vector<double> Meter::gaps_ms() const {
    std::vector<double> lengths;
    lengths.reserve(gaps_.size());
    for (const Gap &gap : gaps_) {
        lengths.push_back(static_cast<double>(gap.end_ns - gap.start_ns) / 1e6);
    }
    return lengths;
}

// Some worst window starts where a gap does. One that runs past the end holds no more gap time than
// the last window of the run, so it needs no special case.
double Meter::mmu(double window_ms) const {
    const uint64_t window = std::min(static_cast<uint64_t>(window_ms * 1e6), last_ns_ - start_ns_);
    uint64_t worst = 0;
    uint64_t covered = 0; // by the gaps from `first` up to `next`
    auto next = gaps_.begin();
    for (const Gap &first : gaps_) {
        const uint64_t end = first.start_ns + window;
        for (; next != gaps_.end() && next->start_ns < end; ++next) {
            covered += next->end_ns - next->start_ns;
        }
        const uint64_t overhang = std::max(std::prev(next)->end_ns, end) - end;
        worst = std::max(worst, covered - overhang);
        covered -= first.end_ns - first.start_ns;
    }
    return worst == 0 ? 1 : 1 - static_cast<double>(worst) / static_cast<double>(window);
}

} // namespace tactus::bench
