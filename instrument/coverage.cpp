#include "instrument/text.hpp"

#include <tactus/instrument_tools.hpp>

#include <algorithm>
#include <filesystem>
#include <ostream>

namespace tactus::instrument {
namespace {

// genhtml may be run from anywhere. A source that is not a file keeps its name.
std::string absolute_path(const std::string &source) {
    std::error_code absent;
    const std::string path = std::filesystem::canonical(source, absent);
    return absent ? source : path;
}

} // namespace

uint64_t Coverage::executions(Probe &probe, const Statement &statement) {
    return statement.earlier + (statement.counter ? probe.counter() - statement.baseline : 0);
}

Coverage::Counts Coverage::counts() const {
    Counts result;
    for (const auto &[probe, statement] : statements_) {
        uint64_t &count = result[std::string(probe->range().source)][probe->range().line];
        count = std::max(count, executions(*probe, statement));
    }
    return result;
}

// Numbers go through to_string, because the stream's locale may group their digits.
void Coverage::write_lcov(std::ostream &out) const {
    for (const auto &[source, lines] : counts()) {
        out << "TN:\nSF:" << escaped(absolute_path(source)) << '\n';
        size_t hit = 0;
        for (const auto &[line, count] : lines) {
            out << "DA:" << std::to_string(line) << ',' << std::to_string(count) << '\n';
            hit += count > 0 ? 1 : 0;
        }
        out << "LF:" << std::to_string(lines.size()) << "\nLH:" << std::to_string(hit)
            << "\nend_of_record\n";
    }
}

void Coverage::on_enable() {
    new_statements_ = instrumenter().for_each_probe(Tag::statement, [this](Probe &probe) {
        Statement &statement = statements_[&probe];
        statement.baseline = probe.counter();
        statement.counter = probe.attach_counter();
    });
}

void Coverage::on_disable() {
    new_statements_.dispose();
    for (auto &[probe, statement] : statements_) {
        statement.earlier = executions(*probe, statement);
        statement.counter.dispose();
    }
}

void Coverage::on_reset() {
    for (auto &[probe, statement] : statements_) {
        statement.earlier = 0;
        statement.baseline = probe->counter();
    }
}

} // namespace tactus::instrument
