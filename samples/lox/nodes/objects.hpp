// Nodes for calls, classes and properties.
#pragma once

#include "samples/lox/interpreter.hpp"
#include "samples/lox/nodes/variables.hpp"

namespace tactus::lox {

// What every kind of call does once it knows its callee.
struct Arguments {
    Interpreter *interpreter = nullptr;
    Site site;
    std::uint32_t count = 0;
    std::unique_ptr<Operand[]> operands; // each is computed straight into the callee's frame

    Value call(Frame frame, Value callee, Value receiver) const {
        const Frame next{frame.slots + site.depth + Frame::header};
        next.call_site() = Value::of(&site);
        next.function() = callee;
        next[0] = receiver;
        for (std::uint32_t i = 0; i < count; ++i) {
            next[i + 1] = operands[i].get(frame);
        }
        return interpreter->call(next, count);
    }
};

// A property's name, and what it meant in the last class seen here.
struct Property {
    static constexpr std::uint32_t no_field = ~0U;
    Site site;
    const Symbol *name = nullptr;
    std::uint64_t class_serial = 0;
    std::uint32_t field = no_field;
    Value method{}; // needs no root: it is used only while its class is in hand

    Instance *instance(Frame frame, Value object, const char *complaint) const {
        if (!object.is<Instance>()) [[unlikely]] {
            fail(frame, site, complaint);
        }
        return object.as<Instance>();
    }

    void look_up_in(Class *klass) {
        if (klass->serial != class_serial) [[unlikely]] {
            const Value index = Table::find(klass->fields, name);
            field = index.is_none() ? no_field : static_cast<std::uint32_t>(index.number());
            method = Table::find(klass->methods, name);
            class_serial = klass->serial;
        }
    }

    // Gives the field of that name. If there is none, the caller may use `method`.
    Value read(Frame frame, Value object) {
        Instance *holder = instance(frame, object, "Only instances have properties.");
        look_up_in(holder->klass);
        const Value value =
            field != no_field ? holder->fields()[field] : Table::find(holder->extra_fields, name);
        if (value.is_none()) {
            require_method(frame);
        }
        return value;
    }

    void require_method(Frame frame) const {
        if (method.is_none()) [[unlikely]] {
            fail_undefined(frame, site, "property", name);
        }
    }
};

template <class Object>
struct GetProperty final : Inlined<GetProperty<Object>> {
    Object object;
    Property property;
    Heap *heap = nullptr;

    Value evaluate(Frame frame) override {
        const Value holder = object.get(frame);
        if (holder.is<Instance>()) [[likely]] {
            Instance *instance = holder.as<Instance>();
            if (instance->klass->serial == property.class_serial &&
                property.field != Property::no_field &&
                !instance->fields()[property.field].is_none()) [[likely]] {
                return instance->fields()[property.field];
            }
        }
        return read_or_bind(frame, holder);
    }

private:
    [[gnu::noinline]] Value read_or_bind(Frame frame, Value holder) {
        const Value field = property.read(frame, holder);
        return field.is_none() ? heap->bind({frame, &property.site}, holder, property.method)
                               : field;
    }
};

struct SetProperty final : Inlined<SetProperty> {
    Operand object;
    Operand value; // compiled one slot deeper
    Property property;
    Heap *heap = nullptr;

    Value evaluate(Frame frame) override {
        const Value holder = frame[property.site.depth] = object.get(frame);
        Instance *instance = property.instance(frame, holder, "Only instances have fields.");
        const Value result = value.get(frame);
        property.look_up_in(instance->klass);
        if (property.field != Property::no_field) [[likely]] {
            heap->store(instance->fields()[property.field], result);
        } else {
            heap->put({frame, &property.site, 1}, instance->extra_fields, property.name, result);
        }
        return result;
    }
};

struct Call final : Inlined<Call> {
    Operand callee;
    Arguments arguments;

    Value evaluate(Frame frame) override {
        return arguments.call(frame, callee.get(frame), Value::nil());
    }
};

// `object.name(...)`, without making a bound method.
struct Invoke final : Inlined<Invoke> {
    Operand object;
    Property property;
    Arguments arguments;

    Value evaluate(Frame frame) override {
        const Value receiver = object.get(frame);
        const Value field = property.read(frame, receiver);
        return arguments.call(frame, field.is_none() ? property.method : field, receiver);
    }
};

struct SuperMethod {
    Operand superclass, receiver;
    Property property;

    Value find(Frame frame) {
        property.look_up_in(superclass.get(frame).as<Class>());
        property.require_method(frame);
        return property.method;
    }
};

struct GetSuper final : Node {
    SuperMethod super;
    Heap *heap = nullptr;

    Value evaluate(Frame frame) override {
        return heap->bind({frame, &super.property.site}, super.receiver.get(frame),
                          super.find(frame));
    }
};

struct InvokeSuper final : Node {
    SuperMethod super;
    Arguments arguments;

    Value evaluate(Frame frame) override {
        return arguments.call(frame, super.find(frame), super.receiver.get(frame));
    }
};

// The body of `init`, which always gives back `this`.
struct Initializer final : Statement {
    Node *body = nullptr;

    Value execute(Frame frame) override {
        body->execute(frame);
        return frame[0];
    }
};

struct MakeClass final : Node {
    struct Method {
        const Symbol *name;
        Node *closure; // compiled two slots deeper, above `super` and the class
        bool is_initializer;
    };
    Heap *heap = nullptr;
    Site site, superclass_site;
    const Symbol *name = nullptr;
    Node *superclass = nullptr;
    std::vector<Method> methods;
    std::vector<const Symbol *> fields;

    Value evaluate(Frame frame) override {
        const Value super = superclass != nullptr ? superclass->evaluate(frame) : Value::nil();
        if (superclass != nullptr && !super.is<Class>()) {
            fail(frame, superclass_site, "Superclass must be a class.");
        }
        const Position here{frame, &site};
        Class *klass = heap->new_class(here, name, super, fields);
        const Position with_class = here.keeping(super, Value::of(klass));
        for (const Method &method : methods) {
            const Value function = method.closure->evaluate(frame);
            heap->put(with_class, klass->methods, method.name, function);
            if (method.is_initializer) {
                heap->store(klass->initializer, function);
            }
        }
        return Value::of(klass);
    }
};

} // namespace tactus::lox
