// Writes a log's records in the formats that other tools read.
#pragma once

#include "analysis/output/sink.hpp"
#include "analysis/statistics.hpp"

#include <memory>

namespace tactus::analysis {

class Exporter {
public:
    virtual ~Exporter() = default;

    virtual std::vector<Observer *> observers() = 0;
    virtual void finish() = 0; // once the last run has ended
};

// The format is "csv", "jsonl", "perfetto" or "prometheus".
std::unique_ptr<Exporter> make_exporter(std::string_view format, const Write &output);

std::string prometheus_text(const Figures &figures);

} // namespace tactus::analysis
