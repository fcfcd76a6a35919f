// A folder of logs in which to run the command.
#pragma once

#include "tests/analysis/planted.hpp"
#include "tests/support/files.hpp"

#include <tactus/verbose.h>

#include <functional>

struct Workspace {
    support::TemporaryFolder folder;

    [[nodiscard]] support::Outcome run(const std::string &command) const {
        return support::run_shell(fmt::format("cd {} && PATH={}:$PATH && {}",
                                              support::shell_word(folder.path()),
                                              support::shell_word(support::program("")), command));
    }

    // What a command prints, which must succeed.
    std::string output_of(const std::string &command) const {
        const support::Outcome outcome = run(command);
        BOOST_REQUIRE_MESSAGE(outcome.exit_code == 0, command << "\n"
                                                              << outcome.out << outcome.err);
        return outcome.out;
    }

    void write(const std::string &name, const std::string &text) const {
        support::write_file(folder / name, text);
    }
    [[nodiscard]] std::string read(const std::string &name) const {
        return support::read_file(folder / name);
    }

    void write_tactus_log(const std::string &name,
                          const std::function<void(planted::Heap &)> &script) const {
        const tactus::Hooks hooks;
        const std::string path = folder / name;
        tactus_log_config config{};
        config.file = path.c_str();
        tactus_log *log = tactus_log_create();
        BOOST_REQUIRE(tactus_log_attach(log, hooks, nullptr));
        BOOST_REQUIRE(tactus_log_start(log, &config, nullptr));
        planted::Heap heap(hooks);
        script(heap);
        heap.shut_down();
        tactus_log_destroy(log);
    }
};

inline boost::test_tools::assertion_result contains(const std::string &text,
                                                    const std::string &part) {
    boost::test_tools::assertion_result found = text.contains(part);
    found.message() << "looking for \"" << part << "\" in:\n" << text.substr(0, 2000);
    return found;
}

// A test decorator that reports a skip when a program is not installed.
inline auto needs_program(const std::string &name) {
    return boost::unit_test::precondition([name](boost::unit_test::test_unit_id) {
        boost::test_tools::assertion_result present =
            std::system(("command -v " + name + " >/dev/null").c_str()) == 0;
        present.message() << name << " is not installed";
        return present;
    });
}
