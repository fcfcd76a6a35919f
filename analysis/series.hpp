// Values over time in bounded memory.
#pragma once

#include "analysis/units.hpp"

#include <vector>

namespace tactus::analysis {

// Keeps every point until it has too many. From then on it keeps the most extreme point of each
// slot of time, and doubles the slots as needed. So thinning never loses the extreme.
class Series {
public:
    struct Point {
        Ns time = 0;
        std::uint64_t value = 0;
    };
    enum class Keep { highest, lowest };

    Series(Keep keep, std::size_t capacity) : keep_(keep), capacity_(capacity) {}

    // A time before the last counts as the last.
    void add(Ns time, std::uint64_t value) {
        merge({time, value});
        while (points_.size() > capacity_) [[unlikely]] {
            thin();
        }
    }

    [[nodiscard]] const std::vector<Point> &points() const { return points_; }
    [[nodiscard]] bool is_thinned() const { return slot_bits_ > 0; }

private:
    void merge(Point point) {
        if (!points_.empty()) {
            Point &last = points_.back();
            point.time = point.time < last.time ? last.time : point.time;
            if (point.time >> slot_bits_ == last.time >> slot_bits_) {
                if (keep_ == Keep::highest ? point.value > last.value : point.value < last.value) {
                    last = point;
                }
                return;
            }
        }
        points_.push_back(point);
    }

    void thin() {
        ++slot_bits_;
        std::vector<Point> before;
        before.swap(points_);
        for (const Point &point : before) {
            merge(point);
        }
    }

    Keep keep_;
    std::size_t capacity_;
    unsigned slot_bits_ = 0;
    std::vector<Point> points_;
};

} // namespace tactus::analysis
