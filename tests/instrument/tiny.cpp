#include "tests/instrument/tiny.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

namespace tiny {

struct Return {
    Value value;
};

struct Node {
    // A parent calls through `entry`, so swapping it is this language's way to wrap a node.
    class NodeSite final : public Site {
    public:
        using Site::Site;

    private:
        void on_mode(Mode mode) noexcept override {
            constexpr Value (Node::*wrappers[])(Frame &) = {&Node::execute, &Node::count,
                                                            &Node::report};
            static_cast<Node *>(node())->entry = wrappers[static_cast<size_t>(mode)];
        }
    };

    Value operator()(Frame &frame) { return (this->*entry)(frame); }

    Value count(Frame &frame) {
        ++site->probe().counter();
        return execute(frame);
    }

    Value report(Frame &frame) {
        if (word == "body") {
            site->run(&frame, [&] { execute(frame); });
            return {};
        }
        return site->run(
            &frame, [&] { return execute(frame); }, [](const Value &value) { return value; });
    }

    Value run_from(size_t first, Frame &frame) {
        for (size_t i = first; i < children.size(); ++i) {
            (*children[i])(frame);
        }
        return {};
    }

    Value atom(Frame &frame) const {
        if (std::isdigit(word[0]) != 0) {
            return int64_t{std::stoll(word)};
        }
        if (!frame.variables.contains(word)) {
            throw std::runtime_error("no variable " + word);
        }
        return frame.variables[word];
    }

    Value execute(Frame &frame) {
        const auto operand = [&](size_t i) { return (*children.at(i))(frame); };
        const auto number = [&](size_t i) { return std::get<int64_t>(operand(i)); };
        if (is_atom) {
            return atom(frame);
        }
        frame.place.line = range.line;
        if (word == "+" || word == "<" || word == "=") {
            const int64_t left = number(0);
            const int64_t right = number(1);
            return word == "+" ? Value(left + right) : word == "<" ? left < right : left == right;
        }
        if (word == "set") {
            return frame.variables[children[0]->word] = operand(1);
        }
        if (word == "host") {
            return language.host(number(0));
        }
        if (word == "def") {
            language.functions_[children[0]->word] = children[1];
        } else if (word == "body") {
            run_from(0, frame);
        } else if (word == "print") {
            language.printed_ += language.show(operand(0)) + ' ';
        } else if (word == "if" || word == "while") {
            for (bool again = true; again && language.is_true(operand(0)); again = word != "if") {
                run_from(1, frame);
            }
        } else if (word == "return") {
            throw Return{operand(0)};
        } else if (word == "throw") {
            throw std::runtime_error("thrown");
        } else if (word == "try") {
            try {
                run_from(0, frame);
            } catch (const std::runtime_error &) {
                language.printed_ += "caught ";
            }
        } else {
            return language.call(*language.functions_.at(word), word, operand(0));
        }
        return {};
    }

    Tiny &language;
    SourceRange range;
    std::string word{};
    bool is_atom = false;
    bool is_statement = false;
    std::vector<Node *> children{};
    std::optional<NodeSite> site{};
    Value (Node::*entry)(Frame &) = &Node::execute;
};

class Tiny::Parser {
public:
    Parser(Tiny &language, std::string_view source, std::string_view text)
        : language_(language), source_(source), text_(text) {}

    Node &body() {
        Node &node = start();
        node.word = "body";
        return rest(node, 0);
    }

    Node &form() {
        Node &node = start();
        node.is_atom = peek() != '(';
        at_ += node.is_atom ? 0U : 1U;
        const size_t end = std::min(text_.find_first_of("() \n", at_), text_.size());
        node.word = text_.substr(at_, end - at_);
        at_ = static_cast<uint32_t>(end);
        if (node.is_atom) {
            return node;
        }
        if (node.word == "def") {
            node.children = {&form(), &body()};
        }
        const bool has_test = node.word == "if" || node.word == "while";
        rest(node, has_test ? 1 : node.word == "try" ? 0 : SIZE_MAX);
        if (peek() != ')') {
            throw std::runtime_error("expected )");
        }
        node.range.end = ++at_;
        return node;
    }

private:
    char peek() {
        for (; at_ < text_.size() && std::isspace(text_[at_]) != 0; ++at_) {
            line_ += text_[at_] == '\n' ? 1U : 0U;
        }
        return at_ < text_.size() ? text_[at_] : '\0';
    }

    Node &start() {
        peek();
        return *language_.nodes_.emplace_back(new Node{language_, {source_, line_, at_, at_}});
    }

    Node &rest(Node &node, size_t first_statement) {
        while (peek() != ')' && peek() != '\0') {
            node.children.push_back(&form());
            node.children.back()->is_statement = node.children.size() > first_statement;
        }
        node.range.end = at_;
        return node;
    }

    Tiny &language_;
    std::string_view source_, text_;
    uint32_t at_ = 0, line_ = 1;
};

Tiny::Tiny() {
    default_prober_ = instrumenter.add_prober([](Site &site) {
        static const std::map<std::string_view, Tag> tags = {{"f", Tag::call},
                                                             {"body", Tag::function_body},
                                                             {"set", Tag::assignment},
                                                             {"while", Tag::loop},
                                                             {"throw", Tag::throw_}};
        if (static_cast<Node *>(site.node())->is_statement) {
            site.probe().tag(Tag::statement);
        }
        if (tags.contains(site.kind())) {
            site.probe().tag(tags.at(site.kind()));
        }
    });
}

Tiny::~Tiny() = default;

Node &Tiny::load(const std::string &source, const std::string &text) {
    const size_t first = nodes_.size();
    Node &program =
        Parser(*this, sources_.insert_or_assign(source, text).first->first, text).body();
    for (size_t i = first; i < nodes_.size(); ++i) {
        Node &node = *nodes_[i];
        instrumenter.apply_probers(node.site.emplace(instrumenter, node.range, node.word, &node));
    }
    return program;
}

Value Tiny::call(Node &body, std::string_view name, const Value &argument) {
    Frame frame{{name, body.range.source, body.range.line}, {{"it", argument}}};
    stack_.push_back(&frame);
    const std::shared_ptr<void> pop(nullptr, [this](void *) { stack_.pop_back(); });
    try {
        return body(frame);
    } catch (const Return &returned) {
        return returned.value;
    }
}

std::string Tiny::run(Node &program) {
    printed_.clear();
    try {
        call(program, "main", {});
    } catch (const std::runtime_error &error) {
        printed_ += error.what();
    }
    return printed_;
}

std::string Tiny::dump() const {
    std::string text;
    for (const auto &node : nodes_) {
        text += node->entry != &Node::execute ? node->site->probe().describe() + '\n' : "";
    }
    return text;
}

Probe &Tiny::probe(std::string_view kind) const {
    const auto probes = instrumenter.probes();
    const auto found = std::ranges::find(probes, kind, &Probe::kind);
    return *probes.at(static_cast<size_t>(found - probes.begin()));
}

Fragment Tiny::compile(Site &, std::string_view code) {
    ++compilations;
    return [&root = Parser(*this, "fragment", code).form()](void *frame) {
        Frame copy = *static_cast<Frame *>(frame);
        return root(copy);
    };
}

void Tiny::walk_stack(std::vector<StackFrame> &frames, size_t limit) {
    for (size_t i = 0; i < std::min(limit, stack_.size()); ++i) {
        frames.push_back(stack_.rbegin()[static_cast<ptrdiff_t>(i)]->place);
    }
}

std::string Tiny::show(const Value &value) {
    if (const auto *number = std::get_if<int64_t>(&value)) {
        return std::to_string(*number);
    }
    return value == Value(true) ? "yes" : value == Value(false) ? "no" : "nothing";
}

std::string Tiny::source_line(std::string_view source, uint32_t line) {
    std::istringstream lines(sources_.find(source)->second);
    std::string text;
    for (uint32_t i = 0; i < line; ++i) {
        text.clear();
        std::getline(lines, text);
    }
    return text;
}

} // namespace tiny
