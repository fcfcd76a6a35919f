// Captures events, from a live heap or a replay, for a test to examine:
//
//   tactus::Recorder recorder(replay.hooks());
//   replay.read_file("gc.xml");
//   BOOST_TEST(recorder.count<MM_OutOfMemoryEvent>() == 0);
#pragma once

#include <tactus/hook.hpp>

#include <algorithm>
#include <cstring>
#include <forward_list>
#include <mutex>
#include <string>
#include <vector>

namespace tactus {

// An event's short name, such as "cycle_start".
constexpr const char *event_name(UDATA event) {
#define TACTUS_EVENT_NAME(constant, payload, Name, name) #name,
    constexpr const char *names[] = {"registration", TACTUS_EVENTS(TACTUS_EVENT_NAME)};
#undef TACTUS_EVENT_NAME
    return event < TACTUS_EVENT_COUNT ? names[event] : "unknown";
}

// Events may arrive on any thread. The strings and heap data of a recorded payload are copies,
// which last as long as the recorder.
class Recorder {
public:
    // Records the events with the given numbers, or all.
    explicit Recorder(J9HookInterface **hooks, const std::vector<UDATA> &only = {}) {
        const auto wanted = [&](UDATA event) {
            return only.empty() || std::find(only.begin(), only.end(), event) != only.end();
        };
#define TACTUS_RECORD_EVENT(constant, payload, Name, name)                                         \
    if (wanted(constant)) {                                                                        \
        listen(hooks, constant, record<payload>);                                                  \
    }
        TACTUS_EVENTS(TACTUS_RECORD_EVENT)
#undef TACTUS_RECORD_EVENT
    }

    // The payloads of one kind, oldest first.
    template <class Payload>
    [[nodiscard]] std::vector<Payload> all() const {
        const std::lock_guard lock(mutex_);
        std::vector<Payload> payloads;
        for (const Event &event : events_) {
            if (event.number == event_number<Payload>) {
                std::memcpy(&payloads.emplace_back(), event.payload.data(), sizeof(Payload));
            }
        }
        return payloads;
    }

    template <class Payload>
    [[nodiscard]] std::size_t count() const {
        return all<Payload>().size();
    }

    // The name of each event, oldest first, for checking their order.
    [[nodiscard]] std::vector<std::string> names() const {
        const std::lock_guard lock(mutex_);
        std::vector<std::string> result;
        result.reserve(events_.size());
        for (const Event &event : events_) {
            result.emplace_back(event_name(event.number));
        }
        return result;
    }

    // Forgets the events so far. Payloads already taken stay valid.
    void clear() {
        const std::lock_guard lock(mutex_);
        events_.clear();
    }

private:
    struct Event {
        UDATA number;
        std::string payload;
    };

    void listen(J9HookInterface **hooks, UDATA event, J9HookFunction listener) {
        tactus_subscription *handle = nullptr;
        if (tactus_hook_subscribe(hooks, event, listener, OMR_GET_CALLSITE(), this,
                                  J9HOOK_AGENTID_DEFAULT, nullptr, &handle) != 0) {
            throw std::invalid_argument(std::string("cannot record ") + event_name(event));
        }
        Subscription subscription(handle);
        subscriptions_.push_back(std::move(subscription));
    }

    // A test that runs out of memory here ends, rather than pass on events that were dropped.
    template <class Payload>
    static void record(J9HookInterface **, UDATA event, void *data, void *self) noexcept {
        auto &recorder = *static_cast<Recorder *>(self);
        Payload payload = *static_cast<const Payload *>(data);
        const std::lock_guard lock(recorder.mutex_);
        recorder.keep_all_that_is_pointed_to(payload);
        recorder.events_.push_back({event, {reinterpret_cast<char *>(&payload), sizeof payload}});
    }

    template <class Payload>
    void keep_all_that_is_pointed_to(Payload &payload) {
        // clang-format off
#define TACTUS_KEEP(field) if constexpr (requires { keep(payload.field); }) { keep(payload.field); }
        TACTUS_KEEP(commonData) TACTUS_KEEP(gcPolicy) TACTUS_KEEP(architecture) TACTUS_KEEP(os)
        TACTUS_KEEP(osVersion) TACTUS_KEEP(heapPageType) TACTUS_KEEP(heapRequestedPageType)
        TACTUS_KEEP(version) TACTUS_KEEP(memorySpaceString) TACTUS_KEEP(timerDesc)
        TACTUS_KEEP(threadName) TACTUS_KEEP(typeName) TACTUS_KEEP(file) TACTUS_KEEP(message)
        TACTUS_KEEP(quantumType) TACTUS_KEEP(kind) TACTUS_KEEP(reason) TACTUS_KEEP(lastThread)
#undef TACTUS_KEEP
        if constexpr (requires { payload.vmargs; }) {
            // clang-format on
            auto &list = lists_.emplace_front(payload.vmargs, payload.vmargs + payload.vmargCount);
            for (const char *&argument : list) {
                keep(argument);
            }
            payload.vmargs = list.data();
        }
    }

    void keep(const char *&text) {
        text = text != nullptr ? texts_.emplace_front(text).c_str() : nullptr;
    }
    void keep(MM_CommonGCData *&data) {
        data = data != nullptr ? &common_data_.emplace_front(*data) : nullptr;
    }

    mutable std::mutex mutex_;
    std::vector<Event> events_;
    std::forward_list<std::string> texts_;
    std::forward_list<std::vector<const char *>> lists_;
    std::forward_list<MM_CommonGCData> common_data_;
    std::vector<Subscription> subscriptions_; // last, so that they end first
};

} // namespace tactus
