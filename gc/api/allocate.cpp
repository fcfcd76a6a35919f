// The slow path of allocation, which is also where the collector gets its turns.
#include "gc/heap.hpp"

using namespace tactus::gc;

namespace {

// A type that has allocated this much gets blocks of its own, and sheds its headers.
constexpr size_t hot_after_bytes = 32 * KiB;

// Zeroing this much of a large object takes a few microseconds, or some tens with page faults.
constexpr size_t zeroing_step_bytes = 32 * KiB;

void *out_of_memory(Mutator &mutator, size_t bytes) {
    tactus_heap &heap = mutator.heap;
    heap.world.leave(mutator);
    {
        const CallbackScope callbacks(mutator);
        heap.reporter.raise<MM_OutOfMemoryEvent>(&mutator, heap.clock.now(), [&](auto &event) {
            event.memorySpace = reinterpret_cast<void *>(uintptr_t{1});
            event.memorySpaceString = "Metronome";
            event.requestedBytes = bytes;
        });
    }
    heap.world.enter(mutator);
    return nullptr;
}

// `take` leaves the object in mutator.newborn, where pauses keep it alive.
template <typename Take>
bool take_or_collect(Mutator &mutator, size_t bytes, Take take) {
    return take() || mutator.heap.scheduler.make_room(mutator, bytes, std::ref(take));
}

[[gnu::noinline]] void *allocate_large(Mutator &mutator, Type &type, size_t length) {
    tactus_heap &heap = mutator.heap;
    const size_t bytes = type.bytes_for(length);
    heap.scheduler.poll(mutator);
    Span *span = nullptr;
    bool zeroed = false;
    const auto take = [&] {
        span = heap.space.take_large(type, length, zeroed);
        mutator.newborn = span != nullptr ? heap.space.base() + span->first_cell : nullptr;
        return span != nullptr;
    };
    if (!take_or_collect(mutator, bytes, take)) {
        return out_of_memory(mutator, bytes);
    }

    char *object = static_cast<char *>(mutator.newborn);
    os::unpoison(object, bytes);
    const bool needs_zeroing = !zeroed && !type.uninitialized;
    heap.scheduler.pace_large(mutator, bytes, needs_zeroing);
    for (size_t done = 0; needs_zeroing && done < bytes; done += zeroing_step_bytes) {
        std::memset(object + done, 0, std::min(zeroing_step_bytes, bytes - done));
        heap.scheduler.pace(mutator);
    }
    store_relaxed(span->under_construction, false);
    mutator.newborn = nullptr;
    if (heap.sampler.is_on() && heap.sampler.draw() <= bytes) {
        heap.sampler.sample(mutator, object, type, bytes);
    }
    return object;
}

// Where an object of one type and length goes.
struct Placement {
    Type &type;
    size_t length;
    Lane lane;
    size_t cell_bytes;

    [[nodiscard]] Type *owner() const { return lane >= first_hot_lane ? &type : nullptr; }
    [[nodiscard]] bool is_raw() const { return lane == load_relaxed(type.raw_run); }
};

// A run is how long a thread can go without noticing a pause, or giving the scheduler a turn.
size_t attentive_run_bytes(const Placement &place) {
    return std::max(block_bytes, long_span_cells * place.cell_bytes);
}

size_t refill(Mutator &mutator, const Placement &place, size_t most_bytes) {
    // A stale word on a native stack may point at a reserved cell, which must then be harmless.
    const bool may_be_seen = mutator.own_stack.has_native_stack();
    const bool zeroes =
        place.owner() == nullptr || (!place.type.uninitialized && (!place.is_raw() || may_be_seen));
    const size_t bytes =
        mutator.allocator.refill(place.lane, place.cell_bytes, place.owner(), zeroes, most_bytes);
    mutator.bytes_until_pacing -= static_cast<ptrdiff_t>(bytes);
    return bytes;
}

// Null if the lane's run is used up.
[[gnu::always_inline]] inline void *take_cell(Mutator &mutator, const Placement &place) {
    char *object = mutator.allocator.take(place.lane, place.cell_bytes);
    if (object != nullptr && place.owner() == nullptr) {
        const Header header = Header::make(place.type.id, place.length);
        std::memcpy(object - header_bytes, &header, sizeof header);
        if (place.type.destroy != nullptr) {
            mutator.allocator.span(place.lane).has_destructors = true;
        }
    } else if (object != nullptr && place.is_raw()) {
        std::memset(object, 0, place.type.size);
    }
    return object;
}

[[gnu::noinline]] void *allocate_in_new_run(Mutator &mutator, Placement place) {
    tactus_heap &heap = mutator.heap;
    const bool is_stressed = heap.settings->config().stress;
    if (mutator.bytes_until_pacing <= 0 || load_relaxed(mutator.poll_requested)) {
        heap.scheduler.pace(mutator);
    }

    // A run ends before the next sample, so that the sampled object comes this way.
    size_t most_bytes = is_stressed ? 0 : heap.scheduler.ration();
    if (!heap.scheduler.is_idle() || heap.world.has_company()) {
        most_bytes = std::min(most_bytes, attentive_run_bytes(place));
    }
    size_t &until_sample = mutator.allocator.until_sample(place.lane);
    bool is_sampled = false;
    if (heap.sampler.is_on()) {
        until_sample = until_sample != 0 ? until_sample : heap.sampler.draw();
        is_sampled = until_sample <= place.cell_bytes;
        most_bytes = std::min(most_bytes, until_sample - 1);
    }

    const auto take = [&] {
        const size_t bytes = refill(mutator, place, most_bytes);
        until_sample -= std::min(until_sample, bytes);
        mutator.newborn = bytes != 0 ? take_cell(mutator, place) : nullptr;
        return bytes != 0;
    };
    if (!take_or_collect(mutator, place.type.bytes_for(place.length), take)) {
        return out_of_memory(mutator, place.type.bytes_for(place.length));
    }
    void *object = std::exchange(mutator.newborn, nullptr);
    if (is_sampled) {
        heap.sampler.sample(mutator, object, place.type, place.cell_bytes);
    }
    return object;
}

[[gnu::always_inline]] inline void *allocate_small(Mutator &mutator, const Placement &place) {
    if (void *object = take_cell(mutator, place)) {
        return object;
    }
    // Usually neither the scheduler nor the sampler wants a word.
    const bool is_quiet = mutator.bytes_until_pacing > 0 && !load_relaxed(mutator.poll_requested) &&
                          !mutator.heap.sampler.is_on();
    return is_quiet && refill(mutator, place, attentive_run_bytes(place)) != 0
               ? take_cell(mutator, place)
               : allocate_in_new_run(mutator, place);
}

// `run` is the one of the type's two that the inline caller reads.
void *allocate(Mutator &mutator, Type &type, Lane &run, size_t length) {
    if ((!mutator.is_inside || mutator.in_callback) &&
        !may_reach_safepoint(mutator, "allocating")) {
        return nullptr;
    }
    if (const Lane lane = load_relaxed(run); lane != 0) {
        return allocate_small(mutator, {type, 0, lane, type.cell_size});
    }

    length = type.element_size != 0 ? length : 0;
    size_t bytes = 0;
    if (__builtin_mul_overflow(length, type.element_size, &bytes) ||
        __builtin_add_overflow(bytes, type.size, &bytes)) {
        return out_of_memory(mutator, SIZE_MAX);
    }
    if (bytes > largest_cell - header_bytes) {
        // No collection could make room for more than the limit.
        return bytes <= mutator.heap.space.limit() ? allocate_large(mutator, type, length)
                                                   : out_of_memory(mutator, bytes);
    }

    const SizeClass shared = size_class(header_bytes + bytes);
    if (type.can_be_hot()) {
        const size_t cold_bytes = load_relaxed(type.cold_bytes) + shared.cell_bytes;
        store_relaxed(type.cold_bytes, cold_bytes % hot_after_bytes);
        if (cold_bytes >= hot_after_bytes) {
            const auto usual = static_cast<Lane>(TACTUS_USUAL_RUN(type.cell_size));
            mutator.heap.types.promote(run, &run == &type.raw_run ? usual : first_hot_lane);
        }
    }
    const auto lane = static_cast<Lane>(type.shared_runs + shared.lane);
    return allocate_small(mutator, {type, length, lane, shared.cell_bytes});
}

} // namespace

void *tactus_alloc_slow(tactus_mutator *mutator, tactus_type *type, size_t length) noexcept {
    return allocate(Mutator::from(mutator), *static_cast<Type *>(type), type->run, length);
}

void *tactus_alloc_sized_slow(tactus_mutator *thread, tactus_type *type, size_t size) noexcept {
    Mutator &mutator = Mutator::from(thread);
    if (size != type->size) {
        mutator.heap.reporter.misuse("tactus_alloc_sized was given a size that is not the type's");
        return nullptr;
    }
    return allocate(mutator, *static_cast<Type *>(type), type->raw_run, 0);
}
