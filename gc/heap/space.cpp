#include "gc/heap/space.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace tactus::gc {

namespace {

// While a sweep runs, taking a block's worth of cells first sweeps this many: a microsecond or two.
// More would be felt; fewer would need a larger reserve to allocate from until the sweep reaches
// garbage.
constexpr size_t blocks_swept_per_block_taken = 16;
constexpr size_t most_blocks_swept_lazily = 128;

constexpr size_t last_part = 64; // of the limit

// A busy lane gets long spans where there is room, so that more cells share the cost of each. One
// is a small part of what the lane takes in a cycle.
constexpr size_t long_span_bytes = 64 * KiB, demand_per_long_span = 128;

// Shared spans put their first object a granule in, behind its header, which aligns them all.
constexpr size_t padding_for(const Type *owner) { return owner != nullptr ? 0 : granule_bytes; }

constexpr size_t cells_in(size_t blocks, size_t cell_bytes, const Type *owner) {
    return (blocks * block_bytes - padding_for(owner) / 2) / cell_bytes;
}

// The fewest blocks that waste no more than an eighth.
size_t blocks_for(size_t cell_bytes, const Type *owner) {
    size_t blocks = 1;
    while (cells_in(blocks, cell_bytes, owner) * cell_bytes * 8 < blocks * block_bytes * 7) {
        ++blocks;
    }
    return blocks;
}

} // namespace

Space::Space(size_t capacity, size_t limit, const Types &types, Clock &clock)
    : types_(types), clock_(clock), mark_bytes_(Marks::table_bytes(capacity), huge_page_bytes),
      block_marks_(capacity / block_bytes),
      marks_(capacity, mark_bytes_.data(), block_marks_.data()),
      block_types_(capacity / block_bytes), first_block_(capacity / block_bytes),
      spans_(capacity / block_bytes), has_old_(capacity), settled_(capacity),
      blocks_(capacity, marks_), limit_(limit) {}

size_t Space::occupied_bytes() const {
    const size_t in_use = blocks_.in_use_bytes();
    return in_use - std::min(in_use, load_relaxed(wanted_free_bytes_));
}

Offset Space::find_object(const void *address) const {
    if (!contains(address)) {
        return 0;
    }
    const Offset offset = offset_of(address);
    const std::lock_guard guard(lock_);
    const Span *span = span_of(offset);
    if (span == nullptr || offset < span->first_cell || load_relaxed(span->under_construction)) {
        return 0;
    }
    const size_t index = (offset - span->first_cell) / span->cell_bytes;
    if (index >= span->cells || !holds_object(*span, index)) {
        return 0;
    }
    const bool judged =
        phase_ == SpacePhase::marked || (phase_ == SpacePhase::sweeping && span->sweep != sweeps_);
    return !judged || marks_.is_marked(span->cell(index)) ? span->cell(index) : 0;
}

Span *Space::take_span(Lane lane, size_t cell_bytes, Type *owner, Taker taker) {
    const std::lock_guard guard(lock_);
    LaneSpans &spans = lanes_[lane];
    const size_t wanted_bytes = std::min(std::max(long_span_cells * cell_bytes, long_span_bytes),
                                         spans.demand_bytes / demand_per_long_span);
    const size_t wanted_blocks =
        owner != nullptr ? std::max<size_t>(wanted_bytes / block_bytes, 1) : 1;
    const size_t expected_bytes =
        std::min(spans.partial != 0 ? spans_[spans.partial].free_bytes() : SIZE_MAX,
                 wanted_blocks * block_bytes);
    sweep_lazily(divide_up(expected_bytes * blocks_swept_per_block_taken, block_bytes));
    Span *span = nullptr;
    if (spans.partial != 0) {
        span = &spans_[spans.partial];
        spans.partial = span->next_partial;
        __builtin_prefetch(&spans_[spans.partial]);
        __builtin_prefetch(marks_.bytes_of(spans.partial));
        set_free_bytes(spans, spans.free_bytes - span->free_bytes());
    } else {
        span = make_small_span(lane, cell_bytes, owner, wanted_blocks, taker);
        if (span == nullptr) {
            return nullptr;
        }
    }
    spans.taken_bytes += span->free_bytes();
    count_taken(span->free_bytes());
    return span;
}

void Space::return_span(Span &span) {
    const std::lock_guard guard(lock_);
    count_taken(-span.free_bytes());
    lanes_[span.lane].taken_bytes -= span.free_bytes();
    list_partial(span);
}

Span *Space::take_large(Type &type, size_t length, bool &zeroed) {
    const size_t blocks = divide_up(type.bytes_for(length), block_bytes);
    const std::lock_guard guard(lock_);
    sweep_lazily(std::min(blocks * blocks_swept_per_block_taken, most_blocks_swept_lazily));
    const Blocks::Taken taken = blocks_.take(blocks, limit());
    if (taken.first == 0) {
        return nullptr;
    }
    zeroed = taken.zeroed;
    Span &span = make_span(0, taken, blocks, blocks * block_bytes, &type);
    span.length = length;
    span.cells = span.watermark = 1;
    span.under_construction = true;
    count_taken(span.cell_bytes);
    return &span;
}

Span *Space::make_small_span(Lane lane, size_t cell_bytes, Type *owner, size_t wanted_blocks,
                             Taker taker) {
    size_t blocks = blocks_for(cell_bytes, owner);
    const Blocks::Taken taken = blocks_.take(blocks, limit(), taker);
    const Block first = taken.first;
    if (first == 0) {
        return nullptr;
    }
    if (wanted_blocks > blocks) {
        blocks += blocks_.take_adjacent(first + static_cast<Block>(blocks), wanted_blocks - blocks,
                                        limit());
    }
    Span &span = make_span(lane, taken, blocks, cell_bytes, owner);
    span.first_cell += padding_for(owner);
    span.cells = span.free_cells = static_cast<uint32_t>(cells_in(blocks, cell_bytes, owner));
    return &span;
}

Span &Space::make_span(Lane lane, Blocks::Taken taken, size_t blocks, size_t cell_bytes,
                       Type *owner) {
    const Block first = taken.first;
    store_relaxed(is_running_out_, blocks_.in_use_bytes() > limit() - limit() / last_part);
    const bool has_only_leaves = owner != nullptr ? owner->is_leaf() : lane > leaf_lanes;
    // Only blocks where an object can start need a type and a state.
    const size_t with_starts = lane == 0 ? 1 : blocks;
    for (Block block = first; block < first + with_starts; ++block) {
        block_types_[block] = owner;
        marks_.format(block, cell_bytes, has_only_leaves, owner == nullptr,
                      allocates_marked() ? BlockState::newborn : BlockState::untouched);
        if (taken.has_new_pages) {
            marks_.fault_in(block);
        }
    }
    std::fill_n(&first_block_[first], blocks, first);
    Span &span = spans_[first];
    span = {};
    span.first_cell = start_of(first);
    span.cell_bytes = cell_bytes;
    span.lane = static_cast<uint16_t>(lane);
    span.blocks = static_cast<uint32_t>(blocks);
    span.sweep = sweeps_;
    span.has_destructors = owner != nullptr && owner->destroy != nullptr;
    return span;
}

void Space::free_span(Span &span) {
    os::poison(base() + start_of(span.first_block()), span.blocks * block_bytes);
    std::fill_n(&first_block_[span.first_block()], span.blocks, 0);
    blocks_.give(span.first_block(), span.blocks);
}

void Space::count_taken(size_t bytes) {
    add_exclusively(used_bytes_, bytes);
    add_exclusively(allocated_bytes_, bytes);
}

void Space::list_partial(Span &span) {
    if (span.free_cells != 0) {
        LaneSpans &lane = lanes_[span.lane];
        span.next_partial = lane.partial;
        lane.partial = span.first_block();
        set_free_bytes(lane, lane.free_bytes + span.free_bytes());
    }
}

void Space::set_free_bytes(LaneSpans &lane, size_t bytes) {
    add_exclusively(wanted_free_bytes_, std::min(bytes, lane.demand_bytes) -
                                            std::min(lane.free_bytes, lane.demand_bytes));
    lane.free_bytes = bytes;
}

void Space::forget_lane(Lane lane) {
    set_free_bytes(lanes_[lane], 0);
    lanes_[lane] = {};
}

void Space::begin_marking(CycleKind kind) {
    assert(phase_ == SpacePhase::idle);
    if (kind == CycleKind::full) {
        marks_.begin_full_cycle();
    }
    kind_ = kind;
    phase_ = SpacePhase::marking;
}

} // namespace tactus::gc
