// The USDT probes, as gdb sees them fire in usdt_caller.c.
#include "tests/instrument/gdb.hpp"

namespace {

std::string caller(const std::string &form) {
    return support::shell_word(TACTUS_BINARY_DIR "/tests/bin/usdt_" + form);
}

struct Hit {
    support::TracedProbe probe;
    std::string values;
};

const Hit hits[] = {
    {{"request__startup", "sss"}, "a.x|/uri|GET"},
    {{"compile__file__entry", "ss"}, "a.x|/src/a.x"},
    {{"compile__file__return", "ss"}, "b.x|/src/b.x"},
    {{"execute__entry", "sd"}, "a.x|1"},
    {{"function__entry", "ssdss"}, "area|a.x|2|Shape|."},
    {{"function__return", "ssdss"}, "size|b.x|3|Box|::"},
    {{"execute__return", "sd"}, "b.x|4"},
    {{"exception__thrown", "s"}, "Oops"},
    {{"exception__caught", "s"}, "Caught"},
    {{"error", "ssd"}, "bad|a.x|5"},
    {{"request__shutdown", "sss"}, "b.x|/other|PUT"},
    {{"cycle_start", "ddd"}, "1001|11|12"},
    {{"cycle_end", "ddd"}, "1002|11|22"},
    {{"trigger_start", "ddd"}, "1003|0|0"},
    {{"trigger_end", "d"}, "1004"},
    {{"increment_start", "ddd"}, "1005|51|52"},
    {{"increment_end", "ddd"}, "1006|61|62"},
    {{"sync_gc_start", "ddd"}, "1007|71|72"},
    {{"sync_gc_end", "dd"}, "1008|81"},
    {{"mark_start", "d"}, "1009"},
    {{"mark_end", "d"}, "1010"},
    {{"sweep_start", "d"}, "1011"},
    {{"sweep_end", "d"}, "1012"},
    {{"class_unloading_start", "d"}, "1013"},
    {{"class_unloading_end", "ddd"}, "1014|141|142"},
    {{"out_of_memory", "dds"}, "1015|151|heap"},
    {{"util_tracker_overflow", "dd"}, "1016|161"},
    {{"non_monotonic_time", "ds"}, "1017|clock"},
};

} // namespace

BOOST_AUTO_TEST_SUITE(usdt)

BOOST_AUTO_TEST_CASE(every_probe_fires_with_its_arguments, *support::needs_tracing()) {
    std::vector<support::TracedProbe> probes;
    std::string expected;
    for (const Hit &hit : hits) {
        probes.push_back(hit.probe);
        expected += hit.probe.name + '|' + hit.values + '\n';
    }
    for (const char *form : {"static", "shared"}) {
        const support::Trace trace = support::trace_probes(probes, caller(form));
        BOOST_TEST_INFO_SCOPE(form << ": " << trace.gdb.err);
        BOOST_TEST(trace.hits == expected);
    }
}

BOOST_AUTO_TEST_CASE(each_semaphore_guards_its_own_probe, *support::needs_tracing()) {
    const support::Trace trace = support::trace_probes(
        {{"execute__return", ""}, {"compile__file__entry", ""}, {"error", ""}}, caller("shared"));
    BOOST_TEST(trace.hits == "compile__file__entry\nexecute__return\nerror\n");
    BOOST_TEST(trace.gdb.out.contains("traced 3\n"));
}

BOOST_AUTO_TEST_CASE(untraced_arguments_are_not_evaluated) {
    BOOST_TEST(
        support::run_shell(TACTUS_EMULATOR " " + caller("static")).out.ends_with("traced 0\n"));
}

BOOST_AUTO_TEST_CASE(no_semaphore_is_exported) {
    const std::string library = TACTUS_BINARY_DIR "/lib/libtactus_instrument.so";
    const auto symbols =
        support::run_shell("readelf -W --dyn-syms " + support::shell_word(library));
    BOOST_TEST(symbols.out.contains(" tactus_usdt_attach\n"));
    BOOST_TEST(!symbols.out.contains("_semaphore\n"));
}

BOOST_AUTO_TEST_CASE(a_build_without_sdt_runs_and_has_no_probes) {
    BOOST_TEST(support::run_shell(TACTUS_EMULATOR " " + caller("absent")).out ==
               "available 0, traced 0\n");
    const auto notes = support::run_shell("readelf --notes " + caller("absent"));
    BOOST_TEST(notes.exit_code == 0);
    BOOST_TEST(!notes.out.contains("Provider: tactus"));
}

BOOST_AUTO_TEST_SUITE_END()
