// Replaying logs from C++. <tactus/replay.h> describes the events.
#pragma once

#include <tactus/replay.h>

#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tactus {

// No log could be read. The message names the file and what it holds instead.
class TACTUS_EXPORT ReplayError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Subscribe to hooks(), then read. Subscribers must be destroyed before the replay.
class Replay {
public:
    Replay() : replay_(tactus_replay_create(), tactus_replay_destroy) {
        if (!replay_) {
            throw std::bad_alloc();
        }
    }

    [[nodiscard]] J9HookInterface **hooks() const { return tactus_replay_hooks(replay_.get()); }

    void read(const std::vector<std::string> &paths) {
        std::vector<const char *> names;
        names.reserve(paths.size());
        for (const std::string &path : paths) {
            names.push_back(path.c_str());
        }
        call(tactus_replay_files, names.data(), names.size());
    }

    void read_file(const std::string &path) { read({path}); }

    void read_bytes(std::string_view bytes, const std::string &name = "log") {
        call(tactus_replay_bytes, name.c_str(), bytes.data(), bytes.size());
    }

    void follow(const std::string &path) { call(tactus_replay_follow, path.c_str()); }

    void stop() noexcept { tactus_replay_stop(replay_.get()); }

private:
    template <class Function, class... Arguments>
    void call(Function function, Arguments... arguments) {
        tactus_error error{};
        if (!function(replay_.get(), arguments..., &error)) {
            throw ReplayError(error.message);
        }
    }

    std::unique_ptr<tactus_replay, void (*)(tactus_replay *)> replay_;
};

} // namespace tactus
