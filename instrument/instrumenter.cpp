// Finding probes, hearing of new ones, and running fragments of guest code.
#include "instrument/state.hpp"

namespace tactus::instrument {
namespace {

template <class Event, class Callback>
Instrument listen(J9HookInterface **hooks, Callback callback) {
    return Instrument(std::make_shared<Subscription>(subscribe<Event>(hooks, std::move(callback))));
}

} // namespace

std::pair<Probe &, bool> Instrumenter::State::find_or_add_probe(Instrumenter &owner,
                                                                const Site &site) {
    const auto intern = [this](std::string_view name) -> std::string_view {
        const auto known = names.find(name);
        return known != names.end() ? *known : *names.emplace(name).first;
    };
    SourceRange range = site.range();
    range.source = intern(range.source);
    const std::string_view kind = intern(site.kind());
    const auto [entry, is_new] = probes.try_emplace({range, kind}, owner, range, kind);
    return {entry->second, is_new};
}

Instrumenter::Instrumenter(Language &language) : state_(std::make_unique<State>(language)) {}

Instrumenter::~Instrumenter() = default;

Language &Instrumenter::language() const { return state_->language; }

Instrument Instrumenter::add_prober(std::function<void(Site &)> prober) {
    return listen<SiteOffered>(
        state_->hooks, [prober = std::move(prober)](SiteOffered &event) { prober(event.site); });
}

void Instrumenter::apply_probers(Site &site) {
    dispatch(state_->hooks, SiteOffered{site});
    // A clone joins a probe that was placed on its original, even if that prober has gone.
    if (!site.is_probed() && state_->probes.contains({site.range(), site.kind()})) {
        site.probe();
    }
}

std::vector<Probe *> Instrumenter::probes() const {
    std::vector<Probe *> all;
    all.reserve(state_->probes.size());
    for (auto &[key, probe] : state_->probes) {
        all.push_back(&probe);
    }
    return all;
}

std::vector<Probe *> Instrumenter::probes(Tag tag) const {
    std::vector<Probe *> tagged = probes();
    std::erase_if(tagged, [tag](const Probe *probe) { return !probe->has_tag(tag); });
    return tagged;
}

Instrument Instrumenter::on_new_probe(std::function<void(Probe &)> listener) {
    return listen<ProbePlaced>(state_->hooks, [listener = std::move(listener)](ProbePlaced &event) {
        listener(event.probe);
    });
}

Instrument Instrumenter::on_new_tag(std::function<void(Probe &, Tag)> listener) {
    return listen<TagAdded>(state_->hooks, [listener = std::move(listener)](TagAdded &event) {
        if (event.tag.is_standard()) {
            listener(event.probe, event.tag);
        }
    });
}

Instrument Instrumenter::for_each_probe(Tag tag, std::function<void(Probe &)> visit) {
    // Called from a tag's listener, this finds that probe at once and then hears its event too.
    auto once = std::make_shared<std::function<void(Probe &)>>(
        [visit = std::move(visit), seen = std::set<Probe *>()](Probe &probe) mutable {
            if (seen.insert(&probe).second) {
                visit(probe);
            }
        });
    Instrument later = listen<TagAdded>(state_->hooks, [tag, once](TagAdded &event) {
        if (event.tag == tag) {
            (*once)(event.probe);
        }
    });
    for (Probe *probe : probes(tag)) {
        (*once)(*probe);
    }
    return later;
}

Instrument Instrumenter::attach(Tag tag, StandardListener listener, std::string_view name) {
    struct Cover {
        std::vector<Instrument> attached;
        Instrument new_probes;
    };
    // The probes share one listener, and each keeps it alive through a call that disposes of it.
    const auto shared = std::make_shared<StandardListener>(std::move(listener));
    StandardListener forward;
    if (shared->enter) {
        forward.enter = [shared](const Execution &execution) { shared->enter(execution); };
    }
    if (shared->leave) {
        forward.leave = [shared](const Execution &execution, const Outcome &outcome) {
            shared->leave(execution, outcome);
        };
    }
    auto cover = std::make_shared<Cover>();
    cover->new_probes =
        for_each_probe(tag, [&attached = cover->attached, forward, name = std::string(name)](
                                Probe &probe) { attached.push_back(probe.attach(forward, name)); });
    return Instrument(std::move(cover));
}

Instrument Instrumenter::before(Tag tag, std::function<void(const Execution &)> listener) {
    return attach(tag, {.enter = std::move(listener)}, "before");
}

Instrument Instrumenter::after(Tag tag,
                               std::function<void(const Execution &, const Outcome &)> listener) {
    return attach(tag, {.leave = std::move(listener)}, "after");
}

Outcome Instrumenter::evaluate(const Execution &at, std::string_view code) {
    return evaluator(std::string(code))(at);
}

std::function<Outcome(const Execution &)> Instrumenter::evaluator(std::string code) {
    using SiteId = std::pair<const Site *, uint64_t>;
    return [&state = *state_, code = std::move(code), fragment = Fragment(),
            compiled_for = SiteId()](const Execution &at) mutable {
        const bool was_evaluating = std::exchange(state.is_evaluating, true);
        Outcome outcome;
        try {
            if (const SiteId site(&at.site, state.sites_destroyed); site != compiled_for) {
                fragment = state.language.compile(at.site, code);
                compiled_for = site;
            }
            outcome.value = fragment(at.frame);
        } catch (...) {
            outcome.exception = std::current_exception();
        }
        state.is_evaluating = was_evaluating;
        return outcome;
    };
}

} // namespace tactus::instrument
