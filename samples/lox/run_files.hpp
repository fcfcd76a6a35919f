// The files that one run reads and writes, kept from being one and the same.
//
// Each is locked before the heap is made. The log, whose names are known only as it runs, takes
// another name for a file that is locked.
#pragma once

#include "samples/lox/frame.hpp"

#include <functional>
#include <iosfwd>

namespace tactus::lox {

struct FileError : std::runtime_error {
    FileError(const std::string &message, ExitCode code)
        : runtime_error(message), exit_code(code) {}
    ExitCode exit_code;
};

// What cannot be done throws a FileError.
class RunFiles {
public:
    RunFiles(const std::string &script, bool reads_stdin);

    // Fails now rather than after a long run, and leaves an earlier report as it is.
    void add_report(const std::string &path);
    void write_report(const std::string &path, const std::function<void(std::ostream &)> &contents);

    // Refuses a script that is an output. A report under its name is then never written.
    void check_script(const std::string &path, const std::string &log);

    // Whether the log has the name that it would take in place of one of these files.
    [[nodiscard]] bool has_displaced(const std::string &log);

private:
    enum class Use : std::uint8_t { input, stream, report };

    struct File {
        File(std::string name, Use file_use, const char *description);
        File(const File &) = delete;
        File &operator=(const File &) = delete;
        ~File();

        std::string path;
        Use use;
        const char *role; // completes "would overwrite ..."
        int lock;
        bool is_placeholder = false; // made only to be locked, and not yet written
    };

    void add(const std::string &path, Use use, const char *role);
    File *find(const std::string &path);

    std::vector<std::unique_ptr<File>> files_; // regular ones only: devices and pipes can be shared
};

} // namespace tactus::lox
