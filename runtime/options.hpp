// J9-style options, and the settings that they make.
#pragma once

#include <tactus/verbose.h>

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tactus::runtime {

struct Settings {
    explicit Settings(const tactus_config &base) : heap(base) {}

    tactus_config heap;
    tactus_log_config log{}; // but for the file
    bool verbose = false;
    std::optional<std::string> log_file;

    std::vector<std::string> vmargs; // the arguments that meant something to us
    std::vector<std::string> warnings;
};

// Its message names the option and says what is allowed.
struct BadOption : std::runtime_error {
    using runtime_error::runtime_error;
};

// Later arguments override earlier ones. Throws BadOption.
Settings parse_options(const std::vector<std::string> &arguments, const tactus_config &base);

std::string usage();

// Groups take effect in this order, wherever they stand among the arguments.
enum class Group { plain, overriding, xxgc, xgc };

// What an option's handler is given.
struct Use {
    Settings &settings;
    std::string_view value; // what follows the name
    const char *warning = nullptr;
};

struct Option {
    Group group;
    std::string_view name;    // in the last two groups, what follows -XXgc: or -Xgc:
    std::string_view syntax;  // of the value; empty if there is none
    std::string_view allowed; // completes "expected ..."
    std::string_view help;    // empty for a spelling that the usage leaves out
    bool (*apply)(Use &use);  // false if the value is not allowed
};

std::span<const Option> all_options();

} // namespace tactus::runtime
