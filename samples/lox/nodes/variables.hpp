// Nodes for constants, variables and closures.
#pragma once

#include "samples/lox/heap.hpp"
#include "samples/lox/nodes/node.hpp"

namespace tactus::lox {

struct Constant final : Node {
    Value value;
    Value evaluate(Frame) override { return value; }
};

// Where a local is, seen from one function: in its frame, or among its captures.
struct Place {
    std::uint32_t index = 0;
    bool captured = false;

    [[nodiscard]] Value &in(Frame frame) const {
        return captured ? frame.function().as<Function>()->captures()[index] : frame[index];
    }
};

struct GetUnboxed final : Inlined<GetUnboxed> {
    Place place;
    Value evaluate(Frame frame) override { return place.in(frame); }
};

struct GetBoxed final : Node {
    Place place;
    Value evaluate(Frame frame) override { return place.in(frame).as<Cell>()->value; }
};

struct SetUnboxed final : Inlined<SetUnboxed> {
    std::uint32_t slot = 0;
    Operand value;
    Value evaluate(Frame frame) override { return frame[slot] = value.get(frame); }
};

struct SetBoxed final : Inlined<SetBoxed> {
    Heap *heap = nullptr;
    Place place;
    Operand value;

    Value evaluate(Frame frame) override {
        const Value result = value.get(frame);
        heap->store(place.in(frame).as<Cell>()->value, result);
        return result;
    }
};

// A local exists before its value is computed, so that a function can capture itself.
struct DefineUnboxed final : Statement {
    std::uint32_t slot = 0;
    Operand value;

    Value execute(Frame frame) override {
        frame[slot] = Value::nil();
        frame[slot] = value.get(frame);
        return {};
    }
};

struct DefineBoxed final : Statement {
    Heap *heap = nullptr;
    Site site; // its depth is the slot
    Operand value;

    Value execute(Frame frame) override {
        Cell *cell = heap->new_cell({frame, &site}, Value::nil());
        frame[site.depth] = Value::of(cell);
        heap->store(cell->value, value.get(frame));
        return {};
    }
};

// Moves a parameter into a cell, then runs the function's body.
struct BoxParameter final : Statement {
    Heap *heap = nullptr;
    Site site;
    std::uint32_t slot = 0;
    Node *body = nullptr;

    Value execute(Frame frame) override {
        frame[slot] = Value::of(heap->new_cell({frame, &site}, frame[slot]));
        return body->execute(frame);
    }
};

struct Global {
    Site site;
    const Symbol *name = nullptr;
    Value *slot = nullptr;

    [[nodiscard]] Value &defined(Frame frame) const {
        if (slot->is_none()) [[unlikely]] {
            fail_undefined(frame, site, "variable", name);
        }
        return *slot;
    }
};

struct GetGlobal final : Node {
    Global global;
    Value evaluate(Frame frame) override { return global.defined(frame); }
};

struct SetGlobal final : Inlined<SetGlobal> {
    Heap *heap = nullptr;
    Global global;
    Operand value;

    Value evaluate(Frame frame) override {
        const Value result = value.get(frame);
        heap->store(global.defined(frame), result);
        return result;
    }
};

struct DefineGlobal final : Statement {
    Heap *heap = nullptr;
    Value *slot = nullptr;
    Operand value;

    Value execute(Frame frame) override {
        heap->store(*slot, value.get(frame));
        return {};
    }
};

struct Closure final : Node {
    Heap *heap = nullptr;
    Site site;
    Code code;
    std::vector<Place> captures;

    Value evaluate(Frame frame) override {
        Function *function = heap->new_function({frame, &site}, code, captures.size());
        Value *next = function->captures();
        for (const Place &place : captures) {
            *next++ = place.in(frame);
        }
        return Value::of(function);
    }
};

} // namespace tactus::lox
