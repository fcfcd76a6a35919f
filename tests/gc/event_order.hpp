// Checks a heap's events against the order that <tactus/events.h> promises.
#pragma once

#include <tactus/gc.h>

#include <array>
#include <atomic>
#include <string>

namespace gc_test {

class EventOrder {
public:
    // Makes the heap that is created from `config` report here. This object must outlive it.
    void watch(tactus_config &config);

    [[nodiscard]] uint64_t count(UDATA event) const { return counts_.at(event); }

    // Empty if there was none. After the heap is destroyed, it includes starts that had no end.
    [[nodiscard]] const std::string &first_violation() const { return violation_; }

    static const char *name(UDATA event);

private:
    enum class Stage { none, begun, marking, marked, unloading, unloaded, sweeping, swept };

    static void listen(J9HookInterface **hook, UDATA event, void *payload, void *self);
    bool accept(UDATA event, const void *payload);
    bool advance(Stage from, Stage to);

    std::array<std::atomic<uint64_t>, TACTUS_EVENT_COUNT> counts_{};

    // Not locked: the heap promises to raise these events one at a time, and TSan holds it to that.
    Stage stage_ = Stage::none;
    bool triggered_ = false, synchronous_ = false, in_increment_ = false, shut_down_ = false;
    uint64_t last_timestamp_ = 0;
    std::string violation_;
};

} // namespace gc_test
