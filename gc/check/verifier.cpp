#include "gc/check/verifier.hpp"

namespace tactus::gc {

namespace {

constexpr const char *no_memory = "the heap verifier ran out of native memory";

// A name is the embedder's text, perhaps the guest's, and the message may go to a terminal.
std::string quoted(std::string name) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
    return "'" + name + "'";
}

} // namespace

void Verifier::report(const char *mistake, const HeapWalk &walk, const HeapWalk::Edge &edge,
                      const std::string &finding) const {
    const std::string slot = std::to_string(edge.slot);
    std::string place = "slot " + slot + " of " + edge.source;
    if (edge.holder != HeapWalk::from_root) {
        const Type &holder = space_.type_of(walk.edges()[edge.holder].target);
        place = (holder.shape == Shape::callback ? "traced reference " : "the slot at offset ") +
                slot + " of an object of type " + quoted(holder.name);
    }
    reporter_.misuse((mistake + (": " + place) + " " + finding).c_str());
}

bool Verifier::at_mark_start() {
    try {
        snapshot_.emplace(space_, tagging_, sources_, Precision::conservative);
        for (const HeapWalk::Edge &edge : snapshot_->dangling()) {
            report("dangling reference", *snapshot_, edge,
                   "points into the heap, but not at an object. Either it is an interior pointer, "
                   "or its target was freed: most likely a missing root at an earlier safepoint");
        }
        return snapshot_->dangling().empty();
    } catch (const std::bad_alloc &) {
        snapshot_.reset();
        reporter_.misuse(no_memory);
        return false;
    }
}

bool Verifier::at_mark_end(Marker &marker) {
    try {
        if (snapshot_ && !check_marks(marker)) {
            return false;
        }
    } catch (const std::bad_alloc &) {
        reporter_.misuse(no_memory);
    }
    snapshot_.reset();
    return true;
}

bool Verifier::check_marks(Marker &marker) {
    const Marks &marks = space_.marks();
    bool all_marked = true;
    // Only the first unmarked object on a path is the mistake; the rest follow from it.
    const auto check = [&](const HeapWalk &walk, const char *mistake, const char *verb,
                           const char *advice) {
        for (const HeapWalk::Edge &edge : walk.edges()) {
            if (marks.is_marked(edge.target)) {
                continue;
            }
            if (edge.holder == HeapWalk::from_root ||
                marks.is_marked(walk.edges()[edge.holder].target)) {
                const std::string type = quoted(space_.type_of(edge.target).name);
                report(mistake, walk, edge, verb + (" an object of type " + type) + advice);
            }
            marker.visit(space_.base() + edge.target);
            all_marked = false;
        }
    };
    check(*snapshot_, "missing barrier", "held",
          space_.cycle_kind() == CycleKind::young
              ? " when marking began, and was written or overwritten without tactus_store"
              : " when marking began, and was overwritten without tactus_store");
    if (all_marked) {
        // Native stacks are left out: by now they hold stale words that were never roots.
        check(HeapWalk(space_, tagging_, sources_, Precision::exact), "missing root", "holds",
              " that was unreachable when marking began. Most likely only a local variable held "
              "it across a safepoint");
    }
    return all_marked;
}

} // namespace tactus::gc
