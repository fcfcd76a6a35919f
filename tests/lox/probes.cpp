// Instruments on the interpreter's trees, in this process, with the collector's checks on.
#include "samples/lox/probes.hpp"
#include "samples/lox/finally.hpp"
#include "samples/lox/syntax/large_stack.hpp"
#include "tests/lox/lox.hpp"

#include <tactus/instrument_tools.hpp>

#include <fcntl.h>
#include <unistd.h>

using namespace lox_test;
using namespace tactus::instrument;
using tactus::lox::Interpreter;
using tactus::lox::Probes;

namespace {

// Calls `test` with a new interpreter, and gives what the guest printed.
std::string guest_output(const std::function<void(Interpreter &, Probes &)> &test) {
    const TemporaryFolder folder;
    std::fflush(stdout);
    const int original = dup(STDOUT_FILENO);
    const int file = creat((folder / "out").c_str(), 0600);
    const tactus::lox::Finally restore{[&] {
        dup2(original, STDOUT_FILENO);
        close(original);
        close(file);
    }};
    dup2(file, STDOUT_FILENO);
    tactus::lox::on_large_stack([&] {
        tactus_config config = tactus_config_default();
        config.tagging = tactus::lox::Value::tagging;
        config.verify = config.stress = true;
        const std::shared_ptr<tactus_heap> heap(tactus_heap_create(&config, nullptr),
                                                tactus_heap_destroy);
        Interpreter interpreter(heap.get());
        Probes probes(interpreter);
        test(interpreter, probes);
    });
    std::fflush(stdout);
    return read_file(folder / "out");
}

std::vector<const void *> nodes_in_place(const tactus::lox::Tree &tree) {
    std::vector<const void *> nodes;
    nodes.reserve(tree.landmarks.size());
    for (const tactus::lox::Landmark &landmark : tree.landmarks) {
        nodes.push_back(landmark.slot != nullptr ? *landmark.slot : nullptr);
    }
    return nodes;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(probes, Workspace)

BOOST_AUTO_TEST_CASE(listeners_that_allocate_at_every_node_change_nothing) {
    for (const fs::path &script : example_scripts()) {
        BOOST_TEST_INFO_SCOPE(script);
        std::vector<uint64_t> entered;
        long executions = 0, faults = 0;
        const std::string output = guest_output([&](Interpreter &interpreter, Probes &probes) {
            Instrumenter &instrumenter = probes.instrumenter();
            const Tag every_node = Tag::make_private();
            const Instrument prober =
                instrumenter.add_prober([&](Site &site) { site.probe().tag(every_node); });
            const auto concatenate = instrumenter.evaluator(R"("a" + "b" + "c" == "abc")");
            const auto allocate = [&](const Execution &at) {
                faults += executions < 3'000 && concatenate(at).value != Value(true);
            };
            const Instrument listener = instrumenter.attach(
                every_node, {[&](const Execution &at) {
                                 ++executions;
                                 entered.push_back(at.id);
                                 allocate(at);
                             },
                             [&](const Execution &at, const tactus::instrument::Outcome &) {
                                 faults += entered.back() != at.id;
                                 entered.pop_back();
                                 allocate(at);
                             }});
            faults += interpreter.run(script);
        });
        BOOST_TEST(output == expected_output(script));
        BOOST_TEST(executions > 50);
        BOOST_TEST(faults == 0);
        BOOST_TEST(entered.empty());
    }
}

BOOST_AUTO_TEST_CASE(leaves_carry_typed_values_and_exceptions) {
    write_file(*this / "main.lox", "fun same(x) { return x; } same(1.5); same(true); same(nil);"
                                   "same(\"s\"); fun f() { throw(2); } try(f, same);");
    std::string seen;
    guest_output([&](Interpreter &interpreter, Probes &probes) {
        const Instrument after = probes.instrumenter().after(
            Tag::function_body, [&](const Execution &, const tactus::instrument::Outcome &end) {
                seen += end.exception                               ? "exception"
                        : std::holds_alternative<double>(end.value) ? "double "
                        : std::holds_alternative<bool>(end.value)   ? "bool "
                                                                    : "reference ";
                seen += end.exception ? "" : probes.instrumenter().language().show(end.value);
                seen += ", ";
            });
        interpreter.run(*this / "main.lox");
    });
    BOOST_TEST(seen == "double 1.5, bool true, reference nil, reference s, exception, double 2, ");
}

BOOST_AUTO_TEST_CASE(clones_share_probes_and_disposal_restores_each_tree) {
    // The body, the statement and the call all stand in one slot.
    write_file(*this / "main.lox", "fun f() { clock(); }\nf();");
    size_t probes_before = 0, probes_after = 0;
    std::string heard;
    bool wrapped = false, restored = false;
    uint64_t counted = 0;
    guest_output([&](Interpreter &interpreter, Probes &probes) {
        Instrumenter &instrumenter = probes.instrumenter();
        const auto &tree = interpreter.load(interpreter.host(), *this / "main.lox");
        probes_before = instrumenter.probes().size();
        const auto &clone = interpreter.clone(interpreter.host(), tree);
        probes_after = instrumenter.probes().size();
        const auto originals = std::pair(nodes_in_place(tree), nodes_in_place(clone));

        Instrument calls = instrumenter.before(Tag::call, [&](const Execution &) { heard += 'c'; });
        Coverage coverage;
        coverage.install(instrumenter);
        Instrument bodies;
        bodies = instrumenter.before(Tag::function_body, [&](const Execution &) {
            heard += 'b';
            bodies.dispose();
        });
        wrapped = nodes_in_place(clone) != originals.second;
        interpreter.execute(interpreter.host(), clone);
        interpreter.execute(interpreter.host(), tree);
        counted = coverage.counts().begin()->second.at(2);
        coverage.dispose();
        calls.dispose();
        restored = std::pair(nodes_in_place(tree), nodes_in_place(clone)) == originals;
    });
    BOOST_TEST(probes_after == probes_before);
    BOOST_TEST(heard == "cbccc");
    BOOST_TEST(counted == 2U);
    BOOST_TEST(wrapped);
    BOOST_TEST(restored);
}

BOOST_AUTO_TEST_SUITE_END()
