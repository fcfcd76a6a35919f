#include "samples/lox/source_file.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>

namespace tactus::lox {
namespace {

constexpr std::size_t max_source_bytes = 64UZ << 20;

std::string read_bytes(const std::string &path) {
    const auto close = [](std::FILE *file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
    std::string bytes;
    char buffer[1 << 14];
    while (const std::size_t count = file ? std::fread(buffer, 1, sizeof buffer, file.get()) : 0) {
        if (bytes.append(buffer, count).size() > max_source_bytes) {
            throw std::runtime_error("A script may have at most 64 MiB");
        }
    }
    if (!file || std::ferror(file.get()) != 0) {
        throw std::runtime_error(std::strerror(errno));
    }
    return bytes;
}

} // namespace

std::string read_source(const std::string &path) {
    const std::string bytes = read_bytes(path);
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        throw std::runtime_error("It is UTF-16; save it as UTF-8");
    }
    // Where lines end in LF, the language takes a lone CR for a blank.
    const char lone_cr = bytes.contains('\n') ? '\r' : '\n';
    std::string text;
    text.reserve(bytes.size());
    for (std::size_t i = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0; i < bytes.size(); ++i) {
        if (bytes[i] != '\r') {
            text += bytes[i];
        } else if (bytes[i + 1] != '\n') {
            text += lone_cr;
        }
    }
    return text;
}

std::string real_path(const std::string &path) {
    std::error_code absent;
    const std::string resolved = std::filesystem::canonical(path, absent);
    return absent ? path : resolved;
}

} // namespace tactus::lox
