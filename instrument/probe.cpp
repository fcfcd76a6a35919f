// Tags, probes and sites: who is attached where, and the enter and leave events.
#include "instrument/state.hpp"
#include "instrument/text.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace tactus::instrument {
namespace {

constexpr uint64_t unheard = 0; // the id of an execution that no listener is told of

// The one event of a probe's own hook interface.
struct Step {
    static constexpr UDATA event_number = 1;
    Execution execution;
    const Outcome *outcome; // null on entering
};

template <class Words>
std::string bracketed(char open, const Words &words, char close) {
    std::string text;
    for (const auto &word : words) {
        text.append(text.empty() ? std::string{' ', open} : " ").append(word);
    }
    return text.empty() ? text : text + close;
}

} // namespace

Tag Tag::make_private() {
    static std::atomic<uint64_t> last_id{throw_};
    Tag tag(statement);
    tag.id_ = ++last_id;
    return tag;
}

std::string_view Tag::name() const {
    static constexpr std::array names = {"statement",  "call", "function-body",
                                         "assignment", "loop", "throw"};
    return is_standard() ? names[id_] : "private";
}

// What an Instrument on a probe owns. A counter has no subscription.
struct Probe::Attachment {
    Attachment(Probe &target, std::string_view name, Subscription listener)
        : probe(target), entry(probe.instruments_.emplace(probe.instruments_.end(), name)),
          subscription(std::move(listener)) {
        probe.listeners_ += subscription ? 1U : 0U;
        probe.update_mode();
    }
    Attachment(const Attachment &) = delete;
    Attachment &operator=(const Attachment &) = delete;

    ~Attachment() {
        probe.instruments_.erase(entry);
        probe.listeners_ -= subscription ? 1U : 0U;
        probe.update_mode();
    }

    Probe &probe;
    std::list<std::string>::iterator entry;
    Subscription subscription;
};

Probe::Probe(Instrumenter &instrumenter, const SourceRange &range, std::string_view kind)
    : instrumenter_(instrumenter), range_(range), kind_(kind) {}

Probe &Probe::tag(Tag tag) {
    if (!has_tag(tag)) {
        tags_.push_back(tag);
        dispatch(instrumenter_.state_->hooks, TagAdded{*this, tag});
    }
    return *this;
}

bool Probe::has_tag(Tag tag) const { return std::ranges::contains(tags_, tag); }

Instrument Probe::attach(StandardListener listener, std::string_view name) {
    if (!hooks_) {
        hooks_.emplace(Step::event_number + 1);
    }
    const uint64_t attached_after = instrumenter_.state_->last_execution;
    Subscription subscription =
        subscribe<Step>(*hooks_, [attached_after, on = std::move(listener)](const Step &step) {
            if (step.execution.id <= attached_after) {
                return; // it had already begun
            }
            if (step.outcome == nullptr && on.enter) {
                on.enter(step.execution);
            } else if (step.outcome != nullptr && on.leave) {
                on.leave(step.execution, *step.outcome);
            }
        });
    return Instrument(std::make_shared<Attachment>(*this, name, std::move(subscription)));
}

Instrument Probe::attach(SimpleListener listener, std::string_view name) {
    StandardListener standard;
    if (listener.enter) {
        standard.enter = [enter = std::move(listener.enter)](const Execution &execution) {
            enter(execution.probe);
        };
    }
    if (listener.leave) {
        standard.leave = [leave = std::move(listener.leave)](const Execution &execution,
                                                             const Outcome &outcome) {
            leave(execution.probe, outcome);
        };
    }
    return attach(std::move(standard), name);
}

Instrument Probe::attach_eval(std::string code,
                              std::function<void(const Execution &, const Outcome &)> report) {
    const std::string name = "eval(" + code + ")";
    auto enter = [evaluate = instrumenter_.evaluator(std::move(code)),
                  report = std::move(report)](const Execution &execution) {
        const Outcome outcome = evaluate(execution);
        if (report) {
            report(execution, outcome);
        }
    };
    return attach(StandardListener{.enter = std::move(enter)}, name);
}

Instrument Probe::attach_counter() {
    return Instrument(std::make_shared<Attachment>(*this, "counter", Subscription()));
}

void Probe::update_mode() {
    const Mode without_listeners = instruments_.empty() ? Mode::idle : Mode::counting;
    const Mode mode = listeners_ > 0 ? Mode::listening : without_listeners;
    if (std::exchange(mode_, mode) != mode) {
        for (Site *site : sites_) {
            site->on_mode(mode);
        }
    }
}

std::string Probe::describe() const {
    std::vector<std::string_view> standard_tags;
    for (const Tag tag : tags_) {
        if (tag.is_standard()) {
            standard_tags.push_back(tag.name());
        }
    }
    return "probe " + location(range_.source, range_.line) + ' ' + std::string(kind_) +
           bracketed('[', standard_tags, ']') + bracketed('{', instruments_, '}');
}

Site::~Site() {
    if (probe_ != nullptr) {
        probe_->sites_.erase(entry_);
        ++instrumenter_.state_->sites_destroyed;
    }
}

Probe &Site::probe() {
    if (probe_ == nullptr) {
        const auto [probe, is_new] = instrumenter_.state_->find_or_add_probe(instrumenter_, *this);
        entry_ = probe.sites_.insert(probe.sites_.end(), this);
        probe_ = &probe;
        if (is_new) {
            dispatch(instrumenter_.state_->hooks, ProbePlaced{probe});
        } else if (probe.mode_ != Mode::idle) {
            on_mode(probe.mode_);
        }
    }
    return *probe_;
}

uint64_t Site::enter(void *frame) {
    Instrumenter::State &state = *instrumenter_.state_;
    ++probe_->counter_;
    if (!probe_->hooks_ || state.is_evaluating) {
        return unheard;
    }
    const uint64_t id = ++state.last_execution;
    dispatch(*probe_->hooks_, Step{{*probe_, *this, node_, frame, id}, nullptr});
    return id;
}

void Site::leave(void *frame, uint64_t id, const Outcome &outcome) {
    if (id != unheard && probe_->hooks_) {
        dispatch(*probe_->hooks_, Step{{*probe_, *this, node_, frame, id}, &outcome});
    }
}

} // namespace tactus::instrument
