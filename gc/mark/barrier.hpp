// What lies behind one mutator's inline barrier, which only appends words to logs. They are dealt
// with here in batches, so that their cache misses overlap and the program's loops hold no call.
#pragma once

#include "gc/mark/marker.hpp"

namespace tactus::gc {

class Barrier {
public:
    Barrier(Tracing &tracing, tactus_mutator &inlined) : tracing_(tracing), inlined_(inlined) {}

    void set(bool is_marking) {
        inlined_.barrier_jobs = (is_marking ? TACTUS_BARRIER_MARKS : 0) |
                                (tracing_.cards.are_kept() ? TACTUS_BARRIER_STAMPS : 0);
    }
    [[nodiscard]] bool marks() const { return (inlined_.barrier_jobs & TACTUS_BARRIER_MARKS) != 0; }
    [[nodiscard]] bool stamps() const {
        return (inlined_.barrier_jobs & TACTUS_BARRIER_STAMPS) != 0;
    }

    // Keeps what a slot held alive, if a cycle is marking.
    void shade(uintptr_t word, tactus_slot_kind kind) {
        if (marks()) {
            tactus_barrier_append(&inlined_, &inlined_.overwritten[kind], word);
        }
    }
    void shade(const void *reference) {
        shade(reinterpret_cast<uintptr_t>(reference), TACTUS_SLOT_PLAIN);
    }

    // Empties the logs: stamps the cards, and publishes the references that are not yet marked.
    void flush();

private:
    void publish_unmarked(tactus_slot_kind kind);

    Tracing &tracing_;
    tactus_mutator &inlined_;
};

} // namespace tactus::gc
