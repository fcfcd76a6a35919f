// The syntax tree, and the passes that make it. Nothing here touches the heap.
#pragma once

#include "samples/lox/syntax/scanner.hpp"

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace tactus::lox {

// Every pass recurses over the tree, so its height is limited. `a + b + c` is three high.
constexpr std::uint32_t max_nesting = 10'000;

// A local variable or parameter, or the hidden `this` or `super`.
struct Variable {
    std::string_view name;
    const Variable *previous = nullptr; // the one before it in scope, across functions
    std::uint32_t function_level = 0;   // functions around it
    std::uint32_t slot = 0;             // in its function's frame; slot 0 is `this`
    bool captured = false;
    bool assigned = false;
    bool used_early = false; // inside its own declaration, as by a recursive function

    // A variable that closures share lives in a heap cell. Any other can be captured by copying.
    [[nodiscard]] bool boxed() const { return used_early || (captured && assigned); }
};

// X(kind), with the token and the children that it has. A child in brackets may be null.
// Expressions come first, then statements from Expression on, then declarations from Var on.
// clang-format off
#define LOX_SYNTAX_KINDS(X) \
    X(Literal)    /* itself */ \
    X(Name)       /* itself, or `this` */ \
    X(Super)      /* the method's name; `super` and `this` as Names */ \
    X(Assign)     /* the name; value */ \
    X(Unary)      /* the operator; operand */ \
    X(Binary)     /* the operator; left, right */ \
    X(Call)       /* the closing parenthesis; callee, arguments... */ \
    X(Get)        /* the property; object */ \
    X(Set)        /* the property; object, value */ \
    X(Expression) /* the semicolon; expression */ \
    X(Print)      /* the keyword; value */ \
    X(Return)     /* the keyword; [value] */ \
    X(If)         /* the keyword; condition, then, [else] */ \
    X(Loop)       /* the keyword; [initializer], [condition], [step], body */ \
    X(Block)      /* the opening brace; statements... */ \
    X(Body)       /* the same, for a function or a script */ \
    X(Var)        /* the name; [value] */ \
    X(Parameter)  /* the name */ \
    X(Function)   /* the name; parameters..., body */ \
    X(Method)     /* the same */ \
    X(Class)      /* the name; [superclass], methods... */
// clang-format on

#define LOX_ENUMERATOR(kind) kind,
enum class Kind : std::uint8_t { LOX_SYNTAX_KINDS(LOX_ENUMERATOR) };
#undef LOX_ENUMERATOR

struct Syntax {
    Kind kind;
    Token token;            // the one that errors point at
    std::string_view range; // all of its source
    std::uint32_t line = 0; // where the range starts
    std::uint32_t height = 1;
    std::vector<Syntax *> children;

    // Set by the resolver.
    Variable *variable = nullptr;      // the local that it declares or names; null for a global
    const Variable *visible = nullptr; // the last local in scope where it starts

    [[nodiscard]] bool is_initializer() const {
        return kind == Kind::Method && token.text == "init";
    }
};

// A source text and its tree, which points into it.
struct Program {
    explicit Program(std::string source) : text(std::move(source)) {}
    Program(const Program &) = delete;
    Program &operator=(const Program &) = delete;

    const std::string text;
    Syntax *root = nullptr; // usable only if there are no errors
    Errors errors;
    std::deque<Syntax> nodes;
    std::deque<Variable> variables;
};

// Each scans first, and resolving does nothing after an error.
void parse_script(Program &program);
void parse_expression(Program &program);

// Binds names to variables. A fragment that is to run inside other code passes the `surrounding`
// variables; it gets copies of them, so that it cannot change how that code was compiled.
void resolve(Program &program, const Variable *surrounding = nullptr);

} // namespace tactus::lox
