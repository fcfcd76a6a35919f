// Where a log's text goes: a series of spdlog sinks, one for each document.
#pragma once

#include "verbose/write/health.hpp"
#include "verbose/write/log_files.hpp"

#include <memory>

namespace spdlog::sinks {
class sink;
}

namespace tactus::verbose {

class Output {
public:
    Output(const tactus_log_config &config, Health &health);
    Output(const Output &) = delete;
    Output &operator=(const Output &) = delete;
    ~Output();

    // Opens the first file now, so that a failure shows at once, unless that could block.
    void open_early();

    // Writes whole stanzas and erases them from `text`. Throws at the first that fails.
    void write(std::string &text);

    [[nodiscard]] bool has_files() const { return files_.has_value(); }
    [[nodiscard]] bool has_open_file() const { return files_ && sink_; }
    void end_file(); // the next write opens another
    void close();    // the last call

private:
    void open();
    void use(File file);

    Health &health_;
    tactus_log_sink callbacks_;
    std::optional<LogFiles> files_;
    std::unique_ptr<spdlog::sinks::sink> sink_;
    size_t piece_bytes_ = SIZE_MAX;
    bool fills_up_ = false; // so a smaller piece may fit where a larger did not
};

} // namespace tactus::verbose
