// The Lox front end on any bytes: it reports errors, or gives a tree that the compiler can trust.
#include "samples/lox/syntax/large_stack.hpp"
#include "samples/lox/syntax/syntax.hpp"

#include <cstdlib>

namespace {

using namespace tactus::lox;

void require(bool condition) {
    if (!condition) {
        std::abort();
    }
}

void check(const Syntax &node, std::string_view outer_range) {
    require(node.range.begin() >= outer_range.begin() && node.range.end() <= outer_range.end());
    require(node.height <= max_nesting && node.line >= 1 && node.line <= node.token.line);
    const bool is_hidden_local =
        node.token.kind == TokenKind::This || node.token.kind == TokenKind::Super;
    require(!is_hidden_local || node.variable != nullptr);
    require(node.variable == nullptr || node.variable->name == node.token.text);
    for (const Syntax *child : node.children) {
        if (child != nullptr) {
            check(*child, node.range);
        } else {
            require(node.kind >= Kind::Return && node.kind != Kind::Block &&
                    node.kind != Kind::Body);
        }
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    const auto front_end = [&] {
        for (const auto parse : {parse_script, parse_expression}) {
            Program program(std::string(data, data + size));
            parse(program);
            resolve(program);
            if (program.errors.empty()) {
                check(*program.root, program.text);
            }
        }
    };
    // Starting a thread is slow, and a short text cannot nest deeply.
    size < 2048 ? front_end() : on_large_stack(front_end);
    return 0;
}
