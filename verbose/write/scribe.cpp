#include "verbose/write/scribe.hpp"

#include <algorithm>

namespace tactus::verbose {
namespace {

// More than a full ring makes, so that a slow sink gets one write for each turn of it.
constexpr size_t max_text_bytes = 256 * 1024;
constexpr size_t buffered_bytes = 64 * 1024;

uint64_t count_records(std::string_view text) {
    uint64_t count = 0;
    for (size_t at = 0; (at = text.find(format::records_open, at)) != text.npos; ++at) {
        const std::string_view line = text.substr(at, text.find('\n', at) - at);
        count += static_cast<uint64_t>(std::count(line.begin(), line.end(), ' '));
    }
    return count;
}

} // namespace

template <class Step>
bool Scribe::attempt(Step &&step) {
    try {
        step();
        return true;
    } catch (const std::bad_alloc &) {
        health_.failed("there is no memory for it");
    } catch (const std::exception &error) {
        health_.failed(error.what());
    } catch (...) {
        health_.failed("its sink threw an exception");
    }
    broken_ = true;
    return false;
}

void Scribe::start(const tactus_log_config &config, const HeapDescription &heap) {
    formatter_.restart(heap, config.heartbeat_ms);
    output_ = std::make_unique<Output>(config, health_);
    cycles_per_file_ = output_->has_files() ? config.cycles_per_file : 0;
    buffered_ = config.buffered;
    broken_ = false;
    gap_ = 0;
}

void Scribe::open_early() {
    attempt([&] { output_->open_early(); });
}

// A file ends when the next cycle announces itself, so the last one is never empty.
bool Scribe::rotates_before(UDATA event) const {
    return cycles_per_file_ != 0 && formatter_.cycles_in_document() >= cycles_per_file_ &&
           (event == J9HOOK_MM_PRIVATE_METRONOME_TRIGGER_START ||
            event == J9HOOK_MM_OMR_GC_CYCLE_START);
}

void Scribe::add(UDATA event, const void *payload) {
    if (rotates_before(event) && write()) {
        end_document();
        output_->end_file();
    }
    const auto full = [&] { return formatter_.text().size() >= max_text_bytes; };
    if (full() && !broken_) {
        write();
    }
    if (!full()) {
        note_gap();
    }
    if (full() || gap_ != 0 || !attempt([&] { formatter_.add(event, payload); })) {
        formatter_.skip(event, payload);
        lose(1);
    }
}

void Scribe::lose(uint64_t events) {
    gap_ += events;
    health_.lost(events);
}

void Scribe::note_gap() {
    if (gap_ != 0 && attempt([&] { formatter_.add_gap(gap_); })) {
        gap_ = 0;
    }
}

bool Scribe::write() {
    const auto write_text = [&] { return attempt([&] { output_->write(formatter_.text()); }); };
    if (!broken_ && gap_ == 0 && formatter_.text().empty()) {
        return true;
    }
    if (!write_text()) {
        return false;
    }
    note_gap();
    broken_ = !write_text() || gap_ != 0;
    return !broken_;
}

bool Scribe::write_unless_buffered() {
    const bool due = !buffered_ || health_.failing() || formatter_.text().size() >= buffered_bytes;
    return due && write();
}

bool Scribe::flush() {
    return attempt([&] { formatter_.open_if_described(); }) && write();
}

// What cannot be written now is lost, since it belongs to this document.
bool Scribe::end_document() {
    if (gap_ != 0) {
        write();
    }
    const bool written =
        attempt([&] { formatter_.close(); }) && attempt([&] { output_->write(formatter_.text()); });
    lose(count_records(formatter_.text()));
    formatter_.text().clear();
    return written && gap_ == 0;
}

bool Scribe::reopen() {
    if (!output_->has_open_file()) {
        return flush();
    }
    const bool ended = end_document();
    output_->end_file();
    return flush() && ended;
}

bool Scribe::close() {
    const bool ended = end_document();
    const bool closed = attempt([&] { output_->close(); });
    output_.reset();
    return ended && closed;
}

} // namespace tactus::verbose
