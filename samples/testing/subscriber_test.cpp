// Testing a subscriber of your own on a recorded log. Add this file to a Boost.Test program that
// links tactus::verbose.
#include <tactus/recorder.hpp>
#include <tactus/replay.hpp>

#include <boost/test/unit_test.hpp>

namespace {

// The subscriber under test. It knows only the hooks, so it works on a live heap as well.
class LongPauseAlarm {
public:
    LongPauseAlarm(J9HookInterface **hooks, uint64_t limit_ns)
        : on_start_(tactus::subscribe<MM_MetronomeIncrementStartEvent>(
              hooks, [this](const auto &event) { started_ = event.timestamp; })),
          on_end_(tactus::subscribe<MM_MetronomeIncrementEndEvent>(
              hooks, [this, limit_ns](const auto &event) {
                  alarms_ += event.timestamp - started_ > limit_ns ? 1 : 0;
              })) {}

    [[nodiscard]] int alarms() const { return alarms_; }

private:
    uint64_t started_ = 0;
    int alarms_ = 0;
    tactus::Subscription on_start_, on_end_; // last, so that they end first
};

// Two pauses, pasted from an OpenJ9 log. For a whole log, use replay.read_file("gc.xml").
constexpr const char *two_pauses = R"(
<exclusive-start id="2" timestamp="2026-03-01T10:00:01.000" />
<exclusive-end id="3" timestamp="2026-03-01T10:00:01.004" durationms="4.000" />
<exclusive-start id="4" timestamp="2026-03-01T10:00:02.000" />
<sys-start reason="explicit" id="5" timestamp="2026-03-01T10:00:02.000" />
<exclusive-end id="6" timestamp="2026-03-01T10:00:02.250" durationms="250.000" />
)";

} // namespace

BOOST_AUTO_TEST_CASE(the_alarm_sounds_for_the_long_pause_only) {
    tactus::Replay replay;
    LongPauseAlarm alarm(replay.hooks(), 10'000'000);
    tactus::Recorder recorder(replay.hooks());

    replay.read_bytes(two_pauses);

    BOOST_TEST(alarm.alarms() == 1);
    BOOST_TEST(recorder.count<tactus_problem_event>() == 0U);
    BOOST_TEST(recorder.all<tactus_foreign_pause_event>().at(1).reason == "explicit");
}
