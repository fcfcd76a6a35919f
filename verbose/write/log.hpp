// A log as the API sees it: its subscriptions, what it knows of its heap, and its writer.
#pragma once

#include "verbose/format/records.hpp"
#include "verbose/write/writer.hpp"

#include <tactus/verbose.h>

#include <new>
#include <type_traits>
#include <vector>

struct tactus_log {
public:
    tactus_log() = default;
    tactus_log(const tactus_log &) = delete;
    tactus_log &operator=(const tactus_log &) = delete;
    ~tactus_log();

    bool attach(J9HookInterface **hooks, const MM_InitializedEvent *initialized);
    void detach();
    [[nodiscard]] J9HookInterface **hooks() const { return hooks_; }

    void start(const tactus_log_config &config); // throws
    bool stop();
    bool flush();
    bool reopen();
    void describe(tactus_log_status &status);

    template <class Payload>
    void take(UDATA event, const Payload &payload);
    void take(UDATA event, const MM_InitializedEvent &payload);

    void before_fork() { heap_mutex_.lock(); }
    void after_fork_in_parent() { heap_mutex_.unlock(); }
    void after_fork_in_child();

private:
    using Writer = tactus::verbose::Writer;

    bool stop_while_locked();
    void forget_subscriptions();
    void abandon_hung_writer();
    void abandon_writer();

    // Made by the first start. A callback may be using it at any time, so it is freed only with
    // the log, and one that hangs or belongs to the parent process never is.
    std::atomic<Writer *> writer_ = nullptr;

    std::mutex control_mutex_; // taken by attach, detach, start, stop and reopen
    std::vector<tactus_subscription *> subscriptions_;
    std::atomic<J9HookInterface **> hooks_ = nullptr;
    std::atomic<uint64_t> lost_by_earlier_writers_ = 0;

    std::mutex heap_mutex_; // never held for long: a pause takes it
    tactus::verbose::HeapDescription heap_;
};

namespace tactus::verbose {

// The one text that a payload points to and the log uses, as a pointer to member, or null.
template <class Payload>
inline constexpr std::nullptr_t text_of = nullptr;
template <>
inline constexpr auto text_of<MM_OutOfMemoryEvent> = &MM_OutOfMemoryEvent::memorySpaceString;
template <>
inline constexpr auto text_of<MM_NonMonotonicTimeEvent> = &MM_NonMonotonicTimeEvent::timerDesc;
template <>
inline constexpr auto text_of<tactus_slow_stop_event> = &tactus_slow_stop_event::threadName;
template <>
inline constexpr auto text_of<tactus_heartbeat_summary_event> =
    &tactus_heartbeat_summary_event::quantumType;

// Posts a copy of the payload, followed by a copy of what it points to.
template <class Payload>
void post_copy(Writer &writer, UDATA event, const Payload &payload) {
    if constexpr (std::is_member_pointer_v<decltype(text_of<Payload>)>) {
        const std::string_view text = format::logged_text(payload.*text_of<Payload>);
        writer.post(event, sizeof payload + text.size() + 1, [&](void *room) {
            auto *copy = new (room) Payload(payload);
            auto *bytes = reinterpret_cast<char *>(copy + 1);
            bytes[text.copy(bytes, text.size())] = '\0';
            copy->*text_of<Payload> = bytes;
        });
    } else if constexpr (requires { payload.commonData; }) {
        writer.post(event, sizeof payload + sizeof(MM_CommonGCData), [&](void *room) {
            auto *copy = new (room) Payload(payload);
            if (payload.commonData != nullptr) {
                copy->commonData = new (copy + 1) MM_CommonGCData(*payload.commonData);
            }
        });
    } else {
        writer.post(event, sizeof payload, [&](void *room) { new (room) Payload(payload); });
    }
}

} // namespace tactus::verbose

template <class Payload>
void tactus_log::take(UDATA event, const Payload &payload) {
    if constexpr (std::is_same_v<Payload, tactus_settings_event>) {
        const std::lock_guard lock(heap_mutex_);
        heap_.settings = payload;
    }
    Writer *writer = writer_.load(std::memory_order_acquire);
    if (writer == nullptr) {
        return;
    }
    if constexpr (std::is_same_v<Payload, MM_MetronomeIncrementStartEvent> ||
                  std::is_same_v<Payload, MM_MetronomeSynchronousGCStartEvent>) {
        writer->pause_began();
    }
    tactus::verbose::post_copy(*writer, event, payload);
    if constexpr (std::is_same_v<Payload, tactus_mutators_resumed_event>) {
        writer->pause_ended();
    } else if constexpr (std::is_same_v<Payload, MM_OutOfMemoryEvent>) {
        writer->flush(); // the program may be about to die
    }
}
