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

    [[nodiscard]] bool is_terminal() const;

    // False once any write has failed.
    bool write(std::string_view text);

    // Throws if any write failed.
    void commit();

private:
    void open_draft(unsigned mode);
    void send_to_disk(std::size_t bytes);
    [[noreturn]] void fail() const;

    std::string path_;
    std::string target_; // the path with links followed
    std::string draft_;  // empty when writing in place
    std::FILE *file_ = stdout;
    bool replaces_ = false;        // an earlier file
    std::size_t unsent_bytes_ = 0; // since the disk was last set to work
    int write_error_ = 0;
};

} // namespace tactus::cli
