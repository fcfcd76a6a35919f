// Tokens to a syntax tree, by recursive descent.
#include "samples/lox/syntax/syntax.hpp"

#include <algorithm>
#include <concepts>

namespace tactus::lox {
namespace {

using enum TokenKind;
using Children = std::vector<Syntax *>;

constexpr std::size_t max_arguments = 255;

struct AbandonDeclaration {};
struct AbandonFile {};

// How tightly a binary operator binds; 0 for any other token.
int precedence(TokenKind kind) {
    // clang-format off
    switch (kind) {
    case Or: return 1;
    case And: return 2;
    case EqualEqual: case BangEqual: return 3;
    case Less: case LessEqual: case Greater: case GreaterEqual: return 4;
    case Plus: case Minus: return 5;
    case Star: case Slash: return 6;
    default: return 0;
    }
    // clang-format on
}

class Parser {
public:
    explicit Parser(Program &program)
        : program_(program), tokens_(scan(program.text, program.errors)), next_(tokens_.data()) {}

    void parse(Syntax *(Parser::*rule)()) {
        try {
            program_.root = (this->*rule)();
        } catch (const AbandonDeclaration &) {
            program_.root = nullptr;
        } catch (const AbandonFile &) {
            report(program_.errors, *next_,
                   "Can't nest or chain more than " + std::to_string(max_nesting) + " levels.");
        }
    }

    Syntax *script() {
        const Token &first = *next_;
        Children statements;
        while (!at(End)) {
            statements.push_back(declaration());
        }
        return make(Kind::Body, first, first, std::move(statements));
    }

    Syntax *lone_expression() {
        Syntax *value = expression();
        match(Semicolon);
        return at(End) ? value : fail("Expect end of expression.");
    }

private:
    class Nested {
    public:
        explicit Nested(std::uint32_t &depth) : depth_(depth) {
            if (++depth_ > max_nesting) {
                throw AbandonFile();
            }
        }
        ~Nested() { --depth_; }

    private:
        std::uint32_t &depth_;
    };

    Syntax *declaration() {
        const Token &first = *next_;
        try {
            if (match(Class)) {
                return class_declaration(first);
            }
            if (match(Fun)) {
                return function(Kind::Function, "function", first);
            }
            return match(Var) ? var_declaration(first) : statement();
        } catch (const AbandonDeclaration &) {
            skip_to_next_declaration();
            return nullptr;
        }
    }

    void skip_to_next_declaration() {
        while (!at(End) && (next_++)->kind != Semicolon &&
               !at(Class, Fun, Var, For, If, While, Print, Return)) {
        }
    }

    Syntax *class_declaration(const Token &first) {
        const Token &name = expect(Identifier, "Expect class name.");
        Children parts{match(Less) ? leaf(Kind::Name, expect(Identifier, "Expect superclass name."))
                                   : nullptr};
        expect(LeftBrace, "Expect '{' before class body.");
        while (!at(RightBrace, End)) {
            parts.push_back(function(Kind::Method, "method", *next_));
        }
        expect(RightBrace, "Expect '}' after class body.");
        return make(Kind::Class, name, first, std::move(parts));
    }

    Syntax *function(Kind kind, const char *noun, const Token &first) {
        const Nested nested(depth_);
        const Token &name = expect(Identifier, "Expect ", noun, " name.");
        expect(LeftParen, "Expect '(' after ", noun, " name.");
        Children parts;
        comma_list(parts, "Can't have more than 255 parameters.", &Parser::parameter);
        expect(RightParen, "Expect ')' after parameters.");
        parts.push_back(block(Kind::Body, expect(LeftBrace, "Expect '{' before ", noun, " body.")));
        return make(kind, name, first, std::move(parts));
    }

    Syntax *parameter() {
        return leaf(Kind::Parameter, expect(Identifier, "Expect parameter name."));
    }

    void comma_list(Children &items, const char *too_many, Syntax *(Parser::*item)()) {
        for (std::size_t count = 0; count == 0 ? !at(RightParen) : match(Comma); ++count) {
            if (count >= max_arguments) {
                report(program_.errors, *next_, too_many);
            }
            items.push_back((this->*item)());
        }
    }

    Syntax *var_declaration(const Token &first) {
        const Token &name = expect(Identifier, "Expect variable name.");
        Syntax *value = match(Equal) ? expression() : nullptr;
        expect(Semicolon, "Expect ';' after variable declaration.");
        return make(Kind::Var, name, first, value);
    }

    Syntax *statement() {
        const Nested nested(depth_);
        const Token &first = *next_;
        if (match(LeftBrace)) {
            return block(Kind::Block, first);
        }
        if (match(If)) {
            return if_statement(first);
        }
        if (match(While)) {
            return while_statement(first);
        }
        if (match(For)) {
            return for_statement(first);
        }
        if (match(Print)) {
            return make(Kind::Print, first, first, before(Semicolon, "Expect ';' after value."));
        }
        if (match(Return)) {
            return make(Kind::Return, first, first,
                        optional_before(Semicolon, "Expect ';' after return value."));
        }
        return expression_statement();
    }

    Syntax *block(Kind kind, const Token &brace) {
        Children statements;
        while (!at(RightBrace, End)) {
            statements.push_back(declaration());
        }
        expect(RightBrace, "Expect '}' after block.");
        return make(kind, brace, brace, std::move(statements));
    }

    Syntax *if_statement(const Token &keyword) {
        expect(LeftParen, "Expect '(' after 'if'.");
        Syntax *condition = before(RightParen, "Expect ')' after if condition.");
        Syntax *then = statement();
        return make(Kind::If, keyword, keyword, condition, then,
                    match(Else) ? statement() : nullptr);
    }

    Syntax *while_statement(const Token &keyword) {
        expect(LeftParen, "Expect '(' after 'while'.");
        Syntax *condition = before(RightParen, "Expect ')' after condition.");
        return make(Kind::Loop, keyword, keyword, nullptr, condition, nullptr, statement());
    }

    Syntax *for_statement(const Token &keyword) {
        expect(LeftParen, "Expect '(' after 'for'.");
        Syntax *initializer = nullptr;
        if (const Token &first = *next_; !match(Semicolon)) {
            initializer = match(Var) ? var_declaration(first) : expression_statement();
        }
        Syntax *condition = optional_before(Semicolon, "Expect ';' after loop condition.");
        Syntax *step = optional_before(RightParen, "Expect ')' after for clauses.");
        return make(Kind::Loop, keyword, keyword, initializer, condition, step, statement());
    }

    Syntax *expression_statement() {
        const Token &first = *next_;
        Syntax *value = before(Semicolon, "Expect ';' after expression.");
        return make(Kind::Expression, previous(), first, value);
    }

    // An expression and the token that must follow it.
    Syntax *before(TokenKind end, const char *message) {
        Syntax *value = expression();
        expect(end, message);
        return value;
    }

    Syntax *optional_before(TokenKind end, const char *message) {
        return match(end) ? nullptr : before(end, message);
    }

    Syntax *expression() {
        const Nested nested(depth_);
        const Token &first = *next_;
        Syntax *target = binary(1);
        const bool parenthesized = previous().kind == RightParen;
        if (!match(Equal)) {
            return target;
        }
        const Token &equals = previous();
        Syntax *value = expression();
        if (!parenthesized && target->kind == Kind::Name && target->token.kind == Identifier) {
            return make(Kind::Assign, target->token, first, value);
        }
        if (!parenthesized && target->kind == Kind::Get) {
            return make(Kind::Set, target->token, first, target->children[0], value);
        }
        report(program_.errors, equals, "Invalid assignment target.");
        return target;
    }

    Syntax *binary(int loosest) {
        const Token &first = *next_;
        Syntax *left = unary();
        while (precedence(next_->kind) >= loosest) {
            const Token &op = *next_++;
            const Nested nested(depth_);
            left = make(Kind::Binary, op, first, left, binary(precedence(op.kind) + 1));
        }
        return left;
    }

    Syntax *unary() {
        const Token &first = *next_;
        if (match(Bang, Minus)) {
            const Nested nested(depth_);
            return make(Kind::Unary, first, first, unary());
        }
        Syntax *value = primary();
        while (match(LeftParen, Dot)) {
            value = previous().kind == Dot ? property(value, first) : call(value, first);
        }
        return value;
    }

    Syntax *property(Syntax *object, const Token &first) {
        const Token &name = expect(Identifier, "Expect property name after '.'.");
        return make(Kind::Get, name, first, object);
    }

    Syntax *call(Syntax *callee, const Token &first) {
        Children parts{callee};
        comma_list(parts, "Can't have more than 255 arguments.", &Parser::expression);
        const Token &closing = expect(RightParen, "Expect ')' after arguments.");
        return make(Kind::Call, closing, first, std::move(parts));
    }

    Syntax *primary() {
        const Token &first = *next_;
        if (match(Number, String, True, False, Nil)) {
            return leaf(Kind::Literal, first);
        }
        if (match(Identifier, This)) {
            return leaf(Kind::Name, first);
        }
        if (match(LeftParen)) {
            return before(RightParen, "Expect ')' after expression.");
        }
        return match(Super) ? super(first) : fail("Expect expression.");
    }

    Syntax *super(const Token &keyword) {
        Syntax *superclass = leaf(Kind::Name, keyword);
        Syntax *receiver = make(Kind::Name, {This, keyword.line, "this"}, keyword);
        expect(Dot, "Expect '.' after 'super'.");
        const Token &name = expect(Identifier, "Expect superclass method name.");
        return make(Kind::Super, name, keyword, superclass, receiver);
    }

    // A node whose source runs from `first` to the token just taken.
    Syntax *make(Kind kind, const Token &token, const Token &first, Children &&children) {
        std::uint32_t height = 1;
        for (const Syntax *child : children) {
            height = std::max(height, child != nullptr ? child->height + 1 : 0);
        }
        if (height > max_nesting) {
            throw AbandonFile();
        }
        const auto line = static_cast<std::uint32_t>(
            first.line - std::count(first.text.begin(), first.text.end(), '\n'));
        const Token &last = next_ > &first ? previous() : first; // an empty script has taken none
        const std::string_view range(first.text.begin(), last.text.end());
        return &program_.nodes.emplace_back(
            Syntax{kind, token, range, line, height, std::move(children)});
    }

    // Out of line, to keep the frames of the recursive rules small.
    [[gnu::noinline]] Syntax *make(Kind kind, const Token &token, const Token &first,
                                   std::convertible_to<Syntax *> auto... children) {
        return make(kind, token, first, Children{children...});
    }

    Syntax *leaf(Kind kind, const Token &token) { return make(kind, token, token); }

    [[nodiscard]] const Token &previous() const { return next_[-1]; }
    [[nodiscard]] bool at(auto... kinds) const { return ((next_->kind == kinds) || ...); }

    bool match(auto... kinds) {
        const bool found = at(kinds...);
        next_ += found;
        return found;
    }

    const Token &expect(TokenKind kind, auto... message) {
        if (!match(kind)) {
            fail(message...);
        }
        return previous();
    }

    [[noreturn, gnu::noinline]] Syntax *fail(auto... message) {
        report(program_.errors, *next_, (std::string() + ... + message));
        throw AbandonDeclaration();
    }

    Program &program_;
    const std::vector<Token> tokens_;
    const Token *next_;
    std::uint32_t depth_ = 0;
};

} // namespace

void parse_script(Program &program) { Parser(program).parse(&Parser::script); }
void parse_expression(Program &program) { Parser(program).parse(&Parser::lone_expression); }

} // namespace tactus::lox
