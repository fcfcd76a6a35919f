// The roots of one stack: a thread's or a fiber's.
#pragma once

#include "gc/mark/slots.hpp"
#include "gc/os/stack.hpp"

#include <span>

namespace tactus::gc {

enum class Precision : uint8_t { exact, conservative };

class StackRoots {
public:
    StackRoots() = default;
    explicit StackRoots(std::span<const uintptr_t> native) : native_(native) {}

    [[nodiscard]] bool has_native_stack() const { return !native_.empty(); }

    // A thread calls these on what it runs on, before anyone may scan that.
    void set_scopes(tactus_scope *scopes) { scopes_ = scopes; }
    void capture_native() { image_.capture(native_); }
    [[nodiscard]] tactus_scope *scopes() const { return scopes_; }

    // Where a scan stands. It stays valid as long as the stack does not run.
    struct Cursor {
        const tactus_scope *scope = nullptr;
        size_t slot = 0;
        size_t native_word = 0;
    };
    [[nodiscard]] Cursor begin() const { return {scopes_, 0, 0}; }

    // Calls visit(reference, Precision) for up to `count` more words. Returns how many, so fewer
    // means the end.
    template <typename Visit>
    size_t scan(Cursor &at, size_t count, Space &space, const tactus_tagging &tagging,
                Visit visit) const {
        size_t done = 0;
        for (; at.scope != nullptr && done < count; ++done) {
            if (at.slot == at.scope->count_and_kind >> 1) {
                at = {at.scope->outer, 0, 0};
                continue;
            }
            const auto kind = static_cast<tactus_slot_kind>(at.scope->count_and_kind & 1);
            const auto *slots = static_cast<const uintptr_t *>(at.scope->slots);
            visit(read_slot(slots + at.slot++, kind, tagging), Precision::exact);
        }
        const size_t words = image_.size();
        for (; at.native_word < words && done < count; ++done, ++at.native_word) {
            const uintptr_t word = image_[at.native_word];
            const auto visit_if_object = [&](const void *address) {
                if (const Offset object =
                        space.contains(address) ? space.find_object(address) : 0) {
                    visit(space.base() + object, Precision::conservative);
                }
            };
            const auto *plain = reinterpret_cast<const void *>(word);
            visit_if_object(plain);
            if (const void *tagged = tactus_untag(&tagging, word); tagged != plain) {
                visit_if_object(tagged);
            }
        }
        return done;
    }

    template <typename Visit>
    void scan_all(Space &space, const tactus_tagging &tagging, Visit visit) const {
        Cursor at = begin();
        scan(at, SIZE_MAX, space, tagging, visit);
    }

private:
    tactus_scope *scopes_ = nullptr;
    std::span<const uintptr_t> native_;
    os::StackImage image_;
};

} // namespace tactus::gc
