// The value stack, which is the interpreter's root set.
//
//   ... | call site | function | this | parameters | locals | temporaries | next frame ...
//                                 ^ slot 0
//
// The compiler knows how many slots are in use at each point of a function. So calls keep no stack
// pointer and clear nothing: only an allocation tells the collector where the stack ends.
#pragma once

#include "samples/lox/value.hpp"

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace tactus::lox {

struct Node;
struct Variable;

// A compiled function, or the top level of a script.
struct Code {
    const char *file = "";
    const char *name = "";        // empty at the top level
    const char *title = "script"; // in a stack trace
    const char *class_name = "";  // empty except for a method
    Node *body = nullptr;
    std::uint32_t arity = 0;
    std::uint32_t frame_size = 0;
    std::uint32_t line = 1;
    std::uint32_t function_level = 0;
    std::vector<const Variable *> captures;
};

// A point in the code.
struct Site {
    static constexpr Tag tag = Tag::Other;
    const Code *code = nullptr; // null for the host, which calls the first script
    std::uint32_t line = 0;
    std::uint32_t depth = 0; // slots in use there

    [[nodiscard]] const char *file() const { return code != nullptr ? code->file : ""; }
};

struct Frame {
    static constexpr std::uint32_t header = 2;
    Value *slots;

    Value &operator[](std::uint32_t slot) const { return slots[slot]; }
    [[nodiscard]] Value &function() const { return slots[-1]; }
    [[nodiscard]] Value &call_site() const { return slots[-2]; }
};

// A point in the execution: all that is needed to find the roots, or to walk the guest's stack.
struct Position {
    Frame frame;
    const Site *site;
    std::uint32_t kept = 0; // slots in use beyond the site's

    [[nodiscard]] Value *top() const { return frame.slots + site->depth + kept; }

    // Roots `values` for as long as allocations are made at the position returned.
    [[nodiscard]] Position keeping(std::same_as<Value> auto... values) const {
        Value *slot = top();
        ((*slot++ = values), ...);
        return {frame, site, kept + static_cast<std::uint32_t>(sizeof...(values))};
    }

    [[nodiscard]] bool in_guest() const { return site->code != nullptr; }
    [[nodiscard]] Position caller() const {
        const Site *call = frame.call_site().as<Site>();
        return {{frame.slots - Frame::header - call->depth}, call};
    }
};

// As in <sysexits.h>.
enum ExitCode : std::uint8_t {
    exit_success = 0,
    exit_usage = 64,
    exit_compile_error = 65,
    exit_no_input = 66,
    exit_runtime_error = 70,
    exit_output_error = 74
};

// A run-time error, or a value on its way from `throw` to `try`.
struct GuestError : std::runtime_error {
    static constexpr const char *class_name = "Error"; // for tracers
    GuestError(const Position &at, const std::string &message, ExitCode code = exit_runtime_error);

    ExitCode exit_code; // if nothing catches it
    std::string trace;
    Site site;
    Value thrown;                      // none for a run-time error
    std::shared_ptr<tactus_root> root; // keeps it alive meanwhile
};

[[noreturn, gnu::cold]] void fail(const Position &at, const std::string &message,
                                  ExitCode code = exit_runtime_error);
[[noreturn, gnu::cold]] void fail(Frame frame, const Site &site, const char *message);
[[noreturn, gnu::cold]] void fail_undefined(Frame frame, const Site &site, const char *what,
                                            const Symbol *name);

} // namespace tactus::lox
