#include "cli/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace tactus::cli {
namespace {

std::atomic<const char *> draft_to_remove = nullptr;

void remove_draft_and_die(int signal_number) {
    if (const char *draft = draft_to_remove) {
        unlink(draft);
    }
    std::signal(signal_number, SIG_DFL);
    std::raise(signal_number);
}

bool describe(const std::string &path, int standard_stream, struct stat &status) {
    return (path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status)) == 0;
}

mode_t mode_of_a_new_file() {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

} // namespace

OutputFile::OutputFile(std::string path, const std::vector<std::string> &inputs)
    : path_(std::move(path)), target_(path_) {
    struct stat output{};
    const bool exists = describe(path_, STDOUT_FILENO, output);
    for (const std::string &name : inputs) {
        struct stat input{};
        if (exists && S_ISREG(output.st_mode) && describe(name, STDIN_FILENO, input) &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
            throw std::runtime_error("the output would overwrite the input " + name);
        }
    }
    if (path_ == "-" || path_ == "/dev/stdout") {
        return;
    }
    char resolved[PATH_MAX];
    if (!exists) {
        open_draft(mode_of_a_new_file());
    } else if (!S_ISREG(output.st_mode)) {
        file_ = std::fopen(path_.c_str(), "w"); // a pipe or a device
    } else if (access(path_.c_str(), W_OK) == 0 && realpath(path_.c_str(), resolved) != nullptr) {
        target_ = resolved;
        replaces_ = true;
        open_draft(output.st_mode & 0777);
    }
    if (file_ == nullptr || file_ == stdout) {
        fail();
    }
}

void OutputFile::open_draft(unsigned mode) {
    draft_ = target_.substr(0, target_.rfind('/') + 1) + ".tactus-XXXXXX";
    const int descriptor = mkstemp(draft_.data());
    if (descriptor < 0) {
        fail();
    }
    draft_to_remove = draft_.c_str();
    for (const int signal_number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ}) {
        if (std::signal(signal_number, remove_draft_and_die) == SIG_IGN) {
            std::signal(signal_number, SIG_IGN);
        }
    }
    fchmod(descriptor, mode); // some file systems have no modes
    file_ = fdopen(descriptor, "w");
}

OutputFile::~OutputFile() {
    if (file_ != nullptr && file_ != stdout) {
        std::fclose(file_);
    }
    if (const char *draft = draft_.empty() ? nullptr : draft_to_remove.exchange(nullptr)) {
        unlink(draft);
    }
}

bool OutputFile::is_terminal() const { return isatty(fileno(file_)) != 0; }

bool OutputFile::write(std::string_view text) {
    if (write_error_ == 0 && std::fwrite(text.data(), 1, text.size(), file_) != text.size()) {
        write_error_ = errno;
        if (write_error_ == EPIPE) {
            kill(getpid(), SIGPIPE); // the log writer's thread blocks its own
        }
    }
    if (replaces_) {
        send_to_disk(text.size());
    }
    return write_error_ == 0;
}

// A rename over another file makes ext4 send the whole draft to the disk there and then. Sending
// it on the way overlaps that with the work, and frees its pages for the text to come.
void OutputFile::send_to_disk(std::size_t bytes) {
    constexpr std::size_t batch_bytes = 16 << 20;
    unsent_bytes_ += bytes;
    if (unsent_bytes_ >= batch_bytes) {
        unsent_bytes_ = 0;
        posix_fadvise(fileno(file_), 0, 0, POSIX_FADV_DONTNEED);
    }
}

void OutputFile::commit() {
    errno = write_error_;
    if (write_error_ != 0 || std::fflush(file_) != 0 || std::ferror(file_) != 0) {
        fail();
    }
    if (file_ != stdout && std::fclose(std::exchange(file_, nullptr)) != 0) {
        fail();
    }
    if (!draft_.empty()) {
        if (std::rename(draft_.c_str(), target_.c_str()) != 0) {
            fail();
        }
        draft_to_remove = nullptr;
    }
}

void OutputFile::fail() const {
    throw std::system_error(errno != 0 ? errno : EIO, std::generic_category(),
                            "cannot write " + (path_ == "-" ? "to standard output" : path_));
}

} // namespace tactus::cli
