// Finds an embedder's missing barriers and roots.
//
// Marking must reach all that was reachable when it began. So a walk at the start records how each
// object was held, and at the end an unmarked one names the very slot that was overwritten without
// the barrier. An unmarked object that is reachable only at the end had no root at the start.
#pragma once

#include "gc/check/walk.hpp"
#include "gc/reporter.hpp"

#include <optional>

namespace tactus::gc {

class Verifier {
public:
    Verifier(Space &space, const tactus_tagging &tagging, const RootSources &sources,
             const Reporter &reporter)
        : space_(space), tagging_(tagging), sources_(sources), reporter_(reporter) {}

    // False if some slot may not point at an object.
    bool at_mark_start();

    // False if it found lost objects, which it has handed to the marker.
    bool at_mark_end(Marker &marker);

private:
    bool check_marks(Marker &marker);
    void report(const char *mistake, const HeapWalk &walk, const HeapWalk::Edge &edge,
                const std::string &finding) const;

    Space &space_;
    tactus_tagging tagging_;
    RootSources sources_;
    const Reporter &reporter_;
    std::optional<HeapWalk> snapshot_;
};

} // namespace tactus::gc
