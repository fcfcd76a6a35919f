#include "tests/replay/logs.hpp"

#include <algorithm>
#include <ctime>

namespace logs {

Replayed::Replayed() : events(replay.hooks()) {}
Replayed::Replayed(std::string_view text) : Replayed() { replay.read_bytes(text); }
Replayed::Replayed(const std::vector<std::string> &paths) : Replayed() { replay.read(paths); }

Durations Replayed::pauses() const {
    const auto starts = events.all<MM_MetronomeIncrementStartEvent>();
    const auto ends = events.all<MM_MetronomeIncrementEndEvent>();
    Durations durations;
    std::size_t started = 0;
    for (const std::string &name : events.names()) {
        started += name == "increment_start" ? 1U : 0U;
        if (name == "increment_end") {
            const auto &end = ends.at(durations.size());
            durations.push_back((end.timestamp - starts.at(started - 1).timestamp) / 1000);
        }
    }
    return durations;
}

Durations Replayed::pause_starts() const {
    Durations times;
    for (const auto &start : events.all<MM_MetronomeIncrementStartEvent>()) {
        times.push_back(start.timestamp / 1000);
    }
    return times;
}

std::vector<std::string> Replayed::problems() const {
    std::vector<std::string> lines;
    for (const auto &problem : events.all<tactus_problem_event>()) {
        lines.push_back(std::to_string(problem.line) + ": " + problem.message);
    }
    return lines;
}

std::size_t Replayed::runs() const { return events.count<tactus_run_start_event>(); }

bool Replayed::finished() const {
    return events.all<tactus_run_end_event>().at(runs() - 1).finished != 0;
}

std::string Replayed::order() const {
    std::string text;
    for (const std::string &name : events.names()) {
        if (name != "position" && name != "progress") {
            text.append(text.empty() ? "" : " ").append(name);
        }
    }
    return text;
}

std::string refusal(std::string_view text) {
    try {
        tactus::Replay().read_bytes(text);
        return "";
    } catch (const tactus::ReplayError &error) {
        return error.what();
    }
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    if (!text.contains(from)) {
        throw std::invalid_argument(std::string("the text lacks ").append(from));
    }
    for (auto at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::size_t line_of(std::string_view text, std::string_view part) {
    return 1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, text.find(part)), '\n'));
}

std::string Gencon::header(bool with_settings) {
    const std::string root = R"(<?xml version="1.0" ?>

<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="5e1f0c2_CMPRSS">

)";
    return !with_settings ? root : root + fill(R"(<initialized id="#" timestamp="@">
  <attribute name="gcPolicy" value="-Xgcpolicy:gencon" />
  <attribute name="maxHeapSize" value="0x4000" />
  <system>
    <attribute name="numCPUs" value="4" />
  </system>
  <vmargs>
    <vmarg name="-Xmx16k" />
    <vmarg name="-Ddb.password=hunter2" />
  </vmargs>
</initialized>

)");
}

std::string Gencon::pause(std::uint64_t duration_us, const std::string &inside) {
    ++second_;
    const std::string ms = std::to_string(duration_us / 1000) + "." +
                           std::to_string(1000 + duration_us % 1000).substr(1);
    return fill(R"(<exclusive-start id="#" timestamp="@" intervalms="1000.000">
  <response-info timems="0.050" idlems="0.010" threads="1" lastid="00A0" lastname="main" />
</exclusive-start>
<af-start id="#" totalBytesRequested="24" timestamp="@" intervalms="1000.000" type="nursery" />
<cycle-start id="#" type="scavenge" contextid="0" timestamp="@" intervalms="1000.000" />
<gc-start id="#" type="scavenge" contextid="4" timestamp="@">
  <mem-info id="#" free="1000" total="8000" percent="12">
    <mem type="nursery" free="0" total="2000" percent="0" />
  </mem-info>
</gc-start>
<allocation-stats totalBytes="500" >
  <allocated-bytes non-tlh="100" tlh="400" />
</allocation-stats>
<gc-op id="#" type="scavenge" timems="0.400" contextid="4" timestamp="@">
  <scavenger-info tenureage="1" tiltratio="50" />
</gc-op>
<gc-end id="#" type="scavenge" contextid="4" durationms="0.500" timestamp="@">
  <mem-info id="#" free="3000" total="9000" percent="33" />
</gc-end>
<cycle-end id="#" type="scavenge" contextid="4" timestamp="@" />
)" + inside + R"(<exclusive-end id="#" timestamp="@" durationms=")" +
                ms + "\" />\n\n");
}

std::string Gencon::pauses(const Durations &durations) {
    std::string text;
    for (const std::uint64_t duration : durations) {
        text += pause(duration);
    }
    return text;
}

std::string Gencon::file(const Durations &durations, bool with_settings) {
    const std::string start = header(with_settings);
    return start + pauses(durations) + footer;
}

// Puts the next id for each # and the time for each @.
std::string Gencon::fill(std::string text) {
    constexpr std::time_t first_of_march_2026 = 1'772'323'200;
    const std::time_t now = first_of_march_2026 + second_;
    std::tm parts{};
    char time[32];
    std::strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%S.000", gmtime_r(&now, &parts));
    for (auto at = text.find('#'); at != text.npos; at = text.find('#', at)) {
        text.replace(at, 1, std::to_string(id_++));
    }
    return replaced(std::move(text), "@", time);
}

} // namespace logs
