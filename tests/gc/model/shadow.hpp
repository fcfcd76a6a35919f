// The model's own record of an object graph, and the plain walk that says what is reachable.
#pragma once

#include <tactus/gc.h>

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

namespace gc_test {

enum class Kind : uint8_t {
    // The first word of these points at their shadow, and slots follow.
    plain,
    tagged,
    plain_array,
    tagged_array,
    traced_array,
    with_destructor,
    instance,
    // The collector's own objects.
    loader,
    weak,
    soft,
    phantom,
    ephemeron
};
inline constexpr size_t kind_count = std::to_underlying(Kind::ephemeron) + 1;

struct Shadow {
    Kind kind = Kind::plain;
    void *object = nullptr;
    std::vector<Shadow *> slots;
    Shadow *holds = nullptr;     // an instance's loader, or a loader's owner
    Shadow *target = nullptr;    // of a reference or an ephemeron, until it is seen to be cleared
    Shadow *value = nullptr;     // of an ephemeron
    tactus_type *type = nullptr; // a loader's
    size_t owner = 0;            // the index of the thread that made it
    int finalizations_due = 0;
    int instances = 0;        // of a loader, not yet destroyed
    int destructions = 0;     // or unloadings
    bool was_revived = false; // by finalization, so references to it may have been cleared
    bool reached = false;

    [[nodiscard]] bool has_slots() const { return kind <= Kind::instance; }
    [[nodiscard]] bool is_tagged() const {
        return kind == Kind::tagged || kind == Kind::tagged_array;
    }
    [[nodiscard]] bool reports_death() const {
        return kind >= Kind::with_destructor && kind <= Kind::loader;
    }
};

enum class Reach {
    surely,  // the collector must keep these
    possibly // and may keep these: through soft references, and ephemerons that it may have cleared
};

// Sets `reached` in exactly those of `all` that the roots lead to.
void find_reachable(std::deque<Shadow> &all, std::vector<Shadow *> roots, Reach reach);

} // namespace gc_test
