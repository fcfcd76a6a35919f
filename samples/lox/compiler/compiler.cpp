// The walk over the syntax, with operands and statements.
#include "samples/lox/compiler/compiler.hpp"

#include "samples/lox/nodes/statements.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace tactus::lox {
namespace {

Value number(const Token &token) {
    return Value::of(std::strtod(std::string(token.text).c_str(), nullptr));
}

} // namespace

void Compiler::script(const Syntax &body) { compile(tree_.code.body, body, 1); }

void Compiler::fragment(const Syntax &expression, std::uint32_t depth) {
    for (const Variable *variable : std::exchange(tree_.code.captures, {})) {
        place(*variable);
    }
    const std::size_t reachable = tree_.code.captures.size();
    compile(tree_.code.body, expression, depth);
    if (tree_.code.captures.size() > reachable) {
        throw std::runtime_error("This function has not captured '" +
                                 std::string(tree_.code.captures[reachable]->name) + "'.");
    }
}

void Compiler::compile(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    const bool is_leaf = syntax.kind == Kind::Name || syntax.kind == Kind::Literal;
    visit(syntax, is_leaf ? nullptr : &slot, depth);
    const Syntax *parent = std::exchange(parent_, &syntax);
    ++level_;
    build(slot, syntax, depth);
    --level_;
    parent_ = parent;
}

void Compiler::compile(Node *&slot, const Syntax *optional, std::uint32_t depth) {
    if (optional != nullptr) {
        compile(slot, *optional, depth);
    }
}

void Compiler::compile(Operand &operand, const Syntax *syntax, std::uint32_t depth) {
    static constexpr Value nil = Value::nil();
    if (syntax == nullptr) {
        return operand.read_from(&nil);
    }
    compile(operand.node, *syntax, depth);
    if (syntax->kind == Kind::Literal) {
        operand.read_from(&static_cast<Constant *>(operand.node)->value);
    } else if (is_local(*syntax)) {
        operand.read_from_slot(syntax->variable->slot);
    } else if (syntax->kind == Kind::Name && syntax->variable == nullptr) {
        operand.read_from(static_cast<GetGlobal *>(operand.node)->global.slot);
    }
}

void Compiler::compile(LocalOperand &operand, const Syntax *syntax, std::uint32_t depth) {
    visit(*syntax, nullptr, depth);
    operand.slot = syntax->variable->slot;
}

void Compiler::compile(NumberOperand &operand, const Syntax *syntax, std::uint32_t depth) {
    visit(*syntax, nullptr, depth);
    operand.value = number(syntax->token);
}

void Compiler::visit(const Syntax &syntax, Node **slot, std::uint32_t depth) {
    scope_.code->frame_size = std::max(scope_.code->frame_size, depth);
    if (wants_landmarks_) {
        tree_.landmarks.push_back(
            {&syntax, parent_, slot, {scope_.code, syntax.line, depth}, level_});
    }
}

void Compiler::build(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    const auto &child = syntax.children;
    switch (syntax.kind) {
    case Kind::Literal:
        make<Constant>(slot).value = literal(syntax.token);
        return;
    case Kind::Name:
        return name(slot, syntax, depth);
    case Kind::Super:
        return get_super(slot, syntax, depth);
    case Kind::Assign:
        return compile(assignment(slot, syntax, depth), child[0], depth);
    case Kind::Unary:
        return unary(slot, syntax, depth);
    case Kind::Binary:
        return binary(slot, syntax, depth);
    case Kind::Call:
        return call(slot, syntax, depth);
    case Kind::Get:
        return get(slot, syntax, depth);
    case Kind::Set:
        return set(slot, syntax, depth);
    case Kind::Expression:
        return compile(slot, child[0], depth);
    case Kind::Print:
        return compile(make<Print>(slot).value, child[0], depth);
    case Kind::Return:
        return compile(make<Return>(slot).value, child[0], depth);
    case Kind::If:
        return if_statement(slot, syntax, depth);
    case Kind::Loop:
        return loop(slot, syntax, depth);
    case Kind::Block:
    case Kind::Body:
        return block(slot, syntax, depth);
    case Kind::Var:
        return compile(definition(slot, syntax, depth), child[0], depth_after(&syntax, depth));
    case Kind::Function:
        return function(definition(slot, syntax, depth).node, syntax, depth_after(&syntax, depth));
    case Kind::Method:
        return function(slot, syntax, depth);
    case Kind::Class:
        return class_declaration(definition(slot, syntax, depth).node, syntax,
                                 depth_after(&syntax, depth));
    case Kind::Parameter:
        return;
    }
}

std::uint32_t Compiler::depth_after(const Syntax *statement, std::uint32_t depth) {
    return statement != nullptr && statement->variable != nullptr ? depth + 1 : depth;
}

Value Compiler::literal(const Token &token) {
    if (token.kind == TokenKind::String) {
        return interpreter_.literal(at_, token.text.substr(1, token.text.size() - 2));
    }
    return token.kind == TokenKind::Number ? number(token)
           : token.kind == TokenKind::Nil  ? Value::nil()
                                           : Value::of(token.kind == TokenKind::True);
}

void Compiler::if_statement(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    auto &node = make<If>(slot);
    compile(node.condition, syntax.children[0], depth);
    compile(node.then, syntax.children[1], depth);
    compile(node.otherwise, syntax.children[2], depth);
}

void Compiler::loop(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    auto &node = make<Loop>(slot);
    compile(node.initializer, syntax.children[0], depth);
    depth = depth_after(syntax.children[0], depth);
    compile(node.condition, syntax.children[1], depth);
    compile(node.step, syntax.children[2], depth);
    compile(node.body, syntax.children[3], depth);
}

void Compiler::block(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    Node **next = statement_slots(slot, syntax.children.size());
    for (const Syntax *statement : syntax.children) {
        compile(*next++, statement, depth);
        depth = depth_after(statement, depth);
    }
}

Node **Compiler::statement_slots(Node *&slot, std::size_t count) {
    // clang-format off
    switch (count) {
    case 1: return &slot;
    case 2: return make<ShortBlock<2>>(slot).statements;
    case 3: return make<ShortBlock<3>>(slot).statements;
    case 4: return make<ShortBlock<4>>(slot).statements;
    default: return (make<Block>(slot).statements = std::vector<Node *>(count)).data();
    }
    // clang-format on
}

void Compiler::own(Node *node) { tree_.nodes.push_back(std::unique_ptr<Node>(node)); }

std::unique_ptr<Tree> compile_script(Interpreter &interpreter, const Position &at,
                                     const Program &program, const char *file) {
    auto tree = std::make_unique<Tree>();
    tree->program = &program;
    tree->code.file = file;
    Compiler(interpreter, at, *tree).script(*program.root);
    return tree;
}

std::unique_ptr<Tree> compile_fragment(Interpreter &interpreter, const Position &at,
                                       const Program &program) {
    auto tree = std::make_unique<Tree>();
    tree->program = &program;
    tree->code = *at.site->code;
    Compiler(interpreter, at, *tree).fragment(*program.root, at.site->depth + at.kept);
    return tree;
}

} // namespace tactus::lox
