// Nodes for statements.
#pragma once

#include "samples/lox/nodes/node.hpp"

#include <cstdio>
#include <vector>

namespace tactus::lox {

struct Print final : Statement {
    Operand value;

    Value execute(Frame frame) override {
        const std::string line = to_string(value.get(frame)) + '\n';
        std::fwrite(line.data(), 1, line.size(), stdout);
        return {};
    }
};

struct Return final : Statement {
    Operand value;
    Value execute(Frame frame) override { return value.get(frame); }
};

struct If final : Statement {
    Node *condition = nullptr, *then = nullptr, *otherwise = nullptr;

    Value execute(Frame frame) override {
        if (condition->test(frame)) {
            return then->execute(frame);
        }
        return otherwise != nullptr ? otherwise->execute(frame) : Value();
    }
};

struct Loop final : Statement {
    Node *initializer = nullptr, *condition = nullptr, *step = nullptr, *body = nullptr;

    Value execute(Frame frame) override {
        if (initializer != nullptr) {
            initializer->execute(frame);
        }
        while (condition == nullptr || condition->test(frame)) {
            if (const Value returned = body->execute(frame); !returned.is_none()) {
                return returned;
            }
            if (step != nullptr) {
                step->execute(frame);
            }
        }
        return {};
    }
};

struct Block final : Statement {
    std::vector<Node *> statements;

    Value execute(Frame frame) override {
        for (Node *statement : statements) {
            if (const Value returned = statement->execute(frame); !returned.is_none()) {
                return returned;
            }
        }
        return {};
    }
};

// A short block. Each statement has a call instruction of its own, which predicts better.
template <std::size_t Count>
struct ShortBlock final : Statement {
    Node *statements[Count]{};

    Value execute(Frame frame) override { return execute_from<0>(frame); }

private:
    template <std::size_t Index>
    Value execute_from(Frame frame) {
        const Value returned = statements[Index]->execute(frame);
        if constexpr (Index + 1 < Count) {
            return returned.is_none() ? execute_from<Index + 1>(frame) : returned;
        } else {
            return returned;
        }
    }
};

} // namespace tactus::lox
