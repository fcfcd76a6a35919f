#include "verbose/write/log.hpp"

#include "verbose/write/logged_events.hpp"

using namespace tactus;

namespace {

J9HookFunction callback_for(UDATA event) {
    switch (event) {
#define TACTUS_CALLBACK(constant, Payload, Name, name)                                             \
    case constant:                                                                                 \
        return verboseHandler##Name;
        TACTUS_GC_EVENTS(TACTUS_CALLBACK)
#undef TACTUS_CALLBACK
    default:
        return tactus_log_event;
    }
}

#define TACTUS_NUMBER(letter, constant, Payload, fields) constant,
constexpr UDATA logged_events[] = {TACTUS_LOGGED_EVENTS(TACTUS_NUMBER)};
#undef TACTUS_NUMBER

// Kept reachable, since they are not leaks.
std::atomic<verbose::Writer *> abandoned_writers = nullptr;

} // namespace

tactus_log::~tactus_log() {
    detach();
    stop();
    abandon_hung_writer();
    delete writer_.load();
}

bool tactus_log::attach(J9HookInterface **hooks, const MM_InitializedEvent *initialized) {
    const std::lock_guard lock(control_mutex_);
    forget_subscriptions();
    subscriptions_.reserve(std::size(logged_events));
    if (initialized != nullptr) {
        take(J9HOOK_MM_OMR_INITIALIZED, *initialized);
    }
    for (const UDATA event : logged_events) {
        tactus_subscription *subscription = nullptr;
        if (tactus_hook_subscribe(hooks, event, callback_for(event), OMR_GET_CALLSITE(), this,
                                  J9HOOK_AGENTID_DEFAULT, nullptr, &subscription) != 0) {
            forget_subscriptions();
            return false;
        }
        subscriptions_.push_back(subscription);
    }
    hooks_ = hooks;
    return true;
}

void tactus_log::detach() {
    const std::lock_guard lock(control_mutex_);
    forget_subscriptions();
}

void tactus_log::forget_subscriptions() {
    hooks_ = nullptr;
    for (; !subscriptions_.empty(); subscriptions_.pop_back()) {
        tactus_hook_unsubscribe(subscriptions_.back());
    }
}

// It travels and is kept as its record, which needs no pointers put right.
void tactus_log::take(UDATA event, const MM_InitializedEvent &payload) {
    try {
        format::RecordEncoder encoder;
        encoder.add(payload);
        const std::string_view record = encoder.body();
        {
            const std::lock_guard lock(heap_mutex_);
            heap_ = {std::string(record), std::nullopt};
        }
        if (Writer *writer = writer_) {
            writer->post(event, record.size() + 1, [&](void *room) {
                auto *bytes = static_cast<char *>(room);
                bytes[record.copy(bytes, record.size())] = '\0';
            });
            writer->write_head();
        }
    } catch (const std::bad_alloc &) {
        if (Writer *writer = writer_) {
            writer->count_lost_event();
        }
    }
}

void tactus_log::start(const tactus_log_config &config) {
    const std::lock_guard lock(control_mutex_);
    stop_while_locked();
    abandon_hung_writer();
    if (writer_ == nullptr) {
        writer_ = new Writer;
    }
    std::unique_lock heap_lock(heap_mutex_);
    const verbose::HeapDescription heap = heap_;
    heap_lock.unlock();
    writer_.load()->start(config, heap);
}

bool tactus_log::stop() {
    const std::lock_guard lock(control_mutex_);
    return stop_while_locked();
}

bool tactus_log::stop_while_locked() {
    Writer *writer = writer_;
    return writer == nullptr || writer->stop();
}

void tactus_log::abandon_hung_writer() {
    if (Writer *writer = writer_; writer != nullptr && writer->hung()) {
        tactus_log_status status;
        describe(status);
        abandon_writer();
        lost_by_earlier_writers_ = status.lost_events;
    }
}

void tactus_log::abandon_writer() {
    if (Writer *writer = writer_.exchange(nullptr)) {
        writer->next_abandoned = abandoned_writers.exchange(writer);
    }
}

bool tactus_log::flush() {
    Writer *writer = writer_;
    return writer == nullptr || writer->flush();
}

bool tactus_log::reopen() {
    const std::lock_guard lock(control_mutex_);
    Writer *writer = writer_;
    return writer == nullptr || writer->reopen();
}

void tactus_log::describe(tactus_log_status &status) {
    status = {};
    if (Writer *writer = writer_) {
        writer->describe(status);
    }
    status.lost_events += lost_by_earlier_writers_;
}

void tactus_log::after_fork_in_child() {
    heap_mutex_.unlock();
    new (&control_mutex_) std::mutex; // its holder, if any, did not come along
    abandon_writer();
}
