// Source text to tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tactus::lox {

// clang-format off
enum class TokenKind : std::uint8_t {
    LeftParen, RightParen, LeftBrace, RightBrace, Comma, Dot, Semicolon,
    Minus, Plus, Star, Slash, Bang, BangEqual, Equal, EqualEqual,
    Less, LessEqual, Greater, GreaterEqual,
    Identifier, Number, String,
    And, Class, Else, False, For, Fun, If, Nil, Or, Print, Return, Super, This, True, Var, While,
    End
};
// clang-format on

struct Token {
    TokenKind kind = TokenKind::End;
    std::uint32_t line = 0; // where it ends
    std::string_view text;  // a part of the source
};

// A compile-time error.
struct Error {
    std::uint32_t line;
    std::string text; // as it is printed
};
using Errors = std::vector<Error>;

void report(Errors &errors, const Token &at, std::string_view message);

// The last token is End.
std::vector<Token> scan(std::string_view source, Errors &errors);

} // namespace tactus::lox
