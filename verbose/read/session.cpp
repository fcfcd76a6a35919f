#include "verbose/read/session.hpp"

#include "verbose/format/names.hpp"
#include "verbose/read/run_head.hpp"

#include <utility>

namespace tactus::read {

void Session::read(LogFile &file) {
    const Mark &first = file.first();
    // A file with no id is the newest of a rotation, in which nothing has happened yet.
    if (first.id != 0 ? !continues(mark_, first) : !may_be_one_process(mark_, first)) {
        finish();
    }
    const std::uint64_t bytes_before = bytes_read_;
    document_ = Document::unknown;
    for (std::span<Stanza> stanzas = file.next(); !stanzas.empty(); stanzas = file.next(stanzas)) {
        while (!stanzas.empty() && !stopped() && take(stanzas, file.ended())) {
            stanzas = stanzas.subspan(1);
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

bool Session::take(std::span<Stanza> ahead, bool ends_file) {
    Stanza &stanza = ahead.front();
    note_document(stanza);
    if (const auto *damage = stanza.as<Damage>()) {
        emitter_.problem(stanza.place, damage->kind, damage->message);
    } else if (stanza.as<Header>() != nullptr || stanza.as<FormatVersion>() != nullptr ||
               (stanza.as<Footer>() != nullptr && (opening_ || !run_))) {
        (opening_ ? *opening_ : opening_.emplace()).advance(stanza);
        return true;
    } else if (stanza.as<Records>() != nullptr && document_ != Document::unknown) {
        if (std::exchange(document_, Document::mixed) != Document::mixed) {
            emitter_.problem(stanza.place, TACTUS_PROBLEM_DAMAGED,
                             "Tactus's records are mixed into this OpenJ9 log, and are skipped");
        }
        return true;
    } else {
        if (!(join_origin(ahead) || ends_file) || !choose_run(ahead, ends_file)) {
            return false;
        }
        mark_.advance(stanza);
        if (repeats_.begin_at(stanza)) {
            emitter_.problem(stanza.place, TACTUS_PROBLEM_DAMAGED,
                             "pauses that were read before come again here, and count twice");
        }
    }
    if (run_) {
        run_->take(stanza);
    }
    return true;
}

void Session::note_document(const Stanza &stanza) {
    if (const auto *header = stanza.as<Header>()) {
        const bool is_openj9 =
            !header->version.empty() && !header->version.starts_with(format::version_prefix);
        document_ = is_openj9 ? Document::openj9 : Document::unknown;
    } else if (stanza.as<FormatVersion>() != nullptr || stanza.as<Footer>() != nullptr ||
               (stanza.as<Records>() != nullptr && stanza.id != 0)) {
        document_ = Document::unknown;
    }
}

bool Session::choose_run(std::span<const Stanza> ahead, bool ends_file) {
    const Stanza &stanza = ahead.front();
    const bool is_records = stanza.as<Records>() != nullptr;
    const bool is_openj9 = document_ != Document::unknown;
    const bool same_writer =
        run_is_tactus_ ? !is_openj9 && !is_stop_the_world(stanza) : !is_records;
    // These begin a document even where its header has been lost.
    const bool may_begin = run_is_tactus_ ? is_records && stanza.id != 0 && stanza.id < mark_.id
                                          : stanza.as<std::unique_ptr<Settings>>() != nullptr;
    if (run_ && same_writer && !opening_ && !may_begin) {
        return true;
    }
    Mark first = opening_.value_or(Mark{});
    first.advance(stanza);
    if (!run_ || !same_writer || (first.id != 0 && !continues(mark_, first))) {
        const std::optional<RunHead> head = find_run_head(ahead, is_openj9, ends_file);
        if (!head) {
            return false;
        }
        end_run();
        mark_ = first;
        run_is_tactus_ = head->is_tactus;
        emitter_.set_clock(0);
        emitter_.move_to(stanza.place);
        run_ = run_is_tactus_ ? start_tactus_run(emitter_, head->stanzas, first.version, stop_)
                              : start_openj9_run(emitter_, head->stanzas, first.version);
    }
    opening_.reset();
    return true;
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
