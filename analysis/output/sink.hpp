// Buffers a stream of many short pieces of text.
#pragma once

#include "analysis/units.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <functional>
#include <future>
#include <string_view>
#include <vector>

namespace tactus::analysis {

// A time in units of 10^Digits nanoseconds, written exactly and without trailing zeros.
template <int Digits>
struct Decimal {
    Ns time;
};
using Microseconds = Decimal<3>;
using Milliseconds = Decimal<6>;

using Write = std::function<void(std::string_view text)>;

// A full buffer is written on another thread while the next one fills, since the kernel takes as
// long over the text as it took to make. Writes never overlap. Text that was not flushed is
// dropped.
class Sink {
public:
    explicit Sink(Write write) : write_(std::move(write)) {}
    Sink(const Sink &) = delete;
    Sink &operator=(const Sink &) = delete;

    [[gnu::always_inline]] Sink &operator<<(std::string_view text) {
        std::memcpy(room_for(text.size()), text.data(), text.size());
        next_ += text.size();
        return *this;
    }

    Sink &operator<<(std::uint64_t number) {
        char *first = room_for(longest_number); // which may move the limit
        next_ = std::to_chars(first, limit_, number).ptr;
        return *this;
    }

    template <int Digits>
    Sink &operator<<(Decimal<Digits> decimal) {
        constexpr Ns unit = Digits == 3 ? microsecond : millisecond;
        *this << decimal.time / unit;
        if (const auto fraction = static_cast<unsigned>(decimal.time % unit); fraction != 0) {
            // The leading 1 keeps the fraction's zeros, and gives way to the point.
            char *point = room_for(longest_number);
            next_ = std::to_chars(point, limit_, unsigned{unit} + fraction).ptr;
            *point = '.';
            while (next_[-1] == '0') {
                --next_;
            }
        }
        return *this;
    }

    void flush() {
        finish_writing();
        write_({buffer_.data(), next_});
        next_ = buffer_.data();
    }

private:
    static constexpr std::size_t longest_number = 20;
    static constexpr std::size_t buffer_bytes = 1 << 20;

    [[gnu::always_inline]] char *room_for(std::size_t size) {
        if (size > static_cast<std::size_t>(limit_ - next_)) [[unlikely]] {
            make_room(size);
        }
        return next_;
    }

    [[gnu::noinline]] void make_room(std::size_t size) {
        finish_writing();
        const std::string_view text(buffer_.data(), next_);
        buffer_.swap(being_written_);
        writing_ = std::async(std::cref(write_), text);
        buffer_.resize(std::max(size, buffer_bytes));
        next_ = buffer_.data();
        limit_ = next_ + buffer_.size();
    }

    void finish_writing() {
        if (writing_.valid()) {
            writing_.get();
        }
    }

    Write write_;
    std::vector<char> buffer_ = std::vector<char>(buffer_bytes / 4); // enough for a small log
    std::vector<char> being_written_;
    char *next_ = buffer_.data();
    char *limit_ = next_ + buffer_.size();
    std::future<void> writing_; // last, because its destructor waits
};

} // namespace tactus::analysis
