// The reader cuts a log into blocks and slices. Where it does so must never show.
#include "tests/replay/logs.hpp"
#include "tests/support/files.hpp"
#include "verbose/read/block.hpp"

#include <functional>

using namespace logs;

namespace {

using Lines = std::vector<std::string>;

const Durations two = {1000, 2000};
const std::string stray = "<?tactus I5000 i100000 R0?>\n";

// Moves the end of the first block through `text`, from `first` up to `last`.
void at_every_cut(const std::string &text, const std::function<void(const Replayed &)> &check,
                  std::size_t first, std::size_t last, std::size_t step = 1) {
    constexpr std::size_t first_block = 32 << 10;
    check(Replayed(text));
    for (std::size_t cut = first; cut < last; cut += step) {
        BOOST_TEST_INFO_SCOPE("cut at " << cut);
        check(Replayed(std::string(first_block - cut, ' ') + text));
    }
}

void at_many_cuts(const std::string &text, const std::function<void(const Replayed &)> &check) {
    at_every_cut(text, check, 0, text.size(), 23);
}

std::string before(const char *part, const std::string &more, std::string text) {
    return text.insert(text.find(part), more);
}

tactus_log_source source_of(const Replayed &log, std::size_t run) {
    return static_cast<tactus_log_source>(log.events.all<tactus_run_start_event>().at(run).source);
}

std::int64_t wall_clock_ms(const Replayed &log) {
    return log.events.all<MM_InitializedEvent>().at(0).wallClockNs / 1'000'000;
}

constexpr std::int64_t first_of_march_ms = 1'772'323'200'000;
const std::string trigger = R"(<trigger-end id="9" timestamp="2026-03-01T00:00:07.000" />)"
                            "\n";

} // namespace

BOOST_AUTO_TEST_SUITE(blocks)

BOOST_AUTO_TEST_CASE(stray_records_cost_an_openj9_log_nothing) {
    for (const char *place : {"<initialized", "<exclusive-start", "<gc-end"}) {
        const std::string text = before(place, stray + stray, Gencon().file(two));
        const Lines problems = {
            std::to_string(line_of(text, stray)) +
            ": Tactus's records are mixed into this OpenJ9 log, and are skipped"};
        at_many_cuts(text, [&](const Replayed &log) {
            BOOST_TEST(log.pauses() == two);
            BOOST_TEST(log.runs() == 1U);
            BOOST_TEST(log.problems() == problems);
        });
    }
    const std::string metronome =
        support::read_file(support::source_file("tests/fuzz/seeds/log/metronome.xml"));
    at_many_cuts(before("<gc-op", stray, metronome), [](const Replayed &log) {
        BOOST_TEST(log.events.count<tactus_heartbeat_summary_event>() == 1U);
        BOOST_TEST(log.pauses() == Durations{20'500});
    });
}

BOOST_AUTO_TEST_CASE(with_no_header_each_writers_pauses_are_kept) {
    Gencon writer;
    std::string text = writer.pause(1000);
    text += stray + writer.pause(2000);
    at_many_cuts(text, [](const Replayed &log) {
        BOOST_TEST(log.pauses() == (Durations{1000, 100, 2000}));
        BOOST_TEST(source_of(log, 1) == TACTUS_SOURCE_TACTUS);
        BOOST_TEST(source_of(log, 2) == TACTUS_SOURCE_OPENJ9);
    });
}

BOOST_AUTO_TEST_CASE(a_tactus_log_may_begin_with_a_stanza) {
    const std::string text = trigger + stray + stray;
    at_every_cut(
        text,
        [](const Replayed &log) {
            BOOST_TEST(log.runs() == 1U);
            BOOST_TEST(source_of(log, 0) == TACTUS_SOURCE_TACTUS);
        },
        0, text.size());
}

BOOST_AUTO_TEST_CASE(a_run_learns_the_time_of_day_from_a_later_block) {
    std::string records;
    for (int ms = 0; ms <= 5000; ++ms) {
        records += "<?tactus I" + std::to_string(std::int64_t{ms} * 1'000'000) + " i0 R0?>\n";
    }
    const Replayed tail(records + trigger);
    BOOST_TEST(tail.pauses().size() == 5001U);
    BOOST_TEST(wall_clock_ms(tail) == first_of_march_ms + 2000);

    const std::string text = "<allocation-stats totalBytes=\"1\" />\n" + trigger;
    at_every_cut(
        "<?tactus A0?>\n" + text,
        [](const Replayed &log) {
            BOOST_TEST(log.events.all<MM_InitializedEvent>().at(1).wallClockNs ==
                       (first_of_march_ms + 7000) * 1'000'000);
        },
        0, text.size());
}

BOOST_AUTO_TEST_CASE(records_before_a_lost_header_stay_with_their_run) {
    const std::string text = "<?tactus A0?>\n" + trigger + stray + "<?tactus A0,77?>\n";
    at_every_cut(
        text,
        [](const Replayed &log) {
            BOOST_TEST(log.order() == "run_start initialized increment_start increment_end "
                                      "mutators_resumed run_end run_start initialized run_end");
        },
        0, text.size());
}

BOOST_AUTO_TEST_CASE(an_origin_and_its_settings_name_the_process_together) {
    const std::string text = "<?tactus A0,77?>\n" + trigger +
                             "<verbosegc>\n<?tactus F5,900?>\n<?tactus A5,82?>\n" + stray;
    at_every_cut(text, [](const Replayed &log) { BOOST_TEST(log.runs() == 1U); }, 0, text.size());
}

BOOST_AUTO_TEST_CASE(a_name_is_not_cut_where_it_looks_like_another) {
    const std::string text = before("  <mem-info", "<gc-endurance/>", Gencon().file({1000}));
    const std::size_t at = text.find("<gc-endurance");
    at_every_cut(
        text, [](const Replayed &log) { BOOST_TEST(log.problems().empty()); }, at, at + 16);
}

BOOST_AUTO_TEST_CASE(a_boundary_inside_a_stanza_is_always_damage) {
    const std::pair<const char *, const char *> insertions[] = {
        {"main", "<gc-op "},
        {"main", "</verbosegc "},
        {"  <response-info", "<event id=\"3\"/>"},
        {"  <response-info", "<?xml-stylesheet <gc-op ?>"}};
    for (const auto &[place, more] : insertions) {
        at_many_cuts(before(place, more, Gencon().pauses(two)), [](const Replayed &log) {
            BOOST_TEST(log.pauses() == two);
            BOOST_TEST(log.problems().at(0) == "1: <exclusive-start> is cut short or damaged");
        });
    }
}

BOOST_AUTO_TEST_CASE(other_output_may_end_in_a_carriage_return) {
    const std::string text = before("  <mem-info", "a < b\r", Gencon().file({1000}));
    at_many_cuts(text, [](const Replayed &log) { BOOST_TEST(log.problems().empty()); });
}

BOOST_AUTO_TEST_CASE(dense_text_is_parsed_a_little_at_a_time) {
    for (const std::string unit :
         {"<?tactus i0 i0 i0 i0 i0 i0 i0 i0?>", "<?tactus A0 A0 A0?>", "<gc-end>"}) {
        tactus::read::Block block;
        while (block.buffer.size() < (1U << 20)) {
            block.buffer += unit;
        }
        block.text = block.buffer;
        for (int parts = 0; !block.is_parsed(); ++parts) {
            BOOST_REQUIRE(parts < 100);
            parse(block);
            BOOST_TEST(block.records->footprint() < (4U << 20));
            BOOST_TEST(block.stanzas.size() < 10'000U);
        }
    }

    std::string lines;
    std::string line = "<?tactus R0";
    for (int count = 0; count < 40'000; ++count) {
        lines += "<?tactus I0 i0?>\n";
        line += " i0";
    }
    const Replayed log(lines + line + "?>\n" + stray);
    BOOST_TEST(log.events.count<MM_MetronomeIncrementEndEvent>() == 40'001U);
    BOOST_TEST(log.problems() ==
               Lines{"40001: a line of records is larger than the limit of 1 MiB"});
}

BOOST_AUTO_TEST_SUITE_END()
