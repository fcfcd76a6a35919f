// A tiny language that adopts the framework. A program is a sequence of forms:
//
//   (def NAME STATEMENT...)  (NAME VALUE)     a function, whose argument is `it`, and a call
//   (set NAME VALUE)  (print VALUE)  (+ A B)  (< A B)  (= A B)
//   (if TEST STATEMENT...)  (while TEST STATEMENT...)
//   (return VALUE)  (throw)  (try STATEMENT...)
//   (host VALUE)                              calls Tiny::host
#pragma once

#include <tactus/instrument_tools.hpp>

#include <deque>

namespace tiny {

using namespace tactus::instrument;

struct Frame {
    StackFrame place;
    std::map<std::string, Value> variables;
};

struct Node;

class Tiny final : public Language {
public:
    Tiny();
    ~Tiny() override;

    // Parses and probes. Loading the same text again makes a clone.
    Node &load(const std::string &source, const std::string &text);

    // Returns what the program printed, and its error if it had one.
    std::string run(Node &program);
    std::string run(const std::string &text) { return run(load("a.tiny", text)); }

    // The wrappers that are in the trees, a line for each.
    [[nodiscard]] std::string dump() const;

    // The first probe on a form of this kind.
    Probe &probe(std::string_view kind) const;

    Fragment compile(Site &site, std::string_view code) override;
    void walk_stack(std::vector<StackFrame> &frames, size_t limit) override;
    size_t stack_depth() override { return stack_.size(); }
    std::string show(const Value &value) override;
    bool is_true(const Value &value) override { return value == Value(true); }
    std::string source_line(std::string_view source, uint32_t line) override;

    Instrumenter instrumenter{*this};
    std::function<Value(int64_t)> host;
    int compilations = 0;

private:
    friend struct Node;
    class Parser;
    Value call(Node &body, std::string_view name, const Value &argument);

    Instrument default_prober_;
    std::map<std::string, std::string, std::less<>> sources_;
    std::deque<std::unique_ptr<Node>> nodes_;
    std::map<std::string, Node *> functions_;
    std::vector<Frame *> stack_;
    std::string printed_;
};

} // namespace tiny
