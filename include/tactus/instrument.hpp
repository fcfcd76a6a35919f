// Probes and instruments for a tree-walking interpreter of any language.
//
// The interpreter gives each node worth watching a Site. Probers join sites to Probes, which stand
// for ranges of source, and tag them. Clients attach Instruments to probes, and each site is told
// when to wrap its node and when to unwrap it, so a node that nobody watches runs as it always did.
//
// An Instrumenter and all that belongs to it are used by one thread at a time, the one that runs
// the guest. It must outlive its sites, instruments and tools.
#pragma once

#include <tactus/hook.hpp>

#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace tactus::instrument {

class Instrumenter;
class Probe;
class Site;

struct SourceRange {
    std::string_view source;     // a file's path, or another name for the text
    uint32_t line = 0;           // where it begins, from 1
    uint32_t begin = 0, end = 0; // offsets in the text

    friend auto operator<=>(const SourceRange &, const SourceRange &) = default;
};

// Says what a probe stands for. A private tag is seen only by those who hold a copy of it.
class TACTUS_EXPORT Tag {
public:
    enum Standard : uint8_t { statement, call, function_body, assignment, loop, throw_ };

    constexpr Tag(Standard standard) : id_(standard) {}
    static Tag make_private();

    [[nodiscard]] constexpr bool is_standard() const { return id_ <= throw_; }
    [[nodiscard]] std::string_view name() const;
    friend constexpr bool operator==(Tag, Tag) = default;

private:
    uint64_t id_;
};

// A guest value that is not a number or a boolean. Only its language can look inside, and it is
// valid only during the callback. Zero is the guest's null.
struct Reference {
    uintptr_t bits = 0;
    friend bool operator==(Reference, Reference) = default;
};

// std::monostate is "no value".
using Value =
    std::variant<std::monostate, bool, int8_t, int16_t, int32_t, int64_t, float, double, Reference>;

// How a node or a fragment ended.
struct Outcome {
    Value value{};
    std::exception_ptr exception{};
};

// One execution of a node.
struct Execution {
    Probe &probe;
    Site &site;
    void *node;
    void *frame;
    uint64_t id; // the same at its enter and its leave, and greater for each later enter
};

// Either function may be empty. An exception from one is reported on stderr and goes no further.
struct SimpleListener {
    std::function<void(Probe &)> enter{};
    std::function<void(Probe &, const Outcome &)> leave{};
};

struct StandardListener {
    std::function<void(const Execution &)> enter{};
    std::function<void(const Execution &, const Outcome &)> leave{};
};

// Keeps something attached until it is disposed or destroyed, which a callback may do too.
class [[nodiscard]] Instrument {
public:
    Instrument() = default;
    explicit Instrument(std::shared_ptr<void> attachment) : attachment_(std::move(attachment)) {}
    Instrument(Instrument &&) = default;
    Instrument &operator=(Instrument &&) = default;

    void dispose() { attachment_.reset(); }
    explicit operator bool() const { return attachment_ != nullptr; }

private:
    std::shared_ptr<void> attachment_;
};

// What a site must do when its node runs.
enum class Mode : uint8_t {
    idle,     // nothing
    counting, // add one to Probe::counter(), or else call Site::run
    listening // call Site::run
};

// A range of source, and the same object in every tree made from that source.
class TACTUS_EXPORT Probe {
public:
    Probe(Instrumenter &instrumenter, const SourceRange &range, std::string_view kind);
    Probe(const Probe &) = delete;
    Probe &operator=(const Probe &) = delete;

    [[nodiscard]] const SourceRange &range() const { return range_; }
    [[nodiscard]] std::string_view kind() const { return kind_; }
    [[nodiscard]] Mode mode() const { return mode_; }

    Probe &tag(Tag tag);
    [[nodiscard]] bool has_tag(Tag tag) const;

    // The listener hears the executions that begin from now on. `name` shows in describe().
    Instrument attach(SimpleListener listener, std::string_view name = "listener");
    Instrument attach(StandardListener listener, std::string_view name = "listener");

    // Runs guest code in the node's frame, before each execution, and reports how it ended.
    Instrument attach_eval(std::string code,
                           std::function<void(const Execution &, const Outcome &)> report);

    // The cheapest instrument: it only keeps counter() counting executions.
    Instrument attach_counter();
    [[nodiscard]] uint64_t &counter() { return counter_; }

    // One line for a dump of the tree, such as "probe a.lox:3 while [statement loop] {counter}".
    [[nodiscard]] std::string describe() const;

private:
    friend class Site;
    struct Attachment;
    void update_mode();

    Instrumenter &instrumenter_;
    SourceRange range_;
    std::string_view kind_;
    std::vector<Tag> tags_;
    std::list<Site *> sites_;
    std::list<std::string> instruments_; // their names
    size_t listeners_ = 0;
    Mode mode_ = Mode::idle;
    uint64_t counter_ = 0;
    std::optional<Hooks> hooks_; // made for the first listener
};

// A node's place in one syntax tree. The interpreter derives from it.
class TACTUS_EXPORT Site {
public:
    // `kind` is the language's name for the construct, and tells apart nodes with the same range.
    // It and the source's name must last as long as the site.
    Site(Instrumenter &instrumenter, const SourceRange &range, std::string_view kind, void *node)
        : instrumenter_(instrumenter), range_(range), kind_(kind), node_(node) {}
    Site(const Site &) = delete;
    Site &operator=(const Site &) = delete;
    virtual ~Site();

    [[nodiscard]] const SourceRange &range() const { return range_; }
    [[nodiscard]] std::string_view kind() const { return kind_; }
    [[nodiscard]] void *node() const { return node_; }

    // This site's probe, which is placed now if there is none.
    Probe &probe();
    [[nodiscard]] bool is_probed() const { return probe_ != nullptr; }

    // Runs the node, as `body()`, between an enter and exactly one leave. The site must be probed.
    // `to_value(result)` gives the Value that listeners see. They may run guest code, so the result
    // must stay safe from the collector until this returns.
    template <class Body, class ToValue>
    auto run(void *frame, Body &&body, ToValue &&to_value) {
        const uint64_t id = enter(frame);
        auto result = leave_if_thrown(frame, id, body);
        leave(frame, id, {to_value(result)});
        return result;
    }

    // The same for a node without a value.
    template <class Body>
    void run(void *frame, Body &&body) {
        const uint64_t id = enter(frame);
        leave_if_thrown(frame, id, body);
        leave(frame, id, {});
    }

    // The two halves of run(), for an interpreter that unwinds in some other way.
    uint64_t enter(void *frame);
    void leave(void *frame, uint64_t id, const Outcome &outcome);

protected:
    // Put the wrapper for this mode in the node's place. A site starts idle. The wrapper being
    // replaced may be running, so it must last as long as the site.
    virtual void on_mode(Mode mode) noexcept = 0;

private:
    friend class Probe;

    template <class Body>
    auto leave_if_thrown(void *frame, uint64_t id, Body &body) {
        try {
            return body();
        } catch (...) {
            leave(frame, id, {.exception = std::current_exception()});
            throw;
        }
    }

    Instrumenter &instrumenter_;
    SourceRange range_;
    std::string_view kind_;
    void *node_;
    Probe *probe_ = nullptr;
    std::list<Site *>::iterator entry_; // among the probe's sites
};

struct StackFrame {
    std::string_view function;
    std::string_view source;
    uint32_t line = 0;
};

// Guest code, compiled for one site. It throws what the guest throws.
using Fragment = std::function<Value(void *frame)>;

// What eval instruments and tools need from the interpreter.
class TACTUS_EXPORT Language {
public:
    virtual ~Language() = default;

    // Compiles an expression in the scope of the site. Throws a std::exception if it is wrong.
    virtual Fragment compile(Site &site, std::string_view code) = 0;

    // Appends the calling thread's innermost `limit` guest frames, innermost first. It is also
    // called from inside an allocation, so it must not allocate guest objects.
    virtual void walk_stack(std::vector<StackFrame> &frames, size_t limit) = 0;
    virtual size_t stack_depth() = 0;

    virtual std::string show(const Value &value) = 0;
    virtual bool is_true(const Value &value) = 0;

    // The text of a line, for the debugger to display.
    virtual std::string source_line(std::string_view /*source*/, uint32_t /*line*/) { return {}; }
};

class TACTUS_EXPORT Instrumenter {
public:
    explicit Instrumenter(Language &language);
    Instrumenter(const Instrumenter &) = delete;
    Instrumenter &operator=(const Instrumenter &) = delete;
    ~Instrumenter();

    [[nodiscard]] Language &language() const;

    // A prober looks at a site and may probe and tag it: site.probe().tag(Tag::loop).
    Instrument add_prober(std::function<void(Site &)> prober);

    // The interpreter calls this for each site of a new tree, before the tree runs.
    void apply_probers(Site &site);

    // In the order of their sources and ranges.
    [[nodiscard]] std::vector<Probe *> probes() const;
    [[nodiscard]] std::vector<Probe *> probes(Tag tag) const;

    Instrument on_new_probe(std::function<void(Probe &)> listener);
    Instrument on_new_tag(std::function<void(Probe &, Tag)> listener); // standard tags only

    // Calls `visit` for each probe that has the tag, now and whenever another gets it.
    Instrument for_each_probe(Tag tag, std::function<void(Probe &)> visit);

    // One listener on every probe that has or gets the tag.
    Instrument attach(Tag tag, StandardListener listener, std::string_view name = "listener");
    Instrument before(Tag tag, std::function<void(const Execution &)> listener);
    Instrument after(Tag tag, std::function<void(const Execution &, const Outcome &)> listener);

    // Runs guest code in the frame of an execution. No listener hears the nodes that it runs, and
    // an error, in compiling it too, is returned and not thrown.
    Outcome evaluate(const Execution &at, std::string_view code);

    // The same for code that runs often, which is compiled again only for another site.
    std::function<Outcome(const Execution &)> evaluator(std::string code);

private:
    friend class Probe;
    friend class Site;
    struct TACTUS_HIDDEN State;
    std::unique_ptr<State> state_;
};

} // namespace tactus::instrument
