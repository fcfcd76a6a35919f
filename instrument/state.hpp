// What an Instrumenter shares with its probes and sites.
#pragma once

#include <tactus/instrument.hpp>

#include <map>
#include <set>
#include <utility>

namespace tactus::instrument {

// Every list of callbacks in the framework is an event of a hook interface, which already lets
// callbacks come and go while it runs.
struct SiteOffered {
    static constexpr UDATA event_number = 1;
    Site &site;
};

struct ProbePlaced {
    static constexpr UDATA event_number = 2;
    Probe &probe;
};

struct TagAdded {
    static constexpr UDATA event_number = 3;
    Probe &probe;
    Tag tag;
};

struct Instrumenter::State {
    explicit State(Language &guest) : language(guest) {}

    // The probe for a site, and whether it is new.
    std::pair<Probe &, bool> find_or_add_probe(Instrumenter &owner, const Site &site);

    Language &language;
    Hooks hooks{TagAdded::event_number + 1};
    std::set<std::string, std::less<>> names; // of sources and kinds; probes outlive trees
    std::map<std::pair<SourceRange, std::string_view>, Probe> probes;

    uint64_t last_execution = 0;
    uint64_t sites_destroyed = 0; // when it changes, an address may name a different site
    bool is_evaluating = false;
};

} // namespace tactus::instrument
