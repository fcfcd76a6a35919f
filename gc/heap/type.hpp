// Types, and the loaders that own them.
#pragma once

#include "gc/heap/geometry.hpp"
#include "gc/os/memory.hpp"
#include "gc/shared_word.hpp"

#include <array>
#include <mutex>
#include <string>
#include <vector>

namespace tactus::gc {
struct Type;
}

// A heap object, whose only slot is `owner`.
struct tactus_loader {
    void *owner;
    void (*on_unload)(void *data);
    void *data;
    tactus::gc::Type *types;
    tactus_loader *next;
};

namespace tactus::gc {

// How the marker finds an instance's references.
enum class Shape : uint8_t {
    simple, // the masks say it all
    array,  // they say it for the fixed part, and each element is one slot
    layout,
    callback,
    reference,
    ephemeron
};

struct Slot {
    size_t offset;
    tactus_slot_kind kind;
};

struct Type : tactus_type {
    explicit Type(const tactus_type_spec &spec); // throws std::invalid_argument

    [[nodiscard]] size_t bytes_for(size_t length) const { return size + length * element_size; }
    [[nodiscard]] bool is_leaf() const {
        return shape == Shape::simple && slot_words == 0 && loader == nullptr;
    }
    [[nodiscard]] bool can_be_hot() const { return element_size == 0 && size <= largest_hot_cell; }

    Shape shape = Shape::layout;
    bool uninitialized;
    bool traces_only_slots;
    bool needs_pause;                     // to be traced
    mutable bool has_long_traces = false; // a callback has reported too much to be streamed
    uint64_t slot_words = 0;              // bit n: word n is a slot
    uint64_t mirrored_slot_words = 0;     // bit 63 - n, as some CPUs find the highest bit slowly
    uint64_t tagged_words = 0;            // those of them that are tagged
    tactus_loader *loader;
    tactus_trace_fn trace;
    void (*destroy)(void *object, void *data);
    void *data;
    std::vector<Slot> slots, element_slots;
    std::string name;
    size_t cold_bytes = 0; // allocated in shared spans; racing mutators may lose some
    Type *next_in_loader = nullptr;
};

// Owns the types, and hands out their ids and lanes.
class Types {
public:
    Types(size_t capacity, size_t limit);
    Types(const Types &) = delete;
    Types &operator=(const Types &) = delete;
    ~Types();

    Type &create(const tactus_type_spec &spec); // throws
    [[nodiscard]] Type &by_id(uint32_t id) const { return *table_[id]; }
    [[nodiscard]] bool any_destructor() const { return load_relaxed(destructible_) != 0; }
    [[nodiscard]] size_t unloadable() const { return load_relaxed(unloadable_); }

    // Sets a type's `run` or `raw_run` to a lane of its own, if one is free.
    void promote(Lane &run, Lane preferred = first_hot_lane);

    void add_loader(tactus_loader &loader);
    [[nodiscard]] tactus_loader *&loaders() { return loaders_; } // only in a pause

    // Frees one of a dead loader's types, and returns the lanes that it had, or zeros.
    std::array<Lane, 2> unload_one(tactus_loader &loader);

private:
    std::mutex lock_;
    size_t max_types_;
    os::Table<Type *> table_;
    os::Table<uint32_t> free_ids_;
    size_t free_id_count_ = 0;
    uint32_t next_id_ = 0;
    std::array<bool, lane_count> is_taken_{};
    size_t spare_lanes_;
    size_t destructible_ = 0, unloadable_ = 0;
    tactus_loader *loaders_ = nullptr;
};

} // namespace tactus::gc
