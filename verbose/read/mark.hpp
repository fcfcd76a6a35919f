// Tells whether two stretches of log come from one process.
#pragma once

#include "verbose/read/stanza.hpp"

namespace tactus::read {

// A point in a run. What has not been seen yet is empty or 0.
struct Mark {
    std::uint64_t id = 0;
    std::optional<std::int64_t> wall_ms;
    std::string version;
    std::optional<std::uint64_t> epoch; // see Records
    bool closed = false;                // by a footer

    void advance(const Stanza &stanza) {
        if (const auto *header = stanza.as<Header>()) {
            version = header->version;
            epoch.reset();
        } else if (const auto *records = stanza.as<Records>(); records && records->epoch) {
            epoch = records->epoch;
        }
        id = stanza.id != 0 ? stanza.id : id;
        wall_ms = stanza.wall_ms ? stanza.wall_ms : wall_ms;
        if (stanza.as<Damage>() == nullptr) {
            closed = stanza.as<Footer>() != nullptr;
        }
    }
};

inline bool may_be_one_process(const Mark &a, const Mark &b) {
    return (a.version.empty() || b.version.empty() || a.version == b.version) &&
           (!a.epoch || !b.epoch || a.epoch == b.epoch);
}

// Whether the stretch that starts at `first` goes on from the one that ended at `last`.
inline bool continues(const Mark &last, const Mark &first) {
    // Elements that the reader skips have ids too, and a file that is cut short has lost some.
    const std::uint64_t most_skipped = last.closed ? 4 : 64;
    if (first.id <= last.id || last.id == 0 || !may_be_one_process(last, first)) {
        return false;
    }
    return (last.epoch && first.epoch) || first.id - last.id - 1 <= most_skipped;
}

} // namespace tactus::read
