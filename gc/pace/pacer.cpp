#include "gc/pace/pacer.hpp"

#include <algorithm>

namespace tactus::gc {

namespace {

constexpr double mebibyte = 1 << 20;

// More room means fewer cycles. With the mark table, the ceiling stays under 3 times the live data.
constexpr double goal_per_live = 2.3, least_goal_room = 4 * mebibyte;
constexpr double ceiling_per_live = 2.4, least_ceiling_room = 32 * mebibyte;

// Kept back for allocation until the sweep has freed something.
constexpr double reserve = 1.0 / 32;

// Of the allowed share, what a cycle plans to use: the OS takes some of every window too. With no
// marker to help, a slower cycle costs too much: time under the barrier, and garbage that survives.
constexpr double cruising = 0.7, cruising_alone = 0.97;

// Of the room above the live data, the most that one cycle may allocate.
constexpr double most_of_spare = 0.6;

// Until the heap is all but full, the mutators get some time between quanta.
constexpr double most_share = 0.97;

// How much later than predicted a cycle may end without passing the goal.
constexpr double prediction_margin = 1.3;
constexpr double least_slowdown = 0.65; // that a plan counts on

// A running cycle reacts to the recent rate. Planning uses one that rises as fast but fades slowly.
constexpr double sample_ns = 0.5e6, recent_ns = 2e6, fading_ns = 100e6;

// New pages are worth this much of the time that marking takes. Those that were needed anyway leave
// only a small debt.
constexpr double faulting_per_marking = 1.5, most_page_debt_ns = 3e6;
constexpr double own_faulting_ns_per_byte = 0.5; // a mutator's faults are not timed

// Of the retained bytes, the room that cycles get even while there are no pages for it.
constexpr double least_room = 1.0 / 8, most_unready_room = 1.0 / 4;

// Pages above the goal are kept for about this long.
constexpr double keeping_ns = 20e9;

// Within a cycle, what earlier ones taught counts as much as this much new evidence.
constexpr double increment_prior_ns = 0.5e6, background_prior_ns = 3e6;

double real(uint64_t amount) { return static_cast<double>(amount); }
size_t bytes(double amount) { return static_cast<size_t>(std::max(amount, 0.0)); }

} // namespace

Pacer::Pacer(const HeapSizes &sizes, double utilization, uint64_t now_ns)
    : sizes_(sizes), utilization_(utilization) {
    load_.now_ns = at_sample_.now_ns = now_ns;
}

void Pacer::configure(const HeapSizes &sizes, double utilization) {
    sizes_ = sizes;
    utilization_ = utilization;
}

void Pacer::observe(const Load &load) {
    const Load before = load_;
    load_ = load;
    load_.now_ns = std::max(load.now_ns, before.now_ns);
    // The count includes spans that mutators have taken, and falls when they give them back.
    load_.allocated = std::max(load.allocated, before.allocated);

    account_for_pages(before);

    const double elapsed = real(load_.now_ns - at_sample_.now_ns);
    const double running = elapsed - real(paused_since_sample_ns_);
    const double allocated = real(load_.allocated - at_sample_.allocated);
    if (running >= sample_ns || (running > 0 && allocation_rate_ == 0)) {
        const double weight = elapsed / (elapsed + fading_ns);
        const double rate = allocated / running;
        recent_rate_ +=
            (rate - recent_rate_) * (recent_rate_ == 0 ? 1 : running / (running + recent_ns));
        allocation_rate_ =
            std::max(recent_rate_, allocation_rate_ + (rate - allocation_rate_) * weight);
        offered_share_ += (real(offered_since_sample_ns_) / elapsed - offered_share_) * weight;
        at_sample_ = load_;
        paused_since_sample_ns_ = offered_since_sample_ns_ = 0;
    }
}

// A page can cost as much as many of the cycles that it would save. So beyond what cycles need, the
// heap grows only as fast as the time spent marking pays for.
void Pacer::account_for_pages(const Load &before) {
    const double marking_ns = stage_ == Stage::marking ? real(load_.now_ns - before.now_ns) : 0;
    const double growth = std::max(real(load_.committed) - real(before.committed), 0.0);
    page_credit_ns_ += load_.has_background ? marking_ns * faulting_per_marking -
                                                  real(load_.faulting_ns - before.faulting_ns)
                                            : marking_ns * cruising_share() * faulting_per_marking -
                                                  growth * own_faulting_ns_per_byte;
    page_credit_ns_ = std::max(page_credit_ns_, -most_page_debt_ns);
}

double Pacer::cruising_share() const {
    return allowed_share() * (load_.has_background ? cruising : cruising_alone);
}

double Pacer::work_done() const {
    return real(load_.increment_work - at_start_.increment_work + load_.background_work -
                at_start_.background_work);
}

double Pacer::increment_speed() const {
    if (stage_ != Stage::marking) {
        return increment_speed_;
    }
    return (real(load_.increment_work - at_start_.increment_work) +
            increment_speed_ * increment_prior_ns) /
           (real(marking_pauses_ns_) + increment_prior_ns);
}

double Pacer::background_speed(double excused_ns) const {
    if (stage_ != Stage::marking) {
        return background_speed_;
    }
    return (real(load_.background_work - at_start_.background_work) +
            background_speed_ * background_prior_ns) /
           (std::max(real(load_.now_ns - at_start_.now_ns) - excused_ns, 0.0) +
            background_prior_ns);
}

// What this cycle will find, or a cycle started now would.
double Pacer::expected_live() const {
    const Load &start = stage_ == Stage::idle ? load_ : at_start_;
    const double growth = survival_ * real(start.allocated - allocated_at_previous_start_);
    const double found = stage_ == Stage::marking ? work_done() / work_per_byte_ : 0;
    return std::min(std::max(live_ + growth, found), std::max(live_, real(start.occupied)));
}

// What this cycle will leave of what was occupied when it began. A young one that is taking long
// will free little, and then a full one must follow.
double Pacer::expected_kept() const {
    const double after_full = std::max(retained_, live_);
    if (!is_young_) {
        return after_full;
    }
    const double promoted = std::max(young_work_, 2 * work_done()) / work_per_byte_;
    const double freed = std::max(young_bytes_ - promoted, 0.0);
    return std::max(real(at_start_.occupied) - freed, after_full);
}

double Pacer::ceiling() const {
    const double live = stage_ == Stage::idle ? live_ : expected_live();
    const double proportional = std::max(live * ceiling_per_live, live + least_ceiling_room);
    const double chosen =
        sizes_.ceiling != 0 ? real(sizes_.ceiling + load_.external) : proportional;
    const double needed = std::max(retained_, live) * 1.25 + least_goal_room;
    const double wanted = std::max({chosen, needed, real(sizes_.floor), 2 * real(sizes_.trigger)});
    return std::min(wanted, real(sizes_.limit + load_.external));
}

// Large objects arrive all at once, so the reserve has room for a couple.
double Pacer::less_reserve(double size) const {
    return size - std::clamp(2 * largest_allocation_, size * reserve, size / 8);
}

bool Pacer::is_nearly_full() const {
    return load_.is_running_out ||
           real(load_.occupied - load_.external) > real(sizes_.limit) * (1 - reserve);
}

// Half of the reserve then lasts for two cycles, even if all of the heap is alive.
size_t Pacer::ration() const {
    const double traced = real(load_.quantum_ns) * increment_speed() / work_per_byte_;
    return bytes(traced * reserve / 4);
}

// Only a cycle shows whether objects with finalizers or loaders have died, and then it is too late
// to make room for the work.
double Pacer::expected_finishing_ns() const {
    return std::max(finishing_ns_, real(load_.finishing_work) / increment_speed_);
}

// After a shrink, pages that have not gone back yet cost nothing to use.
double Pacer::usable_bytes() const {
    return std::max(ceiling(), real(std::min(load_.committed, sizes_.limit) + load_.external));
}

// How far the heap may fill for now. An early cycle costs the mutators less than page faults of
// their own would, unless it is long and will free little.
double Pacer::ready_bytes() const {
    if (is_growing() && runway() >= retained_ * least_room) {
        return ceiling();
    }
    const double committed = real(load_.committed + load_.external);
    const double room = load_.has_background ? std::min(2 * runway(), retained_ * most_unready_room)
                                             : needed_room();
    const double earned =
        load_.has_background ? 0 : std::max(page_credit_ns_, 0.0) / own_faulting_ns_per_byte;
    return std::max({committed + earned, with_room(room), 3 * least_goal_room, real(sizes_.floor)});
}

double Pacer::with_room(double room) const {
    return retained_ + std::max(room, retained_ * least_room);
}

// The bytes that would be allocated during a cycle that keeps to its plan.
double Pacer::runway() const {
    const double share = cruising_share();
    const double alone = (share + offered_share_) / (1 - share);
    const double helped = background_speed_ + offered_share_ * increment_speed_;
    const double marking_speed =
        std::max(alone * increment_speed_, load_.has_background ? helped : 0);
    // Nothing is allocated during the first increment, which is all that a small heap needs.
    const double work =
        expected_live() * work_per_byte_ - real(load_.quantum_ns) * increment_speed_;
    const double ns = std::max(work, 0.0) / marking_speed + expected_finishing_ns() / alone;
    return ns * allocation_rate_ * prediction_margin;
}

// The runway is needed once for the cycle, once to let the collector rest, and once for what the
// last cycle allocated. Between young cycles, a nursery takes the place of the last two.
double Pacer::needed_room() const { return (load_.has_young_cycles ? 1.3 : 3) * runway(); }

size_t Pacer::goal() const {
    const double plain = std::max({live_ * goal_per_live, retained_ + least_goal_room,
                                   real(sizes_.floor), real(sizes_.trigger)});
    // Growing data is better met by cycles that keep the estimates fresh.
    const double roomy = retained_ + needed_room() * (1 - survival_);
    return bytes(std::min(std::max(plain, roomy), ceiling()));
}

size_t Pacer::bytes_until_cycle(size_t if_freed) const {
    const double occupied = real(load_.occupied) - real(if_freed);
    if (sizes_.trigger != 0) {
        return bytes(std::max(real(sizes_.trigger), retained_ + real(sizes_.headroom)) - occupied);
    }
    // However slow the mutators have been, they may speed up. However fast, a cycle that starts
    // with no garbage to find is wasted.
    const double end = less_reserve(std::min(real(goal()), ready_bytes()));
    const double room = std::max(end - retained_, 0.0);
    const double needed = runway() * std::max(slowdowns_[0], slowdowns_[1]);
    return bytes(end - std::clamp(needed, room / 8, room * 3 / 4) - occupied);
}

bool Pacer::can_wait() const {
    return real(load_.occupied) + runway() < less_reserve(usable_bytes()) * (1 - 3 * reserve);
}

bool Pacer::has_room_to_spare() const { return can_wait() && ready_bytes() >= 0.9 * real(goal()); }

size_t Pacer::bytes_to_commit() const {
    const double occupied = real(load_.occupied);
    double wanted = real(goal());
    if (occupied > wanted) {
        wanted = std::min(occupied * 1.25, ceiling());
    } else if (page_credit_ns_ <= 0 && !is_growing() && sizes_.trigger == 0) {
        wanted = std::min(wanted, with_room(needed_room()));
    }
    return bytes(std::min(wanted, 3 * occupied) - real(load_.external));
}

size_t Pacer::bytes_to_keep() const { return bytes(keep_ - real(load_.external)); }

// With pauses taking a share g, the room lasts lasting / (1 - g), and in that time the work gets
// g + help of each nanosecond. Solve for the g at which it just gets done.
double Pacer::needed_share(double growth, double margin, double room) const {
    double remaining_ns = 0;
    double help = offered_share_;
    if (stage_ == Stage::marking) {
        const double all_young = young_bytes_ * work_per_byte_;
        const double expected = is_young_
                                    ? std::min(young_work_, all_young) + growth * all_young / 8
                                    : (live_ + growth * (expected_live() - live_)) * work_per_byte_;
        const double left = expected - work_done();
        remaining_ns = (std::max(left, -left / 2) + expected / 32) / increment_speed();
        help += load_.has_background ? background_speed() / increment_speed() : 0;
        // Should all of the heap prove live, the most share must still be enough.
        const double at_worst =
            (is_young_ ? all_young : real(at_start_.occupied) * work_per_byte_) - work_done();
        const double at_worst_ns =
            std::max(at_worst - std::max(left, 0.0), 0.0) / increment_speed();
        room -= std::min(room / 2, at_worst_ns * (1 - most_share) * recent_rate_);
        room -= std::min(room / 2, expected_finishing_ns() / allowed_share() * recent_rate_);
    } else {
        const double done = real(finishing_pauses_ns_);
        remaining_ns = std::max(expected_finishing_ns() - done, done / 2);
    }
    if (room <= 0) {
        return most_share;
    }
    remaining_ns *= margin;
    const double lasting_ns = room / std::max(recent_rate_, 1e-9);
    return std::clamp((remaining_ns - help * lasting_ns) / (remaining_ns + lasting_ns), 0.0,
                      most_share);
}

double Pacer::share(bool only_increments_can_work) const {
    if (stage_ != Stage::idle && is_nearly_full()) {
        return 1;
    }
    const bool helped_by_host = offered_share_ > cruising_share() / 4;
    if (stage_ == Stage::sweeping || stage_ == Stage::idle) {
        // Allocation sweeps too, so there is no race.
        return cruising_share() / (only_increments_can_work ? 1 : 4) / (helped_by_host ? 8 : 1);
    }
    const double occupied = real(load_.occupied);
    // This cycle cannot free what it allocates, so it must leave the next one room too.
    const double top = less_reserve(usable_bytes());
    const double spare = std::max(top - expected_kept(), 0.0);
    const double last_byte = std::min(top, real(at_start_.occupied) + spare * most_of_spare);
    const double urgent = needed_share(0.5, 1, last_byte - occupied);
    if ((only_increments_can_work || !load_.has_background) && !helped_by_host) {
        return std::max(urgent, cruising_share());
    }
    // Helping early within the target is better than passing it later.
    const double comfortable = std::min(last_byte, 1.5 * real(goal()));
    const double eager = needed_share(1, 1.1, comfortable - occupied);
    return std::max(urgent, std::min(eager, cruising_share()));
}

void Pacer::begin_cycle() {
    stage_ = Stage::marking;
    is_young_ = false;
    if (!load_.has_young_cycles) {
        young_work_ = unknown;
    }
    at_start_ = load_;
    rate_at_start_ = allocation_rate_;
    marking_pauses_ns_ = finishing_pauses_ns_ = 0;
}

void Pacer::begin_young_cycle(size_t young_bytes) {
    begin_cycle();
    is_young_ = true;
    young_bytes_ = real(young_bytes);
}

void Pacer::note_pause(uint64_t ns, bool donated) {
    paused_since_sample_ns_ += donated ? 0 : ns;
    marking_pauses_ns_ += stage_ == Stage::marking ? ns : 0;
    finishing_pauses_ns_ += stage_ == Stage::finishing ? ns : 0;
}

void Pacer::note_large_allocation(size_t size) {
    largest_allocation_ = std::max(largest_allocation_, real(size));
}

void Pacer::note_offer(uint64_t ns) { offered_since_sample_ns_ += ns; }

// The barrier and the increments' use of the caches slow the mutators down. That counts only
// if two cycles in a row agree, as a lull looks the same.
void Pacer::learn_slowdown() {
    const double running = real(load_.now_ns - at_start_.now_ns) - real(marking_pauses_ns_);
    const double expected = running * rate_at_start_;
    const double allocated = real(load_.allocated - at_start_.allocated);
    slowdowns_ = {slowdowns_[1],
                  expected > 0 ? std::clamp(allocated / expected, least_slowdown, 1.0) : 1};
}

void Pacer::enter(Stage stage) {
    const bool ends_marking = stage_ == Stage::marking && stage != Stage::marking;
    if (ends_marking && is_young_) {
        young_work_ = work_done(); // it is too short to teach the speeds
    } else if (ends_marking) {
        constexpr double slowest = 1e-5; // a speed of 0 could never be divided by, or recover
        increment_speed_ = std::max(increment_speed(), slowest);
        if (load_.has_background) {
            // Planning for a thread that is busy with new pages would only ask for more of them.
            const double faulting_ns = real(load_.faulting_ns - at_start_.faulting_ns);
            background_speed_ = std::max(background_speed(faulting_ns), increment_speed_ / 8);
        }
        marking_work_ = work_done();
        learn_slowdown();
    }
    stage_ = stage;
}

void Pacer::end_cycle(size_t live_bytes) {
    enter(Stage::idle);
    const double live = real(live_bytes);
    const double between = real(at_start_.allocated - allocated_at_previous_start_);
    survival_ = std::clamp((live - live_) / std::max(between, 1.0), 0.0, 1.0);
    allocated_at_previous_start_ = at_start_.allocated;
    live_ = live;
    work_per_byte_ = std::max(marking_work_, 1.0) / std::max(live, least_goal_room / 16);
    retained_ = std::max(live, real(load_.occupied) - real(load_.allocated - at_start_.allocated));
    finishing_ns_ = std::max(real(finishing_pauses_ns_), finishing_ns_ / 2);
    largest_allocation_ /= 2;

    // Pages are slow to get back, so a goal that only wavers keeps them.
    const double next_goal = real(goal());
    const double faded = keep_ * keeping_ns / (keeping_ns + real(load_.now_ns - last_end_ns_));
    keep_ = std::min(faded > next_goal * 1.5 ? next_goal : std::max(faded, next_goal), ceiling());
    last_end_ns_ = load_.now_ns;
}

} // namespace tactus::gc
