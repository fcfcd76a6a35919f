// Where a command's result goes. A file is replaced only once the result is whole.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace tactus::cli {

class OutputFile {
public:
    // "-" is standard output. Throws if the file cannot be made, or is one of the inputs.
    OutputFile(std::string path, const std::vector<std::string> &inputs);
    OutputFile(const OutputFile &) = delete;
    OutputFile &operator=(const OutputFile &) = delete;
    ~OutputFile();

    [[nodiscard]] std::FILE *file() const { return file_; }
    void write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), file_); }

    // Throws if any write failed.
    void commit();

private:
    void open_draft(unsigned mode);
    [[noreturn]] void fail() const;

    std::string path_;
    std::string target_; // the path with links followed
    std::string draft_;  // empty when writing in place
    std::FILE *file_ = stdout;
};

} // namespace tactus::cli
