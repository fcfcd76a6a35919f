#include "analysis/output/export.hpp"

#include "analysis/text/json.hpp"
#include "analysis/text/words.hpp"

#include <array>
#include <cctype>
#include <utility>

namespace tactus::analysis {
namespace {

// Escapes a name only when it is not the one last seen. Names stay in place, so an address tells.
class Escaped {
public:
    using Escape = std::string (*)(std::string_view);

    std::string_view operator()(std::string_view name, Escape escape) {
        if (name.data() != name_ || name.empty()) {
            name_ = name.data();
            text_ = escape(name);
        }
        return text_;
    }

private:
    const char *name_ = nullptr;
    std::string text_;
};

std::string json_string(std::string_view text) {
    Json json;
    json.value(text);
    return json.text();
}

// A log can hold a pause every few bytes, so each format writes its pauses straight to the sink,
// from names that were escaped once.
class Stream : public Exporter, public Observer {
public:
    Stream(const Write &output, Escaped::Escape escape, std::string_view unknown)
        : out_(output), escape_(escape), unknown_(unknown) {}

    void on_run_start(const Run &run) override { run_ = &run; }
    std::vector<Observer *> observers() override { return {this}; }
    void finish() override { out_.flush(); }

protected:
    std::string_view escaped(const Kind &kind) { return kinds_[kind.id](kind.name, escape_); }
    std::string_view file_of(const Place &place) { return file_(place.file, escape_); }
    std::string_view timestamp(Ns time) { return clock_.at(*run_, time); }

    template <class Unit = std::uint64_t>
    void write_known(std::string_view prefix, const std::optional<std::uint64_t> &value) {
        out_ << prefix;
        if (value) {
            out_ << Unit{*value};
        } else {
            out_ << unknown_;
        }
    }

    Sink out_;
    const Run *run_ = nullptr;

private:
    Escaped::Escape escape_;
    std::string_view unknown_;
    std::array<Escaped, Kind::limit> kinds_;
    Escaped file_;
    WallClock clock_;
};

class Csv final : public Stream {
public:
    explicit Csv(const Write &output) : Stream(output, csv_field, "") {
        out_ << "run,timestamp,start_ms,kind,cause,count,duration_ms,max_ms,time_to_stop_ms,"
                "used_before_bytes,used_after_bytes,file,line\n";
    }

    void on_pause(const Pause &pause) override {
        begin_row(pause.start, pause.kind);
        out_ << name_of(pause.cause) << ",1," << Milliseconds{pause.duration} << ","
             << Milliseconds{pause.duration};
        write_known<Milliseconds>(",", pause.time_to_stop);
        write_known(",", pause.used_before);
        write_known(",", pause.used_after);
        end_row(pause.place);
    }

    void on_heartbeat(const Heartbeat &heartbeat) override {
        begin_row(heartbeat.start, heartbeat.kind);
        out_ << "heartbeat," << heartbeat.count << "," << Milliseconds{heartbeat.total} << ","
             << Milliseconds{heartbeat.longest} << "," << Milliseconds{heartbeat.total_stop}
             << ",,";
        end_row(heartbeat.place);
    }

private:
    void begin_row(Ns start, const Kind &kind) {
        out_ << run_->number << "," << timestamp(start) << "," << Milliseconds{start} << ","
             << escaped(kind) << ",";
    }
    void end_row(const Place &place) { out_ << "," << file_of(place) << "," << place.line << "\n"; }
};

void write_details(Json &json, const Heartbeat &heartbeat) {
    json.member("count", heartbeat.count);
    json.milliseconds("total_ms", heartbeat.total);
    json.milliseconds("mean_ms", heartbeat.mean);
    json.milliseconds("max_ms", heartbeat.longest);
    json.milliseconds("max_time_to_stop_ms", heartbeat.longest_stop);
    json.member("max_used_bytes", heartbeat.most_used);
}

void write_details(Json &json, const Cycle &cycle) {
    json.member("pauses", cycle.pauses);
    json.milliseconds("paused_ms", cycle.paused);
    json.milliseconds("max_pause_ms", cycle.longest);
    json.member("used_before_bytes", cycle.used_before);
    json.member("used_after_bytes", cycle.used_after);
}

void write_place(Json &json, const Place &place) {
    json.member("file", place.file);
    json.member("line", place.line);
}

class JsonLines final : public Stream {
public:
    explicit JsonLines(const Write &output) : Stream(output, json_string, "null") {}

    void on_run_start(const Run &run) override {
        Stream::on_run_start(run);
        write("run_start", run.start, [&](Json &json) {
            json.member("policy", unless_empty(run.policy));
            json.member("version", unless_empty(run.version));
            json.array("options", run.options, [&](std::string_view text) { json.value(text); });
        });
    }

    void on_run_end(const Run &run) override {
        write("run_end", run.end, [&](Json &json) { json.member("finished", run.finished); });
    }

    void on_pause(const Pause &pause) override {
        out_ << R"({"event":"pause","run":)" << run_->number << R"(,"timestamp":")"
             << timestamp(pause.start) << R"(","start_ms":)" << Milliseconds{pause.start}
             << R"(,"kind":)" << escaped(pause.kind) << R"(,"cause":")" << name_of(pause.cause)
             << R"(","duration_ms":)" << Milliseconds{pause.duration};
        write_known<Milliseconds>(R"(,"time_to_stop_ms":)", pause.time_to_stop);
        write_known(R"(,"used_before_bytes":)", pause.used_before);
        write_known(R"(,"used_after_bytes":)", pause.used_after);
        out_ << R"(,"file":)" << file_of(pause.place) << R"(,"line":)" << pause.place.line << "}\n";
    }

    void on_heartbeat(const Heartbeat &heartbeat) override { write_span("heartbeat", heartbeat); }
    void on_cycle(const Cycle &cycle) override { write_span("cycle", cycle); }

    void on_incident(const Incident &incident) override {
        std::string name(name_of(incident.type));
        std::transform(name.begin(), name.end(), name.begin(),
                       [](char c) { return c == ' ' ? '_' : static_cast<char>(std::tolower(c)); });
        write(name, incident.time, [&](Json &json) { write_place(json, incident.place); });
    }

    void on_problem(const Problem &problem) override {
        Json json;
        json.object([&] {
            json.member("event", "problem");
            json.member("message", problem.message);
            write_place(json, {problem.file, problem.line});
        });
        out_ << json.text() << "\n";
    }

private:
    template <class Members>
    void write(std::string_view event, Ns start, Members members) {
        Json json;
        json.object([&] {
            json.member("event", event);
            json.member("run", run_->number);
            json.member("timestamp", timestamp(start));
            json.milliseconds("start_ms", start);
            members(json);
        });
        out_ << json.text() << "\n";
    }

    template <class Span>
    void write_span(std::string_view event, const Span &span) {
        write(event, span.start, [&](Json &json) {
            json.milliseconds("end_ms", span.end);
            json.member("kind", span.kind.name);
            write_details(json, span);
            write_place(json, span.place);
        });
    }
};

// The Trace Event Format. A run is a process, and a pause is a slice of its first thread.
class Perfetto final : public Stream {
public:
    explicit Perfetto(const Write &output) : Stream(output, json_string, "null") {
        out_ << R"({"displayTimeUnit":"ms","traceEvents":[)";
    }

    void on_run_start(const Run &run) override {
        Stream::on_run_start(run);
        const auto label = [&](std::string_view what, std::string_view name) {
            write("M", what, run.start,
                  [&](Json &json) { json.object("args", [&] { json.member("name", name); }); });
        };
        label("process_name", "Run " + std::to_string(run.number) + " " + run.policy);
        label("thread_name", "Pauses");
    }

    void on_pause(const Pause &pause) override {
        out_ << ",\n"
                R"({"ph":"X","cat":"pause","name":)"
             << escaped(pause.kind) << R"(,"pid":)" << run_->number << R"(,"tid":)" << run_->number
             << R"(,"ts":)" << Microseconds{pause.start} << R"(,"dur":)"
             << Microseconds{pause.duration} << R"(,"args":{"cause":")" << name_of(pause.cause)
             << R"(","line":)" << pause.place.line;
        write_known<Milliseconds>(R"(,"time_to_stop_ms":)", pause.time_to_stop);
        out_ << "}}";
    }

    void on_heartbeat(const Heartbeat &heartbeat) override { write_span("heartbeat", heartbeat); }

    void on_cycle(const Cycle &cycle) override {
        write_span("cycle", cycle);
        write_heap(cycle.start, cycle.used_before);
        write_heap(cycle.end, cycle.used_after);
    }

    void on_incident(const Incident &incident) override {
        write("i", name_of(incident.type), incident.time, [&](Json &json) {
            json.member("s", "p");
            json.object("args", [&] { write_place(json, incident.place); });
        });
    }

    void finish() override {
        out_ << "\n]}\n";
        Stream::finish();
    }

private:
    template <class Members>
    void write(std::string_view phase, std::string_view name, Ns time, Members members) {
        Json json;
        json.object([&] {
            json.member("ph", phase);
            json.member("name", name);
            json.member("pid", run_->number);
            json.member("tid", run_->number);
            json.member("ts", real(time) / real(microsecond));
            members(json);
        });
        out_ << std::exchange(separator_, ",\n") << json.text();
    }

    // As an asynchronous slice, because spans overlap pauses and each other.
    template <class Span>
    void write_span(std::string_view category, const Span &span) {
        const std::string name = std::string(span.kind.name).append(" ").append(category);
        const auto identify = [&, id = ++spans_](Json &json) {
            json.member("cat", category);
            json.member("id", id);
        };
        write("b", name, span.start, [&](Json &json) {
            identify(json);
            json.object("args", [&] {
                write_details(json, span);
                write_place(json, span.place);
            });
        });
        write("e", name, span.end, identify);
    }

    void write_heap(Ns time, std::optional<Bytes> used) {
        if (used) {
            write("C", "Heap", time, [&](Json &json) {
                json.object("args", [&] { json.member("used_bytes", used); });
            });
        }
    }

    std::string_view separator_ = "\n";
    std::uint64_t spans_ = 0;
};

class Prometheus final : public Exporter {
public:
    explicit Prometheus(Write write) : write_(std::move(write)) {}

    std::vector<Observer *> observers() override { return {&statistics_}; }
    void finish() override { write_(prometheus_text(statistics_.figures())); }

private:
    Write write_;
    Statistics statistics_;
};

} // namespace

std::unique_ptr<Exporter> make_exporter(std::string_view format, const Write &output) {
    if (format == "csv") {
        return std::make_unique<Csv>(output);
    }
    if (format == "jsonl") {
        return std::make_unique<JsonLines>(output);
    }
    if (format == "perfetto") {
        return std::make_unique<Perfetto>(output);
    }
    return std::make_unique<Prometheus>(output);
}

} // namespace tactus::analysis
