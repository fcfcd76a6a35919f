#include "bench/log_read.hpp"

#include "bench/log_generator.hpp"
#include "bench/measure.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace tactus::bench {
namespace {

using Words = std::vector<std::string>;

constexpr double small_mb = 0.2;
const Words all_logs = {"openj9", "tactus"};
const Words all_commands = {"summary", "check",    "compare",    "report", "csv",
                            "jsonl",   "perfetto", "prometheus", "replay", "follow"};

Words command_line(const std::string &command, const std::string &log, const std::string &output) {
    const std::string tactus = sibling_program("tactus");
    if (command == "summary") {
        return {tactus, command, "--json", log};
    }
    if (command == "check") {
        return {tactus, command, "--max-pause", "10s", "--min-mmu", "1%@1s", log};
    }
    if (command == "compare") {
        return {tactus, command, log, log};
    }
    if (command == "follow") { // standard input has an end, which a followed file does not
        return {"sh", "-c", R"(exec "$0" follow - <"$1" >"$2")", tactus, log, output};
    }
    if (command == "report" || command == "replay") {
        return {tactus, command, log, "-o", output};
    }
    return {tactus, "export", "--format", command, log, "-o", output};
}

class Trial {
public:
    Trial(const std::string &kind, double mb, int runs) : kind_(kind), runs_(runs) {
        const auto write = kind == "openj9" ? write_openj9_log : write_tactus_log;
        pauses_ = write(log_.path(), static_cast<uint64_t>(mb * 1e6));
        struct stat file{};
        stat(log_.path().c_str(), &file);
        mb_ = static_cast<double>(file.st_size) / 1e6;
        xmllint_ = time("xmllint --stream", {"xmllint", "--stream", "--noout", log_.path()});
    }

    [[nodiscard]] const Row &xmllint() const { return xmllint_; }

    [[nodiscard]] Row measure(const std::string &command, bool to_new_file) const {
        const ScratchFile output;
        Row row = time(command, command_line(command, log_.path(), output.path()),
                       to_new_file ? output.path().c_str() : nullptr);
        return row.set("times_xmllint", row.get("mb_per_s") / xmllint_.get("mb_per_s"));
    }

private:
    [[nodiscard]] Row time(const std::string &name, const Words &arguments,
                           const char *file_to_remove = nullptr) const {
        const double mb_read = name == "compare" ? 2 * mb_ : mb_;
        Table rows;
        for (int run = 0; run < runs_; ++run) {
            if (file_to_remove != nullptr) {
                std::remove(file_to_remove);
            }
            const ChildRun child = run_child(arguments);
            if (name == "summary") {
                require_every_pause(child.out);
            }
            rows.emplace_back()
                .set("log", kind_)
                .set("mb", mb_)
                .set("reader", name)
                .set("seconds", child.wall_s)
                .set("cpu_s", child.cpu_s)
                .set("mb_per_s", mb_read / child.wall_s)
                .set("peak_mib", child.peak_rss_mib);
        }
        return median_row(rows);
    }

    void require_every_pause(std::string json) const {
        std::erase_if(json, [](char letter) { return letter == ' ' || letter == '\n'; });
        if (!json.contains("\"count\":" + std::to_string(pauses_) + ',') ||
            !json.contains("\"problems\":[]")) {
            throw std::runtime_error("tactus summary misread the " + kind_ + " log");
        }
    }

    ScratchFile log_;
    std::string kind_;
    int runs_;
    uint64_t pauses_ = 0;
    double mb_ = 0;
    Row xmllint_;
};

} // namespace

LogReading::LogReading(Flags &flags) : logs_(all_logs), commands_(all_commands) {
    flags.add("--mb", large_mb_, "The size of the large log to read");
    flags.add("--log", logs_, "Whose logs to read", all_logs);
    flags.add("--command", commands_, "The commands and export formats to time", all_commands);
    flags.add("--new-output", to_new_file_,
              "Write a new file each time; replacing one waits for the disk");
}

Table LogReading::measure(int runs) const {
    Table table;
    for (const std::string &kind : logs_) {
        for (const double mb : {std::min(small_mb, large_mb_ / 2), large_mb_}) {
            const Trial trial(kind, mb, runs);
            table.push_back(trial.xmllint());
            for (const std::string &command : commands_) {
                // The verbose handler writes only Metronome's stanzas.
                if (command != "replay" || kind == "tactus") {
                    table.push_back(trial.measure(command, to_new_file_));
                }
            }
        }
    }
    return table;
}

} // namespace tactus::bench
