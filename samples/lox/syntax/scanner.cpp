#include "samples/lox/syntax/scanner.hpp"

#include <algorithm>

namespace tactus::lox {
namespace {

using enum TokenKind;

struct Spelling {
    std::string_view text;
    TokenKind kind;
};

// Longest first.
constexpr Spelling punctuation[] = {
    {"!=", BangEqual}, {"==", EqualEqual}, {"<=", LessEqual}, {">=", GreaterEqual},
    {"(", LeftParen},  {")", RightParen},  {"{", LeftBrace},  {"}", RightBrace},
    {",", Comma},      {".", Dot},         {";", Semicolon},  {"-", Minus},
    {"+", Plus},       {"*", Star},        {"/", Slash},      {"!", Bang},
    {"=", Equal},      {"<", Less},        {">", Greater}};

constexpr Spelling keywords[] = {
    {"and", And},   {"class", Class}, {"else", Else},     {"false", False},
    {"for", For},   {"fun", Fun},     {"if", If},         {"nil", Nil},
    {"or", Or},     {"print", Print}, {"return", Return}, {"super", Super},
    {"this", This}, {"true", True},   {"var", Var},       {"while", While}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
bool is_utf8_continuation(char c) { return (c & 0xC0) == 0x80; }

class Scanner {
public:
    Scanner(std::string_view source, Errors &errors) : rest_(source), errors_(errors) {}

    std::vector<Token> scan() && {
        while (!rest_.empty()) {
            next();
        }
        emit(End, 0);
        return std::move(tokens_);
    }

private:
    void next() {
        const char first = rest_.front();
        if (first == ' ' || first == '\t' || first == '\r' || first == '\n') {
            take(1);
        } else if (rest_.starts_with("//")) {
            take(rest_.find('\n'));
        } else if (first == '"') {
            string();
        } else if (is_digit(first)) {
            number();
        } else if (is_word(first)) {
            word();
        } else {
            symbol();
        }
    }

    void string() {
        const std::size_t quote = rest_.find('"', 1);
        if (quote == std::string_view::npos) {
            drop(quote, "Unterminated string.");
        } else {
            emit(String, quote + 1);
        }
    }

    void number() {
        std::size_t end = end_of_run(0, is_digit);
        if (end + 1 < rest_.size() && rest_[end] == '.' && is_digit(rest_[end + 1])) {
            end = end_of_run(end + 1, is_digit);
        }
        emit(Number, end);
    }

    void word() {
        const std::string_view text = rest_.substr(0, end_of_run(0, is_word));
        for (const Spelling &keyword : keywords) {
            if (text == keyword.text) {
                return emit(keyword.kind, text.size());
            }
        }
        emit(Identifier, text.size());
    }

    void symbol() {
        for (const Spelling &mark : punctuation) {
            if (rest_.front() == mark.text.front() && rest_.starts_with(mark.text)) {
                return emit(mark.kind, mark.text.size());
            }
        }
        drop(end_of_run(1, is_utf8_continuation), "Unexpected character.");
    }

    [[nodiscard]] std::size_t end_of_run(std::size_t at, bool (*belongs)(char)) const {
        while (at < rest_.size() && belongs(rest_[at])) {
            ++at;
        }
        return at;
    }

    std::string_view take(std::size_t length) {
        const std::string_view text = rest_.substr(0, length);
        rest_.remove_prefix(text.size());
        line_ += static_cast<std::uint32_t>(std::count(text.begin(), text.end(), '\n'));
        return text;
    }

    void emit(TokenKind kind, std::size_t length) {
        const std::string_view text = take(length);
        tokens_.push_back({kind, line_, text});
    }

    void drop(std::size_t length, const char *message) {
        take(length);
        errors_.push_back({line_, "[line " + std::to_string(line_) + "] Error: " + message});
    }

    std::string_view rest_;
    Errors &errors_;
    std::uint32_t line_ = 1;
    std::vector<Token> tokens_;
};

} // namespace

void report(Errors &errors, const Token &at, std::string_view message) {
    std::string text = "[line " + std::to_string(at.line) + "] Error at ";
    if (at.kind == End) {
        text.append("end: ");
    } else {
        text.append("'").append(at.text).append("': ");
    }
    errors.push_back({at.line, text.append(message)});
}

std::vector<Token> scan(std::string_view source, Errors &errors) {
    return Scanner(source, errors).scan();
}

} // namespace tactus::lox
