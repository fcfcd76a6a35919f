// The running guest: its globals, its scripts, and how it calls.
#pragma once

#include "samples/lox/heap.hpp"
#include "samples/lox/tree.hpp"

#include <tactus/usdt.h>

#include <deque>
#include <functional>
#include <unordered_map>

namespace tactus::lox {

// Make and use it inside on_large_stack, on a heap that has Value::tagging.
class Interpreter {
public:
    explicit Interpreter(tactus_heap *heap);

    // Runs a script as one request, and reports its errors on stderr.
    ExitCode run(const std::string &path);

    // Asked before each script is read. It refuses one with a std::runtime_error.
    std::function<void(const std::string &path)> before_reading;

    // Told of each tree before it runs.
    std::function<void(const Tree &)> on_new_tree;

    [[nodiscard]] Heap &heap() { return heap_; }
    [[nodiscard]] Position host() const { return {{heap_.stack_begin()}, &host_site_}; }

    Symbol *intern(std::string_view name);
    Value *global(const Position &at, std::string_view name);
    Value literal(const Position &at, std::string_view text);

    // Reads and compiles a file. One that has not changed since the last time keeps its tree.
    const Tree &load(const Position &at, const std::string &path);
    const Tree &clone(const Position &at, const Tree &tree);
    void execute(const Position &at, const Tree &tree);

    // For natives: calls `callee` with no argument, or with one.
    Value call_back(const Position &at, Value callee, Value argument = {});

    // Calls frame.function(). The frame's header and `count` arguments are in place.
    Value call(Frame frame, std::uint32_t count) {
        if (const Value callee = frame.function(); callee.is<Function>()) [[likely]] {
            if (const Code &code = *callee.as<Function>()->code; code.arity == count) [[likely]] {
                return enter(code, frame);
            }
        }
        return call_other(frame, count);
    }

    [[nodiscard]] bool has_room_for(const Code &code, Frame frame) const {
        return heap_.stack_limit() - frame.slots >= code.frame_size &&
               reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) > native_stack_limit_;
    }

private:
    Value enter(const Code &code, Frame frame) {
        if (!has_room_for(code, frame) || (instrumented && tracers_->of_calls != 0)) [[unlikely]] {
            return enter_slowly(code, frame);
        }
        return run_body(code, frame);
    }

    static Value run_body(const Code &code, Frame frame) {
        const Value returned = code.body->execute(frame);
        return returned.is_none() ? Value::nil() : returned;
    }

    Value enter_slowly(const Code &code, Frame frame);
    Value call_other(Frame frame, std::uint32_t count);
    const Program &parse(const Position &at, const char *file, std::string text);
    const Tree &compile(const Position &at, const Program &program, const char *file);

    Heap heap_;
    std::uintptr_t native_stack_limit_;
    const volatile tactus_usdt_tracers *tracers_ = tactus_usdt_semaphores;
    const Site host_site_{};
    std::deque<Symbol> symbols_;
    std::unordered_map<std::string_view, Symbol *> symbols_by_name_;
    // Functions point into their trees, so code is never freed.
    std::vector<std::unique_ptr<Program>> programs_;
    std::vector<std::unique_ptr<Tree>> trees_;
    std::unordered_map<std::string, const Tree *> trees_by_real_path_;
};

// clock, load, throw and try.
void define_natives(Interpreter &interpreter);

} // namespace tactus::lox
