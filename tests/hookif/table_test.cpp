// The function table, on one thread.
#include "tests/hookif/system.hpp"

#include <tactus/hook.hpp>

#include <boost/test/unit_test.hpp>

#include <functional>
#include <map>
#include <random>
#include <string>

extern "C" UDATA sum_of_payloads_heard_in_c(UDATA *payloads_built, bool *stayed_reserved);

namespace {

constexpr UDATA event = 1, other_event = 2, event_count = 3;

// A listener is a letter, which it adds to the payload before it does what a test tells it to.
struct Letters {
    struct Letter {
        char name = 0;
        std::function<void()> action;
    };

    static void write(J9HookInterface **, UDATA, void *payload, void *data) {
        const Letter &letter = *static_cast<Letter *>(data);
        *static_cast<std::string *>(payload) += letter.name;
        if (letter.action) {
            letter.action();
        }
    }
    static void write_star(J9HookInterface **, UDATA, void *payload, void *) {
        *static_cast<std::string *>(payload) += '*';
    }

    Letter *letter(char name) {
        letters[name].name = name;
        return &letters[name];
    }
    IDATA add(char name, UDATA tagged = event) {
        return table.J9HookRegister(hook, tagged, write, letter(name));
    }
    IDATA add_as(UDATA agent, char name, UDATA tagged = event) {
        return table.J9HookRegister(hook, tagged | J9HOOK_TAG_AGENT_ID, write, letter(name), agent);
    }
    void add_all(std::string_view names) {
        for (const char name : names) {
            add(name);
        }
    }
    void remove(char name, UDATA tagged = event) {
        table.J9HookUnregister(hook, tagged, write, letter(name));
    }
    std::string raise(UDATA tagged = event) {
        std::string heard;
        table.J9HookDispatch(hook, tagged, &heard);
        return heard;
    }
    [[nodiscard]] UDATA flags() const { return tactus_hook_flags(hook, event); }

    std::map<char, Letter> letters;
    tactus::Hooks hook{event_count};
    const J9HookInterface &table = **hook.get();
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(function_table, Letters)

BOOST_AUTO_TEST_CASE(a_j9_subscriber_in_c_works_unchanged) {
    UDATA built = 0;
    bool stayed_reserved = false;
    BOOST_TEST(sum_of_payloads_heard_in_c(&built, &stayed_reserved) == 1U + 2U + 3U);
    BOOST_TEST(built == 3U);
    BOOST_TEST(stayed_reserved);
}

BOOST_AUTO_TEST_CASE(a_listener_gets_the_handle_and_the_untagged_event) {
    std::pair<J9HookInterface **, UDATA> seen;
    const J9HookFunction note = [](J9HookInterface **from, UDATA number, void *, void *data) {
        *static_cast<decltype(seen) *>(data) = {from, number};
    };
    table.J9HookRegister(hook, other_event, note, &seen);
    raise(other_event | J9HOOK_TAG_SAMPLING_MASK | J9HOOK_TAG_REVERSE_ORDER);
    BOOST_TEST((seen == std::pair(hook.get(), other_event)));
}

BOOST_AUTO_TEST_CASE(listeners_run_by_agent_and_then_by_arrival) {
    BOOST_TEST(table.J9HookAllocateAgentID(hook) == 2U);
    table.J9HookDeallocateAgentID(hook, 2);
    BOOST_TEST(table.J9HookAllocateAgentID(hook) == 3U);
    for (const UDATA tagged : {event, other_event | J9HOOK_TAG_REVERSE_ORDER}) {
        add_as(3, 'e', tagged);
        add_as(J9HOOK_AGENTID_LAST, 'f', tagged);
        add('b', tagged);
        add_as(J9HOOK_AGENTID_FIRST, 'a', tagged);
        add_as(2, 'd', tagged);
        add('c', tagged);
    }
    BOOST_TEST(raise(event) == "abcdef");
    BOOST_TEST(raise(other_event) == "fedbca");
}

BOOST_AUTO_TEST_CASE(a_duplicate_keeps_its_place_and_is_only_counted) {
    add_all("abab");
    BOOST_TEST(add_as(J9HOOK_AGENTID_LAST, 'a') == 0);
    BOOST_TEST(raise() == "ab");
    remove('b');
    for (const char *expected : {"a", "a", ""}) {
        remove('a', event | J9HOOK_TAG_COUNTED);
        BOOST_TEST(raise() == expected);
    }
}

BOOST_AUTO_TEST_CASE(a_wildcard_removes_one_function_from_one_event) {
    add_all("abcb");
    add('a', other_event);
    table.J9HookRegister(hook, event, write_star, nullptr);
    table.J9HookUnregister(hook, event | J9HOOK_TAG_COUNTED, write, nullptr);
    BOOST_TEST(raise() == "bc*"); // it stops at the first that is still counted
    table.J9HookUnregister(hook, event, write, nullptr);
    BOOST_TEST(raise() == "*");
    BOOST_TEST(raise(other_event) == "a");
}

BOOST_AUTO_TEST_CASE(reserved_and_hooked_events_refuse_to_be_disabled) {
    BOOST_TEST(flags() == 0U);
    BOOST_TEST(table.J9HookReserve(hook, event) == 0);
    BOOST_TEST(table.J9HookDisable(hook, event) == -1);
    BOOST_TEST(add('a') == 0);
    table.J9HookUnreserve(hook, event);
    BOOST_TEST(flags() == UDATA{J9HOOK_FLAG_HOOKED});
    BOOST_TEST(table.J9HookDisable(hook, event) == -1);
    add('a');
    remove('a');
    BOOST_TEST(flags() == UDATA{J9HOOK_FLAG_RESERVED});
    BOOST_TEST(table.J9HookIsEnabled(hook, event) == 1);
    table.J9HookUnreserve(hook, event);
    BOOST_TEST(table.J9HookDisable(hook, event) == 0);
}

BOOST_AUTO_TEST_CASE(a_disabled_event_stays_so) {
    BOOST_TEST(table.J9HookDisable(hook, event) == 0);
    BOOST_TEST(table.J9HookDisable(hook, event) == 0);
    BOOST_TEST(table.J9HookReserve(hook, event) == -1);
    BOOST_TEST(add('a') == J9HOOK_ERR_DISABLED);
    BOOST_TEST(table.J9HookIsEnabled(hook, event) == 0);
    BOOST_TEST(table.J9HookIsEnabled(hook, other_event) == 1);
}

BOOST_AUTO_TEST_CASE(once_delivers_and_disables) {
    add('a');
    BOOST_TEST(raise(event | J9HOOK_TAG_ONCE) == "a");
    BOOST_TEST(flags() == UDATA{J9HOOK_FLAG_DISABLED});
    BOOST_TEST(raise(event | J9HOOK_TAG_ONCE) == "");
    BOOST_TEST(add('b') == J9HOOK_ERR_DISABLED);
    BOOST_TEST(raise() == "a"); // without the tag, dispatch ignores the flags
}

BOOST_AUTO_TEST_CASE(the_registration_event_reports_each_real_change) {
    std::string log;
    const auto watcher = tactus::subscribe<J9HookRegistrationEvent>(hook, [&](const auto &change) {
        const bool is_letter = change.function == write && change.userData != nullptr;
        log += change.isRegistration != 0 ? " +" : " -";
        log += std::to_string(change.eventNum);
        log += is_letter ? static_cast<Letter *>(change.userData)->name : '?';
        log += std::to_string(change.agentID);
    });
    add_as(7, 'a');
    add_as(8, 'b');
    add_all("ac");
    remove('a', event | J9HOOK_TAG_COUNTED);
    remove('a');
    remove('a');
    table.J9HookUnregister(hook, event, write, nullptr);
    table.J9HookDisable(hook, other_event);
    add('d', other_event);
    BOOST_TEST(log == " +0?1 +1a7 +1b8 +1c1 -1a7 -1?1");
}

BOOST_AUTO_TEST_CASE(a_callback_can_change_the_list) {
    struct Case {
        std::string changes, first, second; // made by b, of "abc"; ^ adds as the first agent
    };
    const Case cases[] = {
        {"-a", "abc", "bc"},    {"-b", "abc", "ac"},    {"-c", "ab", "ab"},
        {"-b-c", "ab", "a"},    {"+d", "abcd", "abcd"}, {"^d", "abc", "dabc"},
        {"-c+d", "abd", "abd"}, {"-b+b", "abc", "abc"}, {"-b+d+e", "abce", "adce"},
        {"-a-b-c", "ab", ""},   {"-b^d", "abc", "dac"}, {"-c-b+d+e", "abe", "ade"},
    };
    for (const Case &test : cases) {
        BOOST_TEST_INFO_SCOPE(test.changes);
        table.J9HookUnregister(hook, event, write, nullptr);
        add_all("abc");
        letter('b')->action = [&] {
            for (size_t i = 0; i < test.changes.size(); i += 2) {
                const char name = test.changes[i + 1];
                if (test.changes[i] == '-') {
                    remove(name);
                } else {
                    add_as(test.changes[i] == '^' ? J9HOOK_AGENTID_FIRST : 1, name);
                }
            }
        };
        BOOST_TEST(raise() == test.first);
        letter('b')->action = nullptr;
        BOOST_TEST(raise() == test.second);
    }
}

BOOST_AUTO_TEST_CASE(dispatch_nests_to_any_depth) {
    constexpr int deepest = 100;
    int depth = 0;
    std::string inner;
    add_all("abc");
    letter('a')->action = [&] {
        if (++depth < deepest) {
            inner += raise();
        } else {
            remove('a');
            remove('b');
            BOOST_TEST(!tactus_hook_synchronize(hook)); // every level is still running a
        }
    };
    BOOST_TEST(raise() == "ac");
    BOOST_TEST(inner.size() == 2U * (deepest - 1));
    BOOST_TEST(tactus_hook_synchronize(hook));
}

BOOST_AUTO_TEST_CASE(random_changes_agree_with_a_sorted_map) {
    std::mt19937 random(1);
    std::multimap<UDATA, char> model;
    for (int step = 0; step < 3000; ++step) {
        const auto name = static_cast<char>('a' + random() % 26);
        if (std::erase_if(model, [name](const auto &entry) { return entry.second == name; }) > 0) {
            remove(name);
        } else {
            add_as(model.emplace(random() % 4, name)->first, name);
        }
        std::string expected;
        for (const auto &[agent, listener] : model) {
            expected += listener;
        }
        BOOST_REQUIRE_EQUAL(raise(), expected);
    }
}

BOOST_AUTO_TEST_CASE(a_bad_event_number_is_an_error) {
    for (const UDATA bad : {event_count, UDATA{J9HOOK_EVENT_NUM_MASK}, ~UDATA{0}}) {
        const UDATA before = tactus_hook_error_count(hook);
        BOOST_TEST(add_as(1, 'a', bad) == TACTUS_HOOK_ERR_INVALID);
        BOOST_TEST(table.J9HookDisable(hook, bad) == -1);
        BOOST_TEST(table.J9HookReserve(hook, bad) == -1);
        BOOST_TEST(table.J9HookIsEnabled(hook, bad) == 0);
        BOOST_TEST(raise(bad) == "");
        table.J9HookUnreserve(hook, bad);
        remove('a', bad);
        BOOST_TEST(tactus_hook_error_count(hook) == before + 7);
    }
    BOOST_TEST(table.J9HookRegister(hook, event, nullptr, nullptr) == TACTUS_HOOK_ERR_INVALID);
    for (const UDATA bad_count : {UDATA{0}, UDATA{65537}, ~UDATA{0}}) {
        BOOST_TEST(tactus_hook_create(bad_count) == nullptr);
    }
}

BOOST_AUTO_TEST_CASE(each_allocation_may_fail) {
    J9HookInterface **made = nullptr;
    int failures = -1;
    while (made == nullptr) {
        fake_system.allocations_left = ++failures;
        made = tactus_hook_create(65536);
    }
    fake_system.allocations_left = -1;
    (*made)->J9HookShutdownInterface(made);
    BOOST_TEST(failures > 0);

    fake_system.allocations_left = 0;
    const IDATA result = add('a');
    BOOST_TEST(result == J9HOOK_ERR_NOMEM);
    BOOST_TEST(flags() == 0U);
    add('b');
    BOOST_TEST(raise() == "b");
}

BOOST_AUTO_TEST_CASE(dispatch_takes_no_lock_and_reads_no_clock) {
    add_all("ab");
    add('c', other_event);
    letter('a')->action = [&] { raise(other_event); };
    raise(); // a thread's first dispatch lists its slots
    fake_system = {};
    raise();
    raise(event | (10U << 16));
    const System used = fake_system;
    BOOST_TEST(used.locks == 0);
    BOOST_TEST(used.clock_reads == 0);
}

BOOST_AUTO_TEST_CASE(timing_finds_the_slow_listener) {
    int64_t slow_ns = 0;
    add('a');
    table.J9HookRegisterWithCallSite(hook, event, write, "slow.c:7", letter('s'));
    add('c');
    letter('s')->action = [&] { fake_system.now_ns += (slow_ns += 100); };
    letter('c')->action = [&] { fake_system.now_ns += 5; };

    raise();
    tactus_hook_set_timing(hook, true);
    raise();                     // 200 ns
    raise(event | (101U << 16)); // never timed
    for (int i = 0; i < 3; ++i) {
        BOOST_TEST(raise(event | (3U << 16)) == "asc"); // the second of these, 500 ns
    }
    tactus_hook_set_timing(hook, false);
    raise();

    tactus_listener_timing slowest[2];
    BOOST_TEST(tactus_hook_timings(hook, nullptr, 0) == 3U);
    BOOST_TEST(tactus_hook_timings(hook, slowest, 2) == 3U);
    BOOST_TEST(slowest[0].callsite == "slow.c:7");
    BOOST_TEST(slowest[0].timedCalls == 2U);
    BOOST_TEST(slowest[0].totalNs == 700U);
    BOOST_TEST(slowest[0].longestNs == 500U);
    BOOST_TEST(slowest[1].userData == letter('c'));
}

BOOST_AUTO_TEST_SUITE_END()
