// The nodes that run, as the compiler makes them from a resolved syntax tree.
#pragma once

#include "samples/lox/nodes/node.hpp"
#include "samples/lox/syntax/syntax.hpp"

namespace tactus::lox {

// What became of one piece of syntax. Tools know the tree only through these.
struct Landmark {
    const Syntax *syntax, *parent;
    Node **slot; // the pointer to its node, maybe shared with its parent; null if it has no node
    Site site;   // where it starts
    std::uint32_t level;
};

struct Tree {
    const Program *program = nullptr;
    Code code;
    std::vector<std::unique_ptr<Node>> nodes;
    std::vector<Landmark> landmarks; // parents first; kept only while a tool wants them
};

// Compiling a program again gives a clone of its tree. Constants are allocated `at` the position.
std::unique_ptr<Tree> compile_script(Interpreter &interpreter, const Position &at,
                                     const Program &program, const char *file);

// An expression to evaluate in the frame of `at`. Throws std::runtime_error if it names a variable
// that this frame cannot reach.
std::unique_ptr<Tree> compile_fragment(Interpreter &interpreter, const Position &at,
                                       const Program &program);

} // namespace tactus::lox
