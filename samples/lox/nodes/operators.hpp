// Nodes for operators.
#pragma once

#include "samples/lox/heap.hpp"
#include "samples/lox/nodes/node.hpp"

#include <functional>
#include <type_traits>

namespace tactus::lox {

struct Not final : Inlined<Not> {
    Node *operand = nullptr;
    Value evaluate(Frame frame) override { return Value::of(!operand->test(frame)); }
};

struct Negate final : Node {
    Site site;
    Operand operand;

    Value evaluate(Frame frame) override {
        const Value value = operand.get(frame);
        if (!value.is_number()) [[unlikely]] {
            fail(frame, site, "Operand must be a number.");
        }
        return Value::of(-value.number());
    }
};

// `or` is decided by a true left side, `and` by a false one.
template <bool Deciding>
struct Logical final : Node {
    Node *left = nullptr, *right = nullptr;

    Value evaluate(Frame frame) override {
        const Value value = left->evaluate(frame);
        return value.is_truthy() == Deciding ? value : right->evaluate(frame);
    }
    bool test(Frame frame) override {
        return left->test(frame) == Deciding ? Deciding : right->test(frame);
    }
};

// `Operation` is a standard function object, such as std::plus<>, and is applied to numbers.
template <class Operation, class Left, class Right>
struct Binary final : Node {
    static constexpr bool adds = std::is_same_v<Operation, std::plus<>>;
    static constexpr bool equates = std::is_same_v<Operation, std::equal_to<>>;
    static constexpr bool differs = std::is_same_v<Operation, std::not_equal_to<>>;

    Left left;
    Right right; // compiled one slot deeper
    Site site;
    Heap *heap = nullptr;

    Value evaluate(Frame frame) override {
        const Value a = left.get(frame);
        if constexpr (std::is_same_v<Right, Operand> && (adds || equates || differs)) {
            frame[site.depth] = a; // a root, in case the right side allocates
        }
        const Value b = right.get(frame);
        if (a.is_number() && b.is_number()) [[likely]] {
            return Value::of(Operation()(a.number(), b.number()));
        }
        if constexpr (equates || differs) {
            return Value::of(equal(a, b) == equates);
        } else if constexpr (adds) {
            return concatenate(frame, a, b);
        } else {
            fail(frame, site, "Operands must be numbers.");
        }
    }

    [[gnu::flatten]] bool test(Frame frame) override { return evaluate(frame).is_truthy(); }

private:
    [[gnu::noinline]] Value concatenate(Frame frame, Value a, Value b) {
        if (!a.is<String>() || !b.is<String>()) {
            fail(frame, site, "Operands must be two numbers or two strings.");
        }
        return heap->concatenate({frame, &site}, a.as<String>(), b.as<String>());
    }
};

} // namespace tactus::lox
