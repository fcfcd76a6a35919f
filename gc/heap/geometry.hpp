// The heap's units.
//
//   block  16 KiB, the unit of the limit.
//   span   adjacent blocks cut into cells of one size, or holding one large object.
//   cell   the room for one object. In a span that types share, a header precedes each object.
//   run    a few free cells of one span, which one mutator has reserved.
//   lane   a size class or a hot type. Each has its own spans, and a run in every mutator.
//   leaf   an object that keeps no other alive.
#pragma once

#include <tactus/gc.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tactus::gc {

using Offset = size_t;  // bytes from the heap's base; no object lies at 0
using Block = uint32_t; // block 0 is never used, so 0 means none
using Lane = uint32_t;  // lane 0 is always empty

constexpr size_t KiB = 1UZ << 10;
constexpr size_t MiB = 1UZ << 20;
constexpr size_t GiB = 1UZ << 30;

constexpr size_t word_bytes = sizeof(uintptr_t);
constexpr size_t cache_line_bytes = TACTUS_CACHE_LINE;
constexpr size_t granule_bytes = TACTUS_GRANULE; // no two objects start in the same one
constexpr size_t header_bytes = TACTUS_HEADER_SIZE;
constexpr size_t block_bytes = 16 * KiB;
constexpr size_t huge_page_bytes = 2 * MiB;
constexpr size_t largest_cell = 32 * KiB;
constexpr size_t largest_hot_cell = 2 * KiB;
constexpr size_t long_span_cells = 128; // this many share the cost of a span well enough
constexpr size_t smallest_limit = 1 * MiB;
constexpr size_t largest_limit = 256 * GiB;
constexpr size_t largest_capacity = 2 * largest_limit;

constexpr size_t divide_up(size_t amount, size_t unit) { return (amount + unit - 1) / unit; }
constexpr size_t round_up(size_t amount, size_t unit) { return divide_up(amount, unit) * unit; }
constexpr Block block_of(Offset offset) { return static_cast<Block>(offset / block_bytes); }
constexpr Offset start_of(Block block) { return block * block_bytes; }

// A young cycle takes the old objects for alive, and so traces and frees only the young.
enum class CycleKind : uint8_t { full, young };

struct Header {
    uint64_t bits;
    static Header make(uint32_t type_id, size_t length) { return {length << 32 | type_id}; }
    [[nodiscard]] uint32_t type_id() const { return static_cast<uint32_t>(bits); }
    [[nodiscard]] size_t length() const { return bits >> 32; }
};

// Size classes go up by a granule to 256 bytes, then in eight steps to each doubling.
struct SizeClass {
    Lane lane;
    size_t cell_bytes;
};

constexpr SizeClass size_class(size_t bytes) {
    if (bytes <= TACTUS_INLINE_CELL) {
        const size_t granules = divide_up(bytes, granule_bytes);
        return {static_cast<Lane>(granules), granules * granule_bytes};
    }
    const auto shift = static_cast<size_t>(std::bit_width(bytes - 1)) - 4;
    const size_t steps = ((bytes - 1) >> shift) + 1; // 9 to 16
    return {static_cast<Lane>((shift - 4) * 8 + steps), steps << shift};
}

// Each class has a second lane for leaves, so that marking one need not read its header.
constexpr Lane leaf_lanes = size_class(largest_cell).lane; // added to the class's own
constexpr Lane first_hot_lane = 2 * leaf_lanes + 1;
constexpr Lane lane_count = TACTUS_RUNS;
static_assert(size_class(TACTUS_INLINE_CELL + 1).lane == size_class(TACTUS_INLINE_CELL).lane + 1);
static_assert(first_hot_lane < lane_count);

} // namespace tactus::gc
