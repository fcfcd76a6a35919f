#include "samples/lox/interpreter.hpp"

#include "samples/lox/finally.hpp"
#include "samples/lox/source_file.hpp"
#include "samples/lox/syntax/large_stack.hpp"

#include <cstdio>

namespace tactus::lox {
namespace {

Position caller_of(Frame frame) { return Position{frame, nullptr}.caller(); }

[[noreturn, gnu::cold]] void fail_arity(Frame frame, std::uint32_t arity, std::uint32_t count) {
    fail(caller_of(frame),
         "Expected " + std::to_string(arity) + " arguments but got " + std::to_string(count) + ".");
}

// A frame for a call that has no node: its site is `at`, with all that `at` keeps.
struct HostCall {
    HostCall(const Position &at, Value callee)
        : site{at.site->code, at.site->line, at.site->depth + at.kept},
          frame{at.top() + Frame::header} {
        frame.call_site() = Value::of(&site);
        frame.function() = callee;
        frame[0] = Value::nil();
    }
    const Site site;
    const Frame frame;
};

} // namespace

Interpreter::Interpreter(tactus_heap *heap)
    : heap_(heap),
      native_stack_limit_(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
                          call_stack_bytes) {
    heap_.set_position(host());
    define_natives(*this);
}

ExitCode Interpreter::run(const std::string &path) {
    // A script run from the command line has no URI or method.
    TACTUS_USDT(request_startup, path.c_str(), "", "");
    const Finally shutdown{[&] {
        heap_.set_position(host());
        TACTUS_USDT(request_shutdown, path.c_str(), "", "");
    }};
    try {
        execute(host(), load(host(), path));
        return exit_success;
    } catch (const GuestError &error) {
        if (!error.thrown.is_none()) {
            TACTUS_USDT(error, error.what(), error.site.file(), static_cast<int>(error.site.line));
        }
        std::fflush(stdout);
        std::fprintf(stderr, "%s\n%s", error.what(), error.trace.c_str());
        return error.exit_code;
    }
}

Symbol *Interpreter::intern(std::string_view name) {
    if (const auto found = symbols_by_name_.find(name); found != symbols_by_name_.end()) {
        return found->second;
    }
    // The names of one class are mostly numbered in a row, and so do not collide.
    Symbol &symbol = symbols_.emplace_back(
        Symbol{std::string(name), static_cast<std::uint32_t>(symbols_.size())});
    return symbols_by_name_[symbol.name] = &symbol;
}

Value *Interpreter::global(const Position &at, std::string_view name) {
    Symbol *symbol = intern(name);
    if (symbol->global == nullptr) {
        symbol->global = heap_.new_permanent_slot(at);
    }
    return symbol->global;
}

Value Interpreter::literal(const Position &at, std::string_view text) {
    Symbol *symbol = intern(text);
    if (symbol->literal == nullptr) {
        Value *slot = heap_.new_permanent_slot(at);
        heap_.store(*slot, heap_.new_string(at, text));
        symbol->literal = slot;
    }
    return *symbol->literal;
}

const Tree &Interpreter::load(const Position &at, const std::string &path) {
    const std::string resolved = real_path(path);
    TACTUS_USDT(compile_file_entry, path.c_str(), resolved.c_str());
    const Finally done{[&] { TACTUS_USDT(compile_file_return, path.c_str(), resolved.c_str()); }};

    std::string text;
    try {
        if (before_reading) {
            before_reading(path);
        }
        text = read_source(path);
    } catch (const std::runtime_error &problem) {
        fail(at, "Cannot read '" + path + "': " + problem.what() + ".",
             at.in_guest() ? exit_runtime_error : exit_no_input);
    }
    const Tree *&known = trees_by_real_path_[resolved];
    if (known == nullptr || known->program->text != text) {
        const char *file = known != nullptr ? known->code.file : intern(path)->name.c_str();
        known = &compile(at, parse(at, file, std::move(text)), file);
    }
    return *known;
}

const Program &Interpreter::parse(const Position &at, const char *file, std::string text) {
    auto program = std::make_unique<Program>(std::move(text));
    parse_script(*program);
    resolve(*program);
    if (program->errors.empty()) {
        return *programs_.emplace_back(std::move(program));
    }
    std::string message = at.in_guest() ? std::string("Cannot compile '") + file + "'.\n" : "";
    for (const Error &error : program->errors) {
        TACTUS_USDT(error, error.text.c_str(), file, static_cast<int>(error.line));
        message.append(error.text).append("\n");
    }
    message.pop_back();
    TACTUS_USDT(exception_thrown, GuestError::class_name);
    throw GuestError(at, message, exit_compile_error);
}

const Tree &Interpreter::compile(const Position &at, const Program &program, const char *file) {
    const Tree &tree = *trees_.emplace_back(compile_script(*this, at, program, file));
    if (on_new_tree) {
        on_new_tree(tree);
    }
    return tree;
}

const Tree &Interpreter::clone(const Position &at, const Tree &tree) {
    return compile(at, *tree.program, tree.code.file);
}

void Interpreter::execute(const Position &at, const Tree &tree) {
    const HostCall call(at, Value::nil());
    enter(tree.code, call.frame);
}

Value Interpreter::call_back(const Position &at, Value callee, Value argument) {
    const HostCall host_call(at, callee);
    host_call.frame[1] = argument;
    return call(host_call.frame, argument.is_none() ? 0 : 1);
}

Value Interpreter::enter_slowly(const Code &code, Frame frame) {
    if (!has_room_for(code, frame)) {
        fail(caller_of(frame), "Stack overflow.");
    }
    const int line = static_cast<int>(code.line);
    const bool is_function = *code.name != '\0';
    const char *scope = *code.class_name != '\0' ? "." : "";
    TACTUS_USDT(execute_entry, code.file, line);
    if (is_function) {
        TACTUS_USDT(function_entry, code.name, code.file, line, code.class_name, scope);
    }
    const Finally leave{[&] {
        if (is_function) {
            TACTUS_USDT(function_return, code.name, code.file, line, code.class_name, scope);
        }
        TACTUS_USDT(execute_return, code.file, line);
    }};
    return run_body(code, frame);
}

Value Interpreter::call_other(Frame frame, std::uint32_t count) {
    Position at = caller_of(frame);
    at.kept = Frame::header + 1 + count;
    const Value callee = frame.function();

    if (callee.is<Class>()) {
        Class *klass = callee.as<Class>();
        frame[0] = Value::of(heap_.new_instance(at, klass));
        if (klass->initializer.is_none()) {
            if (count != 0) {
                fail_arity(frame, 0, count);
            }
            return frame[0];
        }
        frame.function() = klass->initializer;
    } else if (callee.is<BoundMethod>()) {
        frame[0] = callee.as<BoundMethod>()->receiver;
        frame.function() = callee.as<BoundMethod>()->method;
    } else if (callee.is<Native>()) {
        const Native &native = *callee.as<Native>();
        if (count != native.arity) {
            fail_arity(frame, native.arity, count);
        }
        return native.run(*this, at, &frame[1]);
    } else if (!callee.is<Function>()) {
        fail(at.frame, *at.site, "Can only call functions and classes.");
    }

    const Code &code = *frame.function().as<Function>()->code;
    if (count != code.arity) {
        fail_arity(frame, code.arity, count);
    }
    return enter(code, frame);
}

} // namespace tactus::lox
