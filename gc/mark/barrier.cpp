#include "gc/mark/barrier.hpp"

#include "gc/mark/slots.hpp"

namespace tactus::gc {

namespace {

static_assert(TACTUS_BARRIER_WORDS == packet_items);

std::span<const uintptr_t> drain(tactus_barrier_log &log) {
    return {log.words, std::exchange(log.count, 0)};
}

} // namespace

void Barrier::flush() {
    tracing_.cards.stamp_each(drain(inlined_.written_slots));
    publish_unmarked(TACTUS_SLOT_PLAIN);
    publish_unmarked(TACTUS_SLOT_TAGGED);
}

void Barrier::publish_unmarked(tactus_slot_kind kind) {
    const Space &space = tracing_.space;
    const Marks marks = space.marks();
    std::array<Item, packet_items> items;
    size_t in_heap = 0, unmarked = 0;
    for (const uintptr_t &word : drain(inlined_.overwritten[kind])) {
        if (const void *reference = read_slot(&word, kind, tracing_.tagging);
            space.contains(reference)) {
            items[in_heap++] = Item::object(space.offset_of(reference));
            __builtin_prefetch(&marks.byte(space.offset_of(reference)));
        }
    }
    for (const Item item : std::span(items).first(in_heap)) {
        items[unmarked] = item;
        unmarked += marks.is_marked(item.first_offset()) ? 0U : 1U;
    }
    tracing_.pool.publish({items.data(), unmarked}, Audience::anyone);
}

} // namespace tactus::gc
