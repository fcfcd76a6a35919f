// The tree that runs. The compiler picks a specialised node for each piece of syntax.
#pragma once

#include "samples/lox/frame.hpp"

#include <cstdint>
#include <utility>

namespace tactus::lox {

// A parent reads its pointer to a child each time it runs it, and asks nothing else of the child.
// So a wrapper can take any child's place and leave it again, at any time, at no cost to the rest.
struct Node {
    Node() = default;
    Node(const Node &) = delete;
    Node &operator=(const Node &) = delete;
    virtual ~Node() = default;

    // The three ways to run a node: for its value, as a condition, and as a statement.
    // A statement gives none, or the value that its function is to return.
    virtual Value evaluate(Frame frame) = 0;
    virtual bool test(Frame frame) { return evaluate(frame).is_truthy(); }
    virtual Value execute(Frame frame) {
        evaluate(frame);
        return {};
    }
};

// For the expressions that are often conditions or statements: saves them a virtual call.
template <class Self>
struct Inlined : Node {
    [[gnu::flatten]] bool test(Frame frame) final { return self().evaluate(frame).is_truthy(); }
    [[gnu::flatten]] Value execute(Frame frame) final {
        self().evaluate(frame);
        return {};
    }

private:
    friend Self;
    Inlined() = default;

    Self &self() { return static_cast<Self &>(*this); }
};

struct Statement : Node {
    Value evaluate(Frame frame) final { return execute(frame); }
};

// A child that is wanted for its value. Most are locals, globals or constants, which are read here
// from `offset + (frame & mask)` without a call. For any other that address holds none.
class Operand {
public:
    Node *node = nullptr;

    void read_from(const Value *address) { offset_ = reinterpret_cast<std::uintptr_t>(address); }
    void read_from_slot(std::uint32_t slot) {
        offset_ = slot * sizeof(Value);
        mask_ = ~std::uintptr_t{0};
    }

    [[nodiscard]] Value get(Frame frame) const {
        const Value value = *reinterpret_cast<const Value *>(
            offset_ + (reinterpret_cast<std::uintptr_t>(frame.slots) & mask_));
        return value.is_none() ? node->evaluate(frame) : value;
    }

private:
    static constexpr Value none{};
    std::uintptr_t offset_ = reinterpret_cast<std::uintptr_t>(&none);
    std::uintptr_t mask_ = 0;
};

// Operands of a kind that is known when compiling.
struct LocalOperand {
    std::uint32_t slot = 0;
    [[nodiscard]] Value get(Frame frame) const { return frame[slot]; }
};

struct NumberOperand {
    Value value;
    [[nodiscard]] Value get(Frame) const {
        if (!value.is_number()) {
            std::unreachable();
        }
        return value;
    }
};

} // namespace tactus::lox
