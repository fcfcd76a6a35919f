#include "samples/lox/value.hpp"

#include "samples/lox/frame.hpp"

#include <charconv>
#include <cmath>

namespace tactus::lox {
namespace {

std::string to_string(double number) {
    if (std::isnan(number)) {
        return "NaN";
    }
    if (std::isinf(number)) {
        return number > 0 ? "Infinity" : "-Infinity";
    }
    const double size = std::abs(number);
    const bool plain = size == 0 || (size >= 1e-7 && size < 1e21);
    char digits[32];
    return {digits, std::to_chars(digits, digits + sizeof digits, number,
                                  plain ? std::chars_format::fixed : std::chars_format::scientific)
                        .ptr};
}

} // namespace

std::string to_string(Value value) {
    if (value.is_number()) {
        return to_string(value.number());
    }
    if (value.is<String>()) {
        return std::string(value.as<String>()->text());
    }
    if (value.is<BoundMethod>()) {
        return to_string(value.as<BoundMethod>()->method);
    }
    if (value.is<Function>()) {
        return std::string("<fn ") + value.as<Function>()->code->name + ">";
    }
    if (value.is<Native>()) {
        return "<native fn>";
    }
    if (value.is<Class>()) {
        return value.as<Class>()->name->name;
    }
    if (value.is<Instance>()) {
        return value.as<Instance>()->klass->name->name + " instance";
    }
    if (value.is_boolean()) {
        return value.is_truthy() ? "true" : "false";
    }
    return "nil";
}

const char *type_name(Value value) {
    if (value.is<Instance>()) {
        return value.as<Instance>()->klass->name->name.c_str();
    }
    return value.is_number()    ? "Number"
           : value.is_boolean() ? "Boolean"
           : value.is_nil()     ? "Nil"
           : value.is<String>() ? "String"
           : value.is<Class>()  ? "Class"
                                : "Function";
}

} // namespace tactus::lox
