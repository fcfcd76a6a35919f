// Raises a replay's events.
#pragma once

#include "verbose/read/stanza.hpp"

#include <tactus/hook.hpp>

#include <algorithm>

namespace tactus::read {

class Emitter {
public:
    explicit Emitter(J9HookInterface **hooks) : hooks_(hooks) {}

    // The run's clock, which stamps each event.
    [[nodiscard]] std::uint64_t now() const { return now_; }
    void set_clock(std::uint64_t time) { now_ = time; }
    void advance_to(std::uint64_t time) { now_ = std::max(now_, time); }

    template <class Payload>
    void raise(Payload payload) {
        payload.timestamp = now_;
        if constexpr (requires { payload.eventid; }) {
            payload.eventid = event_number<Payload>;
        }
        dispatch(event_number<Payload>, &payload);
    }

    // For a payload that is complete.
    void dispatch(UDATA event, void *payload) {
        if (tactus_hook_is_hooked(hooks_, event)) {
            (*hooks_)->J9HookDispatch(hooks_, event, payload);
        }
    }

    void move_to(Place place) {
        if (place.line != place_.line || place.file != place_.file) {
            place_ = place;
            raise(tactus_position_event{nullptr, 0, 0, place.file, place.line});
        }
    }
    [[nodiscard]] Place place() const { return place_; }

    void problem(Place place, tactus_problem_kind kind, const std::string &message) {
        // Subscribers keep problems, and a file of garbage has one in every line.
        constexpr std::uint64_t most_per_file = 1000;
        problems_in_file_ = place.file == problem_file_ ? problems_in_file_ + 1 : 1;
        problem_file_ = place.file;
        if (problems_in_file_ <= most_per_file + 1) {
            const char *text = problems_in_file_ <= most_per_file
                                   ? message.c_str()
                                   : "this file has more problems, which are not listed";
            raise(tactus_problem_event{nullptr, 0, 0, place.file, place.line, text, kind});
        }
    }

    // Raises run start. A run with no settings then needs initialized_without_settings.
    void start_run(tactus_log_source source, bool has_settings) {
        raise(tactus_run_start_event{nullptr, 0, 0, ++runs_, source, has_settings});
    }

    void initialized_without_settings(std::int64_t wall_ns, const std::string &version) {
        MM_InitializedEvent event{};
        event.gcPolicy = event.architecture = event.os = event.osVersion = "";
        event.heapPageType = event.heapRequestedPageType = "";
        event.wallClockNs = wall_ns;
        event.version = version.c_str();
        raise(event);
    }

    void end_run(bool finished, std::optional<std::uint64_t> allocated_bytes) {
        raise(tactus_run_end_event{nullptr, 0, 0, finished, allocated_bytes.has_value(),
                                   allocated_bytes.value_or(0)});
    }

private:
    J9HookInterface **hooks_;
    std::uint64_t now_ = 0;
    Place place_;
    UDATA runs_ = 0;
    const char *problem_file_ = nullptr;
    std::uint64_t problems_in_file_ = 0;
};

} // namespace tactus::read
