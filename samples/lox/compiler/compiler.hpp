// Picks a specialised node for each piece of syntax.
//
// Throughout, `slot` is the parent's pointer that is to get the new node, and `depth` is the number
// of frame slots in use where the syntax starts.
#pragma once

#include "samples/lox/interpreter.hpp"
#include "samples/lox/nodes/variables.hpp"

#include <unordered_map>

namespace tactus::lox {

struct Arguments;
struct MakeClass;
struct Property;
struct SuperMethod;

class Compiler {
public:
    Compiler(Interpreter &interpreter, const Position &at, Tree &tree)
        : interpreter_(interpreter), heap_(&interpreter.heap()), at_(at), tree_(tree),
          wants_landmarks_(instrumented && interpreter.on_new_tree) {}

    void script(const Syntax &body);
    void fragment(const Syntax &expression, std::uint32_t depth);

private:
    // The function being compiled.
    struct Scope {
        Code *code;
        std::unordered_map<std::uint64_t, std::uint32_t> capture_indices{};
    };

    // In compiler.cpp

    void compile(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void compile(Node *&slot, const Syntax *optional, std::uint32_t depth);
    // Missing syntax stands for nil.
    void compile(Operand &operand, const Syntax *syntax, std::uint32_t depth);
    void compile(LocalOperand &operand, const Syntax *syntax, std::uint32_t depth);
    void compile(NumberOperand &operand, const Syntax *syntax, std::uint32_t depth);
    // Makes room in the frame, and leaves a landmark for the tools.
    void visit(const Syntax &syntax, Node **slot, std::uint32_t depth);
    void build(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    // The depth once a statement has declared its local, if it has one.
    static std::uint32_t depth_after(const Syntax *statement, std::uint32_t depth);
    Value literal(const Token &token);
    void if_statement(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void loop(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void block(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    Node **statement_slots(Node *&slot, std::size_t count);

    // In variables.cpp

    void name(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    // These two give the operand that is to hold the value.
    Operand &assignment(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    Operand &definition(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    Global global(const Syntax &syntax, std::uint32_t depth);
    Place place(const Variable &variable);

    // In operators.cpp

    void unary(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void binary(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    template <bool Deciding>
    void logical(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    template <class Operation>
    void operation(Node *&slot, const Syntax &syntax, std::uint32_t depth);

    // In objects.cpp

    void call(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void arguments(Arguments &list, const Syntax &call, std::uint32_t depth);
    void super_method(SuperMethod &super, const Syntax &syntax, std::uint32_t depth);
    void get_super(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void get(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void set(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void function(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    void class_declaration(Node *&slot, const Syntax &syntax, std::uint32_t depth);
    Property property(const Syntax &syntax, std::uint32_t depth);

    // Out of line: there are many kinds of node, and compiling is not where the time goes.
    template <class Concrete>
    [[gnu::noinline]] Concrete &make(Node *&slot) {
        auto *node = new Concrete;
        own(slot = node);
        if constexpr (requires { node->heap; }) {
            node->heap = heap_;
        }
        return *node;
    }

    void own(Node *node);

    [[nodiscard]] bool is_local(const Syntax &syntax) const {
        return syntax.kind == Kind::Name && syntax.variable != nullptr &&
               !syntax.variable->boxed() &&
               syntax.variable->function_level == scope_.code->function_level;
    }

    const Symbol *symbol(const Syntax &syntax) { return interpreter_.intern(syntax.token.text); }

    [[nodiscard]] Site site(const Syntax &syntax, std::uint32_t depth) const {
        return {scope_.code, syntax.token.line, depth};
    }

    Interpreter &interpreter_;
    Heap *heap_;
    const Position &at_;
    Tree &tree_;
    const bool wants_landmarks_;
    Scope scope_{&tree_.code};
    MakeClass *class_ = nullptr; // the innermost one
    const Syntax *parent_ = nullptr;
    std::uint32_t level_ = 0;
};

} // namespace tactus::lox
