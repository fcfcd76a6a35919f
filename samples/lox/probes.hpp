// Lox's side of <tactus/instrument.hpp>: sites and their wrapper nodes, tags, and fragments.
#pragma once

#include "samples/lox/interpreter.hpp"

#include <tactus/instrument.hpp>

#include <iosfwd>

namespace tactus::lox {

// Puts sites on each tree that the interpreter compiles from now on. It must outlive the tools.
class Probes final : instrument::Language {
public:
    explicit Probes(Interpreter &interpreter);
    ~Probes() override;

    [[nodiscard]] instrument::Instrumenter &instrumenter() { return instrumenter_; }

    [[nodiscard]] bool has_trees() const { return !trees_.empty(); }

    // Every tree so far, a line to a node, with the probes and their instruments.
    void dump_trees(std::ostream &out);

private:
    class NodeSite;

    void adopt(const Tree &tree);

    instrument::Fragment compile(instrument::Site &site, std::string_view code) override;
    void walk_stack(std::vector<instrument::StackFrame> &frames, std::size_t limit) override;
    std::size_t stack_depth() override;
    std::string show(const instrument::Value &value) override;
    bool is_true(const instrument::Value &value) override;
    std::string source_line(std::string_view source, std::uint32_t line) override;

    Interpreter &interpreter_;
    instrument::Instrumenter instrumenter_{*this};
    instrument::Instrument default_prober_;
    std::vector<const Tree *> trees_;
    std::vector<std::unique_ptr<NodeSite>> sites_; // in the order of the trees' landmarks
};

} // namespace tactus::lox
