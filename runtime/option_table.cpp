// Every option: its name, its help and its effect.
#include "runtime/options.hpp"
#include "runtime/values.hpp"

#include <algorithm>
#include <climits>

namespace tactus::runtime {
namespace {

constexpr uint64_t region_bytes = 64 << 10;
constexpr uint64_t least_heap_bytes = 1 << 20, most_heap_bytes = uint64_t{256} << 30;

template <class Field>
bool store(Field &field, std::optional<uint64_t> value, uint64_t least, uint64_t most) {
    if (!value || *value < least || *value > most) {
        return false;
    }
    field = static_cast<Field>(*value);
    return true;
}

std::optional<uint64_t> whole_number(std::string_view text) {
    const std::optional<uint64_t> number = take_number(text);
    return text.empty() ? number : std::nullopt;
}

template <auto field, auto value>
bool set(Use &use) {
    use.settings.heap.*field = value;
    return true;
}

template <auto field, uint64_t least, uint64_t most>
bool set_number(Use &use) {
    return store(use.settings.heap.*field, whole_number(use.value), least, most);
}

template <auto field, uint64_t least = 0>
bool set_size(Use &use) {
    const std::optional<uint64_t> size = take_size(use.value);
    if (!use.value.empty()) {
        use.warning = "the text after the size is ignored";
    }
    return store(use.settings.heap.*field, size, least, most_heap_bytes);
}

template <auto field, uint64_t least = 0>
bool set_heap_size(Use &use) {
    const bool allowed = set_size<field, least>(use);
    use.settings.heap.*field -= use.settings.heap.*field % region_bytes;
    return allowed;
}

template <auto field, uint64_t bare_unit, uint64_t most>
bool set_time(Use &use) {
    return store(use.settings.heap.*field, parse_time(use.value, bare_unit), microsecond, most);
}

bool set_soft_reference_age(Use &use) {
    uint64_t age = 0;
    const bool allowed = store(age, whole_number(use.value), 0, INT64_MAX);
    use.settings.heap.soft_reference_age = static_cast<unsigned>(std::min<uint64_t>(age, INT_MAX));
    return allowed;
}

bool set_stress(Use &use) {
    use.settings.heap.stress = true;
    return use.value.empty() ||
           (use.value.starts_with('=') &&
            store(use.settings.heap.stress_seed, whole_number(use.value.substr(1)), 0, UINT64_MAX));
}

bool set_heartbeat(Use &use) {
    uint64_t ns = 0;
    const bool allowed = store(ns, parse_time(use.value, millisecond), millisecond, UINT64_MAX);
    use.settings.log.heartbeat_ms = ns / millisecond;
    return allowed;
}

bool set_buffered(Use &use) {
    use.settings.log.buffered = true;
    return true;
}

bool set_verbose(Use &use) {
    for (const std::string_view word : split(use.value, ',')) {
        if (word != "gc" && word != "nogc") {
            return false;
        }
        use.settings.verbose = word == "gc";
    }
    return true;
}

// FILE[,X,Y]. As upstream, whatever follows the digits of X and Y is ignored.
bool set_log_file(Use &use) {
    std::vector<std::string_view> fields = split(use.value, ',');
    tactus_log_config &log = use.settings.log;
    use.settings.log_file = fields[0];
    log.file_count = log.cycles_per_file = 0;
    if (fields[0] == "hook" || fields[0] == "trace") { // upstream's own sinks
        return false;
    }
    return fields.size() == 1 ||
           (fields.size() > 2 && store(log.file_count, take_number(fields[1]), 1, UINT_MAX) &&
            store(log.cycles_per_file, take_number(fields[2]), 1, UINT_MAX));
}

// For an option whose value, if there is one, follows a colon.
template <bool (*apply)(Use &)>
bool after_colon(Use &use) {
    const bool has_colon = use.value.starts_with(':');
    use.value.remove_prefix(has_colon ? 1 : 0);
    return (has_colon || use.value.empty()) && apply(use);
}

// One of HotSpot's selectors: TAG[+TAG...][*][=LEVEL].
bool selects_gc(std::string_view selector) {
    const std::vector<std::string_view> parts = split(selector, '=');
    const std::vector<std::string_view> tags = split(parts[0].substr(0, parts[0].find('*')), '+');
    const std::string_view level = parts.size() > 1 ? parts[1] : "";
    const auto is_ours = [](std::string_view tag) { return tag == "gc" || tag == "all"; };
    return std::any_of(tags.begin(), tags.end(), is_ours) && level != "off" && level != "warning" &&
           level != "error";
}

// HotSpot's %t is the date and time.
std::string with_our_tokens(std::string_view name) {
    std::string pattern;
    while (!name.empty()) {
        const std::string_view token = name.substr(0, name.front() == '%' ? 2 : 1);
        pattern += token == "%t" ? "%Y-%m-%d_%H-%M-%S" : token;
        name.remove_prefix(token.size());
    }
    return pattern;
}

// HotSpot's SELECTORS[:OUTPUT[:DECORATORS...]].
bool set_unified_log(Use &use) {
    const std::vector<std::string_view> fields = split(use.value, ':');
    const std::string_view selection = fields[0].empty() ? "all" : fields[0];
    const std::vector<std::string_view> selectors = split(selection, ',');
    if (std::none_of(selectors.begin(), selectors.end(), selects_gc)) {
        use.warning = "ignored, since only the tag gc can be logged";
        return true;
    }
    if ((selection != "gc" && selection != "gc*") || fields.size() > 2) {
        use.warning = "other tags, levels and decorators are ignored";
    }
    std::string_view output = fields.size() > 1 ? fields[1] : "";
    if (output.empty() || output == "stderr" || output == "stdout") {
        use.warning = output == "stdout" ? "the log goes to stderr" : use.warning;
        use.settings.verbose = true;
        return true;
    }
    output.remove_prefix(output.starts_with("file=") ? 5 : 0);
    const std::string pattern = with_our_tokens(output);
    Use file{use.settings, pattern};
    return set_log_file(file);
}

bool require_metronome(Use &use) { return use.value == "metronome"; }
bool do_nothing(Use & /*use*/) { return true; }

using Config = tactus_config;
constexpr auto set_threads = set_number<&Config::gc_threads, 1, 64>;
constexpr std::string_view threads = "a number of threads from 1 to 64";
constexpr std::string_view any_size = "a size up to 256g, such as 512k or 64m";
constexpr std::string_view heap_size = "a size from 1m to 256g, such as 64m";
constexpr std::string_view cycles = "a number of cycles";
constexpr std::string_view log_file =
    "a file name other than hook or trace, then perhaps ,FILES,CYCLES with both at least 1";

// clang-format off
constexpr Option options[] = {
    {Group::plain, "-Xmx", "SIZE", heap_size,
     "the heap's limit (default: from the memory available)",
     set_heap_size<&Config::max_bytes, least_heap_bytes>},
    {Group::plain, "-Xms", "SIZE", any_size,
     "the size below which the heap does not shrink",
     set_heap_size<&Config::min_bytes>},
    {Group::plain, "-Xsoftmx", "SIZE", heap_size,
     "the size that only live data makes the heap outgrow",
     set_heap_size<&Config::soft_max_bytes, least_heap_bytes>},

    {Group::xgc, "targetPausetime=", "TIME", "a time from 1us to 1s, such as 250us; a bare number is ms",
     "the quantum, in ms or with a unit (default: 100us)",
     set_time<&Config::quantum_ns, millisecond, second>},
    {Group::xgc, "targetUtilization=", "PERCENT", "a percentage from 1 to 99",
     "the program's share of each window (default: 70)",
     set_number<&Config::utilization, 1, 99>},
    {Group::xxgc, "timeInterval=", "TIME", "a time from 1us to 3600s, such as 10ms; a bare number is us",
     "the window, in us or with a unit (default: 10ms)",
     set_time<&Config::window_ns, microsecond, 3600 * second>},
    {Group::xxgc, "beatsPerMeasure=", "TIME", "a time from 1us to 1s, such as 250us; a bare number is us",
     "the quantum, in us; targetPausetime overrides it",
     set_time<&Config::quantum_ns, microsecond, second>},
    {Group::xxgc, "trigger=", "SIZE", any_size,
     "the bytes in use that start a cycle (default: adaptive)",
     set_size<&Config::trigger_bytes>},
    {Group::xxgc, "headroom=", "SIZE", any_size,
     "with a trigger, the least allocation between cycles",
     set_size<&Config::headroom_bytes>},
    {Group::plain, "-Xgcthreads", "N", threads,
     "N-1 threads mark in the background (default: 2 on two CPUs)", set_threads},
    {Group::xgc, "threads=", "N", threads, "", set_threads},
    {Group::plain, "-XX:ParallelGCThreads=", "N", threads, "", set_threads},
    {Group::xgc, "noSynchronousGCOnOOM", "", "",
     "a full heap fails allocations in place of a long pause",
     set<&Config::synchronous_gc_on_oom, false>},
    {Group::xgc, "synchronousGCOnOOM", "", "", "", set<&Config::synchronous_gc_on_oom, true>},

    {Group::xgc, "noYoungCycles", "", "", "make every cycle trace the whole heap",
     set<&Config::young_cycles, TACTUS_YOUNG_CYCLES_NEVER>},
    {Group::plain, "-Xnoclassgc", "", "", "never unload types",
     set<&Config::class_gc, TACTUS_CLASS_GC_NEVER>},
    {Group::plain, "-Xalwaysclassgc", "", "", "try to unload types in every cycle",
     set<&Config::class_gc, TACTUS_CLASS_GC_ALWAYS>},
    {Group::plain, "-Xclassgc", "", "", "", set<&Config::class_gc, TACTUS_CLASS_GC_AUTO>},
    {Group::plain, "-Xdisableexplicitgc", "", "", "ignore the program's requests to collect",
     set<&Config::explicit_gc, false>},
    {Group::plain, "-Xenableexplicitgc", "", "", "", set<&Config::explicit_gc, true>},
    {Group::plain, "-XX:+DisableExplicitGC", "", "", "", set<&Config::explicit_gc, false>},
    {Group::plain, "-XX:-DisableExplicitGC", "", "", "", set<&Config::explicit_gc, true>},
    {Group::plain, "-Xsoftrefthreshold", "N", cycles,
     "cycles that an unused soft reference lasts (default: 32)", set_soft_reference_age},
    {Group::overriding, "-XSoftRefThreshold", "N", cycles, "", set_soft_reference_age},

    {Group::plain, "-verbose:", "gc", "gc or nogc", "log to stderr", set_verbose},
    {Group::plain, "-Xverbosegclog", "[:FILE[,X,Y]]", log_file,
     "log to FILE, or to X files of Y cycles each", after_colon<set_log_file>},
    {Group::plain, "-Xloggc", ":FILE", log_file, "", after_colon<set_log_file>},
    {Group::plain, "-Xlog", ":gc[:FILE]", "-Xlog:gc, -Xlog:gc:stderr or -Xlog:gc:file=NAME",
     "the same in HotSpot's words", after_colon<set_unified_log>},
    {Group::xgc, "verbosegcCycleTime=", "TIME", "a time of at least 1ms; a bare number is ms",
     "the longest heartbeat, in ms (default: 1000)", set_heartbeat},
    {Group::xgc, "bufferedLogging", "", "", "write the log only when 64 KiB have gathered",
     set_buffered},

    {Group::plain, "-Xcheck:gc", "", "", "verify the heap, to find missing barriers and roots",
     set<&Config::verify, true>},
    {Group::xgc, "stress", "[=SEED]", "a whole number as the seed",
     "a tiny increment at every chance, repeatably", set_stress},

    {Group::plain, "-Xgcpolicy:", "metronome", "metronome, the only policy", "", require_metronome},
    {Group::xgc, "noClassGC", "", "", "", do_nothing},
    {Group::xgc, "overrideHiresTimerCheck", "", "", "", do_nothing},
};
// clang-format on

} // namespace

std::span<const Option> all_options() { return options; }

} // namespace tactus::runtime
