// Finds each argument in the table of options, and applies them in upstream's order.
#include "runtime/options.hpp"

#include "runtime/values.hpp"

#include <algorithm>

namespace tactus::runtime {
namespace {

// One option as it was given. A list after -Xgc: holds several.
struct Occurrence {
    const Option *option;
    std::string_view text; // its name and value
};

std::string prefix_of(Group group) {
    return group == Group::xgc ? "-Xgc:" : group == Group::xxgc ? "-XXgc:" : "";
}

// Fit for a terminal, and short enough to leave room for the reason.
std::string shown(Group group, std::string_view text) {
    constexpr size_t most_bytes = 64;
    std::string name = prefix_of(group).append(text.substr(0, most_bytes));
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
    return text.size() > most_bytes ? name + "..." : name;
}

std::string_view stem(const Option &option) { return option.name.substr(0, option.name.find('=')); }

const Option *find_plain(std::string_view argument) {
    const Option *longest = nullptr;
    for (const Option &option : all_options()) {
        if (option.group < Group::xxgc && argument.starts_with(option.name) &&
            (longest == nullptr || option.name.size() > longest->name.size())) {
            longest = &option;
        }
    }
    return longest;
}

// The sub-option, of either list, with which `text` starts.
const Option *find_listed(std::string_view text) {
    for (const Option &option : all_options()) {
        if (option.group >= Group::xxgc && starts_with_any_case(text, stem(option))) {
            return &option;
        }
    }
    return nullptr;
}

[[noreturn]] void refuse_unknown(Group group, std::string_view text) {
    std::string names;
    for (const Option &option : all_options()) {
        if (option.group == group && !option.help.empty()) {
            names.append(names.empty() ? "" : ", ").append(stem(option));
            names.append(option.name.ends_with(':') ? option.syntax : "");
        }
    }
    names += group == Group::plain ? ", -Xgc:..., -XXgc:..." : "";
    throw BadOption(shown(group, text) + ": unknown option; expected one of " + names);
}

// As upstream, the comma between two sub-options may be left out.
void read_list(Group group, std::string_view list, std::vector<Occurrence> &occurrences) {
    do {
        const Option *option = find_listed(list);
        if (option == nullptr) {
            refuse_unknown(group, list.substr(0, list.find(',')));
        }
        size_t size = stem(*option).size();
        while (size < list.size() && list[size] != ',' &&
               find_listed(list.substr(size)) == nullptr) {
            ++size;
        }
        const std::string_view text = list.substr(0, size);
        if (option->group != group) {
            throw BadOption(shown(group, text) + ": expected " + shown(option->group, text));
        }
        occurrences.push_back({option, text});
        list.remove_prefix(size);
        list.remove_prefix(list.starts_with(',') ? 1 : 0);
    } while (!list.empty());
}

// Returns false for an argument that is some other VM's.
bool read_argument(std::string_view argument, std::vector<Occurrence> &occurrences) {
    for (const Group group : {Group::xgc, Group::xxgc}) {
        if (const std::string prefix = prefix_of(group); argument.starts_with(prefix)) {
            read_list(group, argument.substr(prefix.size()), occurrences);
            return true;
        }
    }
    const Option *option = find_plain(argument);
    const bool known = option != nullptr && (!option->syntax.empty() || argument == option->name);
    if (known) {
        occurrences.push_back({option, argument});
    } else if (!argument.starts_with("-XX:")) {
        refuse_unknown(Group::plain, argument);
    }
    return known;
}

void apply(const Occurrence &occurrence, Settings &settings) {
    const auto &[option, text] = occurrence;
    Use use{settings, text.substr(std::min(text.size(), option->name.size()))};
    const bool well_formed =
        starts_with_any_case(text, option->name) && (use.value.empty() || !option->syntax.empty());
    if (!well_formed || !option->apply(use)) {
        throw BadOption(shown(option->group, text) + ": expected " +
                        std::string(option->syntax.empty() ? "no value" : option->allowed));
    }
    if (use.warning != nullptr) {
        settings.warnings.push_back(shown(option->group, text) + ": " + use.warning);
    }
}

void check_order(const char *lower_name, size_t lower, const char *upper_name, size_t upper) {
    if (upper != 0 && lower > upper) {
        const auto option = [](const char *name, size_t bytes) {
            constexpr size_t mib = 1 << 20;
            return name + (bytes % mib == 0 ? std::to_string(bytes / mib) + 'm'
                                            : std::to_string(bytes / 1024) + 'k');
        };
        throw BadOption(option(lower_name, lower) + ": expected a size no larger than " +
                        option(upper_name, upper));
    }
}

} // namespace

Settings parse_options(const std::vector<std::string> &arguments, const tactus_config &base) {
    Settings settings(base);
    std::vector<Occurrence> occurrences;
    for (const std::string &argument : arguments) {
        if (read_argument(argument, occurrences)) {
            settings.vmargs.push_back(argument);
        }
    }
    for (const Group group : {Group::plain, Group::overriding, Group::xxgc, Group::xgc}) {
        for (const Occurrence &occurrence : occurrences) {
            if (occurrence.option->group == group) {
                apply(occurrence, settings);
            }
        }
    }
    const tactus_config &heap = settings.heap;
    check_order("-Xms", heap.min_bytes, "-Xmx", heap.max_bytes);
    check_order("-Xms", heap.min_bytes, "-Xsoftmx", heap.soft_max_bytes);
    check_order("-Xsoftmx", heap.soft_max_bytes, "-Xmx", heap.max_bytes);
    if (heap.window_ns != 0 && heap.window_ns < heap.quantum_ns) {
        throw BadOption("-XXgc:timeInterval: expected a window of at least one quantum, " +
                        std::to_string(heap.quantum_ns / microsecond) + "us");
    }
    return settings;
}

std::string usage() {
    constexpr size_t help_column = 35;
    std::string text;
    for (const Option &option : all_options()) {
        if (!option.help.empty()) {
            std::string line = "  " + prefix_of(option.group);
            line.append(option.name).append(option.syntax);
            line.resize(std::max(line.size() + 1, help_column), ' ');
            text.append(line).append(option.help).append("\n");
        }
    }
    return text;
}

} // namespace tactus::runtime
