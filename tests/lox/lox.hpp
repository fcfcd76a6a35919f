// Running tactus-lox from tests.
#pragma once

#include "tests/support/files.hpp"

#include <algorithm>
#include <vector>

namespace lox_test {

using namespace support;

inline std::string lox() { return shell_word(program("tactus-lox")); }

// A folder in which to run scripts.
struct Workspace : TemporaryFolder {
    [[nodiscard]] Outcome shell(const std::string &command) const {
        return run_shell("cd " + shell_word(path()) + " && " + command);
    }

    [[nodiscard]] Outcome run(const std::string &source, const std::string &options = "") const {
        write_file(*this / "main.lox", source);
        return shell(lox() + " " + options + " main.lox");
    }

    [[nodiscard]] std::string read(const std::string &name) const {
        return read_file(*this / name);
    }
};

inline std::vector<fs::path> example_scripts() {
    std::vector<fs::path> scripts;
    for (const fs::path &path : fs::directory_iterator(source_file("tests/lox/scripts"))) {
        if (path.extension() == ".lox") {
            scripts.push_back(path);
        }
    }
    BOOST_REQUIRE(!scripts.empty());
    return scripts;
}

inline std::string expected_output(const fs::path &script) {
    const std::string mark = "// => ";
    std::istringstream lines(read_file(script));
    std::string output;
    for (std::string line; std::getline(lines, line);) {
        if (const size_t at = line.find(mark); at != std::string::npos) {
            output += line.substr(at + mark.size()) + '\n';
        }
    }
    return output;
}

inline std::string repeat(const std::string &text, size_t count) {
    std::string result;
    while (count-- > 0) {
        result += text;
    }
    return result;
}

} // namespace lox_test
