// Calls, properties, functions and classes.
#include "samples/lox/nodes/objects.hpp"

#include "samples/lox/compiler/compiler.hpp"

#include <utility>

namespace tactus::lox {

void Compiler::call(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    const Syntax &callee = *syntax.children[0];
    if (callee.kind == Kind::Get) {
        auto &node = make<Invoke>(slot);
        visit(callee, nullptr, depth);
        node.property = property(callee, depth);
        compile(node.object, callee.children[0], depth);
        arguments(node.arguments, syntax, depth);
    } else if (callee.kind == Kind::Super) {
        auto &node = make<InvokeSuper>(slot);
        visit(callee, nullptr, depth);
        super_method(node.super, callee, depth);
        arguments(node.arguments, syntax, depth);
    } else {
        auto &node = make<Call>(slot);
        compile(node.callee, &callee, depth);
        arguments(node.arguments, syntax, depth);
    }
}

void Compiler::arguments(Arguments &list, const Syntax &call, std::uint32_t depth) {
    const auto count = static_cast<std::uint32_t>(call.children.size() - 1);
    list = {&interpreter_, site(call, depth), count, std::make_unique<Operand[]>(count)};
    for (std::uint32_t i = 1; i <= count; ++i) {
        compile(list.operands[i - 1], call.children[i], depth + Frame::header + i);
    }
}

void Compiler::super_method(SuperMethod &super, const Syntax &syntax, std::uint32_t depth) {
    super.property = property(syntax, depth);
    compile(super.superclass, syntax.children[0], depth);
    compile(super.receiver, syntax.children[1], depth);
}

void Compiler::get_super(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    super_method(make<GetSuper>(slot).super, syntax, depth);
}

void Compiler::get(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    const auto fill = [&](auto &node) {
        node.property = property(syntax, depth);
        compile(node.object, syntax.children[0], depth);
    };
    is_local(*syntax.children[0]) ? fill(make<GetProperty<LocalOperand>>(slot))
                                  : fill(make<GetProperty<Operand>>(slot));
}

void Compiler::set(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    auto &node = make<SetProperty>(slot);
    if (class_ != nullptr && syntax.children[0]->token.kind == TokenKind::This) {
        class_->fields.push_back(symbol(syntax));
    }
    node.property = property(syntax, depth);
    compile(node.object, syntax.children[0], depth);
    compile(node.value, syntax.children[1], depth + 1);
}

void Compiler::function(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    auto &closure = make<Closure>(slot);
    closure.site = site(syntax, depth);
    Code &code = closure.code;
    code.file = scope_.code->file;
    code.name = code.title = symbol(syntax)->name.c_str();
    if (syntax.kind == Kind::Method) {
        code.class_name = class_->name->name.c_str();
        code.title = interpreter_.intern(class_->name->name + "." + code.name)->name.c_str();
    }
    code.line = syntax.line;
    code.arity = static_cast<std::uint32_t>(syntax.children.size() - 1);
    code.function_level = scope_.code->function_level + 1;

    Scope outer = std::exchange(scope_, {&code});
    Node **body = syntax.is_initializer() ? &make<Initializer>(code.body).body : &code.body;
    for (const Syntax *parameter : std::span(syntax.children).first(code.arity)) {
        visit(*parameter, nullptr, code.arity + 1);
        if (parameter->variable->boxed()) {
            auto &box = make<BoxParameter>(*body);
            box.site = site(*parameter, code.arity + 1);
            box.slot = parameter->variable->slot;
            body = &box.body;
        }
    }
    compile(*body, syntax.children.back(), code.arity + 1);
    scope_ = std::move(outer);

    for (const Variable *variable : code.captures) {
        closure.captures.push_back(place(*variable));
    }
}

void Compiler::class_declaration(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
    auto &node = make<MakeClass>(slot);
    node.site = site(syntax, depth);
    node.name = symbol(syntax);
    if (const Syntax *superclass = syntax.children[0]) {
        node.superclass_site = site(*superclass, depth);
        compile(node.superclass, superclass, depth);
    }
    MakeClass *outer = std::exchange(class_, &node);
    node.methods.reserve(syntax.children.size()); // landmarks point into it
    for (const Syntax *method : std::span(syntax.children).subspan(1)) {
        node.methods.push_back({symbol(*method), nullptr, method->is_initializer()});
        compile(node.methods.back().closure, method, depth + 2);
    }
    class_ = outer;
}

Property Compiler::property(const Syntax &syntax, std::uint32_t depth) {
    return {.site = site(syntax, depth), .name = symbol(syntax)};
}

} // namespace tactus::lox
