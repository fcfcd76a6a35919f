#include "gc/heap/type.hpp"

#include "gc/require.hpp"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

namespace tactus::gc {

namespace {

std::vector<Slot> slots_of(const tactus_layout &layout, size_t bytes) {
    std::vector<Slot> slots;
    const auto add = [&](const size_t *offsets, size_t count, tactus_slot_kind kind) {
        require(offsets != nullptr || count == 0, "a layout has a count but no offsets");
        for (const size_t offset : std::span(offsets, count)) {
            require(offset % word_bytes == 0, "a slot's offset is not a multiple of 8");
            require(offset / word_bytes < bytes / word_bytes,
                    "a slot lies outside its object or element");
            slots.push_back({offset, kind});
        }
    };
    add(layout.plain, layout.plain_count, TACTUS_SLOT_PLAIN);
    add(layout.tagged, layout.tagged_count, TACTUS_SLOT_TAGGED);
    return slots;
}

} // namespace

Type::Type(const tactus_type_spec &spec)
    : tactus_type{}, uninitialized(spec.uninitialized), traces_only_slots(spec.traces_only_slots),
      needs_pause(spec.trace != nullptr && !spec.traces_concurrently), loader(spec.loader),
      trace(spec.trace), destroy(spec.destroy), data(spec.data),
      slots(slots_of(spec.layout, spec.size)),
      element_slots(slots_of(spec.element_layout, spec.element_size)),
      name(spec.name != nullptr ? spec.name : "(unnamed)") {
    const bool has_slots = !slots.empty() || !element_slots.empty();
    require(spec.size <= largest_limit && spec.element_size <= largest_limit,
            "a size is above the largest heap, 256 GiB");
    require(element_slots.empty() || (spec.size | spec.element_size) % word_bytes == 0,
            "an array with slots needs a size and an element size that are multiples of 8");
    require(trace == nullptr || !has_slots, "a type has either a layout or a trace callback");
    require(!spec.traces_concurrently || traces_only_slots,
            "traces_concurrently needs traces_only_slots");
    require(!uninitialized || (!has_slots && trace == nullptr && destroy == nullptr),
            "only a type without slots and callbacks can be uninitialized");

    size = spec.size;
    element_size = spec.element_size;
    cell_size = TACTUS_CELL_SIZE(size);
    // A destructor needs its span flagged, which the inline path does not do.
    if (element_size != 0 && destroy == nullptr && header_bytes + size <= TACTUS_INLINE_CELL) {
        inline_lengths = (TACTUS_INLINE_CELL - header_bytes - size) / element_size + 1;
    }

    const auto fits_mask = [](const Slot &slot) { return slot.offset / word_bytes < 64; };
    const bool has_slots_for_elements = element_size == word_bytes && element_slots.size() == 1;
    if (trace != nullptr) {
        shape = Shape::callback;
    } else if ((element_slots.empty() || has_slots_for_elements) &&
               std::all_of(slots.begin(), slots.end(), fits_mask)) {
        shape = element_slots.empty() ? Shape::simple : Shape::array;
        for (const Slot &slot : slots) {
            const uint64_t bit = uint64_t{1} << (slot.offset / word_bytes);
            slot_words |= bit;
            mirrored_slot_words |= uint64_t{1} << (63 - slot.offset / word_bytes);
            tagged_words |= slot.kind == TACTUS_SLOT_TAGGED ? bit : 0;
        }
    }
    shared_runs = is_leaf() ? leaf_lanes : 0;
}

// Each hot type ties up a block or more, which a small heap cannot afford many times over.
Types::Types(size_t capacity, size_t limit)
    : max_types_(std::min(capacity / 128, 1UZ << 24)), table_(max_types_), free_ids_(max_types_),
      spare_lanes_(std::min<size_t>(lane_count - first_hot_lane, limit / block_bytes / 8)) {}

Types::~Types() {
    for (uint32_t id = 0; id < next_id_; ++id) {
        delete table_[id];
    }
}

Type &Types::create(const tactus_type_spec &spec) {
    auto type = std::make_unique<Type>(spec);
    const std::lock_guard guard(lock_);
    require(free_id_count_ != 0 || next_id_ < max_types_, "the heap has too many types");
    type->id = free_id_count_ != 0 ? free_ids_[--free_id_count_] : next_id_++;
    if (spec.loader != nullptr) {
        type->next_in_loader = spec.loader->types;
        spec.loader->types = type.get();
        add_exclusively(unloadable_, 1);
    }
    add_exclusively(destructible_, spec.destroy != nullptr ? 1 : 0);
    Type *&entry = table_[type->id];
    entry = type.release();
    return *entry;
}

void Types::promote(Lane &run, Lane preferred) {
    const std::lock_guard guard(lock_);
    if (run != 0 || spare_lanes_ == 0) {
        return;
    }
    Lane lane = is_taken_[preferred] ? first_hot_lane : preferred;
    while (is_taken_[lane]) {
        ++lane;
    }
    is_taken_[lane] = true;
    --spare_lanes_;
    store_relaxed(run, lane);
}

void Types::add_loader(tactus_loader &loader) {
    const std::lock_guard guard(lock_);
    loader.next = loaders_;
    loaders_ = &loader;
}

std::array<Lane, 2> Types::unload_one(tactus_loader &loader) {
    const std::unique_ptr<Type> type(loader.types);
    loader.types = type->next_in_loader;
    table_[type->id] = nullptr;
    --unloadable_;
    free_ids_[free_id_count_++] = type->id;
    add_exclusively(destructible_, type->destroy != nullptr ? SIZE_MAX : 0);
    const std::array lanes{type->run, type->raw_run};
    for (const Lane lane : lanes) {
        spare_lanes_ += std::exchange(is_taken_[lane], false) ? 1U : 0U;
    }
    return lanes;
}

} // namespace tactus::gc
