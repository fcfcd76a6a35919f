// Writes a log's records in the formats that other tools read.
#pragma once

#include "analysis/statistics.hpp"

#include <cstdio>
#include <memory>

namespace tactus::analysis {

class Exporter {
public:
    virtual ~Exporter() = default;

    virtual std::vector<Observer *> observers() = 0;
    virtual void finish() = 0; // once the last run has ended
};

// The format is "csv", "jsonl", "perfetto" or "prometheus". Check the file for write errors.
std::unique_ptr<Exporter> make_exporter(std::string_view format, std::FILE *file);

std::string prometheus_text(const Figures &figures);

} // namespace tactus::analysis
