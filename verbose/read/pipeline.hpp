// Parses a file's blocks on spare CPUs, and gives them out in order.
#pragma once

#include "verbose/read/block.hpp"
#include "verbose/read/splitter.hpp"

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

namespace tactus::read {

class Pipeline {
public:
    Pipeline(Source &text, Pace pace) : splitter_(text, pace), pace_(pace) {}
    Pipeline(const Pipeline &) = delete;
    Pipeline &operator=(const Pipeline &) = delete;
    ~Pipeline();

    // Null at the end. A block lasts until the next call.
    Block *next();

    [[nodiscard]] const std::string &error() const { return splitter_.error(); }

private:
    struct Slot {
        Block block;
        bool parsed = false;
        std::exception_ptr failure;
    };

    Slot &slot(std::uint64_t number) { return slots_[number % slots_.size()]; }
    void read_ahead(std::size_t blocks);
    void start_workers();
    void parse_one(std::unique_lock<std::mutex> &lock);

    Splitter splitter_;
    Pace pace_;
    std::array<Slot, 6> slots_;
    std::vector<std::thread> workers_;
    std::uint64_t given_ = 0;

    std::mutex mutex_; // guards what follows, and each slot's `parsed`
    std::condition_variable changed_;
    std::uint64_t filled_ = 0;  // blocks read so far; only the caller changes it
    std::uint64_t claimed_ = 0; // blocks that a thread has begun to parse
    bool closing_ = false;
};

} // namespace tactus::read
