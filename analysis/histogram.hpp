// Percentiles of any number of durations, in constant memory.
#pragma once

#include "analysis/units.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace tactus::analysis {

// Each power of two is cut into 128 buckets, and a bucket answers with the largest value it was
// given. So a percentile is a duration that really occurred, and at most 1/128 above the true one.
class Histogram {
public:
    struct Bucket {
        std::uint64_t count = 0;
        Ns largest = 0;
    };

    void add(Ns value) {
        const int shift = std::max(0, 63 - std::countl_zero(value) - precision_bits);
        Bucket &bucket = buckets_[(static_cast<Ns>(shift) << precision_bits) + (value >> shift)];
        ++bucket.count;
        bucket.largest = std::max(bucket.largest, value);
        ++count_;
    }

    // The position, from 1, of a percentile among `count` sorted values: the nearest rank.
    static constexpr std::uint64_t rank(std::uint64_t per_mille, std::uint64_t count) {
        return (count * per_mille + 999) / 1000;
    }

    // 0 when empty.
    [[nodiscard]] Ns percentile(std::uint64_t per_mille) const {
        const std::uint64_t wanted = rank(per_mille, count_);
        std::uint64_t seen = 0;
        for (const Bucket &bucket : buckets_) {
            seen += bucket.count;
            if (seen >= wanted) {
                return bucket.largest;
            }
        }
        return 0;
    }

    [[nodiscard]] std::uint64_t count() const { return count_; }
    [[nodiscard]] const std::vector<Bucket> &buckets() const { return buckets_; }

private:
    static constexpr int precision_bits = 7;

    std::vector<Bucket> buckets_ = std::vector<Bucket>((65 - precision_bits) << precision_bits);
    std::uint64_t count_ = 0;
};

} // namespace tactus::analysis
