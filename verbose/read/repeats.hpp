// Notices pauses that come a second time, as they do when copies of a log overlap.
#pragma once

#include "verbose/read/stanza.hpp"

#include <utility>

namespace tactus::read {

class Repeats {
public:
    // Whether this stanza is the first of a stretch that has been seen before.
    bool begin_at(const Stanza &stanza) {
        const std::optional<std::uint64_t> duration = duration_of(stanza);
        if (!duration || stanza.id == 0 || !stanza.wall_ms) {
            return false;
        }
        const Key key{stanza.id, *stanza.wall_ms, *duration};
        Slot &slot = slots_[slot_of(key)];
        const bool seen = key == slot.first || key == slot.latest;
        (slot.first.id == 0 ? slot.first : slot.latest) = key;
        return !std::exchange(repeating_, seen) && seen;
    }

private:
    // Two processes may share an id and a millisecond, but hardly a duration as well.
    struct Key {
        std::uint64_t id = 0;
        std::int64_t wall_ms = 0;
        std::uint64_t duration_ns = 0;
        bool operator==(const Key &) const = default;
    };
    // A copy mostly shares the start or the end of its original, so those are what is kept.
    struct Slot {
        Key first, latest;
    };
    static constexpr unsigned slot_bits = 10;

    static std::size_t slot_of(const Key &key) {
        constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
        return (key.id + static_cast<std::uint64_t>(key.wall_ms)) * golden_ratio >>
               (64 - slot_bits);
    }

    static std::optional<std::uint64_t> duration_of(const Stanza &stanza) {
        if (const auto *end = stanza.as<PauseEnd>()) {
            return end->duration_ns;
        }
        if (const auto *heartbeat = stanza.as<std::unique_ptr<Heartbeat>>()) {
            return (*heartbeat)->event.maxNs;
        }
        if (const auto *sync = stanza.as<std::unique_ptr<SyncGC>>()) {
            return (*sync)->duration_ns;
        }
        return std::nullopt;
    }

    std::vector<Slot> slots_ = std::vector<Slot>(1UZ << slot_bits);
    bool repeating_ = false;
};

} // namespace tactus::read
