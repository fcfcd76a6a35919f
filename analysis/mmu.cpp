#include "analysis/mmu.hpp"

namespace tactus::analysis {
namespace {

// Old marks are dropped in batches, so that each is moved about twice.
constexpr std::size_t batch = 1024;

} // namespace

Mmu::Mmu(const std::vector<Ns> &lengths) {
    for (const Ns length : lengths) {
        windows_.push_back({length, 0, 0, {}});
        longest_ = std::max(longest_, length);
    }
    marks_.reserve(2 * batch);
    start_run();
}

void Mmu::start_run() {
    marks_.assign(1, Mark{});
    cursors_.assign(windows_.size(), Cursor{});
    next_check_ = 0;
    forget_at_ = batch;
}

void Mmu::measure(const Place &place) {
    const Mark newest = marks_.back();
    next_check_ = forever;
    for (std::size_t i = 0; i < windows_.size(); ++i) {
        Window &window = windows_[i];
        Cursor &cursor = cursors_[i];
        if (newest.paused > cursor.next_check) {
            const Ns start = minus(newest.end, window.length);
            const Mark *oldest = &marks_[cursor.oldest];
            while (oldest->end <= start) {
                ++oldest;
            }
            cursor.oldest = static_cast<std::size_t>(oldest - marks_.data());
            // The window's start may cut the oldest pause in two.
            const Ns paused_before =
                std::max(oldest[-1].paused, minus(oldest->paused, oldest->end - start));
            const Ns paused = std::min(newest.paused - paused_before, window.length);
            if (paused > window.worst_paused) {
                window = {window.length, paused, newest.end, place};
            }
            cursor.next_check = window.worst_paused == window.length
                                    ? forever
                                    : plus(newest.paused, window.worst_paused - paused);
        }
        next_check_ = std::min(next_check_, cursor.next_check);
    }
    if (marks_.size() >= forget_at_) {
        forget_old_marks();
    }
}

void Mmu::forget_old_marks() {
    const Ns start = minus(marks_.back().end, longest_);
    const auto oldest = std::partition_point(marks_.begin() + 1, marks_.end(),
                                             [&](const Mark &mark) { return mark.end <= start; });
    const auto dropped = static_cast<std::size_t>(oldest - marks_.begin()) - 1;
    marks_.erase(marks_.begin(), oldest - 1);
    for (Cursor &cursor : cursors_) {
        cursor.oldest = std::max<std::size_t>(1, minus(cursor.oldest, dropped));
    }
    forget_at_ = marks_.size() + marks_.size() / 2 + batch;
}

} // namespace tactus::analysis
