// Runs a Lox script for `tactus-bench lox`. Built against the interpreter without instrumentation
// it is the baseline. Against the usual one, it first attaches to every probe and disposes of all.
#include "samples/lox/interpreter.hpp"
#include "samples/lox/probes.hpp"
#include "samples/lox/syntax/large_stack.hpp"

#include <tactus/instrument_tools.hpp>
#include <tactus/runtime.h>

#include <cstdio>

namespace {

using namespace tactus;

int run(tactus_heap *heap, const char *script) {
    lox::Interpreter interpreter(heap);
#ifndef LOX_WITHOUT_INSTRUMENTATION
    lox::Probes probes(interpreter);
    {
        instrument::Coverage coverage;
        coverage.install(probes.instrumenter());
        instrument::AllocationProfile profile(tactus_heap_hooks(heap));
        profile.install(probes.instrumenter());
        interpreter.load(interpreter.host(), script); // run() finds this tree again
        std::vector<instrument::Instrument> listeners;
        for (instrument::Probe *probe : probes.instrumenter().probes()) {
            listeners.push_back(probe->attach(instrument::SimpleListener{[](auto &) {}}));
        }
    }
#endif
    return interpreter.run(script);
}

} // namespace

int main(int argc, char **argv) try {
    int code = lox::exit_usage;
    lox::on_large_stack([&] {
        tactus_config config = tactus_config_default();
        config.tagging = lox::Value::tagging;
        if (tactus_heap *heap = argc == 2 ? tactus_runtime_create("", &config, nullptr) : nullptr) {
            code = run(heap, argv[1]);
            tactus_heap_destroy(heap);
        }
    });
    return code;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return lox::exit_runtime_error;
}
