#include "gc/mark/work_pool.hpp"

#include <algorithm>

namespace tactus::gc {

namespace {

uint64_t next_head(uint64_t head, uint32_t number) { return ((head >> 32) + 1) << 32 | number; }

} // namespace

void WorkPool::List::push(Packet *packets, uint32_t number) {
    uint64_t head = head_.load();
    do {
        store_relaxed(packets[number].next, static_cast<uint32_t>(head));
    } while (!head_.compare_exchange_weak(head, next_head(head, number)));
}

uint32_t WorkPool::List::pop(const Packet *packets) {
    for (uint64_t head = head_.load();;) {
        const auto number = static_cast<uint32_t>(head);
        if (number == 0 || head_.compare_exchange_weak(
                               head, next_head(head, load_relaxed(packets[number].next)))) {
            return number;
        }
    }
}

WorkPool::WorkPool(size_t bytes, const Space &space)
    : space_(space), capacity_(std::max<size_t>(bytes / sizeof(Packet), 2)),
      packets_(capacity_ + 1), block_has_grey_(space.capacity() / block_bytes) {}

uint32_t WorkPool::spare_packet() {
    if (const uint32_t number = spare_.pop(packets_.data()); number != 0) {
        return number;
    }
    const size_t number = ++made_;
    return number <= capacity_ ? static_cast<uint32_t>(number) : 0;
}

void WorkPool::publish(std::span<const Item> items, Audience audience) {
    while (!items.empty()) {
        const auto part = items.first(std::min(items.size(), packet_items));
        items = items.subspan(part.size());
        const uint32_t number = spare_packet();
        if (number == 0) {
            leave_grey(part);
            continue;
        }
        packets_[number].count = static_cast<uint32_t>(part.size());
        std::copy(part.begin(), part.end(), packets_[number].items.begin());
        hold();
        list(audience).push(packets_.data(), number);
    }
}

size_t WorkPool::take(Audience audience, Item *items) {
    const uint32_t number = list(audience).pop(packets_.data());
    if (number == 0) {
        return 0;
    }
    const size_t count = packets_[number].count;
    std::copy_n(packets_[number].items.begin(), count, items);
    spare_.push(packets_.data(), number);
    return count;
}

// A half-traced object starts again from its first slice.
void WorkPool::leave_grey(std::span<const Item> items) {
    for (const Item item : items) {
        if (item.slice() != 0 || !space_.marks().is_marked(item.offset())) {
            space_.marks().set(item.offset(), Marks::grey);
            store_release(block_has_grey_[block_of(item.offset())], true);
        }
    }
    any_grey_ = true;
    ++overflowed_packets_;
    overflowed_objects_ += items.size();
}

size_t WorkPool::take_grey(Item *items) {
    if (grey_cursor_ == 0) {
        any_grey_ = false;
        grey_cursor_ = space_.blocks().frontier();
    }
    const Block block = --grey_cursor_;
    if (!load_relaxed(block_has_grey_[block]) ||
        !std::atomic_ref(block_has_grey_[block]).exchange(false)) {
        return 0;
    }
    size_t count = 0;
    const Span &span = *space_.span_of(start_of(block));
    for (size_t index = 0; index < span.cells; ++index) {
        const Offset cell = span.cell(index);
        if (block_of(cell) == block && load_relaxed(space_.marks().byte(cell)) == Marks::grey) {
            items[count++] = Item::object(cell);
        }
    }
    return count;
}

Overflows WorkPool::take_overflows() {
    return {overflowed_packets_.exchange(0), overflowed_objects_.exchange(0)};
}

} // namespace tactus::gc
