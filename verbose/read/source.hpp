// Where a log's bytes come from.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tactus::read {

// The message is a phrase that can follow the file's name.
class SourceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Source {
public:
    virtual ~Source() = default;

    // Gives at least one byte, or none at the end. Throws SourceError.
    virtual std::size_t read(std::span<char> into) = 0;

    // Counts the bytes as they are stored, before any decoding.
    [[nodiscard]] virtual std::uint64_t bytes_read() const = 0;
};

class MemorySource final : public Source {
public:
    explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

    std::size_t read(std::span<char> into) override {
        const std::size_t size = bytes_.copy(into.data(), into.size(), offset_);
        offset_ += size;
        return size;
    }
    [[nodiscard]] std::uint64_t bytes_read() const override { return offset_; }

private:
    std::string_view bytes_;
    std::size_t offset_ = 0;
};

inline constexpr int poll_interval_ms = 50;

// A file, a pipe or, for "-", standard input.
class FileSource final : public Source {
public:
    // `keep_waiting` is asked each time a pipe has been silent for the poll interval.
    FileSource(const std::string &path, std::function<bool()> keep_waiting);
    FileSource(const FileSource &) = delete;
    FileSource &operator=(const FileSource &) = delete;
    ~FileSource() override;

    std::size_t read(std::span<char> into) override;
    [[nodiscard]] std::uint64_t bytes_read() const override { return bytes_read_; }

    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] struct stat status() const;

private:
    int descriptor_;
    std::function<bool()> keep_waiting_;
    std::uint64_t bytes_read_ = 0;
};

} // namespace tactus::read
