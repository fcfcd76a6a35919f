#include "gc/heap/runs.hpp"

#include <algorithm>

namespace tactus::gc {

namespace {

constexpr size_t cache_line_bytes = 64;
constexpr size_t prefetch_distance = 2 * KiB;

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

    // The count of free cells keeps both searches within the span.
    Span &span = *state.span;
    const Marks &marks = space_.marks();
    uint32_t index = span.watermark;
    Offset first = span.cell(index);
    uint32_t cells = std::clamp(
        static_cast<uint32_t>(most_bytes) / static_cast<uint32_t>(cell_bytes), 1U, span.free_cells);
    if (span.has_survivors) {
        for (; marks.is_set(first); first += cell_bytes) {
            ++index;
        }
        uint32_t adjacent = 1;
        while (adjacent < cells && !marks.is_set(first + adjacent * cell_bytes)) {
            ++adjacent;
        }
        cells = adjacent;
    }
    const size_t bytes = cells * cell_bytes;

    if (space_.allocates_marked() && marks.state(span.first_block()) != BlockState::newborn) {
        for (Offset cell = first; cell < first + bytes; cell += cell_bytes) {
            marks.mark(cell);
        }
    }
    span.free_cells -= cells;
    store_release(span.watermark, index + cells);

    char *cursor = space_.base() + first;
    char *memory = owner != nullptr ? cursor : cursor - header_bytes;
    os::unpoison(memory, bytes);
    if (owner == nullptr || !owner->uninitialized) {
        std::memset(memory, 0, bytes);
    }
    // The next run arrives in the cache while this one is being filled.
    for (size_t line = 0; line < std::min(bytes, prefetch_distance); line += cache_line_bytes) {
        __builtin_prefetch(memory + std::max(bytes, prefetch_distance) + line, 1);
    }
    state.end = cursor + bytes;
    runs_[lane] = {cursor, state.end};
    return bytes;
}

void Runs::seal() {
    for (size_t i = 0; i < open_count_; ++i) {
        tactus_run &run = runs_[open_lanes_[i]];
        run.limit = run.cursor;
    }
}

void Runs::retire(Lane lane) {
    LaneState &state = lanes_[lane];
    if (state.span != nullptr) {
        Span &span = *state.span;
        const auto unused_bytes = static_cast<size_t>(state.end - runs_[lane].cursor);
        const auto unused = static_cast<uint32_t>(unused_bytes / span.cell_bytes);
        span.free_cells += unused;
        store_release(span.watermark, span.watermark - unused);
        for (size_t i = 0; space_.allocates_marked() && i < unused; ++i) {
            space_.marks().clear(span.cell(span.watermark + i));
        }
        state.until_sample += state.until_sample != 0 ? unused_bytes : 0;
        space_.return_span(span);
    }
    state.span = nullptr;
    state.end = nullptr;
    runs_[lane] = {};
}

void Runs::retire_all() {
    for (; open_count_ != 0; --open_count_) {
        const Lane lane = open_lanes_[open_count_ - 1];
        retire(lane);
        lanes_[lane].listed = false;
    }
}

} // namespace tactus::gc
