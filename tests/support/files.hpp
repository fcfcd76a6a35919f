// Files and child processes for tests.
#pragma once

#include <boost/test/unit_test.hpp>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace support {

namespace fs = std::filesystem;

inline fs::path source_file(const fs::path &name) { return fs::path(TACTUS_SOURCE_DIR) / name; }

// In a cross build this is a script that starts the program in the emulator.
inline fs::path program(const fs::path &name) { return fs::path(TACTUS_PROGRAM_DIR) / name; }

constexpr bool is_emulated = sizeof(TACTUS_EMULATOR) > 1;

// OpenJ9's schema and real logs are not ours to ship; they may lie beside the checkout.
inline fs::path reference_file(const fs::path &name) { return source_file("../shared") / name; }

// A test decorator that reports a skip when the reference files are absent.
inline auto needs_reference_files() {
    return boost::unit_test::precondition([](boost::unit_test::test_unit_id) {
        boost::test_tools::assertion_result present = fs::exists(reference_file("j9/schema.xsd"));
        present.message() << "the reference files are absent";
        return present;
    });
}

// A test decorator that reports a skip under an emulator.
inline auto needs_native(const char *reason) {
    return boost::unit_test::precondition([reason](boost::unit_test::test_unit_id) {
        boost::test_tools::assertion_result native = !is_emulated;
        native.message() << reason;
        return native;
    });
}

inline std::string read_file(const fs::path &path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

inline void write_file(const fs::path &path, const std::string &text) {
    std::ofstream(path, std::ios::binary) << text;
}

class TemporaryFolder {
public:
    TemporaryFolder() {
        std::string pattern = fs::temp_directory_path() / "tactus-XXXXXX";
        BOOST_REQUIRE(mkdtemp(pattern.data()) != nullptr);
        path_ = pattern;
    }
    TemporaryFolder(const TemporaryFolder &) = delete;
    TemporaryFolder &operator=(const TemporaryFolder &) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    [[nodiscard]] const fs::path &path() const { return path_; }
    fs::path operator/(const fs::path &name) const { return path_ / name; }

private:
    fs::path path_;
};

inline std::string shell_word(const std::string &text) {
    std::string word = "'";
    for (const char c : text) {
        word += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
    return word + "'";
}

struct Outcome {
    int exit_code;
    std::string out;
    std::string err;
};

inline Outcome run_shell(const std::string &command) {
    const TemporaryFolder folder;
    const std::string redirected = "(" + command + ") </dev/null >" + shell_word(folder / "out") +
                                   " 2>" + shell_word(folder / "err");
    const int status = std::system(redirected.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(folder / "out"),
            read_file(folder / "err")};
}

inline Outcome validate_log(const fs::path &log) {
    return run_shell("xmllint --noout --schema " + shell_word(reference_file("j9/schema.xsd")) +
                     " " + shell_word(log));
}

} // namespace support
