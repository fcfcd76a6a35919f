#include "verbose/read/pipeline.hpp"

#include <algorithm>
#include <system_error>

namespace tactus::read {
namespace {

// With more, the thread that raises the events could not keep up.
constexpr unsigned most_workers = 3;

// A small file is done before a thread could help.
constexpr std::uint64_t blocks_before_workers = 2;

template <class Work>
void keep_failure(std::exception_ptr &failure, Work work) {
    try {
        work();
    } catch (const std::exception &) {
        failure = std::current_exception();
    }
}

} // namespace

Pipeline::~Pipeline() {
    {
        const Lock lock(mutex_);
        ended_ = true;
    }
    changed_.notify_all();
    for (std::thread &worker : workers_) {
        worker.join();
    }
}

Block *Pipeline::next() {
    if (latest_ != nullptr && !latest_->is_parsed()) {
        parse(*latest_);
        return latest_;
    }
    latest_ = nullptr;
    Lock lock(mutex_);
    released_ = given_;
    changed_.notify_all();
    if (given_ == blocks_before_workers && pace_ == Pace::bulk && !ended_) {
        start_workers();
    }
    Slot &wanted = slot(given_);
    while (!wanted.ready) {
        if (ended_ && given_ == claimed_) {
            return nullptr;
        }
        work_or_wait(lock);
    }
    ++given_;
    wanted.ready = false;
    if (wanted.failure) {
        std::rethrow_exception(wanted.failure);
    }
    return latest_ = &wanted.block;
}

void Pipeline::start_workers() {
    const auto work = [this] {
        Lock lock(mutex_);
        while (!ended_) {
            work_or_wait(lock);
        }
    };
    const unsigned cpus = std::clamp(std::thread::hardware_concurrency(), 1U, most_workers + 1);
    try {
        while (workers_.size() + 1 < cpus) {
            workers_.emplace_back(work);
        }
    } catch (const std::system_error &) {
        return; // the caller does whatever no worker takes
    }
}

void Pipeline::work_or_wait(Lock &lock) {
    if (reading_ || ended_ || claimed_ == released_ + slots_.size()) {
        changed_.wait(lock);
        return;
    }
    Slot &claimed = slot(claimed_++);
    Block &block = claimed.block;
    reading_ = true;
    lock.unlock();
    keep_failure(claimed.failure, [&] {
        block.text = splitter_.next(block.buffer);
        block.parsed = 0;
        block.ends_file = splitter_.ended();
        block.bytes_read = text_.bytes_read();
    });

    lock.lock();
    reading_ = false;
    ended_ = ended_ || block.ends_file || claimed.failure;
    lock.unlock();
    changed_.notify_all();
    if (!claimed.failure) {
        keep_failure(claimed.failure, [&] { parse(block); });
    }

    lock.lock();
    claimed.ready = true;
    changed_.notify_all();
}

} // namespace tactus::read
