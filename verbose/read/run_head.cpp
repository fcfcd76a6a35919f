#include "verbose/read/run_head.hpp"

namespace tactus::read {
namespace {

// A Tactus log that has lost its head may begin with a few stanzas, but records soon follow.
constexpr std::size_t most_stanzas = 8;

// Only a stanza tells the time of day of such a log. This is several heartbeats of records.
constexpr std::size_t most_record_bytes = 4 << 20;

bool divides_documents(const Stanza &stanza) {
    return stanza.as<Header>() != nullptr || stanza.as<Footer>() != nullptr ||
           (stanza.as<Records>() != nullptr && stanza.id != 0);
}

} // namespace

std::optional<RunHead> find_run_head(std::span<const Stanza> ahead, bool is_openj9,
                                     bool ends_file) {
    if (ahead[0].as<Records>() != nullptr && ahead[0].id != 0) {
        return RunHead{true, ahead.first(1)};
    }
    std::size_t stanzas = 0;
    std::size_t record_bytes = 0;
    bool has_time = false;
    const auto head = [&](std::size_t size) {
        return RunHead{record_bytes > 0, ahead.first(size)};
    };
    for (std::size_t index = 0; index < ahead.size(); ++index) {
        const Stanza &stanza = ahead[index];
        const auto *records = stanza.as<Records>();
        const bool is_another_writers =
            records != nullptr ? is_openj9 : record_bytes > 0 && is_stop_the_world(stanza);
        if (index > 0 && (is_another_writers || divides_documents(stanza))) {
            return head(index);
        }
        if (records != nullptr) {
            record_bytes += records->end - records->begin;
            has_time = false;
        } else {
            ++stanzas;
            is_openj9 = is_openj9 || is_stop_the_world(stanza);
            has_time = has_time || stanza.wall_ms;
        }
        if ((has_time && (is_openj9 || record_bytes > 0)) || stanzas == most_stanzas ||
            record_bytes > most_record_bytes) {
            return head(index + 1);
        }
    }
    return ends_file ? std::optional(head(ahead.size())) : std::nullopt;
}

bool is_stop_the_world(const Stanza &stanza) {
    return std::visit(
        []<class Kind>(const Kind &) {
            return OnlyInPause<Kind> || std::is_same_v<Kind, PauseStart> ||
                   std::is_same_v<Kind, PauseEnd>;
        },
        stanza.detail);
}

bool join_origin(std::span<Stanza> ahead) {
    auto *origin = std::get_if<Records>(&ahead[0].detail);
    if (origin == nullptr || ahead[0].id == 0 || origin->epoch) {
        return true;
    }
    if (ahead.size() == 1) {
        return false;
    }
    if (const auto *initialized = ahead[1].as<Records>(); initialized && initialized->epoch) {
        origin->epoch = initialized->epoch;
        ahead[1].id = ahead[0].id;
    }
    return true;
}

} // namespace tactus::read
