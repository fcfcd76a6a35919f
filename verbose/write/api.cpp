// The functions of <tactus/verbose.h>, and the list of logs that exit and fork must reach.
#include "verbose/write/log.hpp"
#include "verbose/write/logged_events.hpp"

#include <unistd.h>

#include <cstdio>
#include <span>

namespace {

// Never destroyed: logs are still used while the host's static objects are.
struct Logs {
    std::mutex mutex;
    std::vector<tactus_log *> *all = nullptr; // oldest first
    pid_t process = 0;
};
constinit Logs logs;

std::span<tactus_log *> all_logs() {
    return logs.all != nullptr ? *logs.all : std::span<tactus_log *>();
}

template <auto step>
void for_all_logs() {
    for (tactus_log *log : all_logs()) {
        (log->*step)();
    }
}

void before_fork() {
    logs.mutex.lock();
    for_all_logs<&tactus_log::before_fork>();
}

void after_fork_in_parent() {
    for_all_logs<&tactus_log::after_fork_in_parent>();
    logs.mutex.unlock();
}

void after_fork_in_child() {
    for_all_logs<&tactus_log::after_fork_in_child>();
    logs.process = getpid();
    logs.mutex.unlock();
}

// Registered before any heap's, so that before_fork runs after the collector has stopped the other
// mutators, which until then may need these locks.
[[gnu::constructor(103)]] void watch_for_forks() {
    if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0) {
        logs.process = getpid();
    }
}

// Later than any atexit function or static destructor of the host, which may still use its heap.
// The process differs in a child that was made without the fork handlers.
[[gnu::destructor]] void stop_logs_at_exit() {
    if (logs.process == getpid()) {
        const std::lock_guard lock(logs.mutex);
        for_all_logs<&tactus_log::stop>();
    }
}

void enlist(tactus_log *log) {
    const std::lock_guard lock(logs.mutex);
    if (logs.process == 0) {
        throw std::bad_alloc(); // the only way for pthread_atfork to fail
    }
    if (logs.all == nullptr) {
        logs.all = new std::vector<tactus_log *>;
    }
    logs.all->push_back(log);
}

template <class Payload>
void take(UDATA event, const void *payload, void *log) {
    static_cast<tactus_log *>(log)->take(event, *static_cast<const Payload *>(payload));
}

bool refuse(tactus_error *error, const char *why) {
    if (error != nullptr) {
        std::snprintf(error->message, sizeof error->message, "%s", why);
    }
    return false;
}

} // namespace

tactus_log *tactus_log_create() try {
    auto log = std::make_unique<tactus_log>();
    enlist(log.get());
    return log.release();
} catch (const std::bad_alloc &) {
    return nullptr;
}

void tactus_log_destroy(tactus_log *log) {
    if (log != nullptr) {
        // It stays on the list until it has stopped, for an exit on another thread.
        log->detach();
        log->stop();
        const std::lock_guard lock(logs.mutex);
        std::erase(*logs.all, log);
        delete log;
    }
}

bool tactus_log_attach(tactus_log *log, J9HookInterface **hooks,
                       const MM_InitializedEvent *initialized) try {
    return log->attach(hooks, initialized);
} catch (const std::bad_alloc &) {
    return false;
}

void tactus_log_detach(tactus_log *log) { log->detach(); }

tactus_log *tactus_log_of(J9HookInterface **hooks) {
    const std::lock_guard lock(logs.mutex);
    for (tactus_log *log : all_logs()) {
        if (hooks != nullptr && log->hooks() == hooks) {
            return log;
        }
    }
    return nullptr;
}

bool tactus_log_start(tactus_log *log, const tactus_log_config *config, tactus_error *error) try {
    const tactus_log_config chosen = config != nullptr ? *config : tactus_log_config{};
    if ((chosen.file_count == 0) != (chosen.cycles_per_file == 0)) {
        return refuse(error, "a rotating log needs both file_count and cycles_per_file");
    }
    if (chosen.file != nullptr && chosen.sink.write != nullptr) {
        return refuse(error, "a log takes a file or a sink, not both");
    }
    log->start(chosen);
    return true;
} catch (const std::bad_alloc &) {
    return refuse(error, "there is no memory for the log");
} catch (const std::exception &failure) {
    return refuse(error, failure.what());
}

bool tactus_log_stop(tactus_log *log) { return log->stop(); }
bool tactus_log_flush(tactus_log *log) { return log->flush(); }
bool tactus_log_reopen(tactus_log *log) { return log->reopen(); }
void tactus_log_get_status(tactus_log *log, tactus_log_status *status) { log->describe(*status); }

#define TACTUS_HANDLER(constant, Payload, Name, name)                                              \
    void verboseHandler##Name(J9HookInterface **, UDATA, void *eventData, void *userData) {        \
        take<Payload>(constant, eventData, userData);                                              \
    }
TACTUS_GC_EVENTS(TACTUS_HANDLER)
#undef TACTUS_HANDLER

void tactus_log_event(J9HookInterface ** /*hook*/, UDATA eventNum, void *eventData,
                      void *userData) {
    tactus::verbose::with_payload(eventNum, eventData, [&](const auto &payload) {
        static_cast<tactus_log *>(userData)->take(eventNum, payload);
    });
}
