// A plain breadth-first walk of all that is strongly reachable, with every mutator stopped. It is
// slow and uses no mark state, which makes it a second opinion on the marker.
#pragma once

#include "gc/refs/references.hpp"
#include "gc/world.hpp"

#include <unordered_map>
#include <vector>

namespace tactus::gc {

struct RootSources {
    World &world;
    Roots &roots;
    References &references;
};

// Throws std::bad_alloc.
class HeapWalk {
public:
    static constexpr size_t from_root = SIZE_MAX;

    // How an address was first reached.
    struct Edge {
        Offset target;
        size_t holder;      // index of the holder's own edge, or `from_root`
        size_t slot;        // as in tactus_path_step
        const char *source; // the kind of root, or the holder's type
    };

    HeapWalk(Space &space, const tactus_tagging &tagging, const RootSources &sources,
             Precision loosest_roots);

    // Holders come before what they hold.
    [[nodiscard]] const std::vector<Edge> &edges() const { return edges_; }
    [[nodiscard]] const Edge *edge_to(Offset object) const;

    // References into the heap that are not the address of an object.
    [[nodiscard]] const std::vector<Edge> &dangling() const { return dangling_; }

private:
    void walk_roots(const RootSources &sources, Precision loosest);
    void walk_object(size_t index);
    void follow(const void *reference, size_t holder, size_t slot, const char *source);

    Space &space_;
    tactus_tagging tagging_;
    std::vector<Edge> edges_, dangling_;
    std::vector<uint32_t> edge_numbers_; // by granule, from 1
    std::unordered_multimap<Offset, size_t> ephemerons_by_key_;
};

} // namespace tactus::gc
