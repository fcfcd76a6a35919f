#include "analysis/judge/heap.hpp"

#include "analysis/text/words.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <span>

namespace tactus::analysis {
namespace {

using Points = std::span<const Series::Point>;

// With fewer, chance alone would often look like a trend.
constexpr std::size_t fewest_samples = 5;

// By least squares.
double bytes_per_second(Points points) {
    double mean_time = 0;
    for (const Series::Point &point : points) {
        mean_time += in_seconds(point.time) / real(points.size());
    }
    double covariance = 0;
    double variance = 0;
    for (const Series::Point &point : points) {
        const double offset = in_seconds(point.time) - mean_time;
        covariance += offset * (real(point.value) - real(points[0].value));
        variance += offset * offset;
    }
    return variance > 0 ? covariance / variance : 0;
}

// The rate of a rise that is still going on. A program that warms up and levels off has none.
std::optional<double> lasting_rise(Points points) {
    if (points.size() < fewest_samples) {
        return std::nullopt;
    }
    std::array<Bytes, 4> floors{forever, forever, forever, forever}; // of each quarter
    for (std::size_t i = 0; i < points.size(); ++i) {
        Bytes &floor = floors[i * floors.size() / points.size()];
        floor = std::min(floor, points[i].value);
    }
    const bool steady =
        std::adjacent_find(floors.begin(), floors.end(), std::greater_equal()) == floors.end();
    if (!steady || real(floors.back()) < 1.1 * real(floors.front())) {
        return std::nullopt;
    }

    const Ns half = (points.back().time - points.front().time) / 2;
    const auto later = std::partition_point(points.begin(), points.end(), [&](const auto &point) {
        return point.time <= points.front().time + half;
    });
    const double rate = bytes_per_second({later - 1, points.end()});
    const double late_growth = rate * in_seconds(half);
    const double growth = real(points.back().value) - real(points.front().value);
    if (late_growth < std::max({real(mebibyte), growth / 5, real(floors.back()) / 30})) {
        return std::nullopt;
    }
    return rate;
}

// What a young cycle leaves includes all the live data, so it can show that a rise is over.
bool has_levelled_off(Series::Point live, double rate, Series::Point remaining) {
    const double expected = rate * in_seconds(minus(remaining.time, live.time));
    return expected > real(live.value) / 4 &&
           real(minus(remaining.value, live.value)) < expected / 4;
}

std::string describe_rise(Points points, double rate, Bytes max_heap) {
    const Series::Point first = points.front();
    const Series::Point last = points.back();
    std::string evidence = fmt::format("It rose from {} to {} in {}, lately by {} a minute.",
                                       say_bytes(real(first.value)), say_bytes(real(last.value)),
                                       say_duration(last.time - first.time), say_bytes(rate * 60));
    if (max_heap > last.value) {
        const double seconds_left = real(max_heap - last.value) / rate;
        evidence +=
            fmt::format(" At that rate it would fill the {} heap in {}.", say_bytes(real(max_heap)),
                        say_duration(whole(seconds_left * real(second)), 3));
    }
    return evidence;
}

// Rounded up to two or three significant bits, since it is an estimate.
std::string as_option_size(Bytes bytes) {
    const Bytes megabytes = minus(bytes, 1) / mebibyte + 1;
    const Bytes step = std::max<Bytes>(1, std::bit_floor(megabytes) / 4);
    const Bytes rounded = (megabytes + step - 1) / step * step;
    return rounded % 1024 == 0 ? fmt::format("{}g", rounded / 1024) : fmt::format("{}m", rounded);
}

} // namespace

HeapJudge::Ceiling HeapJudge::ceiling_of(const Run &run) {
    if (!run.from_tactus) {
        return Ceiling::limit;
    }
    if (run.has_option("-Xsoftmx")) {
        return Ceiling::soft_limit;
    }
    return run.has_option("-Xmx") ? Ceiling::limit : Ceiling::by_default;
}

void HeapJudge::start_run(const Run &run) {
    run_ = &run;
    since_cycle_ = {};
    live_ = remaining_ = new_series();
}

void HeapJudge::end_run() {
    max_heap_ = std::max(max_heap_, run_->max_heap);
    constexpr const char *advice =
        "If the program should have levelled off, look for a leak: compare the objects by type at "
        "two moments. If not, make sure that -Xmx allows for the final size.";
    const Points live = live_.points(), remaining = remaining_.points();
    if (const std::optional<double> rate = lasting_rise(live);
        rate && !has_levelled_off(live.back(), *rate, remaining.back())) {
        rising_ = {"rising-live-set", "The live set is rising",
                   describe_rise(live, *rate, run_->max_heap), advice, last_cycle_};
        return;
    }
    // Young cycles leave old garbage behind, so they are weak evidence: use them only when
    // there is nothing better and the heap is getting full.
    const std::optional<double> rate = lasting_rise(remaining);
    if (rate && live.empty() && remaining.back().value > run_->max_heap / 2 &&
        run_->max_heap != 0) {
        rising_ = {"rising-live-set", "The live set may be rising",
                   describe_rise(remaining, *rate, run_->max_heap) +
                       " No collection covered the whole heap, so some of it may be garbage.",
                   advice, last_cycle_};
    }
}

void HeapJudge::add(const Heartbeat &heartbeat) {
    // Marking frees nothing, so the fall in free memory is what the program allocated.
    if (heartbeat.kind.name == "mark" && heartbeat.most_used) {
        add(Allocation{heartbeat.start, heartbeat.end,
                       minus(*heartbeat.most_used, *heartbeat.least_used)});
        grow(since_cycle_.paused, heartbeat.total);
    }
}

void HeapJudge::add(const Allocation &allocation) {
    grow(since_cycle_.allocated, allocation.bytes);
    grow(since_cycle_.length, minus(allocation.end, allocation.start));
}

void HeapJudge::add(const Cycle &cycle) {
    last_cycle_ = cycle.place;
    most_used_ =
        std::max({most_used_, cycle.used_before.value_or(0), cycle.used_after.value_or(0)});
    if (cycle.live) {
        remaining_.add(cycle.end, *cycle.live);
    }
    if (cycle.whole_heap && cycle.live) {
        live_.add(cycle.end, *cycle.live);
        most_live_ = std::max(most_live_, *cycle.live);
    }
    if (!cycle.whole_heap && !run_->from_tactus) {
        return; // OpenJ9 paces no other cycle
    }
    ++cycles_;
    if (cycle.fell_behind) {
        ++cycles_behind_;
        Need &need = cycle.young ? young_need_ : need_;
        if (const Bytes heap = heap_to_keep_up(cycle); heap > need.heap) {
            need = {heap, cycle.live.value_or(0), ceiling_of(*run_)};
        }
    }
    since_cycle_ = {};
}

// At its target share, the collector would have spread this cycle's pauses over a longer stretch
// of the program's time. The heap must hold the live data, what the program allocates in that
// stretch, and as much again from the cycle before, which could not yet be freed.
Bytes HeapJudge::heap_to_keep_up(const Cycle &cycle) const {
    const double target = run_->targets.utilization;
    const Ns program_time = minus(since_cycle_.length, since_cycle_.paused);
    if (!cycle.live || program_time == 0 || target <= 0 || target >= 1) {
        return 0;
    }
    const double stretch = std::max(real(cycle.paused) * target / (1 - target),
                                    real(minus(cycle.end - cycle.start, cycle.paused)));
    const double allocated = real(since_cycle_.allocated) * stretch / real(program_time);
    constexpr double margin = 1.2;
    return whole(margin * (real(*cycle.live) + 2 * allocated));
}

std::string HeapJudge::advise_on(const Need &need) const {
    const std::string live = say_bytes(real(std::max(most_live_, need.live)));
    const std::string heap = say_bytes(real(need.heap));
    const std::string size = as_option_size(need.heap);
    if (need.heap > max_heap_) {
        return fmt::format("With up to {} live and this allocation rate, a heap of about {} should "
                           "meet the target: try -Xmx{}, or allocate less.",
                           live, heap, size);
    }
    switch (need.ceiling) {
    case Ceiling::by_default:
        return fmt::format("With no -Xmx among the options, the heap grows only to its default "
                           "ceiling, which follows the live data (up to {}). A heap of about {} "
                           "should meet the target: try -Xmx{}.",
                           live, heap, size);
    case Ceiling::soft_limit:
        return fmt::format("A heap of about {} should meet the target: try -Xsoftmx{}.", heap,
                           size);
    default:
        return fmt::format("A heap of about {} should meet the target, and the limit is {}: try "
                           "-Xms{}, and lower -XXgc:trigger if you have set it.",
                           heap, say_bytes(real(max_heap_)), size);
    }
}

std::string HeapJudge::advise_more_room() const {
    if (const Need &need = need_.heap != 0 ? need_ : young_need_; need.heap != 0) {
        return advise_on(need);
    }
    if (most_live_ == 0) {
        return "Raise -Xmx, or keep less data alive.";
    }
    // Without a target and an allocation rate, there is only the usual rule of thumb. A log that
    // has lost its head does not tell the limit, which was at least what was in use.
    const Bytes limit = std::max(max_heap_, most_used_);
    const Bytes suggested = std::max(times(most_live_, 2), plus(limit, limit / 2));
    return fmt::format(
        "Up to {} stayed in use after a collection: try -Xmx{}, or keep less data alive.",
        say_bytes(real(most_live_)), as_option_size(suggested));
}

void HeapJudge::find(std::vector<Finding> &findings) const {
    if (synchronous_.count > 0) {
        findings.push_back(
            {"synchronous-gc", "The heap filled and forced a synchronous GC",
             fmt::format("{} stopped the program for {} in all. The longest took {}.",
                         say_count(synchronous_.count, "synchronous GC"),
                         say_duration(synchronous_.total), say_duration(synchronous_.worst)),
             advise_more_room(), synchronous_.place});
    }
    if (extra_increments_.count > 0) {
        findings.push_back(
            {"falling-behind", "The collector fell behind",
             fmt::format("To keep the heap from filling it took {} beyond its share, {} in all. "
                         "It was behind in {} of {}.",
                         say_count(extra_increments_.count, "increment"),
                         say_duration(extra_increments_.total), say_number(cycles_behind_),
                         say_count(cycles_, "finished cycle")),
             advise_more_room() + " A lower -Xgc:targetUtilization needs less room.",
             extra_increments_.place});
    }
    if (rising_) {
        findings.push_back(*rising_);
    }
}

} // namespace tactus::analysis
