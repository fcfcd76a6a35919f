#include "samples/lox/compiler.hpp"

#include "samples/lox/nodes/objects.hpp"
#include "samples/lox/nodes/operators.hpp"
#include "samples/lox/nodes/statements.hpp"
#include "samples/lox/nodes/variables.hpp"

#include <algorithm>
#include <cstdlib>
#include <unordered_map>
#include <utility>

namespace tactus::lox {
namespace {

bool is_local(const Syntax &syntax, const Code &code) {
    return syntax.kind == Kind::Name && syntax.variable != nullptr && !syntax.variable->boxed() &&
           syntax.variable->function_level == code.function_level;
}

Value number(const Token &token) {
    return Value::of(std::strtod(std::string(token.text).c_str(), nullptr));
}

// Throughout, `depth` is the number of frame slots in use where a piece of syntax starts.
class Compiler {
public:
    Compiler(Interpreter &interpreter, const Position &at, Tree &tree)
        : interpreter_(interpreter), heap_(&interpreter.heap()), at_(at), tree_(tree),
          wants_landmarks_(instrumented && interpreter.on_new_tree) {}

    void script(const Syntax &body) { compile(tree_.code.body, body, 1); }

    void fragment(const Syntax &expression, std::uint32_t depth) {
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

private:
    // The function being compiled.
    struct Scope {
        Code *code;
        std::unordered_map<std::uint64_t, std::uint32_t> capture_indices{};
    };

    void compile(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        const bool is_leaf = syntax.kind == Kind::Name || syntax.kind == Kind::Literal;
        mark(syntax, is_leaf ? nullptr : &slot, depth);
        const Syntax *parent = std::exchange(parent_, &syntax);
        ++level_;
        build(slot, syntax, depth);
        --level_;
        parent_ = parent;
    }

    void compile(Node *&slot, const Syntax *optional, std::uint32_t depth) {
        if (optional != nullptr) {
            compile(slot, *optional, depth);
        }
    }

    // Missing syntax stands for nil.
    void compile(Operand &operand, const Syntax *syntax, std::uint32_t depth) {
        static constexpr Value nil = Value::nil();
        if (syntax == nullptr) {
            return operand.read_from(&nil);
        }
        compile(operand.node, *syntax, depth);
        if (syntax->kind == Kind::Literal) {
            operand.read_from(&static_cast<Constant *>(operand.node)->value);
        } else if (is_local(*syntax, *scope_.code)) {
            operand.read_from_slot(syntax->variable->slot);
        } else if (syntax->kind == Kind::Name && syntax->variable == nullptr) {
            operand.read_from(static_cast<GetGlobal *>(operand.node)->global.slot);
        }
    }

    void compile(LocalOperand &operand, const Syntax *syntax, std::uint32_t depth) {
        mark(*syntax, nullptr, depth);
        operand.slot = syntax->variable->slot;
    }

    void compile(NumberOperand &operand, const Syntax *syntax, std::uint32_t depth) {
        mark(*syntax, nullptr, depth);
        operand.value = number(syntax->token);
    }

    void mark(const Syntax &syntax, Node **slot, std::uint32_t depth) {
        scope_.code->frame_size = std::max(scope_.code->frame_size, depth);
        if (wants_landmarks_) {
            tree_.landmarks.push_back(
                {&syntax, parent_, slot, {scope_.code, syntax.line, depth}, level_});
        }
    }

    void build(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        const auto &child = syntax.children;
        switch (syntax.kind) {
        case Kind::Literal:
            make<Constant>(slot).value = literal(syntax.token);
            return;
        case Kind::Name:
            return name(slot, syntax, depth);
        case Kind::Super:
            return super_method(make<GetSuper>(slot).super, syntax, depth);
        case Kind::Assign:
            return compile(assignment(slot, syntax, depth), child[0], depth);
        case Kind::Unary:
            return unary(slot, syntax, depth);
        case Kind::Binary:
            return binary(slot, syntax, depth);
        case Kind::Call:
            return call(slot, syntax, depth);
        case Kind::Get:
            return is_local(*child[0], *scope_.code) ? get<LocalOperand>(slot, syntax, depth)
                                                     : get<Operand>(slot, syntax, depth);
        case Kind::Set:
            return set(make<SetProperty>(slot), syntax, depth);
        case Kind::Expression:
            return compile(slot, child[0], depth);
        case Kind::Print:
            return compile(make<Print>(slot).value, child[0], depth);
        case Kind::Return:
            return compile(make<Return>(slot).value, child[0], depth);
        case Kind::If:
            return if_statement(make<If>(slot), syntax, depth);
        case Kind::Loop:
            return loop(make<Loop>(slot), syntax, depth);
        case Kind::Block:
        case Kind::Body:
            return block(slot, syntax, depth);
        case Kind::Var:
            return compile(definition(slot, syntax, depth), child[0], after(&syntax, depth));
        case Kind::Function:
            return function(definition(slot, syntax, depth).node, syntax, after(&syntax, depth));
        case Kind::Method:
            return function(slot, syntax, depth);
        case Kind::Class:
            return klass(definition(slot, syntax, depth).node, syntax, after(&syntax, depth));
        case Kind::Parameter:
            return;
        }
    }

    // The depth once a statement has declared its local, if it has one.
    static std::uint32_t after(const Syntax *statement, std::uint32_t depth) {
        return statement != nullptr && statement->variable != nullptr ? depth + 1 : depth;
    }

    Value literal(const Token &token) {
        if (token.kind == TokenKind::String) {
            return interpreter_.literal(at_, token.text.substr(1, token.text.size() - 2));
        }
        return token.kind == TokenKind::Number ? number(token)
               : token.kind == TokenKind::Nil  ? Value::nil()
                                               : Value::of(token.kind == TokenKind::True);
    }

    void name(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        if (syntax.variable == nullptr) {
            make<GetGlobal>(slot).global = global(syntax, depth);
        } else if (syntax.variable->boxed()) {
            make<GetBoxed>(slot).place = place(*syntax.variable);
        } else {
            make<GetUnboxed>(slot).place = place(*syntax.variable);
        }
    }

    // These two give the operand that is to hold the value.
    Operand &assignment(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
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

    Operand &definition(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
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

    Global global(const Syntax &syntax, std::uint32_t depth) {
        return {site(syntax, depth), symbol(syntax), interpreter_.global(at_, syntax.token.text)};
    }

    Place place(const Variable &variable) {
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

    void unary(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        if (syntax.token.kind == TokenKind::Bang) {
            return compile(make<Not>(slot).operand, syntax.children[0], depth);
        }
        auto &node = make<Negate>(slot);
        node.site = site(syntax, depth);
        compile(node.operand, syntax.children[0], depth);
    }

    void binary(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        // clang-format off
        switch (syntax.token.kind) {
        case TokenKind::Or: return logical(make<Logical<true>>(slot), syntax, depth);
        case TokenKind::And: return logical(make<Logical<false>>(slot), syntax, depth);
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

    void logical(auto &node, const Syntax &syntax, std::uint32_t depth) {
        compile(node.left, syntax.children[0], depth);
        compile(node.right, syntax.children[1], depth);
    }

    template <class Operation>
    void operation(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        const Syntax *left = syntax.children[0], *right = syntax.children[1];
        const auto fill = [&](auto &node) {
            node.site = site(syntax, depth);
            compile(node.left, left, depth);
            compile(node.right, right, depth + 1);
        };
        const bool local = is_local(*left, *scope_.code);
        if (right->token.kind == TokenKind::Number) {
            local ? fill(make<Binary<Operation, LocalOperand, NumberOperand>>(slot))
                  : fill(make<Binary<Operation, Operand, NumberOperand>>(slot));
        } else if (local && is_local(*right, *scope_.code)) {
            fill(make<Binary<Operation, LocalOperand, LocalOperand>>(slot));
        } else {
            fill(make<Binary<Operation, Operand, Operand>>(slot));
        }
    }

    void call(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        const Syntax &callee = *syntax.children[0];
        if (callee.kind == Kind::Get) {
            auto &node = make<Invoke>(slot);
            mark(callee, nullptr, depth);
            node.property = property(callee, depth);
            compile(node.object, callee.children[0], depth);
            arguments(node.arguments, syntax, depth);
        } else if (callee.kind == Kind::Super) {
            auto &node = make<InvokeSuper>(slot);
            mark(callee, nullptr, depth);
            super_method(node.super, callee, depth);
            arguments(node.arguments, syntax, depth);
        } else {
            auto &node = make<Call>(slot);
            compile(node.callee, &callee, depth);
            arguments(node.arguments, syntax, depth);
        }
    }

    void arguments(Arguments &list, const Syntax &call, std::uint32_t depth) {
        const auto count = static_cast<std::uint32_t>(call.children.size() - 1);
        list = {&interpreter_, site(call, depth), count, std::make_unique<Operand[]>(count)};
        for (std::uint32_t i = 1; i <= count; ++i) {
            compile(list.operands[i - 1], call.children[i], depth + Frame::header + i);
        }
    }

    void super_method(SuperMethod &super, const Syntax &syntax, std::uint32_t depth) {
        super.property = property(syntax, depth);
        compile(super.superclass, syntax.children[0], depth);
        compile(super.receiver, syntax.children[1], depth);
    }

    template <class Object>
    void get(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        auto &node = make<GetProperty<Object>>(slot);
        node.property = property(syntax, depth);
        compile(node.object, syntax.children[0], depth);
    }

    void set(SetProperty &node, const Syntax &syntax, std::uint32_t depth) {
        if (class_ != nullptr && syntax.children[0]->token.kind == TokenKind::This) {
            class_->fields.push_back(symbol(syntax));
        }
        node.property = property(syntax, depth);
        compile(node.object, syntax.children[0], depth);
        compile(node.value, syntax.children[1], depth + 1);
    }

    void if_statement(If &node, const Syntax &syntax, std::uint32_t depth) {
        compile(node.condition, syntax.children[0], depth);
        compile(node.then, syntax.children[1], depth);
        compile(node.otherwise, syntax.children[2], depth);
    }

    void loop(Loop &node, const Syntax &syntax, std::uint32_t depth) {
        compile(node.initializer, syntax.children[0], depth);
        depth = after(syntax.children[0], depth);
        compile(node.condition, syntax.children[1], depth);
        compile(node.step, syntax.children[2], depth);
        compile(node.body, syntax.children[3], depth);
    }

    void block(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
        Node **next = statement_slots(slot, syntax.children.size());
        for (const Syntax *statement : syntax.children) {
            compile(*next++, statement, depth);
            depth = after(statement, depth);
        }
    }

    Node **statement_slots(Node *&slot, std::size_t count) {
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

    void function(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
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
            mark(*parameter, nullptr, code.arity + 1);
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

    void klass(Node *&slot, const Syntax &syntax, std::uint32_t depth) {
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

    [[gnu::noinline]] void own(Node *node) { tree_.nodes.push_back(std::unique_ptr<Node>(node)); }

    const Symbol *symbol(const Syntax &syntax) { return interpreter_.intern(syntax.token.text); }

    [[nodiscard]] Site site(const Syntax &syntax, std::uint32_t depth) const {
        return {scope_.code, syntax.token.line, depth};
    }

    Property property(const Syntax &syntax, std::uint32_t depth) {
        return {.site = site(syntax, depth), .name = symbol(syntax)};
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

} // namespace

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
