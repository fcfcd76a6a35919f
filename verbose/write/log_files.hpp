// Chooses and opens a log's files without destroying anyone else's.
//
// A log holds flock on its file. That is how heaps and processes see each other, and it ends with
// the process however that dies. A host guards a file of its own by holding a shared lock on it.
#pragma once

#include "verbose/write/file_name.hpp"

#include <optional>
#include <utility>

namespace tactus::verbose {

class File {
public:
    enum class Kind {
        stream,  // the process's own; not ours to close
        special, // a pipe, a device or someone else's descriptor; only ever added to
        claimed  // a regular file that is ours alone
    };

    File(int descriptor, Kind kind, std::string path)
        : descriptor_(descriptor), kind_(kind), path_(std::move(path)) {}
    File(File &&other) noexcept
        : descriptor_(std::exchange(other.descriptor_, -1)), kind_(other.kind_),
          path_(std::move(other.path_)) {}
    File &operator=(File &&) = delete;
    ~File();

    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] const std::string &path() const { return path_; }

private:
    int descriptor_;
    Kind kind_;
    std::string path_;
};

class LogFiles {
public:
    // A count of 0 means no rotation.
    LogFiles(std::string_view pattern, unsigned count);

    // Opens the next file, or throws system_error and will try the same one again.
    File open_next();

    // Whether opening would wait for a reader.
    [[nodiscard]] bool is_named_pipe() const;

private:
    [[nodiscard]] std::string path(unsigned number) const;
    [[nodiscard]] std::optional<unsigned> first_number() const;

    FileName name_;
    unsigned count_;
    unsigned last_number_ = 0;
    unsigned collisions_ = 0; // with other writers; each changes the suffix
};

} // namespace tactus::verbose
