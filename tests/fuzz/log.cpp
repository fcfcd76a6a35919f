// Any bytes are refused, or replayed as well-ordered events; and wherever the reader happens to cut
// them into blocks, they give the same events.
#include <tactus/hook.hpp>
#include <tactus/replay.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

void require(bool holds, const char *what) {
    if (!holds) {
        std::fprintf(stderr, "broken: %s\n", what);
        std::abort();
    }
}

struct Watcher {
    bool in_run = false, foreign = false, in_pause = false;
    uint64_t now = 0;
    std::string story; // each event but those of position and progress, with its time

    void see(UDATA event, const void *payload) {
        if (event == TACTUS_HOOK_POSITION || event == TACTUS_HOOK_PROGRESS) {
            return;
        }
        note(event, payload);
        if (event == TACTUS_HOOK_PROBLEM) {
            return;
        }
        require(in_run != (event == TACTUS_HOOK_RUN_START), "events lie in runs");
        in_run = event != TACTUS_HOOK_RUN_END;
        if (event == TACTUS_HOOK_RUN_START) {
            const auto &start = *static_cast<const tactus_run_start_event *>(payload);
            foreign = start.source == TACTUS_SOURCE_OPENJ9;
            in_pause = false;
            now = start.timestamp;
        } else if (event == J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_START) {
            const auto &start = *static_cast<const MM_MetronomeIncrementStartEvent *>(payload);
            require(!foreign || (!in_pause && start.timestamp >= now), "pauses do not overlap");
            in_pause = true;
            now = start.timestamp;
        } else if (event == J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END) {
            const auto &end = *static_cast<const MM_MetronomeIncrementEndEvent *>(payload);
            require(!foreign || (in_pause && end.timestamp >= now), "a pause ends after it starts");
            in_pause = false;
            now = end.timestamp;
        }
    }

    void note(UDATA event, const void *payload) {
        uint64_t time = 0; // it has the same place in every payload
        std::memcpy(&time,
                    static_cast<const char *>(payload) + offsetof(MM_MarkStartEvent, timestamp),
                    sizeof time);
        story.append(std::to_string(event)).append(" ").append(std::to_string(time)) += ' ';
        if (event == TACTUS_HOOK_PROBLEM) {
            story += static_cast<const tactus_problem_event *>(payload)->message;
        } else if (event == J9HOOK_MM_OMR_INITIALIZED) {
            story += std::to_string(static_cast<const MM_InitializedEvent *>(payload)->wallClockNs);
        }
        story += '\n';
    }
};

Watcher replay_text(const std::string &text) {
    Watcher watcher;
    tactus_replay *replay = tactus_replay_create();
    J9HookInterface **hooks = tactus_replay_hooks(replay);
    const J9HookFunction listener = [](J9HookInterface **, UDATA event, void *payload, void *data) {
        static_cast<Watcher *>(data)->see(event, payload);
    };
    for (UDATA event = 1; event < TACTUS_EVENT_COUNT; ++event) {
        (*hooks)->J9HookRegister(hooks, event, listener, &watcher);
    }
    tactus_error error{};
    const bool read = tactus_replay_bytes(replay, "log", text.data(), text.size(), &error);
    require(read == (error.message[0] == '\0'), "a refusal has a message");
    require(!watcher.in_run, "every run ends");
    tactus_replay_destroy(replay);
    return watcher;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const std::string text(reinterpret_cast<const char *>(data), size);
    replay_text(text);

    constexpr size_t first_block = 32 << 10;
    const std::string padding(first_block - size / 2 % first_block, ' ');
    require(replay_text(padding + text).story == replay_text("    " + text).story,
            "the cut between blocks changes nothing");
    return 0;
}
