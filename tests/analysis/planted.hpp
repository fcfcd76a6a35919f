// Runs and logs with chosen figures.
#pragma once

#include "analysis/units.hpp"

#include <tactus/hook.hpp>

#include <fmt/format.h>

#include <string>
#include <vector>

namespace planted {

using namespace tactus::analysis;

// Raises what a Tactus heap would: quanta of 100 µs, 70% of 10 ms, a limit of 256 MiB.
class Heap {
public:
    static constexpr Ns quantum = 100 * microsecond;
    static constexpr Bytes limit = 256 * mebibyte;

    explicit Heap(J9HookInterface **hooks, const std::vector<const char *> &options = {})
        : hooks_(hooks) {
        MM_InitializedEvent event{};
        event.timestamp = now_;
        event.gcPolicy = "-Xgcpolicy:metronome";
        event.architecture = event.os = event.osVersion = event.version = "test";
        event.heapPageType = event.heapRequestedPageType = "not used";
        event.maxHeapSize = limit;
        event.beat = quantum / microsecond;
        event.timeWindow = 10'000;
        event.targetUtilization = 70;
        event.vmargs = options.data();
        event.vmargCount = options.size();
        tactus::dispatch(hooks_, event);
    }

    // The program runs, and allocates 100 MiB a second.
    void run(Ns time) {
        now_ += time;
        allocated_ += time * (100 * mebibyte / 1024) / (second / 1024);
    }

    void start_cycle(UDATA type = TACTUS_CYCLE_GLOBAL) {
        cycle_type_ = type;
        MM_CommonGCData heap = common_data();
        tactus::dispatch(
            hooks_, MM_GCCycleStartEvent{nullptr, now_, 0, &heap, type, WORK_TRIGGER, allocated_});
    }

    void start_sweep() { tactus::dispatch(hooks_, MM_SweepStartEvent{nullptr, now_, 0}); }

    void pause(Ns duration, UDATA cause = TACTUS_CAUSE_SCHEDULED, UDATA work = 1000, Ns stop = 0) {
        now_ += stop;
        tactus::dispatch(
            hooks_, MM_MetronomeIncrementStartEvent{nullptr, now_, 0, stop / microsecond, cause});
        now_ += duration;
        auto end = at_now<MM_MetronomeIncrementEndEvent>();
        end.heapFree = common_data().tenureFreeBytes;
        end.workDone = work;
        if (cause == TACTUS_CAUSE_SYNCHRONOUS) {
            tactus::dispatch(hooks_, at_now<MM_MetronomeSynchronousGCEndEvent>());
        }
        tactus::dispatch(hooks_, end);
        tactus::dispatch(hooks_, at_now<tactus_mutators_resumed_event>());
    }

    // Increments that keep to both targets.
    void keep_time(unsigned increments) {
        for (unsigned i = 0; i < increments; ++i) {
            run(3 * quantum);
            pause(quantum);
        }
    }

    void collect_synchronously(GCReason reason, Ns duration) {
        auto start = at_now<MM_MetronomeSynchronousGCStartEvent>();
        start.reason = reason;
        tactus::dispatch(hooks_, start);
        pause(duration, TACTUS_CAUSE_SYNCHRONOUS);
    }

    void end_cycle(Bytes live = 64 * mebibyte) {
        used_ = live;
        MM_CommonGCData heap = common_data();
        auto end = at_now<MM_GCPostCycleEndEvent>();
        end.commonData = &heap;
        end.cycleType = cycle_type_;
        end.allocatedBytes = allocated_;
        end.liveBytes = live;
        end.committedBytes = 2 * live;
        tactus::dispatch(hooks_, end);
    }

    void healthy_cycle(Bytes live = 64 * mebibyte, unsigned increments = 100,
                       UDATA type = TACTUS_CYCLE_GLOBAL) {
        run(500 * millisecond);
        start_cycle(type);
        keep_time(increments);
        end_cycle(live);
    }

    void shut_down() {
        tactus::dispatch(hooks_, tactus_shutdown_event{nullptr, now_, 0, allocated_});
    }

private:
    template <class Event>
    [[nodiscard]] Event at_now() const {
        Event event{};
        event.timestamp = now_;
        return event;
    }

    [[nodiscard]] MM_CommonGCData common_data() const {
        MM_CommonGCData heap{};
        heap.tenureTotalBytes = limit;
        heap.tenureFreeBytes = limit - used_;
        return heap;
    }

    J9HookInterface **hooks_;
    Ns now_ = 7 * second; // a heap's clock need not start at 0
    Bytes allocated_ = 0, used_ = 0;
    UDATA cycle_type_ = TACTUS_CYCLE_GLOBAL;
};

struct Collection {
    double pause_ms = 4, collecting_ms = 3.5, stop_ms = 0.05;
    Bytes after = 100 * mebibyte;
    std::string kind = "scavenge";
    std::string cause = R"(<af-start id="0" totalBytesRequested="24" />)";
    std::string also;
    std::string thread = "main";
};

// An OpenJ9 log with a heap of 1 GiB, in which a second passes before each pause or heartbeat.
class Log {
public:
    explicit Log(const std::string &policy = "gencon") {
        text_ = fmt::format(R"(<?xml version="1.0" ?>
<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="abc">
<initialized {}>
  <attribute name="gcPolicy" value="-Xgcpolicy:{}" />
  <attribute name="maxHeapSize" value="0x40000000" />{}
  <vmargs>
    <vmarg name="-Xmx1g" />
    <vmarg name="-Ddb.password=hunter2" />
  </vmargs>
</initialized>
)",
                            stamp(), policy, policy != "metronome" ? "" : R"(
  <metronome>
    <attribute name="beatsPerMeasure" value="3000" />
    <attribute name="timeInterval" value="60000" />
    <attribute name="targetUtilization" value="70" />
  </metronome>)");
    }

    Log &collect(const Collection &collection = {}) {
        ++seconds_;
        open("exclusive-start", "",
             fmt::format(R"(<response-info timems="{:.3f}" lastname="{}" />)", collection.stop_ms,
                         collection.thread));
        text_ += collection.cause + '\n';
        const std::string type =
            fmt::format(R"(type="{}" contextid="{}")", collection.kind, id_ + 1);
        open("cycle-start", type);
        open("gc-start", type, memory(900 * mebibyte));
        text_ += "<allocation-stats totalBytes=\"1000000\" />\n";
        open("gc-end", fmt::format(R"({} durationms="{:.3f}")", type, collection.collecting_ms),
             memory(collection.after));
        open("cycle-end", type);
        text_ += collection.also;
        return open("exclusive-end", fmt::format(R"(durationms="{:.3f}")", collection.pause_ms));
    }

    Log &start_cycle() { return open("cycle-start", R"(type="global" contextid="0")"); }
    Log &end_cycle() { return open("cycle-end", R"(type="global" contextid="2")"); }

    Log &heartbeat(const std::string &phase, double longest_ms = 3.2) {
        ++seconds_;
        return open(
            "gc-op", R"(type="heartbeat" contextid="2")",
            fmt::format(
                R"(<quanta quantumCount="90" quantumType="{}" minTimeMs="1.000" meanTimeMs="3.000" maxTimeMs="{:.3f}" maxTimestampMs="5.000" />
  <exclusiveaccess-info minTimeMs="0.002" meanTimeMs="0.020" maxTimeMs="0.090" />
  <free-mem type="heap" minBytes="500000000" meanBytes="550000000" maxBytes="600000000" />)",
                phase, longest_ms));
    }

    Log &open(const std::string &name, const std::string &attributes,
              const std::string &child = "") {
        text_ += fmt::format("<{} {} {}", name, stamp(), attributes);
        text_ += child.empty() ? " />\n" : fmt::format(">\n  {}\n</{}>\n", child, name);
        return *this;
    }

    [[nodiscard]] const std::string &so_far() const { return text_; }
    [[nodiscard]] std::string finished() const { return text_ + "</verbosegc>\n"; }

private:
    std::string stamp() {
        return fmt::format(R"(id="{}" timestamp="2026-03-01T10:{:02}:{:02}.000")", ++id_,
                           seconds_ / 60, seconds_ % 60);
    }

    static std::string memory(Bytes used) {
        return fmt::format(R"(<mem-info free="{}" total="{}" />)", 1024 * mebibyte - used,
                           1024 * mebibyte);
    }

    std::string text_;
    unsigned id_ = 0, seconds_ = 0;
};

} // namespace planted
