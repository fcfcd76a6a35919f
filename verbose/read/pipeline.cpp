#include "verbose/read/pipeline.hpp"

#include <algorithm>
#include <system_error>

namespace tactus::read {
namespace {

// With more, the thread that reads and raises the events could not keep up.
constexpr unsigned most_workers = 3;

// A small file is done before a thread could help.
constexpr std::uint64_t blocks_before_workers = 2;

} // namespace

Pipeline::~Pipeline() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    changed_.notify_all();
    for (std::thread &worker : workers_) {
        worker.join();
    }
}

Block *Pipeline::next() {
    if (given_ == blocks_before_workers && pace_ == Pace::bulk && !splitter_.ended()) {
        start_workers();
    }
    read_ahead(workers_.empty() ? 1 : slots_.size());
    if (given_ == filled_) {
        return nullptr;
    }
    Slot &wanted = slot(given_++);
    std::unique_lock lock(mutex_);
    while (!wanted.parsed) {
        if (claimed_ < filled_) {
            parse_one(lock);
        } else {
            changed_.wait(lock);
        }
    }
    wanted.parsed = false;
    if (wanted.failure) {
        std::rethrow_exception(wanted.failure);
    }
    return &wanted.block;
}

void Pipeline::read_ahead(std::size_t blocks) {
    while (filled_ < given_ + blocks && !splitter_.ended()) {
        Block &block = slot(filled_).block;
        block.text = splitter_.next(block.buffer);
        block.ends_file = splitter_.ended();
        {
            const std::lock_guard lock(mutex_);
            ++filled_;
        }
        changed_.notify_one();
    }
}

void Pipeline::start_workers() {
    const auto work = [this] {
        std::unique_lock lock(mutex_);
        while (!closing_) {
            if (claimed_ < filled_) {
                parse_one(lock);
            } else {
                changed_.wait(lock);
            }
        }
    };
    const unsigned cpus = std::clamp(std::thread::hardware_concurrency(), 1U, most_workers + 1);
    try {
        while (workers_.size() + 1 < cpus) {
            workers_.emplace_back(work);
        }
    } catch (const std::system_error &) {
        return; // the caller parses whatever no worker takes
    }
}

void Pipeline::parse_one(std::unique_lock<std::mutex> &lock) {
    Slot &claimed = slot(claimed_++);
    lock.unlock();
    try {
        parse(claimed.block);
    } catch (const std::exception &) {
        claimed.failure = std::current_exception();
    }
    lock.lock();
    claimed.parsed = true;
    changed_.notify_all();
}

} // namespace tactus::read
