#include "gc/heap/blocks.hpp"

#include <algorithm>

namespace tactus::gc {

namespace {

constexpr size_t word_bits = BlockBits::per_word;
constexpr size_t huge_page_blocks = huge_page_bytes / block_bytes;

// Freeing this many small pages takes about 20 us, as does freeing one huge page.
constexpr Block release_blocks = 16;

// How far above the lowest fit a taker looks for blocks of its own: 128 MiB.
constexpr size_t most_words_passed = 128;

} // namespace

Blocks::Blocks(size_t capacity, const Marks &marks)
    : capacity_(capacity), marks_(marks), memory_(capacity, huge_page_bytes), used_(capacity),
      resident_(capacity), huge_(capacity / huge_page_bytes),
      takers_(capacity / block_bytes / word_bits) {
    used_.assign(0, 1, true);
}

Blocks::~Blocks() { os::unpoison(base(), start_of(frontier_)); }

size_t Blocks::find_free(size_t count) {
    const size_t end = capacity_ / block_bytes;
    // Touching the huge page that is being faulted in would mean waiting for all of it.
    const size_t busy = prefaulting_.load() * huge_page_blocks;
    size_t &hint = no_fit_below_[std::min(count, no_fit_below_.size()) - 1];
    bool is_lowest = count <= no_fit_below_.size();
    for (size_t first = used_.find(false, hint, end); first + count <= end;) {
        size_t obstacle = used_.find(true, first, first + count);
        if (obstacle == first + count) {
            if (busy == 0 || obstacle <= busy || first >= busy + huge_page_blocks ||
                busy + huge_page_blocks + count > end) {
                hint = is_lowest ? first : hint;
                return first;
            }
            obstacle = busy + huge_page_blocks;
            is_lowest = false;
        }
        first = used_.find(false, obstacle, end);
    }
    return 0;
}

// Filling memory that another core filled last takes up to twice as long. Only blocks that hold
// pages qualify, so the preference costs no memory.
size_t Blocks::find_own(size_t lowest, size_t count, Taker taker) const {
    const auto is_own = [&](size_t word) { return takers_[word] == taker || takers_[word] == 0; };
    const size_t start = lowest / word_bits;
    if (is_own(start)) {
        return lowest;
    }
    const size_t end = std::min(start + most_words_passed, release_start() / word_bits);
    for (size_t word = start + 1; word < end; ++word) {
        uint64_t fits = is_own(word) ? ~used_.word(word) & resident_.word(word) : 0;
        for (size_t length = 1; length < count; ++length) {
            fits &= fits >> 1;
        }
        if (fits != 0) {
            return word * word_bits + static_cast<size_t>(std::countr_zero(fits));
        }
    }
    return lowest;
}

Blocks::Taken Blocks::take(size_t count, size_t limit_bytes, Taker taker) {
    size_t first = in_use_ + count <= limit_bytes / block_bytes ? find_free(count) : 0;
    if (first == 0) {
        return {};
    }
    if (taker != 0) {
        first = find_own(first, count, taker);
        // Written only when it changes, so that it stays in every cache.
        if (Taker &last = takers_[first / word_bits]; last != taker) {
            last = taker;
        }
    }
    set_used(first, count);
    if (resident_.find(false, first, first + count) == first + count) {
        return {static_cast<Block>(first)};
    }

    const size_t fresh = set_resident(first, count, true);
    // The free blocks that hold pages were too scattered for this request; trade them in.
    for (Block cursor = release_start(); committed_bytes() > limit_bytes && cursor != 0;) {
        release_below(cursor);
    }
    return {static_cast<Block>(first), true, fresh == count};
}

size_t Blocks::take_adjacent(Block first, size_t most, size_t limit_bytes) {
    const size_t room = limit_bytes / block_bytes - std::min(in_use_, limit_bytes / block_bytes);
    const size_t end = std::min(first + std::min(most, room), capacity_ / block_bytes);
    const size_t count = resident_.find(false, first, used_.find(true, first, end)) - first;
    set_used(first, count);
    return count;
}

void Blocks::set_used(size_t first, size_t count) {
    used_.assign(first, count, true);
    add_exclusively(in_use_, count);
    store_relaxed(frontier_, std::max(frontier_, static_cast<Block>(first + count)));
}

void Blocks::give(Block first, size_t count) {
    used_.assign(first, count, false);
    add_exclusively(in_use_, -count);
    for (size_t i = 0; i < no_fit_below_.size(); ++i) {
        no_fit_below_[i] = std::min(no_fit_below_[i], first - std::min<size_t>(first, i));
    }
}

size_t Blocks::set_resident(size_t first, size_t count, bool resident) {
    const size_t changed = resident_.assign_atomically(first, count, resident);
    resident_count_ += resident ? changed : -changed;
    return changed;
}

Block Blocks::release_start() const {
    const size_t top = std::max<size_t>(frontier_, prefaulted_end_.load());
    return static_cast<Block>(round_up(top, huge_page_blocks));
}

void Blocks::release_below(Block &cursor) {
    if (cursor % huge_page_blocks == 0) {
        const size_t first = cursor - huge_page_blocks;
        const bool whole = load_relaxed(huge_[first / huge_page_blocks]) != 0 &&
                           !used_.any(first, huge_page_blocks);
        if (whole || !resident_.any(first, huge_page_blocks)) {
            discard(first, huge_page_blocks);
            cursor = static_cast<Block>(first);
            return;
        }
    }
    const size_t end = cursor;
    cursor -= release_blocks;
    for (size_t first = used_.find(false, cursor, end); first < end;) {
        const size_t next_used = used_.find(true, first, end);
        discard(first, next_used - first);
        first = used_.find(false, next_used, end);
    }
}

void Blocks::discard(size_t first, size_t count) {
    const size_t page_blocks = divide_up(os::page_bytes(), block_bytes);
    const size_t end = (first + count) / page_blocks * page_blocks;
    first = round_up(first, page_blocks);
    if (first >= end || !resident_.any(first, end - first)) {
        return;
    }
    const size_t huge_page = first / huge_page_blocks;
    store_relaxed(huge_[huge_page], 0);
    if (os::discard_pages(base() + first * block_bytes, (end - first) * block_bytes)) {
        os::discard_pages(marks_.fine_bytes_of(static_cast<Block>(first)),
                          (end - first) * Marks::bytes_per_block);
        set_resident(first, end - first, false);
        prefault_cursor_ = std::clamp<size_t>(huge_page, 1, prefault_cursor_.load());
    }
}

// A huge page that a mutator has begun to fill stays in small pages. So does the first, which
// keeps an empty heap small.
bool Blocks::prefault_next() {
    size_t page = 0;
    do {
        page = prefault_cursor_++;
        if (page >= capacity_ / huge_page_bytes) {
            return false;
        }
    } while (resident_.any(page * huge_page_blocks, huge_page_blocks));

    prefaulting_ = page;
    const Offset start = page * huge_page_bytes;
    // The marks get huge pages too, well before the allocator comes to the blocks they cover.
    constexpr size_t covered = huge_page_bytes * granule_bytes;
    if (const Offset next = start + covered / 2;
        next % covered == 0 && next + covered <= capacity_) {
        os::touch_huge_page(marks_.fine_bytes_of(block_of(next)), huge_page_bytes);
    }
    os::touch_pages(marks_.fine_bytes_of(block_of(start)), huge_page_bytes / granule_bytes);
    os::touch_huge_page(base() + start, huge_page_bytes);
    store_relaxed(huge_[page], 1);
    prefaulting_ = 0;
    set_resident(page * huge_page_blocks, huge_page_blocks, true);
    prefaulted_end_ = std::max(prefaulted_end_.load(), (page + 1) * huge_page_blocks);
    return true;
}

} // namespace tactus::gc
