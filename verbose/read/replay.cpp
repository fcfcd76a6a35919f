// The C interface.
#include <tactus/replay.h>

#include "verbose/read/file_set.hpp"

#include <cstdio>
#include <set>

using tactus::read::Session;

struct tactus_replay {
    tactus::Hooks hooks;
    tactus::read::Emitter emitter{hooks};
    std::atomic<bool> stop = false;
    std::set<std::string> names; // events point into these

    const char *keep(const std::string &name) { return names.insert(name).first->c_str(); }
};

namespace {

template <class Read>
bool in_session(tactus_replay *replay, tactus_error *error, Read read) {
    Session session(replay->emitter, replay->stop);
    bool succeeded = true;
    try {
        read(session);
        session.finish();
    } catch (const std::exception &failure) {
        succeeded = false;
        if (error != nullptr) {
            const bool no_memory = dynamic_cast<const std::bad_alloc *>(&failure) != nullptr;
            std::snprintf(error->message, sizeof error->message, "%s",
                          no_memory ? "memory ran out while reading the log" : failure.what());
        }
    }
    replay->stop = false;
    return succeeded;
}

} // namespace

tactus_replay *tactus_replay_create(void) {
    try {
        return new tactus_replay;
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

void tactus_replay_destroy(tactus_replay *replay) { delete replay; }

J9HookInterface **tactus_replay_hooks(tactus_replay *replay) { return replay->hooks; }

bool tactus_replay_files(tactus_replay *replay, const char *const *paths, size_t count,
                         tactus_error *error) {
    return in_session(replay, error, [&](Session &session) {
        std::vector<const char *> kept;
        kept.reserve(count);
        for (const char *path : std::span(paths, count)) {
            kept.push_back(replay->keep(path));
        }
        replay_files(session, kept);
    });
}

bool tactus_replay_bytes(tactus_replay *replay, const char *name, const void *bytes, size_t size,
                         tactus_error *error) {
    using namespace tactus::read;
    return in_session(replay, error, [&](Session &session) {
        const std::string_view stored(static_cast<const char *>(bytes), size);
        try {
            LogFile file(replay->keep(name), std::make_unique<MemorySource>(stored), Pace::bulk);
            session.expect_bytes(size);
            session.read(file);
        } catch (const SourceError &refusal) {
            throw NoLog(name, refusal.what());
        }
    });
}

bool tactus_replay_follow(tactus_replay *replay, const char *path, tactus_error *error) {
    return in_session(replay, error, [&](Session &session) {
        follow_file(session, path, [&](const std::string &name) { return replay->keep(name); });
    });
}

void tactus_replay_stop(tactus_replay *replay) { replay->stop = true; }
