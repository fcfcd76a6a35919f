// Probes, tags and instruments.
#include "tests/instrument/tiny.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <random>

using namespace tiny;

namespace {

const std::string counting = "(set i 0)\n"
                             "(while (< i 3)\n"
                             "  (print i)\n"
                             "  (set i (+ i 1)))";

struct Fixture {
    // Logs "kind(" on entering, and on leaving ")" after the value or "!" for an exception.
    StandardListener logger() {
        return {[this](const Execution &at) { log.append(at.probe.kind()).append("("); },
                [this](const Execution &, const Outcome &outcome) {
                    log += outcome.value.index() != 0 ? tiny.show(outcome.value) : "";
                    log += outcome.exception ? "!" : ")";
                }};
    }

    Tiny tiny;
    Instrumenter &instrumenter = tiny.instrumenter;
    std::string log;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(framework, Fixture)

BOOST_AUTO_TEST_CASE(clones_share_probes_and_instruments) {
    Node &original = tiny.load("a.tiny", "(print 1)");
    const auto probes = instrumenter.probes();
    int entered = 0;
    Instrument instrument =
        tiny.probe("print").attach(SimpleListener{.enter = [&](Probe &) { ++entered; }}, "mine");
    Node &clone = tiny.load("a.tiny", "(print 1)");
    BOOST_TEST(instrumenter.probes() == probes);
    BOOST_TEST(tiny.dump() == "probe a.tiny:1 print [statement] {mine}\n"
                              "probe a.tiny:1 print [statement] {mine}\n");
    tiny.run(original);
    tiny.run(clone);
    tiny.run(tiny.load("b.tiny", "(print 1)"));
    BOOST_TEST(entered == 2);

    instrument.dispose();
    BOOST_TEST(tiny.dump() == "");
    tiny.run(clone);
    BOOST_TEST(entered == 2);
}

BOOST_AUTO_TEST_CASE(a_clients_probe_reaches_later_clones) {
    const Tag sums = Tag::make_private();
    Instrument prober = instrumenter.add_prober([&](Site &site) {
        if (site.kind() == "+") {
            site.probe().tag(sums);
        }
    });
    tiny.load("a.tiny", counting);
    prober.dispose();
    const Instrument listener = instrumenter.attach(sums, logger());
    tiny.run(counting);
    BOOST_TEST(log == "+(1)+(2)+(3)");
}

BOOST_AUTO_TEST_CASE(clients_hear_of_probes_and_of_the_tags_that_they_may_see) {
    const Tag mine = Tag::make_private();
    const auto probes = instrumenter.on_new_probe([&](Probe &p) { (log += ' ') += p.kind(); });
    const auto tags =
        instrumenter.on_new_tag([&](Probe &, Tag tag) { (log += '#') += tag.name(); });
    const auto own = instrumenter.for_each_probe(mine, [&](Probe &) { log += "#mine"; });
    tiny.load("a.tiny", "(throw)");
    tiny.load("a.tiny", "(throw)");
    Probe &probe = tiny.probe("throw").tag(mine).tag(mine).tag(Tag::call);

    BOOST_TEST(log == " body#function-body throw#statement#throw#mine#call");
    BOOST_TEST(instrumenter.probes(mine) == std::vector{&probe});
    BOOST_TEST(instrumenter.probes(Tag::make_private()).empty());
    BOOST_TEST(probe.describe() == "probe a.tiny:1 throw [statement throw call]");
}

BOOST_AUTO_TEST_CASE(a_search_begun_by_a_new_tag_visits_its_probe_once) {
    Instrument search;
    const auto starter = instrumenter.on_new_tag([&](Probe &, Tag tag) {
        if (tag == Tag::throw_) {
            search = instrumenter.for_each_probe(tag, [&](Probe &p) { log += p.kind(); });
        }
    });
    tiny.load("a.tiny", "(throw)");
    BOOST_TEST(log == "throw");
}

BOOST_AUTO_TEST_CASE(each_enter_has_one_leave) {
    const std::pair<std::string, std::string> cases[] = {
        {"(set x 4) (print x)", "body(set(4)print())"},
        {"(def f (if (< 0 it) (return 7)) (print 0)) (f 1)", "body(def()f(body(if(return(!!!7))"},
        {"(def f (throw)) (try (f 1)) (throw)", "body(def()try(f(body(throw(!!!)throw(!!"},
    };
    const Instrument statements = instrumenter.attach(Tag::statement, logger());
    const Instrument bodies = instrumenter.attach(Tag::function_body, logger());
    for (const auto &[program, expected] : cases) {
        log.clear();
        tiny.run(tiny.load(program, program));
        BOOST_TEST(log == expected);
    }
}

BOOST_AUTO_TEST_CASE(values_arrive_typed) {
    const std::vector<Value> values = {{},        true, int8_t{-8}, int16_t{16},  int32_t{32},
                                       INT64_MIN, 0.5F, 0.25,       Reference{64}};
    std::vector<Value> seen;
    tiny.host = [&](int64_t) { return values[seen.size()]; };
    Node &program = tiny.load("a.tiny", "(host 0)");
    const Instrument listener = tiny.probe("host").attach(
        SimpleListener{.leave = [&](Probe &, const Outcome &left) { seen.push_back(left.value); }});
    for (size_t i = 0; i < values.size(); ++i) {
        tiny.run(program);
    }
    BOOST_TEST((seen == values));
}

BOOST_AUTO_TEST_CASE(a_standard_listener_gets_the_node_and_the_frame) {
    Node &program = tiny.load("a.tiny", counting);
    const auto bodies = instrumenter.before(
        Tag::function_body, [&](const Execution &at) { BOOST_TEST(at.node == &program); });
    const auto after = instrumenter.after(Tag::assignment, [&](const Execution &at, auto &) {
        log += tiny.show(static_cast<Frame *>(at.frame)->variables.at("i"));
    });
    tiny.run(program);
    BOOST_TEST(log == "0123");
}

BOOST_AUTO_TEST_CASE(a_late_instrument_sees_no_leave_without_its_enter) {
    Node &program = tiny.load("a.tiny", "(def f (if (< it 2) (f (+ it 1)))) (f 0)");
    Instrument late;
    const auto early = tiny.probe("if").attach(SimpleListener{.enter = [&](Probe &probe) {
        if (!late) {
            late = probe.attach(logger());
        }
    }});
    tiny.run(program);
    BOOST_TEST(log == "if(if())");
}

BOOST_AUTO_TEST_CASE(a_callback_can_dispose_of_itself_and_others) {
    Node &program = tiny.load("a.tiny", counting);
    Instrument all;
    Instrument other;
    all = instrumenter.before(Tag::statement, [&, name = std::string(40, 'x')](const auto &at) {
        if (at.probe.kind() == "print") {
            all.dispose();
            other.dispose();
            log += name.back() + tiny.dump();
        }
    });
    other = tiny.probe("print").attach(logger());
    BOOST_TEST(tiny.run(program) == "0 1 2 ");
    BOOST_TEST(log == "x");
}

BOOST_AUTO_TEST_CASE(random_attaching_keeps_every_listener_balanced) {
    const std::string program = "(def f (if (< 6 it) (return 1)) (try (throw))"
                                "  (return (+ (f (+ it 1)) (f (+ it 2)))))"
                                "(print (f 0))";
    const std::string expected = tiny.run(program);
    const auto probes = instrumenter.probes();
    std::mt19937 random(1);
    std::vector<Instrument> instruments(30);
    int leaves = 0;
    int mismatches = 0;
    const std::function<void()> shuffle = [&] {
        auto open = std::make_shared<std::vector<uint64_t>>();
        Probe &probe = *probes[random() % probes.size()];
        instruments[random() % instruments.size()] = probe.attach(
            StandardListener{[&, open](const Execution &at) { open->push_back(at.id); },
                             [&, open](const Execution &at, const Outcome &) {
                                 mismatches += open->empty() || open->back() != at.id ? 1 : 0;
                                 open->resize(std::max(open->size(), 1UZ) - 1);
                                 if (++leaves % 3 == 0) {
                                     shuffle();
                                 }
                             }});
    };
    const auto driver = instrumenter.before(Tag::call, [&](const Execution &) { shuffle(); });
    for (int round = 0; round < 5; ++round) {
        BOOST_TEST(tiny.run(program) == expected);
    }
    BOOST_TEST(leaves > 500);
    BOOST_TEST(mismatches == 0);
}

BOOST_AUTO_TEST_CASE(an_eval_instrument_runs_in_the_frame) {
    Node &program = tiny.load("a.tiny", counting);
    const auto report = [&](const Execution &, const Outcome &outcome) {
        log += outcome.exception ? "!" : tiny.show(outcome.value) + ' ';
    };
    Instrument eval = tiny.probe("print").attach_eval("(+ i 10)", report);
    BOOST_TEST(tiny.dump() == "probe a.tiny:3 print [statement] {eval((+ i 10))}\n");
    tiny.run(program);
    BOOST_TEST(log == "10 11 12 ");
    BOOST_TEST(tiny.compilations == 1);

    for (const char *wrong : {"(throw)", "(+ 1", "missing"}) {
        log.clear();
        eval = tiny.probe("print").attach_eval(wrong, report);
        BOOST_TEST(tiny.run(program) == "0 1 2 ");
        BOOST_TEST(log == "!!!");
    }
}

BOOST_AUTO_TEST_CASE(listeners_do_not_hear_a_fragment) {
    Node &program = tiny.load("a.tiny", "(def f (return it)) (f 1)");
    const auto eval = tiny.probe("return").attach_eval(
        "(f 5)", [&](const Execution &, const Outcome &result) { log += tiny.show(result.value); });
    tiny.run(program);
    BOOST_TEST(log == "5");
}

BOOST_AUTO_TEST_CASE(a_throwing_listener_changes_nothing) {
    const auto fail = [](const auto &...) { throw std::runtime_error("expected"); };
    const auto thrower = instrumenter.attach(Tag::statement, {fail, fail});
    const auto logging = instrumenter.attach(Tag::statement, logger());
    BOOST_TEST(tiny.run("(try (print 1)) (throw)") == "1 thrown");
    BOOST_TEST(log == "try(print())throw(!");
}

BOOST_AUTO_TEST_CASE(a_counter_counts_with_or_without_listeners) {
    Node &program = tiny.load("a.tiny", counting);
    Probe &probe = tiny.probe("print");
    Instrument counter = probe.attach_counter();
    {
        const Instrument listener = probe.attach(logger());
        BOOST_TEST((probe.mode() == Mode::listening));
        tiny.run(program);
    }
    BOOST_TEST((probe.mode() == Mode::counting));
    tiny.run(program);
    counter.dispose();
    tiny.run(program);
    BOOST_TEST(probe.counter() == 6U);
}

BOOST_AUTO_TEST_SUITE_END()
