// Traces the USDT probes of a child process with gdb.
#pragma once

#include "tests/support/files.hpp"

#include <tactus/usdt.h>

#include <vector>

namespace support {

struct TracedProbe {
    std::string name;
    std::string arguments; // a letter for each: s for a string, d for an integer
};

struct Trace {
    std::string hits; // a line for each: "name|argument|argument"
    Outcome gdb;
};

// A test decorator that reports a skip where probes cannot be traced.
inline auto needs_tracing() {
    return boost::unit_test::precondition([](boost::unit_test::test_unit_id) {
        static const Outcome trial = run_shell("gdb -nx -batch -ex run /bin/true");
        boost::test_tools::assertion_result possible =
            !is_emulated && tactus_usdt_available() && !trial.err.contains("ptrace");
        possible.message() << (is_emulated ? "gdb cannot trace an emulated program"
                                           : "there are no probes, or gdb may not trace a child");
        return possible;
    });
}

// `command` is a program and its arguments, quoted for the shell.
inline Trace trace_probes(const std::vector<TracedProbe> &probes, const std::string &command) {
    const std::string mark = "hit: ";
    std::string script = "set debuginfod enabled off\n"
                         "set disable-randomization off\n"
                         "set environment ASAN_OPTIONS detect_leaks=0\n" // it needs ptrace itself
                         "tbreak main\nrun\n";                           // loads shared libraries
    for (const TracedProbe &probe : probes) {
        std::string format = probe.name;
        std::string values;
        for (size_t i = 0; i < probe.arguments.size(); ++i) {
            format += probe.arguments[i] == 's' ? "|%s" : "|%ld";
            values += ", $_probe_arg" + std::to_string(i);
        }
        script.append("break -probe-stap tactus:").append(probe.name);
        script.append("\ncommands\nsilent\nprintf \"").append(mark).append(format);
        script.append("\\n\"").append(values).append("\ncontinue\nend\n");
    }
    const TemporaryFolder folder;
    write_file(folder / "script", script + "continue\n");

    Trace trace;
    trace.gdb =
        run_shell("gdb -nx -batch -x " + shell_word(folder / "script") + " --args " + command);
    std::istringstream lines(trace.gdb.out);
    for (std::string line; std::getline(lines, line);) {
        trace.hits += line.starts_with(mark) ? line.substr(mark.size()) + '\n' : "";
    }
    return trace;
}

} // namespace support
