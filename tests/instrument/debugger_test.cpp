// The debugger's commands.
#include "tests/instrument/tiny.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <sstream>

using namespace tiny;

namespace {

const std::string program = "(def f\n"
                            "  (set x (+ it 10))\n"
                            "  (return x))\n"
                            "\n"
                            "(set i 0)\n"
                            "(while (< i 3)\n"
                            "  (print (f i))\n"
                            "  (set i (+ i 1)))\n"
                            "(print 99)\n";

struct Session {
    // Commands are separated by semicolons.
    explicit Session(std::string script) {
        std::ranges::replace(script, ';', '\n');
        commands.str(script);
        debugger.install(tiny.instrumenter);
    }

    // What the debugger said, joined by |, without prompts and source lines.
    [[nodiscard]] std::string replies() const {
        std::istringstream lines(out.str());
        std::string joined;
        for (std::string line; std::getline(lines, line);) {
            while (line.starts_with("(debug) ")) {
                line.erase(0, 8);
            }
            if (!line.empty() && !line.contains('\t')) {
                joined += (joined.empty() ? "" : "|") + line;
            }
        }
        return joined;
    }

    // The line of each stop.
    [[nodiscard]] std::string stops() const {
        std::istringstream lines(out.str());
        std::string numbers;
        for (std::string line; std::getline(lines, line);) {
            if (const size_t tab = line.find('\t'); tab != std::string::npos) {
                numbers += line.substr(0, tab);
            }
        }
        return numbers;
    }

    Tiny tiny;
    std::istringstream commands;
    std::ostringstream out;
    int quits = 0;
    Debugger debugger{commands, out, [this] { ++quits; }};
};

} // namespace

BOOST_AUTO_TEST_SUITE(debugger)

BOOST_AUTO_TEST_CASE(it_stops_where_it_is_told) {
    const std::pair<const char *, const char *> cases[] = {
        {"", "1"},
        {"step;s;s;s;s;s;s", "15672387"},
        {"next;n;n;n;n;n;n;n;n;n;n", "1567878789"},
        {"break 2;continue;c;c;c", "1222"},
        {"b 4;c;c", "15"},
        {"b a.tiny:8;c;delete 1;c", "18"},
        {"b 2;b 9;d;c", "1"},
        {"b 2;c;finish;c", "1282"},
        {"b 3;c;n;n;n", "13873"}, // out of the function, and into a breakpoint
        {"b 7 if (= i 1);c;c", "17"},
        {"b 7;condition 1 (< 0 i);c;c;c", "177"},
        {"b 7 if (= i 0);c;cond 1;c;c;c", "1777"},
        {"b 5;b 5;s;s", "156"},
        {"b 9\r;  c \r", "19"},
    };
    for (const auto &[script, stops] : cases) {
        BOOST_TEST_INFO_SCOPE(script);
        Session session(script);
        BOOST_TEST(session.tiny.run(program) == "10 11 12 99 ");
        BOOST_TEST(session.stops() == stops);
        BOOST_TEST(session.quits == 0);
    }
}

BOOST_AUTO_TEST_CASE(it_answers) {
    const std::pair<const char *, std::string> cases[] = {
        {"b 3 if (= it 2);c;bt;print x;p (f x);info",
         "Breakpoint 1 at a.tiny:3 if (= it 2)|Breakpoint 1, f (a.tiny:3)|#0 f (a.tiny:3)|"
         "#1 main (a.tiny:7)|12|22|Breakpoint 1 at a.tiny:3 if (= it 2), hits: 1"},
        {"p y;p (+ 1;p", "Error: no variable y|Error: expected )|Expected an expression to print."},
        {"b 5 if y;c", "Breakpoint 1 at a.tiny:5 if y|Error in the condition of breakpoint 1: "
                       "no variable y|Breakpoint 1, main (a.tiny:5)"},
        {"b 10", "There is no statement at or after a.tiny:10."},
        {"b;b 0;b 2x;b 99999999999",
         "Expected a line number, not ''.|Expected a line number, not '0'.|Expected a line number, "
         "not '2x'.|Expected a line number, not '99999999999'."},
        {"d 3;i", "There is no breakpoint 3.|There are no breakpoints."},
        {"finish", "This is the outermost frame; use 'continue'."},
        {";\x1b[2J", "Unknown command '\\x1b[2J'; try 'help'."},
    };
    for (const auto &[script, replies] : cases) {
        Session session(script);
        session.tiny.run(program);
        BOOST_TEST(session.replies() == "Stopped in main (a.tiny:1)|" + replies);
    }
}

BOOST_AUTO_TEST_CASE(a_line_of_several_statements_stops_once_for_each_pass) {
    const std::string loop = "(set i 0)\n"
                             "(while (< i 3) (print i) (set i (+ i 1)))";
    Session plain("b 2;c;p i;c;p i;c;p i;c");
    plain.tiny.run(loop);
    BOOST_TEST(plain.stops() == "1222");

    Session conditional("b 2 if (= i 1);c;c;c");
    conditional.tiny.run(loop);
    BOOST_TEST(conditional.stops() == "12");
}

BOOST_AUTO_TEST_CASE(a_condition_may_name_the_variable_of_a_loop_on_its_line) {
    const std::string loop = "(print 0)\n"
                             "(set i 0) (while (< i 3) (set i (+ i 1)))";
    Session known("b 2 if (= i 2);c;p i");
    known.tiny.run(loop);
    BOOST_TEST(known.replies().ends_with("(= i 2)|Breakpoint 1, main (a.tiny:2)|2"));

    Session mistyped("b 2 if (= j 2);c");
    mistyped.tiny.run(loop);
    BOOST_TEST(mistyped.replies().ends_with("no variable j|Breakpoint 1, main (a.tiny:2)"));
}

BOOST_AUTO_TEST_CASE(a_breakpoint_waits_for_its_file) {
    Session session("b late.tiny:2;c;c");
    session.tiny.run("(print 1)");
    session.tiny.run(session.tiny.load("too-late.tiny", "(print 1)\n(print 2)"));
    session.tiny.run(session.tiny.load("lib/late.tiny", "(print 1)\n\n(print 2)"));
    BOOST_TEST(session.replies() ==
               "Stopped in main (a.tiny:1)|"
               "Breakpoint 1 at late.tiny:2 (pending until that file is loaded)|"
               "Breakpoint 1, main (lib/late.tiny:3)");
}

BOOST_AUTO_TEST_CASE(it_lists_source_and_commands) {
    Session session("list;help");
    session.tiny.run(program);
    BOOST_TEST(session.out.str().contains("5\t(set i 0)\n6\t(while"));
    BOOST_TEST(session.out.str().contains("\nbacktrace, bt "));
}

BOOST_AUTO_TEST_CASE(quitting_leaves_nothing_attached) {
    Session session("b 2;quit;c;c");
    session.tiny.run(program);
    BOOST_TEST(session.quits == 1);
    BOOST_TEST(session.tiny.dump() == "");

    session.debugger.enable();
    session.tiny.run(program);
    BOOST_TEST(session.debugger.breakpoints().at(0).hits == 2U);
    session.debugger.reset();
    BOOST_TEST(session.debugger.breakpoints().empty());
}

BOOST_AUTO_TEST_SUITE_END()
