// tactus-bench log: what writing the log costs a pause and a whole program, and how soon it is
// done.
#include "bench/flags.hpp"
#include "bench/log_read.hpp"
#include "bench/measure.hpp"
#include "bench/table.hpp"
#include "verbose/write/formatter.hpp"

#include <tactus/hook.hpp>
#include <tactus/verbose.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <filesystem>

namespace tactus::bench {
namespace {

// The default schedule while a cycle runs.
constexpr uint64_t pause_ns = 100'000, mutator_ns = 233'000;
constexpr int pauses_per_round = 500;

double thread_cpu_seconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// Raises a heap's events at a heap's pace, and times only their dispatch. Between them it streams
// through memory, as a program and a collector do, so the log finds its data out of the caches.
class PacedSource {
public:
    explicit PacedSource(const char *name) : name_(name) {}

    void run_round() {
        const uint64_t began = now_ns();
        const double others_before = cpu_seconds() - thread_cpu_seconds();
        for (int pause = 0; pause < pauses_per_round; ++pause) {
            work(mutator_ns);
            const double start = timed(MM_MetronomeIncrementStartEvent{});
            work(pause_ns);
            MM_MetronomeIncrementEndEvent end{};
            end.heapFree = cursor_ * sizeof cursor_;
            end.workDone = 40'000;
            in_pause_ns_.push_back(start + timed(end));
            after_ns_.push_back(timed(tactus_mutators_resumed_event{}));
        }
        other_threads_s_ += cpu_seconds() - thread_cpu_seconds() - others_before;
        wall_s_ += seconds_since(began);
    }

    [[nodiscard]] double added_ns(const PacedSource &silent) const {
        return median(in_pause_ns_) - median(silent.in_pause_ns_);
    }

    [[nodiscard]] Row row(const PacedSource &silent, const PacedSource &in_place) const {
        return Row()
            .set("benchmark", "increment")
            .set("logging", name_)
            .set("in_pause_ns", added_ns(silent))
            .set("p99_in_pause_ns", percentile(in_pause_ns_, 0.99) - median(silent.in_pause_ns_))
            .set("after_pause_ns", median(after_ns_) - median(silent.after_ns_))
            .set("share_of_in_place", added_ns(silent) / in_place.added_ns(silent))
            .set("other_threads_cpu_percent", 100 * std::max(0.0, other_threads_s_) / wall_s_);
    }

    Hooks hooks;

private:
    template <class Payload>
    double timed(Payload payload) {
        payload.timestamp = now_ns();
        dispatch(hooks, payload);
        return static_cast<double>(now_ns() - payload.timestamp);
    }

    void work(uint64_t duration_ns) {
        constexpr size_t step = 1024;
        for (const uint64_t end = now_ns() + duration_ns; now_ns() < end;) {
            cursor_ = (cursor_ + step) % memory_.size();
            std::fill_n(&memory_[cursor_], step, end);
            keep(memory_[cursor_]);
        }
    }

    std::string name_;
    std::vector<uint64_t> memory_ = std::vector<uint64_t>(8UZ << 20);
    size_t cursor_ = 0;
    std::vector<double> in_pause_ns_, after_ns_;
    double other_threads_s_ = 0, wall_s_ = 0;
};

// The same formatter and one write for each pause, on the paused thread.
class InPlaceLog {
public:
    explicit InPlaceLog(J9HookInterface **hooks)
        : file_(std::fopen(scratch_.path().c_str(), "a"), close) {
        if (!file_) {
            throw std::runtime_error("cannot open " + scratch_.path());
        }
        std::setvbuf(file_.get(), nullptr, _IONBF, 0);
        (*hooks)->J9HookRegister(hooks, J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START, take, this);
        (*hooks)->J9HookRegister(hooks, J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END, take, this);
    }

private:
    static void close(std::FILE *file) { std::fclose(file); }

    static void take(J9HookInterface ** /*hooks*/, UDATA event, void *payload, void *data) {
        auto &log = *static_cast<InPlaceLog *>(data);
        log.formatter_.add(event, payload);
        std::string &text = log.formatter_.text();
        keep(std::fwrite(text.data(), 1, text.size(), log.file_.get()));
        text.clear();
    }

    ScratchFile scratch_;
    std::unique_ptr<std::FILE, void (*)(std::FILE *)> file_;
    verbose::Formatter formatter_;
};

// A log of an interface, in a scratch file.
class FileLog {
public:
    explicit FileLog(J9HookInterface **hooks) {
        tactus_log_config config{};
        config.file = file_.path().c_str();
        if (!log_ || !tactus_log_attach(log_.get(), hooks, nullptr) ||
            !tactus_log_start(log_.get(), &config, nullptr)) {
            throw std::runtime_error("cannot start a log");
        }
    }

    [[nodiscard]] uintmax_t bytes() const { return std::filesystem::file_size(file_.path()); }

    void stop() {
        if (!tactus_log_stop(log_.get())) {
            throw std::runtime_error("the log was not written");
        }
    }

private:
    ScratchFile file_;
    std::unique_ptr<tactus_log, void (*)(tactus_log *)> log_{tactus_log_create(),
                                                             tactus_log_destroy};
};

Table increment_rows(int runs) {
    PacedSource silent("none");
    PacedSource in_place("in place");
    PacedSource logged("tactus");
    InPlaceLog in_place_log(in_place.hooks);
    FileLog log(logged.hooks);
    for (int run = 0; run < runs; ++run) {
        for (PacedSource *source : {&logged, &silent, &in_place}) {
            source->run_round();
        }
    }
    log.stop();
    return {logged.row(silent, in_place), in_place.row(silent, in_place)};
}

// From the end of a pause until it is in the file. Each pause comes just after a write, which is
// the worst moment, and this thread keeps its CPU busy, as a program would.
Row delay_row(int runs) {
    constexpr int pauses_per_run = 25;
    constexpr double longest_wait_s = 10;
    const Hooks hooks;
    FileLog log(hooks);
    std::vector<double> delays_ms;
    for (int pause = 0; pause < runs * pauses_per_run; ++pause) {
        const uintmax_t bytes = log.bytes();
        const auto raise = [&](auto payload) {
            payload.timestamp = now_ns();
            dispatch(hooks, payload);
        };
        const uint64_t began = now_ns();
        raise(MM_MetronomeIncrementStartEvent{});
        raise(MM_MetronomeIncrementEndEvent{});
        raise(tactus_mutators_resumed_event{});
        while (log.bytes() == bytes) {
            if (seconds_since(began) > longest_wait_s) {
                throw std::runtime_error("a pause never reached the log's file");
            }
        }
        delays_ms.push_back(1000 * seconds_since(began));
    }
    log.stop();
    return Row()
        .set("benchmark", "delay")
        .set("median_delay_ms", median(delays_ms))
        .set("max_delay_ms", std::ranges::max(delays_ms));
}

// Runs with and without a log take turns. Their spread shows how much of the ratio is noise.
Row workload_row(const std::string &workload, int runs, double churn) {
    std::vector<double> seconds[2];
    for (int run = 0; run < 2 * runs; ++run) {
        const int logs = (run + run / 2) % 2;
        std::vector<std::string> command = {sibling_program("tactus-bench"),
                                            "gc",
                                            "--json",
                                            "--in-process",
                                            "--workloads=" + workload,
                                            "--churn=" + std::to_string(churn)};
        if (logs == 0) {
            command.emplace_back("--log=none");
        }
        seconds[logs].push_back(from_json(run_child(command).out).at(0).get("wall_s"));
    }
    const double unlogged = median(seconds[0]);
    return Row()
        .set("benchmark", workload)
        .set("unlogged_s", unlogged)
        .set("logged_s", median(seconds[1]))
        .set("slowdown_percent", 100 * (median(seconds[1]) / unlogged - 1))
        .set("spread_percent",
             100 * (percentile(seconds[0], 0.75) - percentile(seconds[0], 0.25)) / unlogged);
}

} // namespace

Table log_benchmark(Flags &flags) {
    // Reading comes first: a child's peak memory counts the parent's, which the next part raises.
    const std::vector<std::string> every_part = {"read",  "increment", "delay",
                                                 "trees", "window",    "cache"};
    std::vector<std::string> parts;
    int runs = 5;
    double churn = 1;
    flags.add("--parts", parts, "Only these", every_part);
    flags.add("--runs", runs, "Each figure is the median of this many");
    flags.add("--churn", churn, "Multiplies the work that a workload times");
    LogReading reading(flags);
    flags.parse();

    Table table;
    for (const std::string &part : every_part) {
        if (!parts.empty() && !std::ranges::contains(parts, part)) {
            continue;
        }
        const Table rows = part == "increment" ? increment_rows(runs)
                           : part == "delay"   ? Table{delay_row(runs)}
                           : part == "read"    ? reading.measure(runs)
                                               : Table{workload_row(part, runs, churn)};
        table.append_range(rows);
    }
    return table;
}

} // namespace tactus::bench
