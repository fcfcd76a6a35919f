#include "verbose/read/source.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace tactus::read {
namespace {

[[noreturn]] void fail(const std::string &action) {
    throw SourceError("cannot be " + action + ": " + std::generic_category().message(errno));
}

} // namespace

// Without O_NONBLOCK, opening a FIFO would wait for its writer where no stop could end the wait.
FileSource::FileSource(const std::string &path, std::function<bool()> keep_waiting)
    : descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      keep_waiting_(std::move(keep_waiting)) {
    if (descriptor_ < 0) {
        fail("opened");
    }
}

FileSource::~FileSource() { close(descriptor_); }

std::size_t FileSource::read(std::span<char> into) {
    do {
        pollfd readable{descriptor_, POLLIN, 0};
        const int ready = poll(&readable, 1, poll_interval_ms);
        const ssize_t size = ready > 0 ? ::read(descriptor_, into.data(), into.size()) : -1;
        if (size >= 0) {
            bytes_read_ += static_cast<std::size_t>(size);
            return static_cast<std::size_t>(size);
        }
        if (ready != 0 && errno != EINTR && errno != EAGAIN) {
            fail("read");
        }
    } while (keep_waiting_());
    return 0;
}

struct stat FileSource::status() const {
    struct stat result{};
    if (fstat(descriptor_, &result) != 0) {
        fail("read");
    }
    return result;
}

} // namespace tactus::read
