// Typed subscriptions to a hook interface:
//
//   auto pauses = tactus::subscribe<MM_MetronomeIncrementEndEvent>(hook, [&](const auto &event) {
//       last_pause = event.timestamp;
//   });
#pragma once

#include <tactus/events.h>
#include <tactus/hook.h>

#include <concepts>
#include <cstdio>
#include <exception>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace tactus {

// The number of the event that carries this payload. Give a payload of your own a
// `static constexpr UDATA event_number`, or specialise this for it.
template <class Payload>
inline constexpr UDATA event_number = Payload::event_number;

template <>
inline constexpr UDATA event_number<J9HookRegistrationEvent> = J9HOOK_REGISTRATION_EVENT;

#define TACTUS_EVENT_NUMBER(constant, payload, Name, name)                                         \
    template <>                                                                                    \
    inline constexpr UDATA event_number<payload> = constant;
TACTUS_EVENTS(TACTUS_EVENT_NUMBER)
#undef TACTUS_EVENT_NUMBER

// Keeps a callback subscribed. Once it is reset or destroyed, the callback is running on no other
// thread and will not be called again. It may end on any thread, inside its own callback, or after
// the interface has gone. Do not end it while holding a lock that the callback takes.
class [[nodiscard]] Subscription {
public:
    Subscription() = default;
    explicit Subscription(tactus_subscription *handle) : handle_(handle) {}

    void reset() { handle_.reset(); }
    explicit operator bool() const { return handle_ != nullptr; }

private:
    struct Unsubscribe {
        void operator()(tactus_subscription *handle) const { tactus_hook_unsubscribe(handle); }
    };
    std::unique_ptr<tactus_subscription, Unsubscribe> handle_;
};

struct SubscribeOptions {
    UDATA agent = J9HOOK_AGENTID_DEFAULT;
};

namespace detail {

// Where subscribe() was called, for tactus_hook_timings.
struct Caller {
    explicit Caller(const char *file = __builtin_FILE(), int line = __builtin_LINE())
        : place(std::string(file) + ':' + std::to_string(line)) {}
    std::string place;
};

template <class Callback>
struct Listener {
    Callback callback;
    Caller caller;
};

inline void report_escaped_exception(UDATA event, const char *what) {
    std::fprintf(stderr, "tactus: a listener of event %zu threw: %s\n", std::size_t{event}, what);
}

template <class Payload, class Callback>
void call_listener(J9HookInterface **, UDATA event, void *payload, void *listener) {
    try {
        static_cast<Listener<Callback> *>(listener)->callback(*static_cast<Payload *>(payload));
    } catch (const std::exception &error) {
        report_escaped_exception(event, error.what());
    } catch (...) {
        if (!std::current_exception()) {
            throw; // not C++'s: the thread is being cancelled
        }
        report_escaped_exception(event, "not a std::exception");
    }
}

} // namespace detail

// Calls `callback(Payload &)` for each such event. An exception that leaves the callback is
// reported on stderr and goes no further. Throws if the event is disabled or does not exist.
template <class Payload, std::invocable<Payload &> Callback>
Subscription subscribe(J9HookInterface **hook, UDATA event, Callback callback,
                       SubscribeOptions options = {}, detail::Caller caller = detail::Caller()) {
    using Listener = detail::Listener<Callback>;
    auto owned = std::make_unique<Listener>(Listener{std::move(callback), std::move(caller)});
    tactus_subscription *handle = nullptr;
    const IDATA result = tactus_hook_subscribe(
        hook, event, detail::call_listener<Payload, Callback>, owned->caller.place.c_str(),
        owned.get(), options.agent, [](void *data) { delete static_cast<Listener *>(data); },
        &handle);
    if (result == J9HOOK_ERR_NOMEM) {
        throw std::bad_alloc();
    }
    if (result != 0) {
        throw std::invalid_argument(result == J9HOOK_ERR_DISABLED
                                        ? "cannot subscribe: the event is disabled"
                                        : "cannot subscribe: the interface has no such event");
    }
    [[maybe_unused]] const Listener *owned_by_handle = owned.release();
    return Subscription(handle);
}

template <class Payload, std::invocable<Payload &> Callback>
Subscription subscribe(J9HookInterface **hook, Callback callback, SubscribeOptions options = {},
                       detail::Caller caller = detail::Caller()) {
    return subscribe<Payload>(hook, event_number<Payload>, std::move(callback), options,
                              std::move(caller));
}

// Raises the event that carries this payload.
template <class Payload>
void dispatch(J9HookInterface **hook, Payload &&payload) {
    tactus_hook_dispatch(hook, event_number<std::remove_reference_t<Payload>>, &payload);
}

// Owns an interface for a program's own events, and converts to its handle.
class Hooks {
public:
    explicit Hooks(UDATA event_count = TACTUS_EVENT_COUNT)
        : hook_(tactus_hook_create(event_count)) {
        if (event_count == 0 || event_count > J9HOOK_EVENT_NUM_MASK + 1) {
            throw std::invalid_argument("a hook interface has 1 to 65536 events");
        }
        if (!hook_) {
            throw std::bad_alloc();
        }
    }

    [[nodiscard]] J9HookInterface **get() const { return hook_.get(); }
    operator J9HookInterface **() const { return get(); }

private:
    struct Shutdown {
        void operator()(J9HookInterface **hook) const { (*hook)->J9HookShutdownInterface(hook); }
    };
    std::unique_ptr<J9HookInterface *, Shutdown> hook_;
};

} // namespace tactus
