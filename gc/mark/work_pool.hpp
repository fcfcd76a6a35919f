// Marking work that is shared between threads. It has no lock, so a marker that the OS suspends
// never holds up a pause.
#pragma once

#include "gc/heap/space.hpp"

#include <atomic>
#include <span>
#include <utility>

namespace tactus::gc {

// An object to mark, or a later slice of one that is marked already.
class Item {
public:
    Item() = default;
    static Item object(Offset offset) { return Item(offset / word_bytes); }
    [[nodiscard]] Item with_slice(size_t slice) const { return Item(word() | slice << word_bits); }

    [[nodiscard]] uint64_t bits() const { return bits_; }
    [[nodiscard]] Offset offset() const { return word() * word_bytes; }
    [[nodiscard]] Offset first_offset() const { return bits_ * word_bytes; } // if slice() is 0
    [[nodiscard]] size_t slice() const { return bits_ >> word_bits; }

private:
    static constexpr unsigned word_bits = 37;
    static_assert(largest_capacity / word_bytes <= uint64_t{1} << word_bits);

    explicit Item(uint64_t bits) : bits_(bits) {}
    [[nodiscard]] uint64_t word() const { return bits_ & ((uint64_t{1} << word_bits) - 1); }

    uint64_t bits_;
};

constexpr size_t packet_items = 255;

enum class Audience : uint8_t {
    anyone,
    increments // objects with a trace callback, which must not run beside the mutators
};

struct Overflows {
    size_t packets = 0;
    size_t objects = 0;
};

class WorkPool {
public:
    WorkPool(size_t bytes, const Space &space);

    // Never fails: with no packet to spare, the objects are left grey in the mark table instead.
    void publish(std::span<const Item> items, Audience audience);

    // Copies a packet to `items` and returns its length, or 0. The taker then holds work, and calls
    // `release` when it has finished or published all that came of it.
    size_t take(Audience audience, Item *items);
    void hold() { ++outstanding_; }
    void release() { --outstanding_; }

    [[nodiscard]] bool has(Audience audience) const { return !list(audience).empty(); }
    [[nodiscard]] bool is_crowded() const { return outstanding_.load() * 2 > capacity_; }

    // No packet is waiting and no marker holds work. One counter covers both, so that work on its
    // way from one to the other is never missed.
    [[nodiscard]] bool is_drained() const { return outstanding_.load() == 0; }

    // Read this after is_drained: only a marker that holds work makes objects grey.
    [[nodiscard]] bool has_grey() const { return grey_cursor_ != 0 || any_grey_.load(); }

    // Copies the grey objects of the next block to `items`, and returns how many. Only in a pause.
    size_t take_grey(Item *items);
    static constexpr size_t most_grey_per_block = Marks::bytes_per_block;

    Overflows take_overflows();
    [[nodiscard]] size_t packets_used() const { return std::min(made_.load(), capacity_); }

private:
    struct Packet {
        uint32_t next;
        uint32_t count;
        std::array<Item, packet_items> items;
    };

    // A stack of packet numbers. The head counts its changes, so a stale pop fails.
    class List {
    public:
        [[nodiscard]] bool empty() const { return static_cast<uint32_t>(head_.load()) == 0; }
        void push(Packet *packets, uint32_t number);
        uint32_t pop(const Packet *packets);

    private:
        alignas(64) std::atomic<uint64_t> head_ = 0;
    };

    [[nodiscard]] const List &list(Audience audience) const {
        return lists_[std::to_underlying(audience)];
    }
    List &list(Audience audience) { return lists_[std::to_underlying(audience)]; }
    uint32_t spare_packet();
    void leave_grey(std::span<const Item> items);

    const Space &space_;
    size_t capacity_;
    os::Table<Packet> packets_; // numbered from 1
    os::Table<bool> block_has_grey_;
    std::array<List, 2> lists_;
    List spare_;
    std::atomic<size_t> outstanding_ = 0;
    std::atomic<size_t> made_ = 0;
    std::atomic<size_t> overflowed_packets_ = 0, overflowed_objects_ = 0;
    std::atomic<bool> any_grey_ = false;
    Block grey_cursor_ = 0;
};

} // namespace tactus::gc
