// The samples, and every complete program in the documentation.
#include "tests/support/files.hpp"

#include <algorithm>
#include <cstdio>
#include <vector>

using namespace support;

namespace {

std::string output_of(const std::string &command) {
    const Outcome outcome = run_shell(command);
    BOOST_CHECK_MESSAGE(outcome.exit_code == 0, command << " failed:\n"
                                                        << outcome.out << outcome.err);
    return outcome.out;
}

struct CodeBlock {
    std::string language, code;
    int line;
};

std::vector<CodeBlock> programs_in(const std::string &markdown) {
    std::vector<CodeBlock> blocks;
    std::istringstream lines(markdown);
    bool inside = false;
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        std::string word;
        std::istringstream(line) >> word;
        if (word.starts_with("```")) {
            inside = !inside;
            if (inside) {
                blocks.push_back({word.substr(3), "", number + 1});
            }
        } else if (inside) {
            blocks.back().code += line + '\n';
        }
    }
    std::erase_if(blocks, [](const CodeBlock &block) {
        return (block.language != "c" && block.language != "cpp") || !block.code.contains(" main(");
    });
    return blocks;
}

// Builds a block as a user would, against the shared libraries, and runs it.
Outcome build_and_run(const CodeBlock &block, const std::string &origin, const fs::path &folder) {
    const std::string source = "example." + block.language;
    write_file(folder / source,
               "#line " + std::to_string(block.line) + " \"" + origin + "\"\n" + block.code);
    const std::string libraries = shell_word(fs::path(TACTUS_BINARY_DIR) / "lib");
    return run_shell("cd " + shell_word(folder) + " && " +
                     (block.language == "c" ? TACTUS_CC " -std=c11 " : TACTUS_CXX " -std=c++20 ") +
                     source + " -o example -O0 -Wall -Wextra -Werror -pthread -I" +
                     shell_word(source_file("include")) + " -L" + libraries + " -Wl,-rpath," +
                     libraries + " " TACTUS_LIBRARIES " && " TACTUS_EMULATOR " ./example || exit");
}

std::vector<fs::path> documents() {
    std::vector<fs::path> paths{source_file("README.md")};
    for (const fs::path &path : fs::recursive_directory_iterator(source_file("docs"))) {
        if (path.extension() == ".md") {
            paths.push_back(path);
        }
    }
    return paths;
}

} // namespace

BOOST_AUTO_TEST_CASE(the_embeddings_are_under_60_lines) {
    for (const char *name : {"minimal.c", "subscriber.c"}) {
        const std::string code = read_file(source_file("samples/embedding") / name);
        BOOST_TEST(!code.empty());
        BOOST_CHECK_MESSAGE(std::ranges::count(code, '\n') < 60, name << " is too long");
    }
}

BOOST_AUTO_TEST_CASE(the_minimal_embedding_keeps_its_queue_through_cycles) {
    const std::string out = output_of(shell_word(program("tactus-minimal")));
    int cycles = 0;
    BOOST_CHECK_MESSAGE(
        std::sscanf(out.c_str(), "the queue holds 4999000 to 4999999 after %d", &cycles) == 1, out);
    BOOST_TEST(cycles >= 4); // 80 MB passed through a heap of 16 MiB
}

BOOST_AUTO_TEST_CASE(the_subscriber_sees_pauses) {
    const std::string out = output_of(shell_word(program("tactus-subscriber")));
    int pauses = 0;
    double longest_us = 0;
    BOOST_TEST(std::sscanf(out.c_str(), "%d pauses, the longest %lf", &pauses, &longest_us) == 2);
    BOOST_TEST(pauses > 0);
    BOOST_TEST(longest_us > 0);
}

BOOST_AUTO_TEST_CASE(the_frame_loop_reports_its_frames_and_takes_options) {
    const TemporaryFolder folder;
    const std::string frame_loop = shell_word(program("tactus-frame-loop"));
    const std::string out =
        output_of(frame_loop + " -Xmx32m 40 " + "-Xverbosegclog:" + shell_word(folder / "gc.xml"));
    int missed = -1, donated = 0, forced = 0;
    BOOST_CHECK_MESSAGE(std::sscanf(out.c_str(),
                                    "40 frames, %d missed;%*[^\n] %d increments in spare time, %d",
                                    &missed, &donated, &forced) == 3,
                        out);
    BOOST_TEST(donated + forced > 0); // which of the two depends on the machine's speed
    BOOST_TEST(read_file(folder / "gc.xml").contains("heartbeat"));
    BOOST_TEST(run_shell(frame_loop + " soon").exit_code == 2);
    BOOST_TEST(run_shell(frame_loop + " -Xmx1").err.contains("-Xmx"));
}

BOOST_AUTO_TEST_CASE(a_broken_program_in_a_document_is_noticed) {
    const TemporaryFolder folder;
    const std::vector<CodeBlock> blocks = programs_in("```c\nint fragment;\n```\n"
                                                      "```sh\nint main(\n```\n"
                                                      "```c\nint main(void) { return 3; }\n```\n"
                                                      "```cpp\nint main() { missing(); }\n```\n");
    BOOST_TEST_REQUIRE(blocks.size() == 2U);
    BOOST_TEST(build_and_run(blocks[0], "page.md", folder.path()).exit_code == 3);
    BOOST_TEST(build_and_run(blocks[1], "page.md", folder.path()).err.contains("page.md:11"));
}

BOOST_AUTO_TEST_CASE(the_cpp_interface_refuses_what_would_lose_objects) {
    const TemporaryFolder folder;
    const auto complaints_about = [&](const std::string &code) {
        const std::string start = "#include <tactus/gc.hpp>\nusing namespace tactus;\n";
        return build_and_run({"cpp", start + code, 1}, "mistakes", folder.path()).err;
    };
    const std::string errors = complaints_about(R"(
        struct Unlisted { Member<int> member; };
        struct Base { using Layout = tactus::Layout<Base>; };
        struct Derived : Base { Member<int> member; };
        int main() { make<Unlisted>(); make<Derived>(); make<Vector<Base *>>()->push_back({}); })");
    for (const char *error : {"needs a public `using Layout", "a derived class needs",
                              "a raw pointer keeps nothing alive"}) {
        BOOST_CHECK_MESSAGE(errors.contains(error), error << " is not in " << errors);
    }
    BOOST_TEST(complaints_about(R"(
        struct First { int first; };
        struct Second { int second; };
        struct Both : First, Second {};
        int main() { Heap heap; Mutator mutator(heap); Local<Second> inside = make<Both>(); })")
                   .contains("not at the object's start"));
}

// Each runs without arguments, in a folder that holds a log named gc.xml, and must exit with 0.
BOOST_AUTO_TEST_CASE(every_program_in_the_documentation_builds_and_runs) {
    const TemporaryFolder folder;
    output_of("cd " + shell_word(folder.path()) + " && " +
              shell_word(program("tactus-frame-loop")) + " 20 -Xverbosegclog:gc.xml");
    const std::string log = read_file(folder / "gc.xml");
    int count = 0;
    for (const fs::path &document : documents()) {
        for (const CodeBlock &block : programs_in(read_file(document))) {
            write_file(folder / "gc.xml", log);
            const Outcome outcome = build_and_run(block, document.filename(), folder.path());
            BOOST_CHECK_MESSAGE(outcome.exit_code == 0, document << ", line " << block.line << ":\n"
                                                                 << outcome.out << outcome.err);
            ++count;
        }
    }
    BOOST_TEST(count > 0);
}
