// Sweeping: turning the marks of a finished cycle into free cells and free blocks.
#include "gc/heap/space.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace tactus::gc {

namespace {

constexpr Block sweep_lookahead = 24, most_blocks_skipped = 1024;
constexpr size_t survivors_per_work = 64;

} // namespace

void Space::begin_sweep() {
    for (Lane lane = 0; lane < lane_count; ++lane) {
        const size_t demand = std::max(2 * lanes_[lane].taken_bytes, lanes_[lane].demand_bytes / 2);
        forget_lane(lane);
        lanes_[lane].demand_bytes = demand;
    }
    phase_ = SpacePhase::sweeping;
    settled_bytes_ = kind_ == CycleKind::young ? settled_bytes_ : 0;
    old_bytes_ = settled_bytes_;
    dead_old_bytes_ = 0;
    store_relaxed(is_running_out_, false);
    ++sweeps_;
    store_relaxed(sweep_cursor_, 1);
    sweep_end_ = blocks_.frontier();
}

void Space::end_sweep() {
    assert(is_swept());
    phase_ = SpacePhase::idle;
    store_relaxed(is_running_out_, false);
    if (kind_ == CycleKind::full) {
        store_relaxed(live_bytes_, old_bytes_);
    }
}

void Space::sweep_lazily(size_t blocks) {
    if (is_swept()) {
        return;
    }
    const uint64_t start = clock_.now();
    size_t swept = 0;
    while (swept < blocks && !is_swept()) {
        if (const Block from = sweep_cursor_; skip_settled()) {
            ++swept;
        } else {
            sweep_at_cursor();
            swept += sweep_cursor_ - from;
        }
    }
    lazy_sweeps_.blocks += swept;
    lazy_sweeps_.most_at_once = std::max(lazy_sweeps_.most_at_once, swept);
    lazy_sweeps_.longest_ns = std::max(lazy_sweeps_.longest_ns, clock_.now() - start);
}

LazySweeps Space::take_lazy_sweeps() { return std::exchange(lazy_sweeps_, {}); }

// The marks are often in another core's cache.
void Space::advance_sweep(Block next) {
    const Block end = std::min(next + sweep_lookahead, sweep_end_);
    for (Block block = std::max(sweep_cursor_ + sweep_lookahead, next); block < end; ++block) {
        if (marks_.state(block) == BlockState::touched) {
            marks_.prefetch(block);
        }
        if (first_block_[block] == block) {
            __builtin_prefetch(&spans_[block], 1);
        }
    }
    store_relaxed(sweep_cursor_, next);
}

size_t Space::sweep_next() { return skip_settled() ? 2 : sweep_at_cursor(); }

bool Space::skip_settled() {
    if (kind_ != CycleKind::young || !settled_.is_set(sweep_cursor_)) {
        return false;
    }
    const size_t end = std::min(sweep_cursor_ + most_blocks_skipped, sweep_end_);
    advance_sweep(static_cast<Block>(settled_.find(false, sweep_cursor_, end)));
    return true;
}

size_t Space::sweep_at_cursor() {
    Span *span = span_of(start_of(sweep_cursor_));
    advance_sweep(span != nullptr ? span->first_block() + span->blocks : sweep_cursor_ + 1);
    return span != nullptr && span->sweep != sweeps_ ? sweep(*span) : 1;
}

size_t Space::sweep(Span &span) {
    span.sweep = sweeps_;
    const uint32_t objects = span.cells - span.free_cells;
    if (kind_ == CycleKind::young && objects != 0 && objects == span.old_cells) {
        old_bytes_ += objects * span.cell_bytes;
        list_partial(span);
        return 2;
    }

    const Span whole = span;
    Survivors survivors;
    for (Span *piece = &span; piece != nullptr;) {
        Span *rest = cut(*piece);
        survivors += sweep_piece(*piece);
        piece = rest;
    }
    assert(survivors.all() <= objects);
    add_exclusively(used_bytes_, -((objects - survivors.all()) * whole.cell_bytes));
    old_bytes_ += survivors.old * whole.cell_bytes;
    dead_old_bytes_ +=
        (whole.old_cells - std::min<size_t>(whole.old_cells, survivors.old)) * whole.cell_bytes;
    return 8 + whole.blocks + survivors.all() / survivors_per_work;
}

// A few survivors must not hold all of a long span. So it is cut where touched blocks meet
// untouched ones, and loses the dead cell that lies across. Returns the rest, or null.
Span *Space::cut(Span &span) {
    const Block first = span.first_block(), end = first + span.blocks;
    if (span.lane < first_hot_lane) {
        return nullptr;
    }
    for (Block block = first + 1; block < end; ++block) {
        if (marks_.state(block) == marks_.state(first)) {
            continue;
        }
        const size_t bytes = start_of(block) - span.first_cell;
        const size_t before = bytes / span.cell_bytes, skipped = divide_up(bytes, span.cell_bytes);
        if (before != skipped && marks_.is_marked(span.cell(before))) {
            continue;
        }
        Span &rest = spans_[block] = span;
        rest.first_cell = span.cell(skipped);
        rest.cells -= static_cast<uint32_t>(skipped);
        rest.blocks = end - block;
        std::fill_n(&first_block_[block], rest.blocks, block);
        span.cells = static_cast<uint32_t>(before);
        span.blocks -= rest.blocks;
        return &rest;
    }
    return nullptr;
}

Survivors Space::sweep_piece(Span &span) {
    const Survivors survivors = count_survivors(span);
    span.old_cells = static_cast<uint32_t>(survivors.old);
    span.free_cells = span.cells - static_cast<uint32_t>(survivors.all());
    const bool is_settled = survivors.old == span.cells;
    has_old_.assign(span.first_block(), span.blocks, survivors.old != 0);
    settled_.assign(span.first_block(), span.blocks, is_settled);
    settled_bytes_ += is_settled ? span.cells * span.cell_bytes : 0;
    if (survivors.all() == 0) {
        free_span(span);
    } else {
        if (os::poisons()) {
            poison_free_cells(span);
        }
        list_partial(span);
    }
    return survivors;
}

// Also leaves the marks and the watermark saying which cells hold objects.
Survivors Space::count_survivors(Span &span) {
    const Block first = span.first_block();
    const Block last = block_of(span.cell(span.cells - 1));
    if (marks_.state(first) == BlockState::newborn) {
        for (Block block = first; block <= last; ++block) {
            marks_.set_state(block, BlockState::untouched);
        }
        return {.young = span.watermark};
    }
    span.watermark = 0;
    return marks_.keep_marked(first, last, std::exchange(span.has_survivors, true));
}

void Space::poison_free_cells(const Span &span) const {
    const size_t header = block_type(span.first_block()) != nullptr ? 0 : header_bytes;
    for (size_t index = 0; index < span.cells; ++index) {
        if (!holds_object(span, index)) {
            os::poison(base() + span.cell(index) - header, span.cell_bytes);
        }
    }
}

} // namespace tactus::gc
