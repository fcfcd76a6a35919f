#include "gc/mark/barrier.hpp"

#include "gc/mark/sift.hpp"
#include "gc/mark/slots.hpp"

namespace tactus::gc {

namespace {

static_assert(TACTUS_BARRIER_WORDS == packet_items);

std::span<const uintptr_t> drain(tactus_barrier_log &log) {
    return {log.words, std::exchange(log.count, 0)};
}

} // namespace

void Barrier::flush() {
    for (const uintptr_t slot : drain(inlined_.written_slots)) {
        tracing_.cards.stamp(reinterpret_cast<const void *>(slot));
    }
    publish_unmarked(TACTUS_SLOT_PLAIN);
    publish_unmarked(TACTUS_SLOT_TAGGED);
}

void Barrier::publish_unmarked(tactus_slot_kind kind) {
    const Space &space = tracing_.space;
    const tactus_tagging tagging = tracing_.tagging;
    const auto base = reinterpret_cast<uintptr_t>(space.base());
    const size_t capacity = space.capacity();
    std::array<Item, packet_items> items;
    size_t count = 0;
    Offset previous = capacity; // unlinking an object logs it several times in a row
    for (const uintptr_t &word : drain(inlined_.overwritten[kind])) {
        const Offset object = reinterpret_cast<uintptr_t>(read_slot(&word, kind, tagging)) - base;
        items[count] = Item::object(object);
        count += size_t{object < capacity} & size_t{object != std::exchange(previous, object)};
    }
    const size_t unmarked = keep_unmarked(Marks(space.marks()), {items.data(), count});
    tracing_.pool.publish({items.data(), unmarked}, Audience::anyone);
}

} // namespace tactus::gc
