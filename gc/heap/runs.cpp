#include "gc/heap/runs.hpp"

#include <algorithm>

namespace tactus::gc {

namespace {

constexpr size_t cache_line_bytes = 64;

// A run is zeroed just before it is filled, so it should sit easily in the first-level cache.
constexpr size_t run_bytes = 2 * KiB;
constexpr size_t prefetch_distance = 2 * KiB;

// Among survivors runs are short, so many are found at once and their cache misses overlap.
constexpr size_t window_bytes = 4 * KiB;
constexpr uint32_t window_cells = 64;

uint32_t cells_within(size_t bytes, size_t cell_bytes, uint32_t most) {
    return std::clamp(static_cast<uint32_t>(bytes) / static_cast<uint32_t>(cell_bytes), 1U, most);
}

template <typename Visit>
void for_each_bit(uint64_t bits, Visit visit) {
    for (; bits != 0; bits &= bits - 1) {
        visit(static_cast<size_t>(std::countr_zero(bits)));
    }
}

} // namespace

size_t Runs::refill(Lane lane, size_t cell_bytes, Type *owner, size_t most_bytes) {
    LaneState &state = lanes_[lane];
    if (state.span == nullptr || state.span->free_cells == 0) {
        state.span = space_.take_span(lane, cell_bytes, owner);
        if (state.span == nullptr) {
            return 0;
        }
        if (!state.listed) {
            state.listed = true;
            open_lanes_[open_count_++] = static_cast<uint16_t>(lane);
        }
    }

    Span &span = *state.span;
    const Marks &marks = space_.marks();
    uint32_t index = span.watermark;
    uint32_t passed = 0, reserved = 0;
    if (span.has_survivors) {
        while (marks.is_set(span.cell(index))) {
            ++index; // the count of free cells keeps this within the span
        }
        const Offset first = span.cell(index);
        const auto in_block = static_cast<uint32_t>(block_bytes - 1 - first % block_bytes) /
                                  static_cast<uint32_t>(cell_bytes) +
                              1;
        passed = cells_within(std::min(most_bytes, window_bytes), cell_bytes,
                              std::min({window_cells, span.cells - index, in_block}));
        const BlockBytes bytes = marks.of(block_of(first));
        __builtin_prefetch(&bytes[first] + 2 * cache_line_bytes);
        uint64_t free = 0;
        for (uint32_t i = passed; i-- > 0;) {
            free = free * 2 + (load_relaxed(bytes[first + i * cell_bytes]) == 0 ? 1 : 0);
        }
        for (uint64_t left = free; left != 0;) {
            const auto [from, to] = take_lowest_run(left);
            prepare(span, owner, first + from * cell_bytes, to - from);
        }
        reserved = static_cast<uint32_t>(std::popcount(free));
        state.ready = free;
        state.window = state.end = space_.base() + first;
    } else {
        passed = reserved =
            cells_within(std::min(most_bytes, run_bytes), cell_bytes, span.free_cells);
        prepare(span, owner, span.cell(index), reserved);
        state.end = space_.base() + span.cell(index + reserved);
    }
    span.free_cells -= reserved;
    store_release(span.watermark, index + passed);
    char *cursor = space_.base() + span.cell(index);
    inlined_.cursors[lane] = inlined_.limits[lane] = cursor;

    // The next cells arrive in the cache while these are being filled.
    const size_t bytes = passed * cell_bytes;
    for (size_t line = 0; line < std::min(bytes, prefetch_distance); line += cache_line_bytes) {
        __builtin_prefetch(cursor + std::max(bytes, prefetch_distance) + line, 1);
    }
    return reserved * cell_bytes;
}

void Runs::prepare(const Span &span, const Type *owner, Offset first, size_t cells) const {
    const Marks &marks = space_.marks();
    const size_t bytes = cells * span.cell_bytes;
    if (space_.allocates_marked() && marks.state(span.first_block()) != BlockState::newborn) {
        for (Offset cell = first; cell < first + bytes; cell += span.cell_bytes) {
            marks.mark_newborn(cell);
        }
    }
    char *memory = space_.base() + first - (owner != nullptr ? 0 : header_bytes);
    os::unpoison(memory, bytes);
    if (owner == nullptr || !owner->uninitialized) {
        std::memset(memory, 0, bytes);
    } else {
        __builtin_prefetch(memory, 1);
    }
}

void Runs::seal() {
    for (size_t i = 0; i < open_count_; ++i) {
        inlined_.limits[open_lanes_[i]] = inlined_.cursors[open_lanes_[i]];
    }
}

void Runs::retire(Lane lane) {
    LaneState &state = lanes_[lane];
    if (state.span != nullptr) {
        Span &span = *state.span;
        const Offset next = space_.offset_of(inlined_.cursors[lane]);
        const size_t free_before = span.free_bytes();
        const auto give_back = [&](Offset cell) {
            ++span.free_cells;
            space_.marks().clear(cell);
        };
        for (Offset cell = next; cell < space_.offset_of(state.end); cell += span.cell_bytes) {
            give_back(cell);
        }
        for_each_bit(state.ready, [&](size_t i) {
            give_back(space_.offset_of(state.window) + i * span.cell_bytes);
        });
        store_release(span.watermark,
                      static_cast<uint32_t>((next - span.first_cell) / span.cell_bytes));
        state.until_sample += state.until_sample != 0 ? span.free_bytes() - free_before : 0;
        space_.return_span(span);
    }
    state.span = nullptr;
    state.end = nullptr;
    state.ready = 0;
    inlined_.cursors[lane] = inlined_.limits[lane] = nullptr;
}

void Runs::retire_all() {
    for (; open_count_ != 0; --open_count_) {
        const Lane lane = open_lanes_[open_count_ - 1];
        retire(lane);
        lanes_[lane].listed = false;
    }
}

} // namespace tactus::gc
