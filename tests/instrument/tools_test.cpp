// The life of a tool, the line map, coverage and the allocation profile.
#include "tests/instrument/tiny.hpp"
#include "tests/support/files.hpp"

using namespace tiny;

namespace {

const std::string branching = "(def f\n"
                              "  (if (< 9 it)\n"
                              "    (print 0)))\n"
                              "\n"
                              "(set i 0)\n"
                              "(while (< i 3) (f i) (set i (+ i 1)))\n";

using Lines = std::map<uint32_t, uint64_t>;

// (host N) allocates a sampled object that stands for N bytes. The samples are numbered from 1.
struct Profiled {
    Profiled() {
        tiny.host = [this](int64_t bytes) {
            allocate(static_cast<UDATA>(bytes));
            return Value();
        };
        profile.install(tiny.instrumenter);
    }
    void allocate(UDATA bytes) {
        tactus::dispatch(heap,
                         tactus_allocation_sample_event{nullptr, 0, 0, ++samples, "", 8, bytes});
    }
    void free(uint64_t sample) {
        tactus::dispatch(heap, tactus_sample_freed_event{nullptr, 0, 0, sample});
    }
    [[nodiscard]] std::string folded() const {
        std::ostringstream out;
        profile.write_folded(out);
        return out.str();
    }

    Tiny tiny;
    tactus::Hooks heap;
    AllocationProfile profile{heap};
    uint64_t samples = 0;
};

} // namespace

BOOST_AUTO_TEST_SUITE(tools)

BOOST_AUTO_TEST_CASE(a_tool_refuses_steps_out_of_order) {
    Tiny tiny;
    Coverage tool;
    BOOST_CHECK_THROW(tool.enable(), std::logic_error);
    BOOST_TEST(tool.counts().empty());
    tool.install(tiny.instrumenter);
    BOOST_CHECK_THROW(tool.install(tiny.instrumenter), std::logic_error);
    tiny.run("(print 1)");
    tool.dispose();
    BOOST_TEST((tool.state() == Tool::State::disposed));
    BOOST_CHECK_THROW(tool.enable(), std::logic_error);
    BOOST_CHECK_THROW(tool.reset(), std::logic_error);
    BOOST_TEST(tiny.dump() == "");
    BOOST_TEST(tool.counts().at("a.tiny").at(1) == 1U);
}

BOOST_AUTO_TEST_CASE(the_line_map_finds_probes_old_and_new) {
    Tiny tiny;
    LineMap map;
    const auto kinds = [&](std::string_view source, uint32_t line) {
        std::string text;
        for (const Probe *probe : map.probes(source, line)) {
            (text += probe->kind()) += ' ';
        }
        return text;
    };
    tiny.load("a.tiny", branching);
    map.install(tiny.instrumenter);
    tiny.load("b.tiny", "(throw) ");
    BOOST_TEST(kinds("a.tiny", 6) == "while f set ");
    BOOST_TEST(kinds("a.tiny", 4) == "");
    BOOST_TEST(kinds("b.tiny", 1) == "body throw ");
    BOOST_TEST(map.next_line("a.tiny", 4, Tag::statement).value() == 5U);
    BOOST_TEST(!map.next_line("a.tiny", 1, Tag::throw_));

    map.disable();
    tiny.load("c.tiny", "(throw) ");
    BOOST_TEST(kinds("c.tiny", 1) == "");
    map.enable();
    BOOST_TEST(kinds("c.tiny", 1) == kinds("b.tiny", 1));

    map.reset();
    tiny.load("d.tiny", "(throw) ");
    std::ostringstream out;
    map.write(out);
    BOOST_TEST(out.str() == "probe d.tiny:1 body [function-body]\n"
                            "probe d.tiny:1 throw [statement throw]\n");
}

BOOST_AUTO_TEST_CASE(coverage_counts_while_it_is_enabled) {
    Tiny tiny;
    Coverage coverage;
    const auto after_a_run = [&] {
        tiny.run(branching);
        return coverage.counts().at("a.tiny");
    };
    const Lines once = {{1, 1}, {2, 3}, {3, 0}, {5, 1}, {6, 3}};
    const Lines twice = {{1, 2}, {2, 6}, {3, 0}, {5, 2}, {6, 6}};
    Coverage other; // keeps the probes counting throughout
    other.install(tiny.instrumenter);
    tiny.run(branching);

    coverage.install(tiny.instrumenter);
    BOOST_TEST((after_a_run() == once));
    coverage.disable();
    BOOST_TEST((after_a_run() == once));
    coverage.enable();
    BOOST_TEST((after_a_run() == twice));
    coverage.reset();
    BOOST_TEST((after_a_run() == once));
}

BOOST_AUTO_TEST_CASE(genhtml_accepts_the_tracefile) {
    const support::TemporaryFolder folder;
    const std::string source = support::fs::canonical(folder.path()) / "a b.tiny";
    support::write_file(source, branching);
    Tiny tiny;
    Coverage coverage;
    coverage.install(tiny.instrumenter);
    tiny.run(tiny.load(support::fs::relative(source), branching));

    std::ostringstream lcov;
    coverage.write_lcov(lcov);
    BOOST_TEST(lcov.str() == "TN:\nSF:" + source +
                                 "\nDA:1,1\nDA:2,3\nDA:3,0\nDA:5,1\nDA:6,3\n"
                                 "LF:5\nLH:4\nend_of_record\n");
    support::write_file(folder / "a.info", lcov.str());
    const auto genhtml =
        support::run_shell("cd " + support::shell_word(folder.path()) + " && genhtml a.info");
    BOOST_TEST(genhtml.exit_code == 0, genhtml.err);
    BOOST_TEST(genhtml.out.contains("(4 of 5 lines)"));
}

BOOST_FIXTURE_TEST_CASE(the_profile_charges_bytes_to_stacks, Profiled) {
    tiny.run("(def f\n"
             "  (host it))\n"
             "(f 100) (f 20)\n"
             "(host 3)");
    allocate(4);
    free(1);
    free(3);
    free(99);
    BOOST_TEST(folded() == "allocated;[outside the guest] 4\n"
                           "allocated;main (a.tiny:3);f (a.tiny:2) 120\n"
                           "allocated;main (a.tiny:4) 3\n"
                           "live;[outside the guest] 4\n"
                           "live;main (a.tiny:3);f (a.tiny:2) 20\n");
}

BOOST_FIXTURE_TEST_CASE(a_disabled_profile_still_hears_of_deaths, Profiled) {
    tiny.run("(host 5)");
    profile.disable();
    tiny.run("(host 7)");
    free(1);
    BOOST_TEST(folded() == "allocated;main (a.tiny:1) 5\n");
    profile.enable();
    tiny.run("(host 9)");
    profile.reset();
    free(3);
    BOOST_TEST(folded() == "");
    profile.dispose();
    BOOST_TEST(!tactus_hook_is_hooked(heap, TACTUS_HOOK_SAMPLE_FREED));
}

BOOST_FIXTURE_TEST_CASE(odd_names_and_deep_stacks_keep_the_format, Profiled) {
    tiny.run(tiny.load("é;\n\x1b\xc2\x9b", "(host 1)"));
    BOOST_TEST(profile.stacks().begin()->first == "main (é\\x3b\\x0a\\x1b\\xc2\\x9b:1)");
    profile.reset();
    tiny.run("(def f (if (< it 200) (return (f (+ it 1)))) (host 1)) (f 0)");
    std::string expected = "[outer frames]";
    for (size_t i = 0; i < AllocationProfile::max_frames; ++i) {
        expected += ";f (a.tiny:1)";
    }
    BOOST_TEST(profile.stacks().at(expected).live == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
