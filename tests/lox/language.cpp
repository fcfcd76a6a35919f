// The language, byte for byte: as it is, with the collector's checks on, and with the tools on.
#include "tests/lox/lox.hpp"

using namespace lox_test;

namespace {

constexpr const char *modes[] = {
    "", "-Xcheck:gc -Xgc:stress",
    "--coverage c.info --alloc-profile a.txt --line-map l.txt --dump-tree t.txt"};

struct Case {
    std::string source;
    std::string err;
    std::string out{};
};

void check(const std::vector<Case> &cases, int exit_code) {
    const Workspace workspace;
    for (const Case &each : cases) {
        for (const char *mode : modes) {
            BOOST_TEST_INFO_SCOPE(each.source.substr(0, 80) << " with " << mode);
            const Outcome outcome = workspace.run(each.source, mode);
            BOOST_TEST(outcome.err == each.err);
            BOOST_TEST(outcome.out == each.out);
            BOOST_TEST(outcome.exit_code == exit_code);
        }
    }
}

// Faulty lines, each with its error. They go in one script, which also tests the recovery.
struct Line {
    const char *source, *at, *message;
};

Case script_of(const std::vector<Line> &lines) {
    Case script;
    int number = 0;
    for (const Line &line : lines) {
        script.source.append(line.source).append("\n");
        script.err += "[line " + std::to_string(++number) + "] Error at '" + line.at +
                      "': " + line.message + "\n";
    }
    return script;
}

std::string names(int count) {
    std::string list = "a0";
    for (int i = 1; i < count; ++i) {
        list += ", a" + std::to_string(i);
    }
    return list;
}

} // namespace

BOOST_AUTO_TEST_SUITE(language)

BOOST_AUTO_TEST_CASE(scripts_print_what_their_comments_say) {
    const Workspace workspace;
    for (const fs::path &script : example_scripts()) {
        for (const char *mode : modes) {
            BOOST_TEST_INFO_SCOPE(script << " with " << mode);
            const Outcome outcome = workspace.shell(lox() + " " + mode + " " + shell_word(script));
            BOOST_TEST(outcome.err == "");
            BOOST_TEST(outcome.out == expected_output(script));
            BOOST_TEST(outcome.exit_code == 0);
        }
    }
}

BOOST_AUTO_TEST_CASE(unusual_files_run) {
    check({{"", ""},
           {"// only a comment", ""},
           {"\xEF\xBB\xBFprint 1;", "", "1\n"},
           {"// one\r\nprint \"a\r\nb\";\r\n", "", "a\nb\n"},
           {"// one\rprint 1;\r", "", "1\n"},
           {std::string("print \"a\0b\";", 12), "", std::string("a\0b\n", 4)},
           {"fun f(" + names(255) + ") { print a254; } f(" + repeat("1, ", 254) + "2);", "", "2\n"},
           {"print 1" + repeat("0", 400) + ";", "", "Infinity\n"}},
          0);
}

BOOST_AUTO_TEST_CASE(syntax_errors) {
    check(
        {script_of({{"print;", ";", "Expect expression."},
                    {".5;", ".", "Expect expression."},
                    {"if (1) var x;", "var", "Expect expression."},
                    {"f(1,);", ")", "Expect expression."},
                    {"(1;", ";", "Expect ')' after expression."},
                    {"f(1;", ";", "Expect ')' after arguments."},
                    {"5.;", ";", "Expect property name after '.'."},
                    {"super;", ";", "Expect '.' after 'super'."},
                    {"super.1;", "1", "Expect superclass method name."},
                    {"1 2;", "2", "Expect ';' after expression."},
                    {"print 1 \"s\";", "\"s\"", "Expect ';' after value."},
                    {"return 1 2;", "2", "Expect ';' after return value."},
                    {"if 1;", "1", "Expect '(' after 'if'."},
                    {"if (1;", ";", "Expect ')' after if condition."},
                    {"while 1;", "1", "Expect '(' after 'while'."},
                    {"while (1;", ";", "Expect ')' after condition."},
                    {"for 1;", "1", "Expect '(' after 'for'."},
                    {"for (;1) 2;", ")", "Expect ';' after loop condition."},
                    {"for (;;1;", ";", "Expect ')' after for clauses."},
                    {"var nil;", "nil", "Expect variable name."},
                    {"var a 1;", "1", "Expect ';' after variable declaration."},
                    {"class 1;", "1", "Expect class name."},
                    {"class A < (B) {}", "(", "Expect superclass name."},
                    {"class A;", ";", "Expect '{' before class body."},
                    {"class A { 1 }", "1", "Expect method name."},
                    {"class A { m; ", ";", "Expect '(' after method name."},
                    {"class A { m();", ";", "Expect '{' before method body."},
                    {"fun 1;", "1", "Expect function name."},
                    {"fun f;", ";", "Expect '(' after function name."},
                    {"fun f(1);", "1", "Expect parameter name."},
                    {"fun f(a b);", "b", "Expect ')' after parameters."},
                    {"fun f() 1;", "1", "Expect '{' before function body."},
                    {"(a) = 1;", "=", "Invalid assignment target."},
                    {"(a.b) = 1;", "=", "Invalid assignment target."},
                    {"a + b = 1;", "=", "Invalid assignment target."},
                    {"!a = 1;", "=", "Invalid assignment target."},
                    {"this = 1;", "=", "Invalid assignment target."},
                    {"super.a = 1;", "=", "Invalid assignment target."}}),
         {"{\n", "[line 2] Error at end: Expect '}' after block.\n"},
         {"class A {", "[line 1] Error at end: Expect '}' after class body.\n"},
         {"for (var a = 1; {}; a = a + 1) {}",
          "[line 1] Error at '{': Expect expression.\n"
          "[line 1] Error at ')': Expect ';' after expression.\n"},
         {"print;\nf(a | b); ☃\n\"open\n", "[line 2] Error: Unexpected character.\n"
                                           "[line 2] Error: Unexpected character.\n"
                                           "[line 4] Error: Unterminated string.\n"
                                           "[line 1] Error at ';': Expect expression.\n"
                                           "[line 2] Error at 'b': Expect ')' after arguments.\n"},
         {"print 1; return; 1 2;", "[line 1] Error at '2': Expect ';' after expression.\n"},
         {"fun f(" + names(256) + ") {}\nf(" + names(257) + ");",
          "[line 1] Error at 'a255': Can't have more than 255 parameters.\n"
          "[line 2] Error at 'a255': Can't have more than 255 arguments.\n"
          "[line 2] Error at 'a256': Can't have more than 255 arguments.\n"}},
        65);
}

BOOST_AUTO_TEST_CASE(resolver_errors) {
    const char *twice = "Already a variable with this name in this scope.";
    const char *no_superclass = "Can't use 'super' in a class with no superclass.";
    check({script_of(
              {{"print 1; { var a; var a; }", "a", twice},
               {"fun f(a, a) {}", "a", twice},
               {"fun f(a) { class a {} }", "a", twice},
               {"{ var a; { var a = a; } }", "a",
                "Can't read local variable in its own initializer."},
               {"{ return; }", "return", "Can't return from top-level code."},
               {"class A { init() { fun f() { return 1; } return nil; } }", "return",
                "Can't return a value from an initializer."},
               {"fun f() { this; }", "this", "Can't use 'this' outside of a class."},
               {"super.m();", "super", "Can't use 'super' outside of a class."},
               {"class A { m() { super.m; } }", "super", no_superclass},
               {"class B < A { m() { class C { m() { super.m(); } } } }", "super", no_superclass},
               {"class A < A {}", "A", "A class can't inherit from itself."},
               {"{ class A < A {} }", "A", "A class can't inherit from itself."}})},
          65);
}

BOOST_AUTO_TEST_CASE(run_time_errors) {
    const std::string say = "fun say(x) { print x; return x; } ";
    check(
        {{"print 1;\n-\n\"s\";", "Operand must be a number.\n[line 2]\n", "1\n"},
         {say + "say(nil)\n*\nsay(2);", "Operands must be numbers.\n[line 2]\n", "nil\n2\n"},
         {"\"a\" < \"b\";", "Operands must be numbers.\n[line 1]\n"},
         {"\"a\n\" + 1;", "Operands must be two numbers or two strings.\n[line 2]\n"},
         {"1 +\nx;", "Undefined variable 'x'.\n[line 2]\n"},
         {say + "x =\nsay(1);", "Undefined variable 'x'.\n[line 1]\n", "1\n"},
         {say + "nil(say(1)\n);", "Can only call functions and classes.\n[line 2]\n", "1\n"},
         {say + "say(\n);", "Expected 1 arguments but got 0.\n[line 2]\n"},
         {"clock(1);", "Expected 0 arguments but got 1.\n[line 1]\n"},
         {"class A {} A(1, 2);", "Expected 0 arguments but got 2.\n[line 1]\n"},
         {"class A { init(a) {} } A();", "Expected 1 arguments but got 0.\n[line 1]\n"},
         {"class A {} A.\nx;", "Only instances have properties.\n[line 2]\n"},
         {say + "1.m(say(1));", "Only instances have properties.\n[line 1]\n"},
         {say + "nil.\nx = say(1);", "Only instances have fields.\n[line 2]\n"},
         {"class A { m() { this.x = 1; } } A().x;", "Undefined property 'x'.\n[line 1]\n"},
         {say + "class A {} A().m(\nsay(1));", "Undefined property 'm'.\n[line 1]\n"},
         {"var A; class B <\nA {}", "Superclass must be a class.\n[line 2]\n"},
         {"class A {} class B < A { m() {\nthis.x = 1; super.x; } }\nB().m();",
          "Undefined property 'x'.\n[line 2]\n  in B.m (main.lox:2)\n  in script (main.lox:3)\n"},
         {"class A {}\nthrow(A());", "Uncaught exception: A instance\n[line 2]\n"},
         {"load(\"none.lox\");", "Cannot read 'none.lox': No such file or directory.\n[line 1]\n"}},
        70);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(limits, Workspace)

BOOST_AUTO_TEST_CASE(deep_nesting_works_up_to_the_limit_and_is_an_error_beyond) {
    struct Shape {
        const char *start, *open, *middle, *close, *end;
        size_t levels = 1; // to each repetition
    };
    const Shape shapes[] = {
        {"print ", "(", "1", ")", ";"},
        {"print 1", "", "", " * 1", ";"},
        {"print ", "1 * (", "1", ")", ";", 2},
        {"print 1", "", "", " or 1", ";"},
        {"print ", "--", "1", "", ";", 2},
        {"var a; print ", "a = ", "1", "", ";"},
        {"fun f(x) { return x; } print ", "f(", "1", ")", ";"},
        {"class A {} var a = A(); a.a = a; a.b = 1; print a", "", "", ".a", ".b;"},
        {"", "{", "print 1;", "}", ""},
        {"", "if (false) 0; else ", "print 1;", "", ""},
        {"", "fun f() {", "print 1;", "} f();", "", 2},
        {"", "class A { m() {", "print 1;", "} } A().m();", "", 3}};
    for (const Shape &shape : shapes) {
        const auto nested = [&](size_t count) {
            write_file(*this / "main.lox", shape.start + repeat(shape.open, count) + shape.middle +
                                               repeat(shape.close, count) + shape.end);
            return shell("ulimit -s 256 && " + lox() + " main.lox");
        };
        BOOST_TEST_INFO_SCOPE(shape.start << shape.open << shape.middle << shape.close);
        BOOST_TEST(nested(9'990 / shape.levels).out == "1\n");
        const Outcome refused = nested(10'010);
        BOOST_TEST(refused.exit_code == 65);
        BOOST_TEST(refused.err.ends_with(": Can't nest or chain more than 10000 levels.\n"));
    }
}

BOOST_AUTO_TEST_CASE(deep_recursion_works_and_endless_recursion_is_an_error) {
    BOOST_TEST(run("fun f(n) { if (n == 0) return 0; return 1 + f(n - 1); } print f(10000);").out ==
               "10000\n");
    // These fill the value stack, the native stack, and the native stack with its reserve.
    for (const std::string &source :
         {"fun f(" + names(20) + ") { f(" + names(20) + "); } f(" + repeat("1, ", 19) + "1);",
          "fun f() { " + repeat("!", 9'000) + "f(); } f();",
          "load(\"main.lox\"); " + repeat("!", 20) + "1;"}) {
        const Outcome outcome = run(source);
        BOOST_TEST(outcome.exit_code == 70);
        BOOST_TEST(outcome.err.starts_with("Stack overflow.\n[line 1]\n"));
    }
}

BOOST_AUTO_TEST_CASE(a_full_heap_is_a_run_time_error) {
    const std::string grow = "class N {} var n; fun grow() { for (;;) {\n"
                             "var m = N(); m.next = n; n = m; } }\n";
    for (const std::string &source :
         {grow + "print 1; grow();", std::string("print 1; var s = \"s\";\nfor (;;) s = s + s;")}) {
        const Outcome outcome = run(source, "-Xmx2m");
        BOOST_TEST(outcome.exit_code == 70);
        BOOST_TEST(outcome.out == "1\n");
        BOOST_TEST(outcome.err.starts_with("Out of memory.\n[line 2]\n"));
    }
    const Outcome recovered = run("fun grow() { var s = \"s\"; for (;;) s = s + s; }"
                                  "fun say(error) { print error + \"!\"; } try(grow, say);",
                                  "-Xmx2m");
    BOOST_TEST(recovered.out == "Out of memory.!\n");
}

BOOST_AUTO_TEST_SUITE_END()
