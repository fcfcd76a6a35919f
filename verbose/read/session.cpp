#include "verbose/read/session.hpp"

#include <utility>

namespace tactus::read {
namespace {

// A Tactus log that has lost its head may begin with a stanza, but records soon follow.
bool leads_to_records(std::span<const Stanza> ahead) {
    for (const Stanza &stanza : ahead) {
        if (stanza.as<Records>() != nullptr) {
            return true;
        }
        if (stanza.as<Header>() != nullptr || stanza.as<PauseEnd>() != nullptr) {
            break;
        }
    }
    return false;
}

} // namespace

void Session::read(LogFile &file) {
    const Mark &first = file.first();
    // A file with no id is the newest of a rotation, in which nothing has happened yet.
    if (first.id != 0 ? !continues(mark_, first) : !may_be_one_process(mark_, first)) {
        finish();
    }
    const std::uint64_t bytes_before = bytes_read_;
    for (std::span<Stanza> stanzas = file.next(); !stanzas.empty(); stanzas = file.next()) {
        for (; !stanzas.empty() && !stopped(); stanzas = stanzas.subspan(1)) {
            take(stanzas);
        }
        bytes_read_ = bytes_before + file.bytes_read();
        report_progress();
        if (stopped()) {
            return;
        }
    }
    bytes_read_ = bytes_before + file.bytes_read();
    report_progress();
}

void Session::report_gap_before(const char *file, const Mark &first) {
    if (mark_.id != 0 && first.id > mark_.id && may_be_one_process(mark_, first) &&
        !continues(mark_, first)) {
        emitter_.problem({file, 1}, TACTUS_PROBLEM_MISSING,
                         "a file is missing before this one: ids jump from " +
                             std::to_string(mark_.id) + " to " + std::to_string(first.id));
    }
}

void Session::report_progress() {
    emitter_.raise(tactus_progress_event{nullptr, 0, 0, bytes_read_, bytes_total_});
}

void Session::take(std::span<Stanza> ahead) {
    Stanza &stanza = ahead.front();
    if (const auto *damage = stanza.as<Damage>()) {
        emitter_.problem(stanza.place, damage->kind, damage->message);
    } else if (stanza.as<Header>() != nullptr || stanza.as<FormatVersion>() != nullptr ||
               (stanza.as<Footer>() != nullptr && (opening_ || !run_))) {
        after_origin_ = false;
        (opening_ ? *opening_ : opening_.emplace()).advance(stanza);
        return;
    } else {
        // Only the origin record knows a file's first id, and a block may have ended after it.
        const auto *records = stanza.as<Records>();
        if (records != nullptr && after_origin_) {
            stanza.id = mark_.id;
        }
        after_origin_ = records != nullptr && stanza.id != 0 && !records->epoch;
        choose_run(ahead);
        mark_.advance(stanza);
        if (repeats_.begin_at(stanza)) {
            emitter_.problem(stanza.place, TACTUS_PROBLEM_DAMAGED,
                             "pauses that were read before come again here, and count twice");
        }
    }
    if (run_) {
        run_->take(stanza);
    }
}

void Session::choose_run(std::span<const Stanza> ahead) {
    const Stanza &stanza = ahead.front();
    const bool is_records = stanza.as<Records>() != nullptr;
    const bool is_settings = stanza.as<std::unique_ptr<Settings>>() != nullptr;
    // These begin a document even where its header has been lost.
    const bool may_begin = run_is_tactus_ ? is_records && stanza.id != 0 && stanza.id < mark_.id
                                          : is_records || is_settings;
    if (run_ && !opening_ && !may_begin) {
        return;
    }
    Mark first = std::exchange(opening_, std::nullopt).value_or(Mark{});
    first.advance(stanza);
    const bool same_kind = run_is_tactus_ || !is_records;
    if (run_ && same_kind && (first.id == 0 || continues(mark_, first))) {
        return;
    }
    end_run();
    mark_ = first;
    run_is_tactus_ = leads_to_records(ahead);
    emitter_.set_clock(0);
    emitter_.move_to(stanza.place);
    run_ = run_is_tactus_ ? start_tactus_run(emitter_, ahead, first.version, stop_)
                          : start_openj9_run(emitter_, ahead, first.version);
}

void Session::finish() {
    if (opening_) {
        mark_.closed = opening_->closed;
        if (!run_) {
            run_ = start_openj9_run(emitter_, {}, opening_->version);
        }
        opening_.reset();
    }
    end_run();
}

void Session::end_run() {
    if (run_) {
        run_->end(mark_.closed, stopped());
        run_.reset();
    }
    mark_ = {};
}

} // namespace tactus::read
