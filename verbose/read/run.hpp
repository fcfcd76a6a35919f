// Turns one process's stanzas into events.
#pragma once

#include "verbose/read/emitter.hpp"

#include <atomic>
#include <span>

namespace tactus::read {

class Run {
public:
    virtual ~Run() = default;

    // Damage has already been reported when it is passed here. May move from the stanza.
    virtual void take(Stanza &stanza) = 0;

    // `stopped` means that the caller asked for no more, so nothing is missing from the log.
    virtual void end(bool finished, bool stopped) = 0;
};

// Each raises run start and initialized. `ahead` is the run's head, whose stanzas are passed to
// take() afterwards.
std::unique_ptr<Run> start_tactus_run(Emitter &emitter, std::span<const Stanza> ahead,
                                      const std::string &version, const std::atomic<bool> &stop);
std::unique_ptr<Run> start_openj9_run(Emitter &emitter, std::span<const Stanza> ahead,
                                      const std::string &version);

} // namespace tactus::read
