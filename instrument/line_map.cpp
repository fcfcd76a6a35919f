#include "instrument/text.hpp"

#include <tactus/instrument_tools.hpp>

#include <algorithm>
#include <ostream>
#include <tuple>

namespace tactus::instrument {

std::span<Probe *const> LineMap::probes(std::string_view source, uint32_t line) const {
    if (const auto lines = sources_.find(source); lines != sources_.end()) {
        if (const auto found = lines->second.find(line); found != lines->second.end()) {
            return found->second;
        }
    }
    return {};
}

std::optional<uint32_t> LineMap::next_line(std::string_view source, uint32_t line, Tag tag) const {
    if (const auto lines = sources_.find(source); lines != sources_.end()) {
        for (auto at = lines->second.lower_bound(line); at != lines->second.end(); ++at) {
            if (std::ranges::any_of(at->second, [tag](Probe *p) { return p->has_tag(tag); })) {
                return at->first;
            }
        }
    }
    return std::nullopt;
}

std::vector<std::string_view> LineMap::sources() const {
    std::vector<std::string_view> names;
    names.reserve(sources_.size());
    for (const auto &[name, lines] : sources_) {
        names.push_back(name);
    }
    return names;
}

void LineMap::write(std::ostream &out) const {
    for (const auto &[source, lines] : sources_) {
        for (const auto &[line, on_line] : lines) {
            for (const Probe *probe : on_line) {
                out << escaped(probe->describe()) << '\n';
            }
        }
    }
}

void LineMap::add(Probe &probe) {
    const auto order = [](const Probe *p) {
        return std::tuple(p->range().begin, ~p->range().end, p->kind());
    };
    std::vector<Probe *> &line = sources_[probe.range().source][probe.range().line];
    const auto place = std::ranges::lower_bound(line, order(&probe), {}, order);
    if (place == line.end() || *place != &probe) {
        line.insert(place, &probe);
    }
}

void LineMap::on_enable() {
    for (Probe *probe : instrumenter().probes()) {
        add(*probe);
    }
    new_probes_ = instrumenter().on_new_probe([this](Probe &probe) { add(probe); });
}

void LineMap::on_disable() { new_probes_.dispose(); }

void LineMap::on_reset() { sources_.clear(); }

} // namespace tactus::instrument
