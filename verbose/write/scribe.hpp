// Takes events to the output: gathers their text, rotates files, and rides out failures.
//
// While the output fails, text is kept up to a limit and offered again. Later events are dropped
// before they are formatted, so the log that resumes is sound and has one gap, with its count.
// One thread uses it at a time. Only `start` throws.
#pragma once

#include "verbose/write/formatter.hpp"
#include "verbose/write/output.hpp"

namespace tactus::verbose {

class Scribe {
public:
    explicit Scribe(Health &health) : health_(health) {}

    void start(const tactus_log_config &config, const HeapDescription &heap);
    void open_early();

    void add(UDATA event, const void *payload);
    void leave_gap(uint64_t lost_events) { gap_ += lost_events; }

    // Each returns whether all the text has been written.
    bool write_unless_buffered();
    bool flush();
    bool reopen();
    bool close();

    [[nodiscard]] bool in_pause() const { return formatter_.in_pause(); }

private:
    template <class Step>
    bool attempt(Step &&step);
    [[nodiscard]] bool rotates_before(UDATA event) const;
    void lose(uint64_t events);
    void note_gap();
    bool write();
    bool end_document();

    Health &health_;
    Formatter formatter_;
    std::unique_ptr<Output> output_;
    unsigned cycles_per_file_ = 0;
    bool buffered_ = false;
    bool broken_ = false; // something has failed since the text was last all written
    uint64_t gap_ = 0;    // events lost and not yet noted in the text
};

} // namespace tactus::verbose
