#include "tests/cli/workspace.hpp"

#include <unistd.h>

using namespace tactus::analysis;
using planted::Heap;

BOOST_FIXTURE_TEST_CASE(the_page_works_in_a_browser, Workspace, *needs_program("chromium")) {
    write_tactus_log("gc.xml", [](Heap &heap) {
        for (int i = 0; i < 100; ++i) {
            heap.healthy_cycle(64 * mebibyte, 1000);
            if (i == 61) {
                heap.start_cycle();
                heap.pause(4321 * microsecond);
                heap.keep_time(100);
                heap.end_cycle();
            }
        }
    });
    const std::string page = output_of("tactus report gc.xml -o -");
    BOOST_TEST(page.size() < mebibyte);
    write("probed.html", page + "<script>" +
                             support::read_file(support::source_file("tests/cli/probe.js")) +
                             "</script>");
    const std::string title = output_of(fmt::format(
        "ulimit -S -v $(ulimit -H -v) && " // the browser reserves far more than it uses
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
        "--disable-background-networking --disable-component-update --user-data-dir=browser "
        "--window-size=500,900 {} --dump-dom \"file://$PWD/probed.html\" | grep '<title>'",
        geteuid() == 0 ? "--no-sandbox" : ""));
    BOOST_TEST(title ==
               "<title>charts=5 longest=0.004321 in_view=true hover=true zoom_together=true "
               "reset=true finds_worst=true fits=true fetches=0</title>\n");
}

BOOST_FIXTURE_TEST_CASE(the_verdict_comes_first_and_the_worst_pause_has_its_place, Workspace) {
    write_tactus_log("gc.xml", [](Heap &heap) {
        heap.healthy_cycle();
        heap.run(second);
        heap.start_cycle();
        heap.collect_synchronously(OUT_OF_MEMORY_TRIGGER, 30 * millisecond);
        heap.end_cycle();
    });
    const std::string page = output_of("tactus report gc.xml -o -");
    const std::string log = read("gc.xml");
    const auto line = 1 + std::ranges::count(log.substr(0, log.rfind("<?tactus I")), '\n');
    BOOST_TEST(page.find("<h2>") == page.find("<h2>Both targets were missed. 1 thing needs"));
    BOOST_TEST(contains(page, "30 ms</button></td><td>syncgc</td><td>heap full</td><td><code>" +
                                  std::to_string(line) + "<"));
    BOOST_TEST(contains(output_of("tactus report gc.xml --to 1s -o -"),
                        "The targets held. Nothing needs attention."));
}

BOOST_FIXTURE_TEST_CASE(options_are_kept_whole, Workspace) {
    planted::Collection requested;
    requested.cause = R"(<sys-start id="0" reason="explicit" />)";
    write("gc.xml", planted::Log().collect(requested).finished());
    const std::string page = output_of("tactus report gc.xml -o -");
    BOOST_TEST(contains(page, R"(with <span class="option">-Xdisableexplicitgc.</span></p>)"));
    BOOST_TEST(contains(page, R"(<dd><span class="option">-Xmx1g</span> </dd>)"));
}

BOOST_FIXTURE_TEST_CASE(a_profile_is_totalled_by_its_innermost_lines, Workspace) {
    write("gc.xml", planted::Log().collect().finished());
    std::string stacks = "\uFEFFallocated;main (a.lox:3);make (a.lox:10) 2097152\r"
                         "allocated;other (a.lox:4);make (a.lox:10) 1048576\r\n\r\n"
                         "live;main (a.lox:3);make (a.lox:10) 4096\r\n"
                         "allocated;<script> (b/a.lox:1) 10\nlive;<script> (b/a.lox:1) 10";
    for (int line = 20; line < 40; ++line) {
        stacks += fmt::format("\nallocated;churn (a.lox:{}) 1000", line);
    }
    write("profile", stacks);
    const std::string page = output_of("tactus report gc.xml --profile profile -o -");
    BOOST_TEST(contains(page, R"(<code>make (a.lox:10)</code></td><td class="number bar" )"
                              R"(style="--share:99.4%">3 MiB</td>)"));
    BOOST_TEST(contains(page, "&#60;script&#62; (a.lox:1)")); // it allocates least, but stays live
    BOOST_TEST(!contains(page, "main (a.lox:3)"));

    write("profile", "live;f (a.lox:1) 12\nlive;f (a.lox:2)\n");
    BOOST_TEST(contains(run("tactus report gc.xml --profile profile -o -").err, "profile:2:"));
    BOOST_TEST(contains(run("tactus report gc.xml --profile absent -o -").err, "No such file"));
}
