// Reads and parses a file's blocks on spare CPUs, and gives them out in order.
#pragma once

#include "verbose/read/block.hpp"
#include "verbose/read/splitter.hpp"

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

namespace tactus::read {

// Threads take turns to read a block, and each parses the one that it read. The caller joins in
// while it waits. At an eager pace there are no others, so the source runs on the caller's thread.
class Pipeline {
public:
    Pipeline(Source &text, Pace pace) : text_(text), splitter_(text, pace), pace_(pace) {}
    Pipeline(const Pipeline &) = delete;
    Pipeline &operator=(const Pipeline &) = delete;
    ~Pipeline();

    // Null at the end. A block lasts until the next call, and a dense one comes several times.
    Block *next();

    // Why the text ended early. Ask only after the last block.
    [[nodiscard]] const std::string &error() const { return splitter_.error(); }

private:
    using Lock = std::unique_lock<std::mutex>;

    struct Slot {
        Block block;
        bool ready = false;
        std::exception_ptr failure;
    };

    Slot &slot(std::uint64_t number) { return slots_[number % slots_.size()]; }
    void start_workers();
    void work_or_wait(Lock &lock);

    Source &text_;
    Splitter splitter_;
    Pace pace_;
    std::vector<std::thread> workers_;
    std::uint64_t given_ = 0;
    Block *latest_ = nullptr;

    std::mutex mutex_; // guards what follows, apart from a block that a thread has claimed
    std::condition_variable changed_;
    std::array<Slot, 5> slots_;
    std::uint64_t claimed_ = 0;  // blocks that a thread has begun to read
    std::uint64_t released_ = 0; // blocks that the caller has done with
    bool reading_ = false;
    bool ended_ = false; // no more blocks are to be claimed
};

} // namespace tactus::read
