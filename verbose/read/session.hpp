// One call's reading: finds where runs begin and end, in a file and from one file to the next.
#pragma once

#include "verbose/read/log_file.hpp"
#include "verbose/read/repeats.hpp"
#include "verbose/read/run.hpp"

namespace tactus::read {

class Session {
public:
    Session(Emitter &emitter, const std::atomic<bool> &stop) : emitter_(emitter), stop_(stop) {}

    void expect_bytes(std::uint64_t total) { bytes_total_ = total; }

    // Replays a file, as more of the current run if it continues that.
    void read(LogFile &file);

    // Ends the last run.
    void finish();

    void report_progress();
    void report_unreadable(const char *file, const std::string &why) {
        emitter_.problem({file, 0}, TACTUS_PROBLEM_UNREADABLE, why);
    }

    // Reports a file that begins well after the current run's last id.
    void report_gap_before(const char *file, const Mark &first);

    [[nodiscard]] bool stopped() const { return stop_.load(std::memory_order_relaxed); }

    // How far the current run has come.
    [[nodiscard]] const Mark &mark() const { return mark_; }

private:
    // What the header of the open document tells. The last is OpenJ9's, with stray records.
    enum class Document { unknown, openj9, mixed };

    // These two deal with the first of `ahead`, or return false if they must see more to do so.
    bool take(std::span<Stanza> ahead, bool ends_file);
    bool choose_run(std::span<const Stanza> ahead, bool ends_file);

    void note_document(const Stanza &stanza);
    void end_run();

    Emitter &emitter_;
    const std::atomic<bool> &stop_;
    std::unique_ptr<Run> run_;
    bool run_is_tactus_ = false;
    Document document_ = Document::unknown;
    Repeats repeats_;
    Mark mark_;
    std::optional<Mark> opening_; // of a document, until its first id shows whose it is

    std::uint64_t bytes_total_ = 0;
    std::uint64_t bytes_read_ = 0;
};

} // namespace tactus::read
