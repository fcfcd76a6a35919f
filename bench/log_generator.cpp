#include "bench/log_generator.hpp"

#include <sys/stat.h>
#include <tactus/hook.hpp>
#include <tactus/verbose.h>

#include <cstdio>
#include <ctime>
#include <random>

namespace tactus::bench {
namespace {

constexpr uint64_t us = 1000, ms = 1000 * us, mib = 1 << 20;
constexpr uint64_t start_of_2026_s = 1'767'225'600;

class Dice {
public:
    uint64_t between(uint64_t low, uint64_t high) { return low + random_() % (high - low); }

private:
    std::mt19937_64 random_{1};
};

class GenconLog {
public:
    explicit GenconLog(const std::string &path) : file_(std::fopen(path.c_str(), "w"), close) {
        if (!file_) {
            throw std::runtime_error("cannot write " + path);
        }
    }

    uint64_t write(uint64_t bytes) {
        put(R"(<?xml version="1.0" ?>

<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="5e1f0c2_CMPRSS">

<initialized id="#" timestamp="@">
  <attribute name="gcPolicy" value="-Xgcpolicy:gencon" />
  <attribute name="maxHeapSize" value="0x80000000" />
  <system>
  </system>
  <vmargs>
    <vmarg name="-Xmx2g" />
  </vmargs>
</initialized>

)");
        uint64_t pauses = 0;
        while (written_ < bytes) {
            pause(++pauses % 100 == 0);
        }
        put("</verbosegc>\n");
        if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0) {
            throw std::runtime_error("cannot write the log; is the disk full?");
        }
        return pauses;
    }

private:
    void pause(bool global) {
        const uint64_t interval = dice_.between(200 * ms, 900 * ms);
        const uint64_t length =
            global ? dice_.between(80 * ms, 150 * ms) : dice_.between(ms, 20 * ms);
        type_ = global ? "global" : "scavenge";
        now_ = pause_start_ += interval;
        put(R"(<exclusive-start id="#" timestamp="@" intervalms="~">
  <response-info timems="~" idlems="0.012" threads="3" lastid="0000000001A2B300" lastname="Worker : $" />
</exclusive-start>
<af-start id="#" threadId="0000000001A2BC80" totalBytesRequested="$" timestamp="@" intervalms="~" type="nursery" />
)",
            {interval, dice_.between(10 * us, 400 * us), dice_.between(0, 99),
             dice_.between(16, 9000), interval});
        const uint64_t cycle = id_;
        put(R"(<cycle-start id="#" type="%" contextid="0" timestamp="@" intervalms="~" />
<gc-start id="#" type="%" contextid="$" timestamp="@">
)",
            {interval, cycle});
        memory(0);
        const uint64_t allocated = dice_.between(400 * mib, 450 * mib);
        put(R"(</gc-start>
<allocation-stats totalBytes="$" >
  <allocated-bytes non-tlh="$" tlh="$" />
  <largest-consumer threadName="Worker : 7" threadId="0000000001A2B300" bytes="$" />
</allocation-stats>
)",
            {allocated, allocated / 20, allocated - allocated / 20, allocated / 9});
        now_ += length;
        const uint64_t promoted = dice_.between(0, 4 * mib);
        tenure_free_ = global ? 900 * mib : tenure_free_ - promoted;
        put(R"(<gc-op id="#" type="%" timems="~" contextid="$" timestamp="@">
  <scavenger-info tenureage="9" tenuremask="fe00" tiltratio="88" />
  <memory-copied type="nursery" objects="$" bytes="$" bytesdiscarded="20344" />
  <memory-copied type="tenure" objects="$" bytes="$" bytesdiscarded="1120" />
  <finalization candidates="312" enqueued="45" />
  <ownableSynchronizers candidates="1820" cleared="960" />
  <references type="soft" candidates="2710" cleared="0" enqueued="0" dynamicThreshold="27" maxThreshold="32" />
  <references type="weak" candidates="840" cleared="113" enqueued="20" />
</gc-op>
<gc-end id="#" type="%" contextid="$" durationms="~" usertimems="~" systemtimems="0.000" stalltimems="0.410" timestamp="@" activeThreads="4">
)",
            {length - 300 * us, cycle, promoted / 9, 8 * promoted, promoted / 70, promoted, cycle,
             length - 100 * us, 3 * length});
        memory(allocated);
        put(R"(</gc-end>
<cycle-end id="#" type="%" contextid="$" timestamp="@" />
<allocation-satisfied id="#" threadId="0000000001A2B300" bytesRequested="24" />
<af-end id="#" timestamp="@" threadId="0000000001A2BC80" success="true" from="nursery"/>
<exclusive-end id="#" timestamp="@" durationms="~" />

)",
            {cycle, length});
    }

    void memory(uint64_t nursery_free) {
        put(R"(  <mem-info id="#" free="$" total="2147483648" percent="50">
    <mem type="nursery" free="$" total="536870912" percent="50">
      <mem type="allocate" free="$" total="473956352" percent="50" />
      <mem type="survivor" free="0" total="62914560" percent="0" />
    </mem>
    <mem type="tenure" free="$" total="1610612736" percent="50" />
    <remembered-set count="4120" />
  </mem-info>
)",
            {nursery_free + tenure_free_, nursery_free, nursery_free, tenure_free_});
    }

    // # is the next id, @ the time and % the cycle's type. $ and ~ take the next value, as a number
    // and as nanoseconds shown in milliseconds.
    void put(std::string_view pattern, std::initializer_list<uint64_t> values = {}) {
        const uint64_t *value = values.begin();
        std::string text;
        for (const char letter : pattern) {
            switch (letter) {
            case '#':
                text += std::to_string(id_++);
                break;
            case '@':
                text += timestamp();
                break;
            case '%':
                text += type_;
                break;
            case '$':
                text += std::to_string(*value++);
                break;
            case '~':
                text += std::to_string(*value / ms) + thousandths(*value / us);
                ++value;
                break;
            default:
                text += letter;
            }
        }
        written_ += std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size()
                        ? text.size()
                        : throw std::runtime_error("cannot write the log; is the disk full?");
    }

    static std::string thousandths(uint64_t count) {
        std::string digits = std::to_string(1000 + count % 1000);
        digits[0] = '.';
        return digits;
    }

    [[nodiscard]] std::string timestamp() const {
        const auto seconds = static_cast<std::time_t>(start_of_2026_s + now_ / (1000 * ms));
        std::tm parts{};
        char text[32];
        std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
        return text + thousandths(now_ / ms);
    }

    static void close(std::FILE *file) { std::fclose(file); }

    std::unique_ptr<std::FILE, void (*)(std::FILE *)> file_;
    Dice dice_;
    const char *type_ = "";
    uint64_t written_ = 0, id_ = 1, now_ = 0, pause_start_ = 0, tenure_free_ = 900 * mib;
};

// Raises the events of a heap that keeps its targets.
class SteadyHeap {
public:
    void initialize() {
        MM_InitializedEvent event{};
        event.gcPolicy = "-Xgcpolicy:metronome";
        event.version = TACTUS_VERSION;
        event.maxHeapSize = limit;
        event.beat = 100;
        event.timeWindow = 10'000;
        event.targetUtilization = 70;
        event.wallClockNs = start_of_2026_s * 1000 * ms;
        raise(event);
    }

    void cycle() {
        now_ += dice_.between(50 * ms, 200 * ms);
        allocated_ += 200 * mib;
        MM_CommonGCData heap{};
        heap.tenureTotalBytes = limit;
        heap.tenureFreeBytes = free_ = dice_.between(180 * mib, 200 * mib);
        raise(MM_MetronomeTriggerStartEvent{});
        raise(MM_GCCycleStartEvent{nullptr, 0, 0, &heap, 1, WORK_TRIGGER, allocated_});
        begin_pause();
        phase<MM_MarkStartEvent, MM_MarkEndEvent>(dice_.between(15, 330));
        free_ += 200 * mib;
        phase<MM_SweepStartEvent, MM_SweepEndEvent>(dice_.between(5, 70));
        end_pause();
        MM_GCPostCycleEndEvent end{};
        heap.tenureFreeBytes = free_;
        end.commonData = &heap;
        end.cycleType = 1;
        end.allocatedBytes = allocated_;
        end.liveBytes = dice_.between(100 * mib, 102 * mib);
        end.committedBytes = limit;
        raise(end);
        raise(MM_MetronomeTriggerEndEvent{});
        raise(tactus_mutators_resumed_event{});
    }

    void shut_down() { raise(tactus_shutdown_event{nullptr, 0, 0, allocated_}); }

    Hooks hooks;
    uint64_t pauses = 0;

private:
    static constexpr uint64_t limit = 512 * mib;

    template <class Start, class End>
    void phase(uint64_t yields) {
        raise(Start{});
        while (yields-- > 0) {
            end_pause();
            raise(tactus_mutators_resumed_event{});
            now_ += dice_.between(260 * us, 400 * us);
            begin_pause();
        }
        raise(End{});
    }

    void begin_pause() {
        raise(MM_MetronomeIncrementStartEvent{nullptr, 0, 0, dice_.between(0, 4), 0});
    }

    void end_pause() {
        now_ += dice_.between(85 * us, 100 * us);
        MM_MetronomeIncrementEndEvent end{};
        end.heapFree = free_ -= dice_.between(0, 300'000);
        end.workDone = dice_.between(5000, 50'000);
        end.softReferenceThreshold = 32;
        end.dynamicSoftReferenceThreshold = 20;
        raise(end);
        ++pauses;
    }

    template <class Payload>
    void raise(Payload payload) {
        payload.timestamp = now_;
        dispatch(hooks, payload);
    }

    Dice dice_;
    uint64_t now_ = 86'400'000 * ms, allocated_ = 0, free_ = 0; // on a machine that is a day up
};

} // namespace

uint64_t write_openj9_log(const std::string &path, uint64_t bytes) {
    return GenconLog(path).write(bytes);
}

uint64_t write_tactus_log(const std::string &path, uint64_t bytes) {
    SteadyHeap heap;
    const std::unique_ptr<tactus_log, void (*)(tactus_log *)> log(tactus_log_create(),
                                                                  tactus_log_destroy);
    std::remove(path.c_str()); // or it would be kept as an earlier run's
    tactus_log_config config{};
    config.file = path.c_str();
    bool writing = log && tactus_log_attach(log.get(), heap.hooks, nullptr) &&
                   tactus_log_start(log.get(), &config, nullptr);
    heap.initialize();
    for (struct stat file{}; writing && static_cast<uint64_t>(file.st_size) < bytes;) {
        heap.cycle();
        writing = tactus_log_flush(log.get()) && stat(path.c_str(), &file) == 0;
    }
    heap.shut_down();
    if (!writing || !tactus_log_stop(log.get())) {
        throw std::runtime_error("cannot write " + path);
    }
    return heap.pauses;
}

} // namespace tactus::bench
