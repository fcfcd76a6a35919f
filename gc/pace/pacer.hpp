// When to start a cycle, and how much of the time it should take. Arithmetic only.
//
// A cycle is a race: its work must be done before the mutators use up the room. Three sizes matter.
//   goal     where the heap should peak. A cycle starts early enough to end there.
//   ceiling  how far it may grow when a cycle runs late.
//   limit    where allocation fails.
// A late cycle first takes the share of time that the utilisation target allows, then grows the
// heap to the ceiling, and only then takes more.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace tactus::gc {

struct HeapSizes {
    size_t limit = 0;
    size_t ceiling = 0; // 0: in proportion to the live data
    size_t floor = 0;
    size_t trigger = 0; // 0: by prediction
    size_t headroom = 0;
};

// The heap at one moment. The counters never go down.
struct Load {
    uint64_t now_ns = 0;
    uint64_t quantum_ns = 0;
    size_t occupied = 0; // external bytes included, here and in `allocated`
    size_t external = 0;
    size_t committed = 0;
    uint64_t allocated = 0;
    uint64_t increment_work = 0; // marking, in Budget's units
    uint64_t background_work = 0;
    uint64_t faulting_ns = 0;    // that the background thread spent on new pages
    uint64_t finishing_work = 0; // if all that is finalizable or unloadable were to die
    bool has_background = false; // a marker thread can help now
    bool has_young_cycles = false;
    bool is_running_out = false; // of blocks, even if `occupied` leaves room
};

enum class Stage : uint8_t {
    idle,
    marking,
    finishing, // what only increments can do before memory is freed
    sweeping
};

class Pacer {
public:
    Pacer(const HeapSizes &sizes, double utilization, uint64_t now_ns);
    void configure(const HeapSizes &sizes, double utilization);

    // Keeps the rates current; call it before asking anything.
    void observe(const Load &load);

    // Bytes that may be allocated before a cycle should start: 0 means now.
    [[nodiscard]] size_t bytes_until_cycle(size_t if_freed = 0) const;
    [[nodiscard]] bool can_wait() const; // a cycle that is due would still fit under the ceiling
    [[nodiscard]] bool has_room_to_spare() const; // and pages for it

    // The share of the time that increments should take now. It is above allowed_share() only if
    // the heap would otherwise pass its ceiling.
    [[nodiscard]] double share(bool only_increments_can_work) const;
    [[nodiscard]] double allowed_share() const { return 1 - utilization_; }
    [[nodiscard]] bool is_nearly_full() const;
    [[nodiscard]] size_t ration() const; // what may then be allocated between two quanta

    [[nodiscard]] size_t goal() const;
    [[nodiscard]] size_t bytes_to_commit() const; // worth having pages for now
    [[nodiscard]] size_t bytes_to_keep() const;   // pages beyond these go back to the OS

    void begin_cycle();
    void begin_young_cycle(size_t young_bytes);
    void note_pause(uint64_t ns, bool donated); // under the stage in which it began
    void note_offer(uint64_t ns);               // time that the host was willing to give
    void note_large_allocation(size_t size);
    void enter(Stage stage);
    void end_cycle(size_t live_bytes); // a young cycle just enters the idle stage

private:
    static constexpr double unknown = std::numeric_limits<double>::infinity();

    [[nodiscard]] double cruising_share() const;
    [[nodiscard]] double expected_live() const;
    [[nodiscard]] double expected_kept() const;
    [[nodiscard]] double ceiling() const;
    [[nodiscard]] double usable_bytes() const;
    [[nodiscard]] double less_reserve(double size) const;
    [[nodiscard]] double expected_finishing_ns() const;
    [[nodiscard]] bool is_growing() const { return survival_ >= 0.5; }
    [[nodiscard]] double ready_bytes() const;
    [[nodiscard]] double with_room(double room) const;
    [[nodiscard]] double runway() const;
    [[nodiscard]] double needed_room() const;
    [[nodiscard]] double increment_speed() const;
    [[nodiscard]] double background_speed(double excused_ns = 0) const;
    [[nodiscard]] double work_done() const;
    [[nodiscard]] double needed_share(double growth, double margin, double room) const;
    void account_for_pages(const Load &before);
    void learn_slowdown();

    HeapSizes sizes_;
    double utilization_;
    Stage stage_ = Stage::idle;
    Load load_, at_start_, at_sample_;

    // Learned. The first values are cautious guesses.
    double allocation_rate_ = 0; // bytes per ns of the mutators' time
    double recent_rate_ = 0, rate_at_start_ = 0;
    std::array<double, 2> slowdowns_{1, 1}; // of that rate while marking, in the last two cycles
    double offered_share_ = 0;              // of all time
    double increment_speed_ = 0.05;         // work per ns of pause
    double background_speed_ = 0.05;
    double work_per_byte_ = 1.0 / 16;
    double survival_ = 1; // of what is allocated, the part that adds to the live data
    double live_ = 0;
    double retained_ = 0; // blocks that the live data keeps occupied
    double finishing_ns_ = 0;
    double largest_allocation_ = 0;
    double keep_ = 0;
    double page_credit_ns_ = 0;
    uint64_t last_end_ns_ = 0;

    uint64_t paused_since_sample_ns_ = 0, offered_since_sample_ns_ = 0;
    uint64_t marking_pauses_ns_ = 0, finishing_pauses_ns_ = 0;
    uint64_t allocated_at_previous_start_ = 0;
    double marking_work_ = 0;
    bool is_young_ = false;
    double young_bytes_ = 0, young_work_ = unknown; // the work is the last young cycle's
};

} // namespace tactus::gc
