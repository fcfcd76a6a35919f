// The command: its usage, its log, and its tools.
#include "tests/instrument/gdb.hpp"
#include "tests/lox/lox.hpp"

#include <poll.h>
#include <pty.h>
#include <unistd.h>

#include <csignal>

using namespace lox_test;

namespace {

// The sum of an XML attribute over a whole log.
long sum_of(const std::string &log, const std::string &attribute) {
    const std::string start = " " + attribute + "=\"";
    long sum = 0;
    for (size_t at = log.find(start); at != std::string::npos; at = log.find(start, at + 1)) {
        sum += std::stol(log.substr(at + start.size(), 20));
    }
    return sum;
}

// The figure after a stack in a folded profile, or 0.
double bytes_of(const std::string &profile, const std::string &stack) {
    const size_t at = profile.find(stack + " ");
    return at == std::string::npos ? 0 : std::stod(profile.substr(at + stack.size()));
}

// `tactus-lox --debug main.lox` on a pseudo-terminal.
class Terminal {
public:
    explicit Terminal(const fs::path &folder) {
        const fs::path binary = program("tactus-lox");
        child_ = forkpty(&master_, nullptr, nullptr, nullptr);
        if (child_ == 0) {
            if (chdir(folder.c_str()) == 0) {
                execl(binary.c_str(), "tactus-lox", "--debug", "-Xcheck:gc", "-Xgc:stress",
                      "main.lox", nullptr);
            }
            _exit(127);
        }
        BOOST_REQUIRE(child_ > 0);
    }
    ~Terminal() {
        if (child_ > 0) {
            kill(child_, SIGKILL);
            wait();
        }
        close(master_);
    }

    // What the terminal shows up to the next prompt, or to the end.
    std::string read() {
        const std::string prompt = "(debug) ";
        std::string text;
        pollfd ready{master_, POLLIN, 0};
        for (char c = 0; poll(&ready, 1, 120'000) == 1 && ::read(master_, &c, 1) == 1;) {
            if (c != '\r') {
                text += c;
            }
            if (text.ends_with(prompt)) {
                return text.substr(0, text.size() - prompt.size());
            }
        }
        return text;
    }

    // Types a line, and gives the answer without the echo.
    std::string ask(const std::string &command) {
        const std::string line = command + "\n";
        BOOST_REQUIRE(write(master_, line.data(), line.size()) == ssize_t(line.size()));
        return read().substr(line.size());
    }

    int wait() {
        int status = -1;
        waitpid(std::exchange(child_, 0), &status, 0);
        return status;
    }

private:
    pid_t child_ = 0;
    int master_ = -1;
};

constexpr const char *debugged = R"(fun square(n) {
  var result = n * n;
  return result;
}
fun total(count) {
  var sum = 0;
  var label = "sum";
  var unused = 0;
  fun add(x) {
    sum = sum + square(x);
    return label;
  }
  for (var i = 1; i <= count; i = i + 1) add(i);
  return sum;
}
print total(4);
print "done";
)";

} // namespace

BOOST_FIXTURE_TEST_SUITE(command, Workspace)

BOOST_AUTO_TEST_CASE(mistakes_name_their_cause) {
    write_file(*this / "main.lox", "print 1;");
    write_file(*this / "wide.lox", std::string("\xFF\xFE;\0", 4));
    write_file(*this / "bad.lox", "print;");
    write_file(*this / "loads.lox", "load(\"bad.lox\");");
    write_file(*this / "earlier", "kept");
    const struct {
        const char *arguments;
        int exit_code;
        const char *message;
    } mistakes[] = {{"", 64, "Usage: tactus-lox"},
                    {"main.lox main.lox", 64, "Usage: tactus-lox"},
                    {"--wrong main.lox", 64, "--wrong"},
                    {"-Xmxlots main.lox", 64, "-Xmxlots"},
                    {"--coverage earlier bad.lox", 65, "Expect expression."},
                    {"loads.lox", 65, "Cannot compile 'bad.lox'.\n[line 1] Error at ';'"},
                    {"none.lox", 66, "Cannot read 'none.lox': No such file"},
                    {".", 66, "Is a directory"},
                    {"wide.lox", 66, "UTF-16"},
                    {"--coverage no/folder main.lox", 74, "cannot write 'no/folder'"},
                    {"main.lox >/dev/full", 74, "cannot write 'stdout'"}};
    for (const auto &mistake : mistakes) {
        const Outcome outcome = shell(lox() + " " + mistake.arguments);
        BOOST_TEST_INFO_SCOPE(mistake.arguments << ": " << outcome.err);
        BOOST_TEST(outcome.exit_code == mistake.exit_code);
        BOOST_TEST(outcome.err.contains(mistake.message));
    }
    BOOST_TEST(read("main.lox") == "print 1;");
    BOOST_TEST(read("earlier") == "kept");
    BOOST_TEST(shell(lox() + " --help").out.contains("-Xmx"));
}

BOOST_AUTO_TEST_CASE(a_report_replaces_no_other_file_of_the_run) {
    write_file(*this / "main.lox", "load(\"lib.lox\");");
    write_file(*this / "lib.lox", "print 1;");
    write_file(*this / "earlier", "kept");
    fs::create_hard_link(*this / "main.lox", *this / "hard");
    fs::create_symlink("new", *this / "dangling");
    const std::tuple<const char *, int, const char *> clashes[] = {
        {"--coverage ./main.lox", 64, "would overwrite the script"},
        {"--coverage hard", 64, "would overwrite the script"},
        {">>main.lox", 64, "would overwrite the script"},
        {"--coverage new --line-map ./new", 64, "would overwrite another report"},
        {"--coverage dangling --line-map new", 64, "would overwrite another report"},
        {"--coverage earlier >>earlier", 64, "would overwrite standard output"},
        {"--debug --coverage earlier <earlier", 64, "would overwrite the debugger's commands"},
        {"--coverage lib.lox", 70, "'lib.lox' would overwrite a script"}};
    for (const auto &[options, exit_code, message] : clashes) {
        const Outcome outcome = shell(lox() + " " + options + " main.lox");
        BOOST_TEST_INFO_SCOPE(options << ": " << outcome.err);
        BOOST_TEST(outcome.exit_code == exit_code);
        BOOST_TEST(outcome.err.contains(message));
        BOOST_TEST(read("main.lox") + read("lib.lox") + read("earlier") ==
                   "load(\"lib.lox\");print 1;kept");
        BOOST_TEST(!fs::exists(*this / "new"));
    }
    BOOST_TEST(run("print 1;", "--coverage /dev/null --line-map /dev/null").exit_code == 0);
    BOOST_TEST(run("print 1;", "--coverage /dev/stdout").out.starts_with("1\nTN:\n"));
}

BOOST_AUTO_TEST_CASE(the_log_gives_way_to_the_other_files_of_the_run) {
    const std::tuple<const char *, const char *, const char *> clashes[] = {
        {"-Xverbosegclog:001.lox", "001.lox", "print 1;"},
        {"-Xverbosegclog:%seq.lox,1,1", "001.lox", "print 1;"},
        {"-Xverbosegclog:report --coverage report", "report", "TN:\n"},
        {"-Xverbosegclog:printed >printed", "printed", "1\n"}};
    write_file(*this / "001.lox", "print 1;");
    for (const auto &[options, file, start] : clashes) {
        const Outcome outcome = shell(lox() + " " + options + " 001.lox");
        BOOST_TEST_INFO_SCOPE(options << ": " << outcome.err);
        BOOST_TEST(outcome.exit_code == 0);
        BOOST_TEST(read(file).starts_with(start));
        BOOST_TEST(!read(file).contains("verbosegc"));
        BOOST_TEST_REQUIRE(outcome.err.starts_with("tactus-lox: the log is '"));
        const size_t name = outcome.err.find('/');
        const std::string log = outcome.err.substr(name, outcome.err.rfind('\'') - name);
        BOOST_TEST(read_file(log).contains("</verbosegc>"));
    }
    const Outcome loading = run("load(\"001.lox\");", "-Xverbosegclog:001.lox");
    BOOST_TEST(loading.err.contains("Cannot read '001.lox': It is now this run's log"),
               loading.err);
    BOOST_TEST(read("001.lox.old") == "print 1;");
}

BOOST_AUTO_TEST_CASE(short_lived_classes_are_unloaded_and_counted_once) {
    const Outcome outcome = run(R"(
        class Base { init(n) { this.n = n; } }
        var sum = 0;
        for (var i = 0; i < 200000; i = i + 1) {
          class Short < Base { get() { return this.n; } }
          sum = sum + Short(i).get();
        }
        print sum;)",
                                // A profile ends with a whole cycle.
                                "-Xmx16m -Xverbosegclog:gc.xml --alloc-profile profile");
    BOOST_TEST(outcome.err == "");
    BOOST_TEST(outcome.out == "19999900000\n");
    BOOST_TEST(sum_of(read("gc.xml"), "classesunloaded") == 200'000);
}

BOOST_AUTO_TEST_CASE(the_demo_keeps_its_graph_whole) {
    std::string demo = read_file(source_file("samples/lox/programs/demo.lox"));
    for (const auto &[setting, smaller] : {std::pair<std::string, std::string>{"var depth = ", "5"},
                                           {"var rounds = ", "2"},
                                           {"var rewrites = ", "40"}}) {
        const size_t at = demo.find(setting) + setting.size();
        demo.replace(at, demo.find(';', at) - at, smaller);
    }
    const Outcome outcome = run(demo, "-Xcheck:gc -Xgc:stress -Xverbosegclog:gc.xml");
    BOOST_TEST(outcome.err == "");
    BOOST_TEST(outcome.out.ends_with("The graph is whole.\n"));
    BOOST_TEST(read("gc.xml").contains("<cycle-end"));
    BOOST_TEST(!read("gc.xml").contains("syncgc"));
}

BOOST_AUTO_TEST_CASE(coverage_counts_lines_also_after_an_error) {
    write_file(*this / "lib.lox", "fun unused() {\n  return 1;\n}\n");
    const Outcome outcome = run("load(\"lib.lox\");\n"
                                "for (var i = 0; i < 3; i = i + 1) {\n"
                                "  // no statement\n"
                                "  if (i > 0)\n"
                                "    print i;\n"
                                "}\n"
                                "nil();\n"
                                "print 0;\n",
                                "--coverage out.info");
    BOOST_TEST(outcome.exit_code == 70);
    const std::string report = read("out.info");
    BOOST_TEST_INFO_SCOPE(report);
    BOOST_TEST(report.contains("/lib.lox\nDA:1,1\nDA:2,0\nL"));
    BOOST_TEST(report.contains("/main.lox\nDA:1,1\nDA:2,1\nDA:4,3\nDA:5,2\nDA:7,1\nDA:8,0\nL"));
    const Outcome html = shell("genhtml -q -o html out.info");
    BOOST_TEST(html.exit_code == 0, html.err);
}

BOOST_AUTO_TEST_CASE(the_profile_tells_garbage_from_what_stays) {
    const Outcome outcome = run("class Node { init(next) { this.next = next; this.pad = 0; } }\n"
                                "fun make(next) { return Node(next); }\n"
                                "var kept;\n"
                                "for (var i = 0; i < 500000; i = i + 1) kept = make(kept);\n"
                                "for (var i = 0; i < 500000; i = i + 1) make(nil);\n",
                                "--alloc-profile out.txt");
    BOOST_TEST(outcome.exit_code == 0);
    const std::string profile = read("out.txt");
    BOOST_TEST_INFO_SCOPE(profile);
    const std::string kept = ";script (main.lox:4);make (main.lox:2)";
    const std::string dropped = ";script (main.lox:5);make (main.lox:2)";
    const auto sampling = boost::test_tools::tolerance(0.4);
    BOOST_TEST(bytes_of(profile, "allocated" + kept) == 500'000 * 32.0, sampling);
    BOOST_TEST(bytes_of(profile, "allocated" + dropped) == 500'000 * 32.0, sampling);
    BOOST_TEST(bytes_of(profile, "live" + kept) == bytes_of(profile, "allocated" + kept));
    BOOST_TEST(bytes_of(profile, "live" + dropped) == 0);
}

BOOST_AUTO_TEST_CASE(the_dump_and_the_line_map_show_probes) {
    const Outcome outcome = run("fun f(x) {\n  throw(x = 1);\n}\nwhile (false) {}\n",
                                "--dump-tree tree --line-map map --coverage out.info");
    BOOST_TEST(outcome.exit_code == 0);
    BOOST_TEST(read("tree") == R"(main.lox
  Body
    Function f  <- probe main.lox:1 Function [statement] {counter}
      Parameter x
      Body  <- probe main.lox:1 Body [function-body]
        Expression  <- probe main.lox:2 Expression [statement] {counter}
          Call  <- probe main.lox:2 Call [call throw]
            Name throw
            Assign x  <- probe main.lox:2 Assign [assignment]
              Literal 1
    Loop  <- probe main.lox:4 Loop [statement loop] {counter}
      Literal false
      Block
)");
    BOOST_TEST(read("map").contains("main.lox:2 Call [call throw]"));
}

BOOST_AUTO_TEST_CASE(the_debugger_works_through_a_terminal) {
    write_file(*this / "main.lox", debugged);
    Terminal terminal(path());
    BOOST_TEST(terminal.read() == "Stopped in script (main.lox:1)\n1\tfun square(n) {\n");
    const std::pair<const char *, const char *> dialogue[] = {
        {"break 10 if x == 3", "Breakpoint 1 at main.lox:10 if x == 3\n"},
        {"continue", "Breakpoint 1, add (main.lox:10)\n10\t    sum = sum + square(x);\n"},
        {"print sum", "5\n"},
        {"print label + \"!\"", "sum!\n"},
        {"print square(x + 1)", "16\n"},
        {"print unused", "Error: This function has not captured 'unused'.\n"},
        {"print missing", "Error: Undefined variable 'missing'.\n"},
        {"print 1 +", "Error: Expect expression.\n"},
        {"print label = 1", "Error: Can't assign to a variable that closures have copied.\n"},
        {"step", "Stopped in square (main.lox:2)\n2\t  var result = n * n;\n"},
        {"next", "Stopped in square (main.lox:3)\n3\t  return result;\n"},
        {"print result = result + 100", "109\n"},
        {"backtrace", "#0 square (main.lox:3)\n#1 add (main.lox:10)\n#2 total (main.lox:13)\n"
                      "#3 script (main.lox:16)\n"},
        {"finish", "Stopped in add (main.lox:11)\n11\t    return label;\n"},
        {"finish", "Stopped in total (main.lox:13)\n"
                   "13\t  for (var i = 1; i <= count; i = i + 1) add(i);\n"},
        {"next", "Stopped in total (main.lox:14)\n14\t  return sum;\n"},
        {"next", "130\nStopped in script (main.lox:17)\n17\tprint \"done\";\n"},
        {"continue", "done\n"}};
    for (const auto &[typed, shown] : dialogue) {
        BOOST_TEST_INFO(typed);
        BOOST_TEST(terminal.ask(typed) == shown);
    }
    BOOST_TEST(terminal.wait() == 0);
}

BOOST_AUTO_TEST_CASE(quitting_the_debugger_still_writes_the_reports) {
    write_file(*this / "main.lox", "print 1;\nprint 2;\nprint 3;\n");
    const Outcome outcome = shell("printf 'next\\nquit\\n' | " + lox() +
                                  " --debug --coverage out.info -Xverbosegclog:gc.xml main.lox");
    BOOST_TEST(outcome.err == "");
    BOOST_TEST(outcome.exit_code == 0);
    BOOST_TEST(read("out.info").contains("DA:3,0\n"));
    BOOST_TEST(read("gc.xml").contains("</verbosegc>"));
}

BOOST_AUTO_TEST_CASE(all_eleven_runtime_probes_fire, *needs_tracing()) {
    write_file(*this / "lib.lox", "class Oops {\n  raise() { throw(this); }\n}\n");
    write_file(*this / "main.lox", "load(\"./lib.lox\");\n"
                                   "fun ignore(error) {}\n"
                                   "try(Oops().raise, ignore);\n"
                                   "-nil;\n");
    const std::string folder = fs::canonical(path()).string() + "/";
    const Trace trace = trace_probes({{"request__startup", "sss"},
                                      {"request__shutdown", "sss"},
                                      {"compile__file__entry", "ss"},
                                      {"compile__file__return", "ss"},
                                      {"execute__entry", "sd"},
                                      {"execute__return", "sd"},
                                      {"function__entry", "ssdss"},
                                      {"function__return", "ssdss"},
                                      {"exception__thrown", "s"},
                                      {"exception__caught", "s"},
                                      {"error", "ssd"}},
                                     lox() + " " + shell_word(folder + "main.lox"));
    BOOST_TEST_INFO(trace.gdb.out << trace.gdb.err);
    std::string hits = trace.hits;
    while (hits.contains(folder)) {
        hits.replace(hits.find(folder), folder.size(), "/");
    }
    BOOST_TEST(hits == R"(request__startup|/main.lox||
compile__file__entry|/main.lox|/main.lox
compile__file__return|/main.lox|/main.lox
execute__entry|/main.lox|1
compile__file__entry|/./lib.lox|/lib.lox
compile__file__return|/./lib.lox|/lib.lox
execute__entry|/./lib.lox|1
execute__return|/./lib.lox|1
execute__entry|/./lib.lox|2
function__entry|raise|/./lib.lox|2|Oops|.
exception__thrown|Oops
function__return|raise|/./lib.lox|2|Oops|.
execute__return|/./lib.lox|2
exception__caught|Oops
execute__entry|/main.lox|2
function__entry|ignore|/main.lox|2||
function__return|ignore|/main.lox|2||
execute__return|/main.lox|2
error|Operand must be a number.|/main.lox|4
exception__thrown|Error
execute__return|/main.lox|1
request__shutdown|/main.lox||
)");
}

BOOST_AUTO_TEST_SUITE_END()
