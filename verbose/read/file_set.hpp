// Replays files in the order of their runs, and each run's files in the order of their ids.
#pragma once

#include "verbose/read/session.hpp"

namespace tactus::read {

// No file held a log. The message names the first file and the reason.
class NoLog : public std::runtime_error {
public:
    NoLog(std::string_view file, const std::string &why, std::size_t other_files = 0);
};

// The name of a path in events.
inline const char *display_name(const char *path) {
    return std::string_view(path) == "-" ? "(standard input)" : path;
}

// The paths must outlive the events. Throws NoLog.
void replay_files(Session &session, std::span<const char *const> paths);

// Replays a file and what is added to it or follows it, until the session stops. Throws NoLog.
// `keep` makes a name last.
void follow_file(Session &session, const char *path,
                 const std::function<const char *(const std::string &)> &keep);

} // namespace tactus::read
