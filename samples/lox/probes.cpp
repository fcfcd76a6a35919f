#include "samples/lox/probes.hpp"

#include "samples/lox/finally.hpp"

#include <algorithm>
#include <ostream>

namespace tactus::lox {
namespace {

using instrument::Mode;
using instrument::Tag;

#define LOX_KIND_NAME(kind) #kind,
constexpr std::string_view kind_names[] = {LOX_SYNTAX_KINDS(LOX_KIND_NAME)};
#undef LOX_KIND_NAME

std::string_view kind_name(const Syntax &syntax) { return kind_names[std::size_t(syntax.kind)]; }

bool is_expression(const Syntax &syntax) {
    return syntax.kind < Kind::Expression || syntax.kind == Kind::Method;
}

instrument::Value to_tool_value(Value value) {
    if (value.is_none()) {
        return {};
    }
    if (value.is_number()) {
        return value.number();
    }
    if (value.is_boolean()) {
        return value.is_truthy();
    }
    return instrument::Reference{value.is_nil() ? 0 : value.bits()};
}

Value from_tool_value(const instrument::Value &value) {
    if (const auto *number = std::get_if<double>(&value)) {
        return Value::of(*number);
    }
    if (const auto *truth = std::get_if<bool>(&value)) {
        return Value::of(*truth);
    }
    const auto *reference = std::get_if<instrument::Reference>(&value);
    return reference != nullptr && reference->bits != 0 ? std::bit_cast<Value>(reference->bits)
                                                        : Value::nil();
}

void place_default_probes(instrument::Site &site, const Landmark &landmark) {
    const Syntax &syntax = *landmark.syntax;
    const auto tag_if = [&](bool applies, Tag tag) {
        if (applies) {
            site.probe().tag(tag);
        }
    };
    const Kind kind = syntax.kind;
    const Syntax *parent = landmark.parent;
    const bool starts_for_loop =
        parent != nullptr && parent->kind == Kind::Loop && parent->children[0] == &syntax;
    tag_if(!is_expression(syntax) && kind != Kind::Block && kind != Kind::Body && !starts_for_loop,
           Tag::statement);
    tag_if(kind == Kind::Body && parent != nullptr, Tag::function_body);
    tag_if(kind == Kind::Loop, Tag::loop);
    tag_if(kind == Kind::Assign || kind == Kind::Set, Tag::assignment);
    if (kind == Kind::Call) {
        const Syntax &callee = *syntax.children[0];
        site.probe().tag(Tag::call);
        tag_if(callee.kind == Kind::Name && !callee.variable && callee.token.text == "throw",
               Tag::throw_);
    }
}

// A statement and its expression may share a slot, so wrappers chain there, outermost first.
struct Wrapper : Node {
    Node *inner = nullptr;
    std::uint32_t level = 0;
};

struct Counting final : Wrapper {
    std::uint64_t *counter = nullptr;

    Value evaluate(Frame frame) override { return counted()->evaluate(frame); }
    bool test(Frame frame) override { return counted()->test(frame); }
    Value execute(Frame frame) override { return counted()->execute(frame); }

private:
    [[nodiscard]] Node *counted() const {
        ++*counter;
        return inner;
    }
};

struct Listening final : Wrapper {
    instrument::Site *site = nullptr;
    const Landmark *landmark = nullptr;
    Heap *heap = nullptr;

    // Listeners may run guest code, which stays above one more slot. That one holds the result,
    // or the variable that the node declares.
    Value evaluate(Frame frame) override {
        const Syntax &syntax = *landmark->syntax;
        const Position here = Position{frame, &landmark->site}.keeping(Value::nil());
        const auto body = [&] {
            Value result;
            const Finally leave{[&] {
                if (is_expression(syntax) || syntax.variable == nullptr) {
                    frame[landmark->site.depth] = result;
                }
                heap->set_position(here);
            }};
            return result = is_expression(syntax) ? inner->evaluate(frame) : inner->execute(frame);
        };
        heap->set_position(here);
        return site->run(frame.slots, body, to_tool_value);
    }

    Value execute(Frame frame) override {
        const Value result = evaluate(frame);
        return is_expression(*landmark->syntax) ? Value() : result;
    }
};

instrument::SourceRange range_of(const Tree &tree, const Syntax &syntax) {
    const auto begin = static_cast<std::uint32_t>(syntax.range.data() - tree.program->text.data());
    return {tree.code.file, syntax.line, begin,
            begin + static_cast<std::uint32_t>(syntax.range.size())};
}

} // namespace

class Probes::NodeSite final : public instrument::Site {
public:
    NodeSite(Probes &probes, const Tree &tree, const Landmark &place)
        : Site(probes.instrumenter_, range_of(tree, *place.syntax), kind_name(*place.syntax),
               *slot_below_wrappers(place.slot, ~0U)),
          landmark(place) {
        counting_.level = listening_.level = place.level;
        listening_.site = this;
        listening_.landmark = &place;
        listening_.heap = &probes.interpreter_.heap();
    }
    ~NodeSite() override { splice(nullptr); }

    const Landmark &landmark;

private:
    void on_mode(Mode mode) noexcept override {
        counting_.counter = &probe().counter();
        splice(mode == Mode::counting    ? static_cast<Wrapper *>(&counting_)
               : mode == Mode::listening ? &listening_
                                         : nullptr);
    }

    void splice(Wrapper *wrapper) {
        Node **slot = slot_below_wrappers(landmark.slot, landmark.level);
        if (spliced_ != nullptr) {
            *slot = spliced_->inner;
        }
        spliced_ = wrapper;
        if (wrapper != nullptr) {
            wrapper->inner = *slot;
            *slot = wrapper;
        }
    }

    static Node **slot_below_wrappers(Node **slot, std::uint32_t level) {
        auto *outer = dynamic_cast<Wrapper *>(*slot);
        return outer != nullptr && outer->level < level ? slot_below_wrappers(&outer->inner, level)
                                                        : slot;
    }

    Counting counting_;
    Listening listening_;
    Wrapper *spliced_ = nullptr;
};

Probes::Probes(Interpreter &interpreter) : interpreter_(interpreter) {
    default_prober_ = instrumenter_.add_prober([](instrument::Site &site) {
        place_default_probes(site, static_cast<NodeSite &>(site).landmark);
    });
    interpreter_.on_new_tree = [this](const Tree &tree) { adopt(tree); };
}

Probes::~Probes() { interpreter_.on_new_tree = nullptr; }

void Probes::adopt(const Tree &tree) {
    trees_.push_back(&tree);
    for (const Landmark &landmark : tree.landmarks) {
        if (landmark.slot != nullptr) {
            sites_.push_back(std::make_unique<NodeSite>(*this, tree, landmark));
            instrumenter_.apply_probers(*sites_.back());
        }
    }
}

void Probes::dump_trees(std::ostream &out) {
    auto next_site = sites_.begin();
    for (const Tree *tree : trees_) {
        out << tree->code.file << '\n';
        for (const Landmark &landmark : tree->landmarks) {
            const Syntax &syntax = *landmark.syntax;
            out << std::string(2 * (landmark.level + 1), ' ') << kind_name(syntax);
            if (syntax.kind >= Kind::Var || (is_expression(syntax) && syntax.kind != Kind::Call)) {
                out << ' ' << syntax.token.text;
            }
            NodeSite *site = landmark.slot != nullptr ? (next_site++)->get() : nullptr;
            if (site != nullptr && site->is_probed()) {
                out << "  <- " << site->probe().describe();
            }
            out << '\n';
        }
    }
}

instrument::Fragment Probes::compile(instrument::Site &site, std::string_view code) {
    const Landmark &landmark = static_cast<NodeSite &>(site).landmark;
    const auto program = std::make_shared<Program>(std::string(code));
    parse_expression(*program);
    resolve(*program, landmark.syntax->visible);
    if (!program->errors.empty()) {
        const std::string &text = program->errors.front().text;
        throw std::runtime_error(text.substr(text.rfind(": ") + 2));
    }
    // Fragments are compiled inside a listener, where the wrapper has just set the position.
    const Position at{interpreter_.heap().position().frame, &landmark.site, 1};
    const std::shared_ptr<Tree> tree = compile_fragment(interpreter_, at, *program);
    return [this, program, tree, &landmark](void *slots) {
        const Position here{{static_cast<Value *>(slots)}, &landmark.site, 1};
        const Finally restore{[&] { interpreter_.heap().set_position(here); }};
        if (!interpreter_.has_room_for(tree->code, here.frame)) {
            fail(here, "Stack overflow.");
        }
        return to_tool_value(tree->code.body->evaluate(here.frame));
    };
}

void Probes::walk_stack(std::vector<instrument::StackFrame> &frames, std::size_t limit) {
    for (Position at = interpreter_.heap().position(); at.in_guest() && limit > 0;
         at = at.caller(), --limit) {
        frames.push_back({at.site->code->title, at.site->file(), at.site->line});
    }
}

std::size_t Probes::stack_depth() {
    std::size_t depth = 0;
    for (Position at = interpreter_.heap().position(); at.in_guest(); at = at.caller()) {
        ++depth;
    }
    return depth;
}

std::string Probes::show(const instrument::Value &value) {
    return to_string(from_tool_value(value));
}

bool Probes::is_true(const instrument::Value &value) { return from_tool_value(value).is_truthy(); }

std::string Probes::source_line(std::string_view source, std::uint32_t line) {
    const auto tree = std::find_if(trees_.rbegin(), trees_.rend(),
                                   [&](const Tree *each) { return each->code.file == source; });
    std::string_view rest = tree != trees_.rend() ? std::string_view((*tree)->program->text) : "";
    for (; line > 1 && !rest.empty(); --line) {
        rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    }
    return std::string(rest.substr(0, rest.find('\n')));
}

} // namespace tactus::lox
