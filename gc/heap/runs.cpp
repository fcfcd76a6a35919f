#include "gc/heap/runs.hpp"

#include <algorithm>
#include <span>

namespace tactus::gc {

namespace {

// A run is zeroed just before it is filled, so it should sit easily in the first-level cache.
constexpr size_t range_bytes = 2 * KiB;
constexpr size_t list_bytes = 8 * KiB; // survivors included
constexpr size_t prefetch_distance = 2 * KiB;

uint32_t cells_within(size_t bytes, size_t cell_bytes, uint32_t most) {
    return std::clamp(static_cast<uint32_t>(bytes) / static_cast<uint32_t>(cell_bytes), 1U, most);
}

size_t header_bytes_in(const Span &span) { return span.lane < first_hot_lane ? header_bytes : 0; }

// The next cells arrive in the cache while these are being filled.
void prefetch_after(const char *first, size_t bytes) {
    const char *ahead = first + std::max(bytes, prefetch_distance);
    for (size_t line = 0; line < std::min(bytes, prefetch_distance); line += cache_line_bytes) {
        __builtin_prefetch(ahead + line, 1);
    }
}

// Most cells are small, and for those a call would cost more than the stores.
void zero_cell(char *memory, size_t bytes) {
    constexpr size_t piece = granule_bytes;
    if (bytes > 4 * piece) {
        std::memset(memory, 0, bytes);
        return;
    }
    for (size_t offset = 0; offset < 4 * piece; offset += piece) {
        std::memset(memory + std::min(offset, bytes - piece), 0, piece);
    }
}

} // namespace

size_t Runs::refill(Lane lane, size_t cell_bytes, Type *owner, bool zeroes, size_t most_bytes) {
    LaneState &state = lanes_[lane];
    if (state.span == nullptr || state.span->free_cells == 0) {
        state.span = space_.take_span(lane, cell_bytes, owner, taker_);
        if (state.span == nullptr) {
            return 0;
        }
        if (!std::exchange(state.is_open, true)) {
            open_lanes_[open_count_++] = static_cast<uint16_t>(lane);
        }
    }

    Span &span = *state.span;
    const uint32_t count = span.has_survivors ? reserve_list(span, zeroes, most_bytes)
                                              : reserve_range(span, zeroes, most_bytes);
    span.free_cells -= count;
    state.sealed_cursor = nullptr;
    return count * cell_bytes;
}

bool Runs::must_mark(const Span &span) const {
    return space_.allocates_marked() &&
           space_.marks().state(span.first_block()) != BlockState::newborn;
}

uint32_t Runs::reserve_range(Span &span, bool zeroes, size_t most_bytes) {
    const bool marks = must_mark(span);
    const size_t wanted = zeroes || marks ? range_bytes : span.free_bytes();
    const uint32_t count =
        cells_within(std::min(most_bytes, wanted), span.cell_bytes, span.free_cells);
    const size_t bytes = count * span.cell_bytes;
    char *const first = space_.base() + span.cell(span.watermark);
    for (uint32_t i = marks ? count : 0; i-- > 0;) {
        space_.marks().mark_newborn(span.cell(span.watermark + i));
    }
    inlined_.cursors[span.lane] = first;
    inlined_.limits[span.lane] = first + bytes;
    os::unpoison(first - header_bytes_in(span), bytes);
    if (zeroes) {
        std::memset(first - header_bytes_in(span), 0, bytes);
    }
    if (zeroes && span.cell_bytes > cache_line_bytes) {
        prefetch_after(first, bytes); // the inline allocator does not look a whole run ahead
    }
    store_release(span.watermark, span.watermark + count);
    return count;
}

uint32_t Runs::reserve_list(Span &span, bool zeroes, size_t most_bytes) {
    const Marks marks = space_.marks();
    const size_t cell_bytes = span.cell_bytes;
    uint32_t index = span.watermark;
    while (marks.is_set(span.cell(index))) {
        ++index; // the count of free cells keeps this within the span
    }
    const Offset first = span.cell(index);
    const size_t to_block_end = block_bytes - first % block_bytes + cell_bytes - 1;
    const uint32_t passed = cells_within(std::min({most_bytes, list_bytes, to_block_end}),
                                         cell_bytes, std::min(most_listed, span.cells - index));
    const BlockBytes bytes = marks.of(block_of(first));
    __builtin_prefetch(&bytes[first] + 2 * cache_line_bytes);
    __builtin_prefetch(&bytes[first] + 3 * cache_line_bytes);

    // Which cells are free is unpredictable, so nothing here branches on it.
    char *const base = space_.base();
    char **const list = lists_[span.lane].data();
    uint32_t count = 0;
    for (Offset cell = first; cell < first + passed * cell_bytes; cell += cell_bytes) {
        list[count] = base + cell;
        count += load_relaxed(bytes[cell]) == 0 ? 1U : 0U;
    }
    list[count] = nullptr;
    inlined_.cursors[span.lane] = reinterpret_cast<char *>(list) + TACTUS_LIST_TAG;

    const size_t header = header_bytes_in(span);
    const bool poisons = os::poisons();
    for (char *cell : std::span(list, count)) {
        if (poisons) {
            os::unpoison(cell - header, cell_bytes);
        }
        if (zeroes) {
            zero_cell(cell - header, cell_bytes);
        } else {
            __builtin_prefetch(cell, 1);
        }
    }
    if (must_mark(span)) {
        marks.mark_newborn(first);
        for (const char *cell : std::span(list, count)) {
            store_relaxed(bytes[space_.offset_of(cell)], marks.newborn());
        }
    }
    prefetch_after(base + first, passed * cell_bytes);
    store_release(span.watermark, index + passed);
    return count;
}

void Runs::seal() {
    for (const Lane lane : std::span(open_lanes_).first(open_count_)) {
        if (inlined_.cursors[lane] != inlined_.limits[lane]) {
            lanes_[lane].sealed_cursor =
                std::exchange(inlined_.cursors[lane], inlined_.limits[lane]);
        }
    }
}

void Runs::give_back_each(Span &span) {
    Offset end = span.cell(span.watermark); // of the cells that were used
    while (const char *cell = take(span.lane, span.cell_bytes)) {
        end = std::min(end, space_.offset_of(cell));
        space_.marks().clear(space_.offset_of(cell));
        ++span.free_cells;
    }
    store_release(span.watermark, static_cast<uint32_t>((end - span.first_cell) / span.cell_bytes));
}

void Runs::retire(Lane lane) {
    LaneState &state = lanes_[lane];
    if (state.span != nullptr) {
        Span &span = *state.span;
        const size_t free_before = span.free_bytes();
        if (span.has_survivors || must_mark(span)) {
            give_back_each(span);
        } else {
            unseal(lane);
            const auto bytes = static_cast<size_t>(inlined_.limits[lane] - inlined_.cursors[lane]);
            const auto unused = static_cast<uint32_t>(bytes / span.cell_bytes);
            span.free_cells += unused;
            store_release(span.watermark, span.watermark - unused);
        }
        state.until_sample += state.until_sample != 0 ? span.free_bytes() - free_before : 0;
        space_.return_span(span);
    }
    state = {.until_sample = state.until_sample};
    inlined_.cursors[lane] = inlined_.limits[lane] = nullptr;
}

void Runs::retire_all() {
    for (; open_count_ != 0; --open_count_) {
        retire(open_lanes_[open_count_ - 1]);
    }
}

} // namespace tactus::gc
