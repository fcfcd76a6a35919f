// What must be seen of a run before it can start: who wrote it, and at what time.
//
// The answer depends only on the stanzas, never on how many of them have been read so far.
#pragma once

#include "verbose/read/stanza.hpp"

#include <span>

namespace tactus::read {

struct RunHead {
    bool is_tactus;
    std::span<const Stanza> stanzas;
};

// Of the run that starts with the first of `ahead`. Nothing if that takes more stanzas, which it
// never does when `ends_file`.
std::optional<RunHead> find_run_head(std::span<const Stanza> ahead, bool is_openj9, bool ends_file);

// Tactus writes none of these.
bool is_stop_the_world(const Stanza &stanza);

// An origin record knows a file's first id, and the initialized record after it knows the process.
// If `ahead` starts with the two, gives each both. Returns false if it is a lone origin.
bool join_origin(std::span<Stanza> ahead);

} // namespace tactus::read
