// Reading, assigning and defining variables, wherever they live.
#include "samples/lox/compiler/compiler.hpp"

namespace tactus::lox {

void Compiler::name(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    if (syntax.variable == nullptr) {
        make<GetGlobal>(slot).global = global(syntax, depth);
    } else if (syntax.variable->boxed()) {
        make<GetBoxed>(slot).place = place(*syntax.variable);
    } else {
        make<GetUnboxed>(slot).place = place(*syntax.variable);
    }
}

Operand &Compiler::assignment(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    if (syntax.variable == nullptr) {
        auto &node = make<SetGlobal>(slot);
        node.global = global(syntax, depth);
        return node.value;
    }
    if (syntax.variable->boxed()) {
        auto &node = make<SetBoxed>(slot);
        node.place = place(*syntax.variable);
        return node.value;
    }
    auto &node = make<SetUnboxed>(slot);
    node.slot = place(*syntax.variable).index;
    return node.value;
}

Operand &Compiler::definition(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    if (syntax.variable == nullptr) {
        auto &node = make<DefineGlobal>(slot);
        node.slot = global(syntax, depth).slot;
        return node.value;
    }
    if (syntax.variable->boxed()) {
        auto &node = make<DefineBoxed>(slot);
        node.site = site(syntax, depth);
        return node.value;
    }
    auto &node = make<DefineUnboxed>(slot);
    node.slot = depth;
    return node.value;
}

Global Compiler::global(const Syntax &syntax, std::uint32_t depth) {
    return {site(syntax, depth), symbol(syntax), interpreter_.global(at_, syntax.token.text)};
}

Place Compiler::place(const Variable &variable) {
    Code &code = *scope_.code;
    if (variable.function_level == code.function_level) {
        return {variable.slot, false};
    }
    const auto [entry, is_new] = scope_.capture_indices.try_emplace(
        std::uint64_t{variable.function_level} << 32 | variable.slot,
        static_cast<std::uint32_t>(code.captures.size()));
    if (is_new) {
        code.captures.push_back(&variable);
    }
    return {entry->second, true};
}

} // namespace tactus::lox
