// The function table, and the other functions of <tactus/hook.h>.
#include "hookif/edit.hpp"

#include <algorithm>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <new>
#include <optional>

namespace tactus::hookif {
namespace {

constexpr UDATA max_events = J9HOOK_EVENT_NUM_MASK + 1;

UDATA untagged(UDATA tagged_event) { return tagged_event & J9HOOK_EVENT_NUM_MASK; }

// Aligned, so that its speed does not depend on where the linker puts it.
[[gnu::aligned(64)]] void dispatch(J9HookInterface **hook, UDATA tagged_event, void *data) {
    tactus_hook_dispatch(hook, tagged_event, data);
}

// Sets and clears an event's flags, unless one of the flags in `unless` is set.
IDATA change_flags(J9HookInterface **hook, UDATA tagged_event, unsigned set, unsigned clear,
                   unsigned unless) {
    Interface &interface = Interface::of(hook);
    const UDATA event = untagged(tagged_event);
    const Edit edit;
    if (!interface.check(event) || interface.has_flag(event, unless)) {
        return -1;
    }
    interface.change_flags(event, set, clear);
    return 0;
}

IDATA disable(J9HookInterface **hook, UDATA tagged_event) {
    return change_flags(hook, tagged_event, J9HOOK_FLAG_DISABLED, 0,
                        J9HOOK_FLAG_RESERVED | J9HOOK_FLAG_HOOKED);
}

IDATA reserve(J9HookInterface **hook, UDATA tagged_event) {
    return change_flags(hook, tagged_event, J9HOOK_FLAG_RESERVED, 0, J9HOOK_FLAG_DISABLED);
}

void unreserve(J9HookInterface **hook, UDATA tagged_event) {
    change_flags(hook, tagged_event, 0, J9HOOK_FLAG_RESERVED, 0);
}

IDATA is_enabled(J9HookInterface **hook, UDATA tagged_event) {
    Interface &interface = Interface::of(hook);
    const UDATA event = untagged(tagged_event);
    return interface.check(event) && !interface.has_flag(event, J9HOOK_FLAG_DISABLED) ? 1 : 0;
}

void announce(J9HookInterface **hook, J9HookRegistrationEvent change) {
    dispatch(hook, J9HOOK_REGISTRATION_EVENT, &change);
}

struct Request {
    UDATA tagged_event;
    J9HookFunction function;
    const char *callsite;
    void *user_data;
    UDATA agent = J9HOOK_AGENTID_DEFAULT;
    void (*release)(void *) = nullptr;
    Listener **handle = nullptr; // null for a plain registration
};

Listener *find(Link *&head, J9HookFunction function, const void *user_data) {
    Listener *at = follow(head);
    while (at != nullptr && (at->function != function || at->user_data != user_data)) {
        at = follow(at->next);
    }
    return at;
}

Listener *make_listener(Interface &interface, const Request &request) {
    auto *listener = new (std::nothrow) Listener();
    if (listener != nullptr) {
        const bool is_reversed = (request.tagged_event & J9HOOK_TAG_REVERSE_ORDER) != 0;
        listener->function = request.function;
        listener->user_data = request.user_data;
        listener->position.rank = is_reversed ? ~request.agent : request.agent;
        listener->interface = &interface;
        listener->event = untagged(request.tagged_event);
        listener->agent = request.agent;
        listener->callsite = request.callsite;
        listener->release = request.release;
        listener->has_handle = request.handle != nullptr;
    }
    return listener;
}

IDATA add(J9HookInterface **hook, const Request &request) {
    Interface &interface = Interface::of(hook);
    const UDATA event = untagged(request.tagged_event);
    if (!interface.check(event) || request.function == nullptr) {
        return TACTUS_HOOK_ERR_INVALID;
    }
    {
        Edit edit;
        if (interface.has_flag(event, J9HOOK_FLAG_DISABLED)) {
            return J9HOOK_ERR_DISABLED;
        }
        if (Listener *same = find(interface.heads[event], request.function, request.user_data)) {
            if (request.handle != nullptr) {
                return TACTUS_HOOK_ERR_INVALID;
            }
            ++same->registrations;
            interface.change_flags(event, J9HOOK_FLAG_RESERVED, 0);
            return 0;
        }
        Listener *listener = make_listener(interface, request);
        if (listener == nullptr) {
            return J9HOOK_ERR_NOMEM;
        }
        if (request.handle != nullptr) {
            *request.handle = listener;
        }
        edit.insert(*listener);
    }
    announce(hook, {event, request.function, request.user_data, 1, request.agent});
    return 0;
}

IDATA add_with_optional_agent(J9HookInterface **hook, Request request, std::va_list rest) {
    if ((request.tagged_event & J9HOOK_TAG_AGENT_ID) != 0) {
        request.agent = va_arg(rest, UDATA);
    }
    return add(hook, request);
}

IDATA register_at(J9HookInterface **hook, UDATA tagged_event, J9HookFunction function,
                  const char *callsite, void *user_data, ...) {
    std::va_list rest;
    va_start(rest, user_data);
    const IDATA result =
        add_with_optional_agent(hook, {tagged_event, function, callsite, user_data}, rest);
    va_end(rest);
    return result;
}

IDATA register_anonymously(J9HookInterface **hook, UDATA tagged_event, J9HookFunction function,
                           void *user_data, ...) {
    std::va_list rest;
    va_start(rest, user_data);
    const IDATA result =
        add_with_optional_agent(hook, {tagged_event, function, nullptr, user_data}, rest);
    va_end(rest);
    return result;
}

// Returns the agent id to announce, if anything was removed.
std::optional<UDATA> remove_matches(Link *&head, J9HookFunction function, const void *user_data,
                                    bool is_counted) {
    Edit edit;
    std::optional<UDATA> agent;
    for (Listener *at = follow(head); at != nullptr; at = follow(at->next)) {
        if (at->function != function || (user_data != nullptr && at->user_data != user_data)) {
            continue;
        }
        if (is_counted && --at->registrations > 0) {
            break;
        }
        agent = user_data != nullptr ? at->agent : J9HOOK_AGENTID_DEFAULT;
        edit.remove(*at);
    }
    return agent;
}

void unregister(J9HookInterface **hook, UDATA tagged_event, J9HookFunction function,
                void *user_data) {
    Interface &interface = Interface::of(hook);
    const UDATA event = untagged(tagged_event);
    if (!interface.check(event)) {
        return;
    }
    const bool is_counted = (tagged_event & J9HOOK_TAG_COUNTED) != 0;
    if (auto agent = remove_matches(interface.heads[event], function, user_data, is_counted)) {
        announce(hook, {event, function, user_data, 0, *agent});
    }
}

void shut_down(J9HookInterface **hook) {
    const std::unique_ptr<Interface> interface(&Interface::of(hook));
    Edit().abandon(*interface);
    if (interface->owns_hook) {
        std::free(hook);
    }
}

UDATA allocate_agent_id(J9HookInterface **hook) {
    UDATA &next = Interface::of(hook).next_agent;
    const Edit edit;
    return next == J9HOOK_AGENTID_LAST ? 0 : next++;
}

void deallocate_agent_id(J9HookInterface **, UDATA) {}

constexpr J9HookInterface table = {
    dispatch,   disable,   reserve,    unreserve,         register_anonymously, register_at,
    unregister, shut_down, is_enabled, allocate_agent_id, deallocate_agent_id};

} // namespace
} // namespace tactus::hookif

using namespace tactus::hookif;

IDATA J9HookInitializeInterface(J9HookInterface **hook, OMRPortLibrary *, size_t interfaceSize) {
    if (interfaceSize <= sizeof(J9CommonHookInterface)) {
        return TACTUS_HOOK_ERR_INVALID;
    }
    std::unique_ptr<Interface> interface(new (std::nothrow) Interface);
    if (!interface) {
        return J9HOOK_ERR_NOMEM;
    }
    interface->event_count = std::min(interfaceSize - sizeof(J9CommonHookInterface), max_events);
    interface->hook = hook;
    interface->heads.reset(new (std::nothrow) Link *[interface->event_count]());
    if (!interface->heads) {
        return J9HOOK_ERR_NOMEM;
    }
    std::memset(static_cast<void *>(hook), 0, interfaceSize);
    *reinterpret_cast<J9CommonHookInterface *>(hook) = {
        const_cast<J9HookInterface *>(&table), interface->event_count, interface->heads.get(),
        interface.release()};
    const Edit edit;
    prepare_slots();
    return 0;
}

J9HookInterface **tactus_hook_create(UDATA event_count) {
    if (event_count > max_events) {
        return nullptr;
    }
    const size_t size = sizeof(J9CommonHookInterface) + event_count;
    auto **hook = static_cast<J9HookInterface **>(std::malloc(size));
    if (hook == nullptr || J9HookInitializeInterface(hook, nullptr, size) != 0) {
        std::free(hook);
        return nullptr;
    }
    Interface::of(hook).owns_hook = true;
    return hook;
}

UDATA tactus_hook_error_count(J9HookInterface **hook) { return Interface::of(hook).errors; }

bool tactus_hook_synchronize(J9HookInterface **hook) {
    return wait_for_removed(Interface::of(hook));
}

IDATA tactus_hook_subscribe(J9HookInterface **hook, UDATA taggedEventNum, J9HookFunction function,
                            const char *callsite, void *userData, UDATA agentID,
                            void (*release)(void *), tactus_subscription **subscription) {
    *subscription = nullptr;
    return add(hook,
               {taggedEventNum, function, callsite, userData, agentID, release, subscription});
}

void tactus_hook_unsubscribe(tactus_subscription *subscription) {
    if (subscription == nullptr) {
        return;
    }
    Listener &listener = *subscription;
    J9HookInterface **removed_from = nullptr;
    if (Edit edit; listener.interface != nullptr && listener.removal == 0) {
        removed_from = listener.interface->hook;
        // With nobody to tell, the interface is free to shut down as soon as the lock is.
        if (!tactus_hook_is_hooked(removed_from, J9HOOK_REGISTRATION_EVENT)) {
            removed_from = nullptr;
        }
        edit.remove(listener);
    }
    if (removed_from != nullptr) {
        announce(removed_from,
                 {listener.event, listener.function, listener.user_data, 0, listener.agent});
    }
    wait_for_removed(listener);
    Edit().drop_handle(listener);
}

void tactus_hook_set_timing(J9HookInterface **hook, bool on) {
    Interface &interface = Interface::of(hook);
    interface.plain_events().store(on ? 0 : interface.event_count);
}

size_t tactus_hook_timings(J9HookInterface **hook, tactus_listener_timing *timings,
                           size_t capacity) {
    const Interface &interface = Interface::of(hook);
    const auto is_slower = [](const auto &a, const auto &b) { return a.longestNs > b.longestNs; };
    const Edit edit;
    size_t count = 0;
    for (UDATA event = 0; event < interface.event_count; ++event) {
        for (Listener *at = follow(interface.heads[event]); at != nullptr; at = follow(at->next)) {
            const Timing &time = at->timing;
            const tactus_listener_timing entry = {event,          at->function,     at->user_data,
                                                  at->callsite,   time.timed_calls, time.total_ns,
                                                  time.longest_ns};
            tactus_listener_timing *end = timings + std::min(count++, capacity);
            tactus_listener_timing *place = std::upper_bound(timings, end, entry, is_slower);
            if (place != timings + capacity) {
                std::shift_right(place, timings + std::min(count, capacity), 1);
                *place = entry;
            }
        }
    }
    return count;
}
