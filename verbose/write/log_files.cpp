#include "verbose/write/log_files.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <system_error>

namespace tactus::verbose {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_open(const std::string &path, int error = errno) {
    throw std::system_error(error, std::generic_category(), "cannot open " + path);
}

File open_file(std::string path, File::Kind kind) {
    // Appending lets logrotate truncate the file under us.
    constexpr int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY;
    int descriptor = open(path.c_str(), flags, 0666);
    if (descriptor < 0 && errno == ENOENT) {
        std::error_code error;
        fs::create_directories(fs::path(path).parent_path(), error);
        if (error) {
            fail_to_open(path, error.value());
        }
        descriptor = open(path.c_str(), flags, 0666);
    }
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) { // the host closed it, yet may print to it
        const File low(descriptor, File::Kind::special, "");
        descriptor = fcntl(low.descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    }
    if (descriptor < 0) {
        fail_to_open(path);
    }
    return {descriptor, kind, std::move(path)};
}

// Looks without disturbing anything, even if the path is a pipe.
File peek(const std::string &path) {
    std::string name = path;
    const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    return {descriptor, File::Kind::special, std::move(name)};
}

// Where the file system has no locks, nobody can be seen to hold one.
bool lock(const File &file, int mode) {
    return flock(file.descriptor(), mode | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

// Finds writers that take no lock, such as OpenJ9: a read lease is refused while any has the file
// open. Network file systems refuse it for reasons of their own.
bool is_being_written(const std::string &path) {
    const File file = peek(path);
    struct stat status{};
    struct statfs system{};
    if (fstat(file.descriptor(), &status) != 0 || status.st_size == 0 ||
        fstatfs(file.descriptor(), &system) != 0) {
        return false;
    }
    const auto type = static_cast<uint32_t>(system.f_type);
    if (type == NFS_SUPER_MAGIC || type == 0xFF534D42 || type == 0xFE534D42) { // CIFS, SMB2
        return false;
    }
    // Should a writer come in the moment that we hold the lease, the default, SIGIO, would kill us.
    return fcntl(file.descriptor(), F_SETSIG, SIGURG) == 0 &&
           fcntl(file.descriptor(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

bool is_special(const std::string &path) {
    struct stat status{};
    return path.starts_with("/dev/fd/") || path.starts_with("/proc/") ||
           (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

// Renames a file to FILE.old, and any earlier FILE.old to FILE.old.N.
bool keep_as_old(const std::string &path) {
    std::error_code error;
    const std::string file = fs::canonical(path, error); // a symbolic link stays where it is
    const std::string old = file + ".old";
    const auto exists = [](const std::string &name) {
        struct stat status{};
        return lstat(name.c_str(), &status) == 0;
    };
    if (error) {
        return false;
    }
    if (exists(old)) {
        unsigned number = 1;
        while (exists(old + '.' + std::to_string(number))) {
            ++number;
        }
        if (rename(old.c_str(), (old + '.' + std::to_string(number)).c_str()) != 0) {
            return false;
        }
    }
    return rename(file.c_str(), old.c_str()) == 0;
}

// Returns nothing if another writer has the file.
std::optional<File> claim(const std::string &path, bool rotating) {
    if (is_special(path)) {
        return open_file(path, File::Kind::special);
    }
    if (!rotating && is_being_written(path)) {
        return std::nullopt;
    }
    for (;;) {
        File file = open_file(path, File::Kind::claimed);
        struct stat opened{};
        struct stat named{};
        if (!lock(file, LOCK_EX)) {
            return std::nullopt;
        }
        if (fstat(file.descriptor(), &opened) != 0) {
            fail_to_open(path);
        }
        if (stat(path.c_str(), &named) != 0 || named.st_ino != opened.st_ino) {
            return std::nullopt; // another log renamed it before we had the lock
        }
        if (rotating && ftruncate(file.descriptor(), 0) != 0) {
            fail_to_open(path);
        }
        // An earlier run that cannot be moved aside is kept by writing after it.
        if (rotating || opened.st_size == 0 || !keep_as_old(path)) {
            return file;
        }
    }
}

} // namespace

File::~File() {
    if (descriptor_ >= 0 && kind_ != Kind::stream) {
        if (kind_ == Kind::claimed) {
            flock(descriptor_, LOCK_UN); // or a forked child would keep the lock
        }
        close(descriptor_);
    }
}

LogFiles::LogFiles(std::string_view pattern, unsigned count)
    : name_(pattern, count != 0, std::time(nullptr)), count_(count) {}

std::string LogFiles::path(unsigned number) const {
    std::string path = name_.numbered(number);
    if (collisions_ > 0) {
        path += '.' + std::to_string(getpid());
    }
    if (collisions_ > 1) {
        path += '-' + std::to_string(collisions_);
    }
    return path;
}

bool LogFiles::is_named_pipe() const {
    std::error_code ignored;
    return fs::is_fifo(path(count_ == 0 ? 0 : 1), ignored);
}

// The first unused number, else the oldest file's. Nothing if another log is rotating through them.
std::optional<unsigned> LogFiles::first_number() const {
    unsigned oldest = 1;
    auto oldest_time = fs::file_time_type::max();
    for (unsigned index = 0; index < count_; ++index) {
        const std::string name = path(index + 1);
        std::error_code absent;
        const auto time = fs::last_write_time(name, absent);
        if (absent) {
            return index + 1;
        }
        if (!lock(peek(name), LOCK_SH)) {
            return std::nullopt;
        }
        if (time < oldest_time) {
            oldest = index + 1;
            oldest_time = time;
        }
    }
    return oldest;
}

File LogFiles::open_next() {
    constexpr unsigned most_collisions = 10'000;
    const bool rotating = count_ != 0;
    for (; collisions_ < most_collisions; ++collisions_) {
        std::optional<unsigned> number = 0;
        if (rotating) {
            number = last_number_ == 0 ? first_number() : last_number_ % count_ + 1;
        }
        if (auto file = number ? claim(path(*number), rotating) : std::nullopt) {
            last_number_ = *number;
            return std::move(*file);
        }
        last_number_ = 0;
    }
    collisions_ = 0;
    fail_to_open(path(0), EBUSY);
}

} // namespace tactus::verbose
