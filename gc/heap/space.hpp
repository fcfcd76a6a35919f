// The object space: spans, the lists of those with free cells, and sweeping.
#pragma once

#include "gc/clock.hpp"
#include "gc/heap/blocks.hpp"
#include "gc/heap/type.hpp"

#include <cstring>
#include <mutex>

namespace tactus::gc {

// Mutators fill a span from its first cell to its last, stepping over survivors. So a cell holds
// an object exactly when it is below the watermark or its mark byte is set.
struct Span {
    Offset first_cell;
    size_t cell_bytes;
    size_t length; // of a large object's array
    uint32_t blocks;
    uint32_t cells;
    uint32_t watermark;  // written by the mutator that has taken the span
    uint32_t free_cells; // likewise; all are at or above the watermark
    uint32_t old_cells;  // as the last sweep counted them
    uint32_t sweep;      // the sweep that last saw it, or during or after which it was made
    Block next_partial;
    uint16_t lane; // 0 for a large object
    bool has_survivors;
    bool has_destructors;
    bool under_construction; // a large object that is not yet zeroed

    [[nodiscard]] Block first_block() const { return block_of(first_cell); }
    [[nodiscard]] Offset cell(size_t index) const { return first_cell + index * cell_bytes; }
    [[nodiscard]] size_t free_bytes() const { return free_cells * cell_bytes; }
};

// Between marking's start and the sweep, new objects are born marked.
enum class SpacePhase : uint8_t { idle, marking, marked, sweeping };

// What mutators swept while allocating.
struct LazySweeps {
    size_t blocks = 0;
    size_t most_at_once = 0;
    uint64_t longest_ns = 0;
};

class Space {
public:
    Space(size_t capacity, size_t limit, const Types &types, Clock &clock);

    [[nodiscard]] char *base() const { return blocks_.base(); }
    [[nodiscard]] size_t capacity() const { return blocks_.capacity(); }
    [[nodiscard]] Offset offset_of(const void *address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base());
    }
    [[nodiscard]] bool contains(const void *address) const {
        return offset_of(address) < capacity();
    }
    [[nodiscard]] const Marks &marks() const { return marks_; }
    [[nodiscard]] Blocks &blocks() { return blocks_; }
    [[nodiscard]] const Blocks &blocks() const { return blocks_; }

    // Null and foreign addresses count as marked: they never die.
    [[nodiscard]] bool is_marked(const void *object) const {
        return !contains(object) || marks_.is_marked(offset_of(object));
    }

    // Null where types share the block.
    [[nodiscard]] Type *block_type(Block block) const { return block_types_[block]; }
    [[nodiscard]] Type &type_of(Offset object) const {
        Type *type = block_type(block_of(object));
        return type != nullptr ? *type : types_.by_id(header_of(object).type_id());
    }
    [[nodiscard]] size_t length_of(Offset object) const {
        const Type *type = block_type(block_of(object));
        return type == nullptr           ? header_of(object).length()
               : type->element_size != 0 ? span_of(object)->length
                                         : 0;
    }
    [[nodiscard]] bool has_old_objects(Block block) const { return has_old_.is_set(block); }

    // A mutator's sweep may cut the span of a hot type. For those, hold the lock or be in a pause.
    [[nodiscard]] Span *span_of(Offset offset) const {
        const Block first = first_block_[block_of(offset)];
        return first != 0 ? &spans_[first] : nullptr;
    }
    [[nodiscard]] bool holds_object(const Span &span, size_t index) const {
        return index < load_acquire(span.watermark) || marks_.is_set(span.cell(index));
    }

    // The object that an arbitrary address points into, or 0. Leaves out those known to be dead.
    Offset find_object(const void *address) const;

    // These are for mutators. A null span means that the heap is full.
    Taker new_taker() { return static_cast<Taker>(1 + takers_++ % UINT8_MAX); }
    Span *take_span(Lane lane, size_t cell_bytes, Type *owner, Taker taker);
    void return_span(Span &span);
    Span *take_large(Type &type, size_t length, bool &zeroed);
    [[nodiscard]] bool allocates_marked() const {
        return phase_ == SpacePhase::marking || phase_ == SpacePhase::marked;
    }

    // These are for pauses. No mutator may hold a span when marking or sweeping begins.
    void begin_marking(CycleKind kind);
    void end_marking() { phase_ = SpacePhase::marked; }
    void begin_sweep();
    size_t sweep_next(); // returns the work done
    void end_sweep();
    void forget_lane(Lane lane);
    LazySweeps take_lazy_sweeps();

    // These are for any thread.
    [[nodiscard]] CycleKind cycle_kind() const { return kind_; }
    [[nodiscard]] bool is_swept() const { return load_relaxed(sweep_cursor_) >= sweep_end_; }
    [[nodiscard]] size_t limit() const { return load_relaxed(limit_); }
    void set_limit(size_t limit) { store_relaxed(limit_, limit); }
    [[nodiscard]] size_t used_bytes() const { return load_relaxed(used_bytes_); }
    [[nodiscard]] size_t live_bytes() const { return load_relaxed(live_bytes_); }
    [[nodiscard]] uint64_t allocated_bytes() const { return load_relaxed(allocated_bytes_); }

    // After a sweep: the old objects that it kept, and a lower bound on those that it freed.
    [[nodiscard]] size_t old_bytes() const { return old_bytes_; }
    [[nodiscard]] size_t dead_old_bytes() const { return dead_old_bytes_; }

    // What the pacer counts as taken: all blocks in use, less the free cells likely to be wanted.
    [[nodiscard]] size_t occupied_bytes() const;

    // A lane is taking the last blocks, whatever free cells the others have.
    [[nodiscard]] bool is_running_out() const { return load_relaxed(is_running_out_); }

private:
    struct LaneSpans {
        Block partial = 0;
        size_t free_bytes = 0;
        size_t taken_bytes = 0;  // since the last sweep began
        size_t demand_bytes = 0; // what it is expected to take in a cycle
    };

    [[nodiscard]] Header header_of(Offset object) const {
        Header header{};
        std::memcpy(&header, base() + object - header_bytes, sizeof header);
        return header;
    }

    Span &make_span(Lane lane, Blocks::Taken taken, size_t blocks, size_t cell_bytes, Type *owner);
    Span *make_small_span(Lane lane, size_t cell_bytes, Type *owner, size_t wanted_blocks,
                          Taker taker);
    void free_span(Span &span);
    void count_taken(size_t bytes);
    void list_partial(Span &span);
    void set_free_bytes(LaneSpans &lane, size_t bytes);
    void sweep_lazily(size_t blocks);
    bool skip_settled();
    size_t sweep_at_cursor();
    void advance_sweep(Block next);
    size_t sweep(Span &span);
    Span *cut(Span &span);
    Survivors sweep_piece(Span &span);
    Survivors count_survivors(Span &span);
    void poison_free_cells(const Span &span) const;

    const Types &types_;
    Clock &clock_;
    os::Table<uint8_t> mark_bytes_;
    os::Table<Marks::BlockMarks> block_marks_;
    Marks marks_;
    os::Table<Type *> block_types_;
    os::Table<Block> first_block_;
    os::Table<Span> spans_; // by first block
    BlockBits has_old_;     // its span has old objects
    BlockBits settled_;     // its span is full of them, so young cycles need not sweep it
    SpacePhase phase_ = SpacePhase::idle;
    CycleKind kind_ = CycleKind::full;
    Blocks blocks_;

    // Apart from what markers read, so that allocating does not keep evicting it.
    alignas(64) mutable std::mutex lock_;
    size_t limit_;
    size_t used_bytes_ = 0; // counts all of a span that a mutator has taken
    size_t wanted_free_bytes_ = 0;
    bool is_running_out_ = false;
    std::atomic<unsigned> takers_ = 0;
    uint64_t allocated_bytes_ = 0;
    size_t old_bytes_ = 0, dead_old_bytes_ = 0;
    size_t settled_bytes_ = 0;
    size_t live_bytes_ = 0; // the old bytes after the last full cycle
    uint32_t sweeps_ = 0;
    Block sweep_cursor_ = 0, sweep_end_ = 0;
    LazySweeps lazy_sweeps_;
    std::array<LaneSpans, lane_count> lanes_{};
};

} // namespace tactus::gc
