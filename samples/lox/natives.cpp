// The built-in functions. Their arguments are on the value stack, and so are roots.
#include "samples/lox/interpreter.hpp"

#include <chrono>

namespace tactus::lox {
namespace {

Value seconds(Interpreter &, const Position &, const Value *) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return Value::of(std::chrono::duration<double>(now).count());
}

// A relative path starts from the folder of the calling script.
Value load(Interpreter &interpreter, const Position &at, const Value *arguments) {
    if (!arguments[0].is<String>()) {
        fail(at, "The path to load must be a string.");
    }
    std::string path = to_string(arguments[0]);
    if (!path.starts_with('/')) {
        const std::string_view caller = at.site->file();
        path.insert(0, caller.substr(0, caller.rfind('/') + 1));
    }
    interpreter.execute(at, interpreter.load(at, path));
    return Value::nil();
}

Value throw_value(Interpreter &interpreter, const Position &at, const Value *arguments) {
    GuestError error(at, "Uncaught exception: " + to_string(arguments[0]));
    error.thrown = arguments[0];
    error.root = interpreter.heap().new_root(at, error.thrown.address());
    TACTUS_USDT(exception_thrown, type_name(error.thrown));
    throw std::move(error);
}

// The handler gets the thrown value, or the message of a run-time error.
Value try_call(Interpreter &interpreter, const Position &at, const Value *arguments) {
    Value caught;
    try {
        return interpreter.call_back(at, arguments[0]);
    } catch (const GuestError &error) {
        const bool is_error = error.thrown.is_none();
        TACTUS_USDT(exception_caught, is_error ? GuestError::class_name : type_name(error.thrown));
        caught = is_error ? interpreter.heap().new_string(at, error.what()) : error.thrown;
    }
    return interpreter.call_back(at, arguments[1], caught);
}

constexpr Native natives[] = {
    {"clock", 0, seconds}, {"load", 1, load}, {"throw", 1, throw_value}, {"try", 2, try_call}};

} // namespace

void define_natives(Interpreter &interpreter) {
    for (const Native &native : natives) {
        Value *global = interpreter.global(interpreter.host(), native.name);
        interpreter.heap().store(*global, Value::of(&native));
    }
}

} // namespace tactus::lox
