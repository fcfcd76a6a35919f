// <tactus/hook.hpp>, on one thread.
#include <tactus/hook.hpp>

#include <boost/test/unit_test.hpp>

#include <optional>

using tactus::Hooks;
using tactus::subscribe;
using tactus::Subscription;

namespace {

struct Vote {
    static constexpr UDATA event_number = 1;
    std::string voters;
};

std::string call_vote(J9HookInterface **hooks) {
    Vote vote;
    tactus::dispatch(hooks, vote);
    return vote.voters;
}

auto voter(char name) {
    return [name](Vote &vote) { vote.voters += name; };
}

template <class Payload>
UDATA event_heard_as(J9HookInterface **hooks) {
    const auto subscription = subscribe<Payload>(hooks, [](Payload &event) { ++event.timestamp; });
    for (UDATA event = 1; event < TACTUS_EVENT_COUNT; ++event) {
        Payload payload{};
        (*hooks)->J9HookDispatch(hooks, event, &payload);
        if (payload.timestamp == 1) {
            return event;
        }
    }
    return 0;
}

} // namespace

BOOST_AUTO_TEST_SUITE(subscription)

static_assert(tactus::event_number<tactus_shutdown_event> == TACTUS_HOOK_SHUTDOWN);

BOOST_AUTO_TEST_CASE(the_payload_type_picks_the_event) {
    const Hooks hooks;
    BOOST_TEST(event_heard_as<MM_MarkEndEvent>(hooks) == UDATA{J9HOOK_MM_PRIVATE_MARK_END});
    BOOST_TEST(event_heard_as<MM_InitializedEvent>(hooks) == UDATA{J9HOOK_MM_OMR_INITIALIZED});
}

BOOST_AUTO_TEST_CASE(it_lasts_as_long_as_its_owner) {
    const Hooks hooks(2);
    Subscription kept;
    {
        auto moved = subscribe<Vote>(hooks, voter('a'));
        const auto dropped = subscribe<Vote>(hooks, voter('b'), {.agent = J9HOOK_AGENTID_FIRST});
        kept = std::move(moved);
        BOOST_TEST(call_vote(hooks) == "ba");
    }
    BOOST_TEST(call_vote(hooks) == "a");
    kept = subscribe<Vote>(hooks, 1, voter('c'));
    BOOST_TEST(call_vote(hooks) == "c");
    kept.reset();
    BOOST_TEST(!tactus_hook_is_hooked(hooks, Vote::event_number));
}

BOOST_AUTO_TEST_CASE(ended_in_its_callback_it_keeps_its_captures_until_that_returns) {
    const Hooks hooks(2);
    auto name = std::make_shared<char>('a');
    const std::weak_ptr<char> captured = name;
    Subscription once;
    once = subscribe<Vote>(hooks, [&, name = std::move(name)](Vote &vote) {
        once.reset();
        vote.voters += captured.expired() ? '!' : *name;
    });
    const auto after = subscribe<Vote>(hooks, voter('b'));
    BOOST_TEST(call_vote(hooks) == "ab");
    BOOST_TEST(captured.expired());
    BOOST_TEST(call_vote(hooks) == "b");
}

BOOST_AUTO_TEST_CASE(a_callback_may_own_another_subscription) {
    const Hooks hooks(2);
    auto outer = subscribe<Vote>(hooks, [inner = subscribe<Vote>(hooks, voter('a'))](Vote &) {});
    BOOST_TEST(call_vote(hooks) == "a");
    outer.reset();
    BOOST_TEST(call_vote(hooks) == "");
}

BOOST_AUTO_TEST_CASE(it_may_outlive_the_interface) {
    const auto captured = std::make_shared<int>();
    std::optional<Hooks> hooks(2);
    auto late = subscribe<Vote>(*hooks, [captured](Vote &) {});
    hooks.reset();
    BOOST_TEST(captured.use_count() == 2);
    late.reset();
    BOOST_TEST(captured.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(in_c_it_survives_being_unregistered) {
    const Hooks hooks(2);
    const J9HookFunction ignore = [](J9HookInterface **, UDATA, void *, void *) {};
    const auto count = [](void *data) { ++*static_cast<int *>(data); };
    int releases = 0;
    tactus_subscription *first = nullptr;
    tactus_subscription *second = nullptr;
    BOOST_TEST(tactus_hook_subscribe(hooks, 1, ignore, nullptr, &releases, 1, count, &first) == 0);
    BOOST_TEST(tactus_hook_subscribe(hooks, 1, ignore, nullptr, &releases, 1, count, &second) ==
               TACTUS_HOOK_ERR_INVALID);
    (*hooks.get())->J9HookUnregister(hooks, 1, ignore, nullptr);
    BOOST_TEST(tactus_hook_synchronize(hooks));
    BOOST_TEST(releases == 0);
    tactus_hook_unsubscribe(first);
    tactus_hook_unsubscribe(second);
    BOOST_TEST(releases == 1);
}

BOOST_AUTO_TEST_CASE(an_exception_stops_at_the_listener) {
    const Hooks hooks(2);
    const auto first = subscribe<Vote>(hooks, [](Vote &) { throw std::runtime_error("expected"); });
    const auto second = subscribe<Vote>(hooks, [](Vote &) { throw 1; });
    const auto third = subscribe<Vote>(hooks, voter('c'));
    BOOST_TEST(call_vote(hooks) == "c");
}

BOOST_AUTO_TEST_CASE(a_refusal_throws) {
    const Hooks hooks(2);
    BOOST_CHECK_THROW((void)subscribe<Vote>(hooks, 2, voter('a')), std::invalid_argument);
    (*hooks.get())->J9HookDisable(hooks, Vote::event_number);
    BOOST_CHECK_THROW((void)subscribe<Vote>(hooks, voter('a')), std::invalid_argument);
    BOOST_CHECK_THROW(Hooks(0), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(timings_name_the_subscribing_line) {
    const Hooks hooks(2);
    const auto [subscription, line] = std::pair(subscribe<Vote>(hooks, voter('a')), __LINE__);
    tactus_listener_timing timing{};
    tactus_hook_timings(hooks, &timing, 1);
    BOOST_TEST(timing.callsite == __FILE__ ":" + std::to_string(line));
}

BOOST_AUTO_TEST_SUITE_END()
