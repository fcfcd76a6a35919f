// Operators, specialised for operands that are locals or numbers.
#include "samples/lox/nodes/operators.hpp"

#include "samples/lox/compiler/compiler.hpp"

namespace tactus::lox {

void Compiler::unary(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    if (syntax.token.kind == TokenKind::Bang) {
        return compile(make<Not>(slot).operand, syntax.children[0], depth);
    }
    auto &node = make<Negate>(slot);
    node.site = site(syntax, depth);
    compile(node.operand, syntax.children[0], depth);
}

void Compiler::binary(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    // clang-format off
    switch (syntax.token.kind) {
    case TokenKind::Or: return logical<true>(slot, syntax, depth);
    case TokenKind::And: return logical<false>(slot, syntax, depth);
    case TokenKind::EqualEqual: return operation<std::equal_to<>>(slot, syntax, depth);
    case TokenKind::BangEqual: return operation<std::not_equal_to<>>(slot, syntax, depth);
    case TokenKind::Less: return operation<std::less<>>(slot, syntax, depth);
    case TokenKind::LessEqual: return operation<std::less_equal<>>(slot, syntax, depth);
    case TokenKind::Greater: return operation<std::greater<>>(slot, syntax, depth);
    case TokenKind::GreaterEqual: return operation<std::greater_equal<>>(slot, syntax, depth);
    case TokenKind::Plus: return operation<std::plus<>>(slot, syntax, depth);
    case TokenKind::Minus: return operation<std::minus<>>(slot, syntax, depth);
    case TokenKind::Star: return operation<std::multiplies<>>(slot, syntax, depth);
    default: return operation<std::divides<>>(slot, syntax, depth);
    }
    // clang-format on
}

template <bool Deciding>
void Compiler::logical(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    auto &node = make<Logical<Deciding>>(slot);
    compile(node.left, syntax.children[0], depth);
    compile(node.right, syntax.children[1], depth);
}

template <class Operation>
void Compiler::operation(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    const Syntax *left = syntax.children[0], *right = syntax.children[1];
    const auto fill = [&](auto &node) {
        node.site = site(syntax, depth);
        compile(node.left, left, depth);
        compile(node.right, right, depth + 1);
    };
    const bool local = is_local(*left);
    if (right->token.kind == TokenKind::Number) {
        local ? fill(make<Binary<Operation, LocalOperand, NumberOperand>>(slot))
              : fill(make<Binary<Operation, Operand, NumberOperand>>(slot));
    } else if (local && is_local(*right)) {
        fill(make<Binary<Operation, LocalOperand, LocalOperand>>(slot));
    } else {
        fill(make<Binary<Operation, Operand, Operand>>(slot));
    }
}

} // namespace tactus::lox
