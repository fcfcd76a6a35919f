// Carries events from any number of threads to one, without a lock or a system call.
//
// An entry is a header word and then its bytes. A producer claims room by advancing `head_`, fills
// it, and publishes it by setting the header. The consumer zeroes what it has read, so a zero
// header always means "not yet". An entry that starts near the end runs on into spare memory in
// place of wrapping.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tactus::verbose {

class EventRing {
public:
    static constexpr size_t capacity = 512 * 1024; // about 2000 pauses
    static constexpr size_t max_entry_bytes = 128 * 1024;

    EventRing(); // throws bad_alloc
    EventRing(const EventRing &) = delete;
    EventRing &operator=(const EventRing &) = delete;
    ~EventRing();

    // Has `fill` write `bytes` bytes at an aligned address. Returns false if there is no room.
    template <class Fill>
    bool try_push(uint32_t event, size_t bytes, Fill &&fill) {
        const uint64_t size = sizeof(Header) + (bytes + 7) / 8 * 8;
        uint64_t head = head_.load(std::memory_order_relaxed);
        do {
            if (head + size > tail_.load(std::memory_order_acquire) + capacity) {
                return false;
            }
        } while (!head_.compare_exchange_weak(head, head + size, std::memory_order_relaxed));
        Header *header = header_at(head);
        fill(static_cast<void *>(header + 1));
        __atomic_store_n(header, size << 32 | event, __ATOMIC_RELEASE);

        // The consumer had these lines last. Fetched now, they are ours by the next event.
        for (uint64_t ahead = 0; ahead < size + line_bytes; ahead += line_bytes) {
            __builtin_prefetch(header_at(head + prefetch_bytes + ahead), 1);
        }
        return true;
    }

    // Passes the oldest entry's event and bytes to `use`. Returns false if it is not there yet.
    template <class Use>
    bool try_pop(Use &&use) {
        if (read_ - tail_as_published_ >= publish_bytes) {
            publish_room();
        }
        Header *header = header_at(read_);
        const Header word = __atomic_load_n(header, __ATOMIC_ACQUIRE);
        if (word == 0) {
            return false;
        }
        use(static_cast<uint32_t>(word), static_cast<const void *>(header + 1));
        std::memset(header, 0, word >> 32);
        read_ += word >> 32;
        return true;
    }

    // Lets producers have the room that was popped.
    void publish_room() {
        tail_as_published_ = read_;
        tail_.store(read_, std::memory_order_release);
    }

    // Takes the page faults that producers would otherwise take in their first lap.
    void populate();

    // Both count bytes since the ring was made. Only the consumer may ask for the second.
    [[nodiscard]] uint64_t pushed() const { return head_.load(std::memory_order_relaxed); }
    [[nodiscard]] uint64_t popped() const { return read_; }

    [[nodiscard]] size_t used() const {
        const uint64_t tail = tail_.load(std::memory_order_acquire);
        return pushed() - tail;
    }

private:
    using Header = uint64_t; // the entry's size, above its event
    static constexpr size_t line_bytes = 64;
    static constexpr size_t prefetch_bytes = 256;      // one pause's entries
    static constexpr size_t publish_bytes = 32 * 1024; // less steals the producers' line oftener

    [[nodiscard]] Header *header_at(uint64_t position) const {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): the position is in bytes
        return memory_ + position % capacity / sizeof(Header);
    }

    // All that a producer touches is on one line.
    alignas(line_bytes) Header *memory_;
    std::atomic<uint64_t> head_ = 0, tail_ = 0;

    alignas(line_bytes) uint64_t read_ = 0;
    uint64_t tail_as_published_ = 0;
};

} // namespace tactus::verbose
