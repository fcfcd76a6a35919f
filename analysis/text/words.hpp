// Figures and places as a person reads and types them.
#pragma once

#include "analysis/range.hpp"
#include "analysis/records.hpp"

namespace tactus::analysis {

std::string say_duration(Ns time, int digits = 4); // "98.5 µs", "2 h 5 min"
std::string say_bytes(double bytes);               // "1.5 GiB"
std::string say_byte_rate(double bytes_per_second);
std::string say_percent(double fraction);
std::string say_number(std::uint64_t number);                          // "12,345"
std::string say_count(std::uint64_t count, std::string_view singular); // "2 pauses"
std::string say_place(const Place &place);                             // "gc.xml:12"
std::string say_problem(const Problem &problem);

// As a log spells its wall clock. It keeps the date and time of the last second it was asked for.
class WallClock {
public:
    // Valid until the next call.
    std::string_view at(const Run &run, Ns time);

private:
    std::int64_t second_ = std::numeric_limits<std::int64_t>::min();
    std::string text_;
};

// Each throws std::invalid_argument, saying what it expected.
Ns parse_duration(std::string_view text);    // "300us"
double parse_percent(std::string_view text); // "70%", giving 0.7
Moment parse_moment(std::string_view text);  // "90s" or "2026-03-01T10:00:00.250"

} // namespace tactus::analysis
