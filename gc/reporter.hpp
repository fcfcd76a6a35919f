// The heap's hook interface, and how the collector raises events on it.
#pragma once

#include <tactus/heap.h>

#include <cstdio>
#include <cstdlib>
#include <new>

namespace tactus::gc {

template <typename Payload>
inline constexpr UDATA event_number = J9HOOK_REGISTRATION_EVENT;

#define TACTUS_EVENT_NUMBER(constant, payload, Name, name)                                         \
    template <>                                                                                    \
    inline constexpr UDATA event_number<payload> = constant;
TACTUS_EVENTS(TACTUS_EVENT_NUMBER)
#undef TACTUS_EVENT_NUMBER

class Reporter {
public:
    explicit Reporter(const tactus_config &config)
        : hooks_(tactus_hook_create(TACTUS_EVENT_COUNT)), on_misuse_(config.on_misuse),
          misuse_data_(config.misuse_data) {
        if (hooks_ == nullptr) {
            throw std::bad_alloc();
        }
    }
    Reporter(const Reporter &) = delete;
    Reporter &operator=(const Reporter &) = delete;
    ~Reporter() { (*hooks_)->J9HookShutdownInterface(hooks_); }

    [[nodiscard]] J9HookInterface **hooks() const { return hooks_; }

    // `fill` sets the fields after the head, and runs only if someone is listening.
    template <typename Payload, typename Fill>
    void raise(tactus_mutator *thread, uint64_t timestamp, Fill fill) const {
        constexpr UDATA number = event_number<Payload>;
        if (tactus_hook_is_hooked(hooks_, number)) {
            Payload payload{};
            if constexpr (requires { payload.omrVMThread; }) {
                payload.omrVMThread = thread;
            } else {
                payload.currentThread = thread;
            }
            payload.timestamp = timestamp;
            payload.eventid = number;
            fill(payload);
            (*hooks_)->J9HookDispatch(hooks_, number, &payload);
        }
    }

    template <typename Payload>
    void raise(tactus_mutator *thread, uint64_t timestamp) const {
        raise<Payload>(thread, timestamp, [](Payload &) {});
    }

    [[gnu::cold]] void misuse(const char *message) const {
        if (on_misuse_ == nullptr) {
            std::fprintf(stderr, "tactus: %s\n", message);
            std::abort();
        }
        on_misuse_(message, misuse_data_);
    }

private:
    J9HookInterface **hooks_;
    void (*on_misuse_)(const char *message, void *data);
    void *misuse_data_;
};

} // namespace tactus::gc
