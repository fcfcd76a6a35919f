// A stop-the-world pause of OpenJ9's. Its stanzas are siblings, and only the last tells its length,
// so they are gathered here and raised together.
#pragma once

#include "verbose/read/emitter.hpp"

namespace tactus::read {

// What lasts from one pause to the next.
struct ForeignHeap {
    tactus_heap_use use{}; // the latest known
    tactus_cycle_type collecting = TACTUS_CYCLE_OTHER;
    std::optional<std::uint64_t> allocated_bytes;
    bool concurrent_work = false; // seen since the last pause
};

void raise_cycle_start(Emitter &emitter, tactus_cycle_type type, GCReason reason,
                       tactus_heap_use use, std::uint64_t allocated_bytes);
void raise_cycle_end(Emitter &emitter, tactus_cycle_type type, tactus_heap_use use,
                     std::uint64_t allocated_bytes);

class ForeignPause {
public:
    ForeignPause(Emitter &emitter, ForeignHeap &heap) : emitter_(emitter), heap_(heap) {}

    [[nodiscard]] bool is_open() const { return !stanzas_.empty(); }
    [[nodiscard]] std::size_t size() const { return stanzas_.size(); }

    // Its exclusive-start, unless that was lost.
    [[nodiscard]] const Stanza &first() const { return stanzas_.front(); }

    void add(Stanza &&stanza) { stanzas_.push_back(std::move(stanza)); }

    // Raises the pause as an increment that begins at `start`, or as soon after as it can.
    void finish(std::uint64_t start, std::uint64_t duration_ns, Place end);

    // For a pause with no end: raises what happened in it, but no increment.
    void abandon(std::uint64_t start);

private:
    void raise_contents(std::uint64_t latest);
    void raise_stanza(const Stanza &stanza, std::size_t index);
    void raise_collection(const CollectionEnd &collection);
    void raise_out_of_memory(std::uint64_t requested_bytes);
    void note_kind(const CycleKind &kind);
    [[nodiscard]] tactus_heap_use next_heap_use(std::size_t index) const;

    Emitter &emitter_;
    ForeignHeap &heap_;
    std::vector<Stanza> stanzas_;

    // While the pause is being raised:
    tactus_foreign_pause_event summary_{};
    tactus_heap_use before_collection_{};
    bool failure_raised_ = false; // a failed allocation is logged twice
};

} // namespace tactus::read
