#include "runtime/options.hpp"
#include "runtime/values.hpp"

#include <tactus/runtime.h>

#include <boost/test/unit_test.hpp>

#include <map>

using namespace tactus::runtime;

namespace {

Settings parse(const std::string &text) {
    return parse_options(split_words(text).value(), tactus_config_default());
}

std::map<std::string, std::string> values_of(const Settings &settings) {
    const tactus_config &heap = settings.heap;
    const auto text = [](uint64_t value) { return std::to_string(value); };
    return {{"max", text(heap.max_bytes)},
            {"soft", text(heap.soft_max_bytes)},
            {"min", text(heap.min_bytes)},
            {"trigger", text(heap.trigger_bytes)},
            {"headroom", text(heap.headroom_bytes)},
            {"quantum", text(heap.quantum_ns)},
            {"window", text(heap.window_ns)},
            {"utilization", text(heap.utilization)},
            {"threads", text(heap.gc_threads)},
            {"age", text(heap.soft_reference_age)},
            {"classgc", text(heap.class_gc)},
            {"young", text(heap.young_cycles)},
            {"sync", text(heap.synchronous_gc_on_oom)},
            {"explicit", text(heap.explicit_gc)},
            {"verify", text(heap.verify)},
            {"stress", text(heap.stress)},
            {"seed", text(heap.stress_seed)},
            {"verbose", text(settings.verbose)},
            {"file", settings.log_file.value_or("(none)")},
            {"files", text(settings.log.file_count)},
            {"cycles", text(settings.log.cycles_per_file)},
            {"heartbeat", text(settings.log.heartbeat_ms)},
            {"buffered", text(settings.log.buffered)},
            {"warnings", text(settings.warnings.size())}};
}

// How the settings differ from the defaults, in the alphabet's order.
std::string effect_of(const std::string &text) {
    const auto defaults = values_of(parse(""));
    std::string effect;
    for (const auto &[name, value] : values_of(parse(text))) {
        if (value != defaults.at(name)) {
            effect.append(effect.empty() ? "" : " ").append(name).append("=").append(value);
        }
    }
    return effect;
}

std::string refusal_of(const std::string &text) {
    tactus_error error{};
    BOOST_CHECK_MESSAGE(tactus_runtime_create(text.c_str(), nullptr, &error) == nullptr, text);
    return error.message;
}

} // namespace

BOOST_AUTO_TEST_SUITE(options)

BOOST_AUTO_TEST_CASE(each_has_its_effect) {
    const std::pair<const char *, const char *> cases[] = {
        {"-Xmx64m -Xms512K -Xsoftmx2M", "max=67108864 min=524288 soft=2097152"},
        {"-Xgc:noYoungCycles", "young=1"},
        {"-Xmx1g -Xmx1100000", "max=1048576"},
        {"-Xmx1gb", "max=1073741824 warnings=1"},
        {"-Xgc:targetPausetime=3", "quantum=3000000"},
        {"-Xgc:targetPausetime=0.25", "quantum=250000"},
        {"-Xgc:TARGETPAUSETIME=25us,targetutilization=50", "quantum=25000 utilization=50"},
        {"-Xgc:targetPausetime=1s", "quantum=1000000000"},
        {"-Xgc:targetPausetime=3synchronousGCOnOOMthreads=1", "quantum=3000000 threads=1"},
        {"-Xgc:targetPausetime=2 -XXgc:beatsPerMeasure=500", "quantum=2000000"},
        {"-XXgc:beatsPerMeasure=500,timeInterval=60000", "quantum=500000 window=60000000"},
        {"-XXgc:timeInterval=2.5ms -XXgc:trigger=8m,headroom=3k",
         "headroom=3072 trigger=8388608 window=2500000"},
        {"-Xgcthreads3", "threads=3"},
        {"-Xgc:threads=4 -Xgcthreads3", "threads=4"},
        {"-Xgcthreads3 -XX:ParallelGCThreads=5", "threads=5"},
        {"-Xgc:noSynchronousGCOnOOM", "sync=0"},
        {"-Xgc:noSynchronousGCOnOOM -Xgc:synchronousGCOnOOM", ""},
        {"-Xalwaysclassgc -Xnoclassgc", "classgc=1"},
        {"-Xalwaysclassgc", "classgc=2"},
        {"-Xnoclassgc -Xclassgc", ""},
        {"-Xdisableexplicitgc", "explicit=0"},
        {"-XX:+DisableExplicitGC", "explicit=0"},
        {"-XX:+DisableExplicitGC -Xenableexplicitgc", ""},
        {"-Xdisableexplicitgc -XX:-DisableExplicitGC", ""},
        {"-Xsoftrefthreshold0", "age=0"},
        {"-XSoftRefThreshold5 -Xsoftrefthreshold7", "age=5"},
        {"-Xsoftrefthreshold9223372036854775807", "age=2147483647"},
        {"-Xcheck:gc -Xgc:stress", "stress=1 verify=1"},
        {"-Xgc:stress=77", "seed=77 stress=1"},
        {"-Xgcpolicy:metronome -Xgc:noClassGC,overrideHiresTimerCheck -XX:+Unknown", ""},
        {"-verbose:gc", "verbose=1"},
        {"-verbose:gc,nogc", ""},
        {"-Xverbosegclog", "file="},
        {"-Xverbosegclog:,2,3", "cycles=3 file= files=2"},
        {"-Xverbosegclog:a,2x,3y,z", "cycles=3 file=a files=2"},
        {"-Xverbosegclog:a,2,3 -Xloggc:b", "file=b"},
        {" \t-Xverbosegclog:'my \"logs\"'/gc\n", "file=my \"logs\"/gc"},
        {"-Xgc:verbosegcCycleTime=2s,bufferedLogging", "buffered=1 heartbeat=2000"},
        {"-Xlog:gc", "verbose=1"},
        {"-Xlog:gc*:stderr", "verbose=1"},
        {"-Xlog:gc:stdout", "verbose=1 warnings=1"},
        {"-Xlog:gc:file=a%p%t%%t", "file=a%p%Y-%m-%d_%H-%M-%S%%t"},
        {"-Xlog:gc:a:uptime", "file=a warnings=1"},
        {"-Xlog:class,gc+heap=debug", "verbose=1 warnings=1"},
        {"-Xlog:all", "verbose=1 warnings=1"},
        {"-Xlog:gc=off -Xlog:disable -Xlog:class:a", "warnings=3"}};
    for (const auto &[text, effect] : cases) {
        BOOST_CHECK_MESSAGE(effect_of(text) == effect, text << " gives " << effect_of(text));
    }
}

BOOST_AUTO_TEST_CASE(a_bad_one_is_named_with_what_is_allowed) {
    const std::pair<const char *, const char *> cases[] = {
        {"-Xmx", "1m to 256g"},
        {"-Xmx512k", "1m to 256g"},
        {"-Xmx1t", "1m to 256g"},
        {"-Xmx12q", "1m to 256g"},
        {"-Xmx1.5g", "1m to 256g"},
        {"-Xmx-1", "1m to 256g"},
        {"-Xmx18014398509482008g", "1m to 256g"}, // 24g, if it wrapped
        {"-Xms99999999999999999999", "a size"},
        {"-Xgcthreads0", "1 to 64"},
        {"-Xgcthreads=2", "1 to 64"},
        {"-XX:ParallelGCThreads=65", "1 to 64"},
        {"-Xgc:targetUtilization=100", "1 to 99"},
        {"-Xgc:targetUtilization=0", "1 to 99"},
        {"-Xgc:targetUtilization", "1 to 99"},
        {"-Xgc:targetPausetime=0", "1us to 1s"},
        {"-Xgc:targetPausetime=1001", "1us to 1s"},
        {"-Xgc:targetPausetime=1e2", "1us to 1s"},
        {"-Xgc:targetPausetime=nan", "1us to 1s"},
        {"-Xgc:targetPausetime=1.2.3", "1us to 1s"},
        {"-Xgc:verbosegcCycleTime=0", "at least 1ms"},
        {"-Xgc:bufferedLogging=1", "no value"},
        {"-Xgc:stress=x", "seed"},
        {"-Xgc:trigger=1m", "-XXgc:trigger=1m"},
        {"-Xgc:", "targetPausetime, targetUtilization"},
        {"-XXgc:beat=3", "beatsPerMeasure"},
        {"-Xgcpolicy:gencon", "metronome"},
        {"-verbose:class", "gc or nogc"},
        {"-Xverbosegclog:a,2", "FILES,CYCLES"},
        {"-Xverbosegclog:a,0,1", "FILES,CYCLES"},
        {"-Xverbosegclog=a", "file name"},
        {"-Xverbosegclog:hook", "other than hook"},
        {"-Xnoclassgcx", "-Xnoclassgc,"},
        {"-xmx1g", "-XXgc:..."}};
    for (const auto &[text, allowed] : cases) {
        const std::string message = refusal_of(text);
        BOOST_CHECK_MESSAGE(message.starts_with(std::string(text) + ": "), message);
        BOOST_CHECK_MESSAGE(message.find(allowed, std::strlen(text)) != message.npos, message);
    }
    BOOST_TEST(refusal_of("-Xms8m -Xmx4m") == "-Xms8m: expected a size no larger than -Xmx4m");
    BOOST_TEST(refusal_of("-Xsoftmx8m -Xmx4m").starts_with("-Xsoftmx8m: "));
    BOOST_TEST(refusal_of("-Xsoftmx2m -Xms4m").ends_with("-Xsoftmx2m"));
    BOOST_TEST(refusal_of("-XXgc:timeInterval=50").starts_with("-XXgc:timeInterval: "));
    BOOST_TEST(refusal_of("-Xverbosegclog:'a") == "a quote is not closed in the options");
    BOOST_TEST(refusal_of("-Xmx\x1B").starts_with("-Xmx?: "));
    BOOST_TEST(refusal_of("-Xmx" + std::string(999, '9')).ends_with("such as 64m"));
}

BOOST_AUTO_TEST_CASE(a_program_can_tell_them_from_its_own) {
    BOOST_TEST(tactus_runtime_is_option("-Xmx1g"));
    BOOST_TEST(tactus_runtime_is_option("-verbose:gc"));
    BOOST_TEST(!tactus_runtime_is_option("--verbose"));
    BOOST_TEST(!tactus_runtime_is_option("script.lox"));
    BOOST_TEST(std::strstr(tactus_runtime_usage(), "\n  -Xgc:stress[=SEED]  ") != nullptr);
}

BOOST_AUTO_TEST_SUITE_END()
