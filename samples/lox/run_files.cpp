#include "samples/lox/run_files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace tactus::lox {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const std::string &one, const std::string &other) {
    std::error_code absent;
    return fs::is_regular_file(one, absent) && fs::equivalent(one, other, absent);
}

// Opening these anew would truncate the file that they are redirected to.
std::ostream *stream_named(const std::string &path) {
    return path == "/dev/stdout" ? &std::cout : path == "/dev/stderr" ? &std::cerr : nullptr;
}

[[noreturn]] void fail_to_write(const std::string &path) {
    const std::string cause = std::strerror(errno);
    throw FileError("cannot write '" + path + "': " + cause, exit_output_error);
}

[[noreturn]] void refuse(const std::string &path, const char *role) {
    throw FileError("writing '" + path + "' would overwrite " + role, exit_usage);
}

} // namespace

RunFiles::File::File(std::string name, Use file_use, const char *description)
    : path(std::move(name)), use(file_use), role(description),
      lock(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    flock(lock, LOCK_SH | LOCK_NB); // whoever holds it already keeps the log off as well
}

RunFiles::File::~File() {
    if (std::error_code ignored; is_placeholder) {
        fs::remove(fs::canonical(path, ignored), ignored); // a symbolic link stays
    }
    close(lock);
}

RunFiles::RunFiles(const std::string &script, bool reads_stdin) {
    add(script, Use::input, "the script");
    if (reads_stdin) {
        add("/dev/stdin", Use::input, "the debugger's commands");
    }
    add("/dev/stdout", Use::stream, "standard output");
    add("/dev/stderr", Use::stream, "standard error");
}

void RunFiles::add(const std::string &path, Use use, const char *role) {
    if (const File *other = find(path);
        other != nullptr && (use != other->use || use == Use::report)) {
        refuse(path, other->role);
    }
    if (std::error_code absent; fs::is_regular_file(path, absent)) {
        files_.push_back(std::make_unique<File>(path, use, role));
    }
}

RunFiles::File *RunFiles::find(const std::string &path) {
    for (const auto &file : files_) {
        if (is_same_file(path, file->path)) {
            return file.get();
        }
    }
    return nullptr;
}

void RunFiles::add_report(const std::string &path) {
    std::error_code absent;
    const fs::file_status before = fs::status(path, absent);
    if (stream_named(path) != nullptr || fs::is_other(before)) {
        return;
    }
    if (find(path) == nullptr && !std::ofstream(path, std::ios::app)) {
        fail_to_write(path);
    }
    add(path, Use::report, "another report");
    if (File *file = find(path)) {
        file->is_placeholder = !fs::exists(before);
    }
}

void RunFiles::write_report(const std::string &path,
                            const std::function<void(std::ostream &)> &contents) {
    std::ofstream opened;
    std::ostream *out = stream_named(path);
    if (out == nullptr) {
        if (File *file = find(path)) {
            if (file->use != Use::report) {
                refuse(path, file->role);
            }
            file->is_placeholder = false;
        }
        opened.open(path);
        out = &opened;
    }
    contents(*out);
    if (!out->flush()) {
        fail_to_write(path);
    }
}

void RunFiles::check_script(const std::string &path, const std::string &log) {
    if (is_same_file(path, log)) {
        throw FileError("It is now this run's log; look for the script under the suffix .old",
                        exit_usage);
    }
    if (File *file = find(path); file != nullptr && file->use != Use::input) {
        file->use = Use::input;
        file->role = "a script";
        throw FileError("It is also an output of this run", exit_usage);
    }
}

bool RunFiles::has_displaced(const std::string &log) {
    const std::string suffix = '.' + std::to_string(getpid());
    return log.ends_with(suffix) && find(log.substr(0, log.size() - suffix.size())) != nullptr;
}

} // namespace tactus::lox
