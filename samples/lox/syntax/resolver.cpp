// Binds each name to its declaration, gives each local a slot, and finds misplaced keywords.
#include "samples/lox/syntax/syntax.hpp"

#include <span>
#include <unordered_map>
#include <utility>

namespace tactus::lox {
namespace {

class Resolver {
public:
    Resolver(Program &program, const Variable *surrounding) : program_(program) {
        for (; surrounding != nullptr; surrounding = surrounding->previous) {
            if (auto &bindings = bindings_[surrounding->name]; bindings.empty()) {
                bindings.push_back({&program.variables.emplace_back(*surrounding), 0, Ready});
            }
        }
        in_subclass_ = find("super") != nullptr;
    }

    void resolve(Syntax *node) {
        if (node == nullptr) {
            return;
        }
        node->visible = scope_.last;
        switch (node->kind) {
        case Kind::Name:
        case Kind::Assign:
            resolve_all(node->children);
            return use(*node);
        case Kind::Super:
            return super(*node);
        case Kind::Return:
            return return_statement(*node);
        case Kind::Block:
        case Kind::Loop:
            return block(*node);
        case Kind::Var:
        case Kind::Parameter:
        case Kind::Function:
        case Kind::Class:
            return declaration(*node);
        case Kind::Method:
            return function(*node);
        default:
            return resolve_all(node->children);
        }
    }

private:
    enum State { Unreadable, Unfinished, Ready };
    struct Binding {
        Variable *variable;
        std::uint32_t scope_depth;
        State state;
    };
    struct Scope {
        std::uint32_t depth = 0; // 0 is global
        std::uint32_t function_level = 0;
        std::uint32_t next_slot = 1;
        const Syntax *function = nullptr;
        const Variable *last = nullptr;
    };

    void resolve_all(std::span<Syntax *const> nodes) {
        for (Syntax *node : nodes) {
            resolve(node);
        }
    }

    Scope open_scope() {
        const Scope outer = scope_;
        ++scope_.depth;
        return outer;
    }

    void close_scope(const Scope &outer) {
        for (const Variable *local = scope_.last; local != outer.last; local = local->previous) {
            bindings_[local->name].pop_back();
        }
        scope_ = outer;
    }

    void block(Syntax &node) {
        const Scope outer = open_scope();
        resolve_all(node.children);
        close_scope(outer);
    }

    void declaration(Syntax &node) {
        if (scope_.depth > 0) {
            if (const Binding *other = find(node.token.text);
                other != nullptr && other->scope_depth == scope_.depth) {
                error(node.token, "Already a variable with this name in this scope.");
            }
            node.variable =
                declare(node.token.text, node.kind == Kind::Var ? Unreadable : Unfinished);
        }
        if (node.kind == Kind::Function) {
            function(node);
        } else if (node.kind == Kind::Class) {
            class_body(node);
        } else {
            resolve_all(node.children);
        }
        if (node.variable != nullptr) {
            find(node.token.text)->state = Ready;
        }
    }

    void function(Syntax &node) {
        const Scope outer = open_scope();
        scope_.function = &node;
        ++scope_.function_level;
        scope_.next_slot = 0;
        // Every function has the slot, so that all calls lay out their arguments alike.
        declare(node.kind == Kind::Method ? "this" : "", Ready);
        resolve_all(node.children);
        close_scope(outer);
    }

    void class_body(Syntax &node) {
        Syntax *superclass = node.children[0];
        if (superclass != nullptr && superclass->token.text == node.token.text) {
            error(superclass->token, "A class can't inherit from itself.");
        }
        resolve(superclass);
        const Scope outer = open_scope();
        const bool was_in_subclass = std::exchange(in_subclass_, superclass != nullptr);
        declare("super", Ready);
        resolve_all(std::span(node.children).subspan(1));
        in_subclass_ = was_in_subclass;
        close_scope(outer);
    }

    void return_statement(Syntax &node) {
        if (scope_.function == nullptr) {
            error(node.token, "Can't return from top-level code.");
        } else if (scope_.function->is_initializer() && node.children[0] != nullptr) {
            error(node.token, "Can't return a value from an initializer.");
        }
        resolve_all(node.children);
    }

    void super(Syntax &node) {
        const Token &keyword = node.children[0]->token;
        if (find("this") == nullptr) {
            error(keyword, "Can't use 'super' outside of a class.");
        } else if (!in_subclass_) {
            error(keyword, "Can't use 'super' in a class with no superclass.");
        } else {
            resolve_all(node.children);
        }
    }

    void use(Syntax &node) {
        const Binding *binding = find(node.token.text);
        if (binding == nullptr) {
            if (node.token.kind == TokenKind::This) {
                error(node.token, "Can't use 'this' outside of a class.");
            }
            return;
        }
        if (binding->state == Unreadable && node.kind == Kind::Name) {
            error(node.token, "Can't read local variable in its own initializer.");
        }
        Variable &variable = *(node.variable = binding->variable);
        if (binding->scope_depth > 0) { // otherwise it surrounds a fragment, and is compiled
            variable.captured |= variable.function_level != scope_.function_level;
            variable.assigned |= node.kind == Kind::Assign;
            variable.used_early |= binding->state != Ready;
        } else if (node.kind == Kind::Assign && variable.captured && !variable.boxed()) {
            error(node.token, "Can't assign to a variable that closures have copied.");
        }
    }

    Variable *declare(std::string_view name, State state) {
        Variable *variable = &program_.variables.emplace_back(
            Variable{name, scope_.last, scope_.function_level, scope_.next_slot++});
        bindings_[name].push_back({variable, scope_.depth, state});
        scope_.last = variable;
        return variable;
    }

    Binding *find(std::string_view name) {
        const auto found = bindings_.find(name);
        return found == bindings_.end() || found->second.empty() ? nullptr : &found->second.back();
    }

    void error(const Token &at, std::string_view message) { report(program_.errors, at, message); }

    Program &program_;
    std::unordered_map<std::string_view, std::vector<Binding>> bindings_; // innermost last
    Scope scope_;
    bool in_subclass_ = false;
};

} // namespace

void resolve(Program &program, const Variable *surrounding) {
    if (program.errors.empty()) {
        Resolver(program, surrounding).resolve(program.root);
    }
}

} // namespace tactus::lox
