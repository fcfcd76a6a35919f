// Tools for any interpreter that has adopted <tactus/instrument.hpp>.
#pragma once

#include <tactus/instrument.hpp>

#include <iosfwd>
#include <map>
#include <span>

namespace tactus::instrument {

// A tool is installed once, switched on and off at will, and disposed of. Its results can be read
// in every state. A step that its state does not allow throws std::logic_error.
class TACTUS_EXPORT Tool {
public:
    enum class State : uint8_t { created, enabled, disabled, disposed };

    Tool() = default;
    Tool(const Tool &) = delete;
    Tool &operator=(const Tool &) = delete;
    virtual ~Tool() = default;

    void install(Instrumenter &instrumenter); // and enable
    void enable();
    void disable(); // detaches, and keeps the results
    void reset();   // forgets the results
    void dispose(); // disables for good
    [[nodiscard]] State state() const { return state_; }

protected:
    virtual void on_enable() = 0;
    virtual void on_disable() = 0;
    virtual void on_reset() = 0;
    virtual void on_dispose() {}
    [[nodiscard]] Instrumenter &instrumenter() const { return *instrumenter_; }

private:
    void require_installed() const;

    Instrumenter *instrumenter_ = nullptr;
    State state_ = State::created;
};

// Finds probes by the line on which they begin.
class TACTUS_EXPORT LineMap final : public Tool {
public:
    // Leftmost first, and an outer probe before those inside it.
    [[nodiscard]] std::span<Probe *const> probes(std::string_view source, uint32_t line) const;

    // The first line, from `line` on, that has a probe with the tag.
    [[nodiscard]] std::optional<uint32_t> next_line(std::string_view source, uint32_t line,
                                                    Tag tag) const;

    [[nodiscard]] std::vector<std::string_view> sources() const;
    void write(std::ostream &out) const; // each probe's description, by source and line

private:
    void on_enable() override;
    void on_disable() override;
    void on_reset() override;
    void add(Probe &probe);

    std::map<std::string_view, std::map<uint32_t, std::vector<Probe *>>> sources_;
    Instrument new_probes_;
};

// Counts the executions of statements.
class TACTUS_EXPORT Coverage final : public Tool {
public:
    // By source and line. A line has the count of its most executed statement.
    using Counts = std::map<std::string, std::map<uint32_t, uint64_t>, std::less<>>;
    [[nodiscard]] Counts counts() const;

    // An lcov tracefile. Sources that are relative paths are taken from the current directory.
    void write_lcov(std::ostream &out) const;

private:
    struct Statement {
        uint64_t earlier = 0;  // executions before the tool was last enabled
        uint64_t baseline = 0; // the probe's counter at that moment
        Instrument counter;
    };
    static uint64_t executions(Probe &probe, const Statement &statement);

    void on_enable() override;
    void on_disable() override;
    void on_reset() override;

    std::map<Probe *, Statement> statements_;
    Instrument new_statements_;
};

// Charges a heap's allocation samples to guest stacks. The host turns sampling on, with
// tactus_heap_sample_allocations. The tool may outlive the heap, but cannot be enabled after it.
class TACTUS_EXPORT AllocationProfile final : public Tool {
public:
    static constexpr size_t suggested_sample_bytes = size_t{64} * 1024;
    static constexpr size_t max_frames = 128; // the innermost ones are kept

    explicit AllocationProfile(J9HookInterface **heap_hooks);
    ~AllocationProfile() override;

    // An object counts as live until a cycle finds it dead, so collect first for exact figures.
    struct Bytes {
        uint64_t allocated = 0, live = 0;
    };

    // By stack: "main (a.lox:3);make (a.lox:10)". Any thread may call these two.
    [[nodiscard]] std::map<std::string, Bytes> stacks() const;

    // Folded stacks under the two root frames "allocated" and "live".
    void write_folded(std::ostream &out) const;

private:
    void on_enable() override;
    void on_disable() override;
    void on_reset() override;
    void on_dispose() override;

    struct Samples;
    std::unique_ptr<Samples> samples_;
};

// A command-line debugger. It stops at the first statement after it is enabled; "help" lists the
// commands. At the end of its input it disables itself and the guest runs on. Resetting it deletes
// the breakpoints.
class TACTUS_EXPORT Debugger final : public Tool {
public:
    // `quit` ends the guest, for instance with std::exit. If it returns, the guest runs on.
    Debugger(std::istream &commands, std::ostream &out, std::function<void()> quit = {});
    ~Debugger() override;

    struct Breakpoint {
        unsigned number = 0;
        std::string source;
        uint32_t line = 0;
        std::string condition;
        uint64_t hits = 0;
        bool is_pending = true; // its source has not been loaded
    };
    [[nodiscard]] std::vector<Breakpoint> breakpoints() const;

private:
    void on_enable() override;
    void on_disable() override;
    void on_reset() override;

    class TACTUS_HIDDEN Session;
    std::unique_ptr<Session> session_;
};

} // namespace tactus::instrument
