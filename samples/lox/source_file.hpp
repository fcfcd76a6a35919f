// Reading scripts as people save them.
#pragma once

#include <string>

namespace tactus::lox {

// The text of a UTF-8 file, with LF for every line end and no byte order mark. Throws a
// std::runtime_error that gives the cause.
std::string read_source(const std::string &path);

// The absolute path without links, or `path` itself if there is no such file.
std::string real_path(const std::string &path);

} // namespace tactus::lox
