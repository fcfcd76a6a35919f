// The units of every figure.
#pragma once

#include <cstdint>
#include <limits>

namespace tactus::analysis {

using Ns = std::uint64_t;
using Bytes = std::uint64_t;

inline constexpr Ns microsecond = 1'000;
inline constexpr Ns millisecond = 1'000'000;
inline constexpr Ns second = 1'000'000'000;
inline constexpr Ns forever = std::numeric_limits<Ns>::max();
inline constexpr Bytes mebibyte = Bytes{1} << 20;

// A log may hold any number up to 2^64-1, so arithmetic on its values saturates.
constexpr std::uint64_t plus(std::uint64_t a, std::uint64_t b) {
    return a + b < a ? forever : a + b;
}
constexpr std::uint64_t minus(std::uint64_t a, std::uint64_t b) { return a > b ? a - b : 0; }
constexpr std::uint64_t times(std::uint64_t a, std::uint64_t b) {
    std::uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? forever : product;
}
constexpr void grow(std::uint64_t &total, std::uint64_t amount) { total = plus(total, amount); }

constexpr double real(std::uint64_t value) { return static_cast<double>(value); }
constexpr std::uint64_t whole(double value) {
    if (value >= real(forever)) {
        return forever;
    }
    return value > 0 ? static_cast<std::uint64_t>(value) : 0;
}

constexpr double in_ms(Ns time) { return real(time) / real(millisecond); }
constexpr double in_seconds(Ns time) { return real(time) / real(second); }

} // namespace tactus::analysis
