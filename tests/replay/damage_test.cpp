// Logs as people really have them.
#include "tests/replay/logs.hpp"
#include "tests/support/files.hpp"

#include <numeric>
#include <random>

using namespace logs;
using namespace std::string_literals;

namespace {

using Lines = std::vector<std::string>;

const Durations three = {1000, 2000, 3000};
const std::string clean = Gencon().file(three);

std::string at_line_of(const std::string &text, const char *part, const std::string &message) {
    return std::to_string(line_of(text, part)) + ": " + message;
}

std::string piped(const std::string &text, const std::string &command) {
    const support::TemporaryFolder folder;
    support::write_file(folder / "in", text);
    const auto outcome = support::run_shell(command + " <" + support::shell_word(folder / "in"));
    BOOST_REQUIRE_MESSAGE(outcome.exit_code == 0, outcome.err);
    return outcome.out;
}

Durations counting(std::size_t count) {
    Durations durations(count);
    std::ranges::iota(durations, 1000);
    return durations;
}

std::string repeated(const std::string &text, std::size_t times) {
    std::string result;
    while (times-- > 0) {
        result += text;
    }
    return result;
}

} // namespace

BOOST_AUTO_TEST_SUITE(real_life)

BOOST_AUTO_TEST_CASE(harmless_changes_give_the_same_events) {
    const std::string noise =
        "\tat Pool.<init>(Pool.java:7) a < b && c <!-- <? \"\n<Warning> <x>\n";
    const std::string utf16 = piped(clean, "iconv -f UTF-8 -t UTF-16LE");
    const std::pair<const char *, std::string> forms[] = {
        {"CRLF", replaced(clean, "\n", "\r\n")},
        {"CR", replaced(clean, "\n", "\r")},
        {"one line", replaced(clean, "\n", "")},
        {"BOM", "\xEF\xBB\xBF" + clean},
        {"UTF-16LE", "\xFF\xFE" + utf16},
        {"UTF-16BE", "\xFE\xFF" + piped(clean, "iconv -f UTF-8 -t UTF-16BE")},
        {"UTF-16 with no BOM", utf16},
        {"UTF-16 with half a pair", "\xFF\xFE\x00\xD8"s + utf16},
        {"gzip", piped(clean, "gzip")},
        {"gzip in two parts",
         piped(clean.substr(0, 999), "gzip") + piped(clean.substr(999), "gzip")},
        {"gzip of UTF-16", piped("\xFF\xFE" + utf16, "gzip")},
        {"zstd", piped(clean, "zstd")},
        {"indented", replaced(clean, "\n", "\n    ")},
        {"a prefix on each line", replaced(clean, "\n", "\nMar 01 host java[7]: ")},
        {"wrapped tags", replaced(clean, " timestamp=", "\n   timestamp=")},
        {"other output first", repeated(noise, 30'000) + clean},
        {"other output between", replaced(clean, "<af-start", noise + "<af-start")},
        {"other output inside", replaced(clean, "  <mem-info", noise + "  <mem-info")},
        {"other output with no line end", replaced(clean, "<exclusive-end", "50% <<exclusive-end")},
        {"NULs first", std::string(5000, '\0') + clean},
        {"unknown elements",
         replaced(clean, "<af-start", "<new id=\"0\"><a/></new><af-start x=\"1\"")},
        {"a stanza in a comment",
         replaced(clean, "<af-start", "<!-- <exclusive-end durationms=\"9\"/> --><af-start")},
        {"a DTD", replaced(clean, "<verbosegc", "<!DOCTYPE v [<!ENTITY a \"b\">]>\n<verbosegc")},
    };
    const std::string order = Replayed(clean).order();
    for (const auto &[name, text] : forms) {
        BOOST_TEST_CONTEXT(name) {
            const Replayed log(text);
            BOOST_TEST(log.pauses() == three);
            BOOST_TEST(log.order() == order);
            BOOST_TEST(log.finished());
        }
    }
}

BOOST_AUTO_TEST_CASE(thread_names_arrive_as_utf8_and_entities_stay_as_they_are) {
    const std::string entity = "<!DOCTYPE v [<!ENTITY big \"boom\">]>\n";
    const std::pair<std::string, std::string> names[] = {
        {"caf\xE9", "caf\xC3\xA9"}, {"caf\xC3\xA9", "caf\xC3\xA9"}, {"a\x01z", "a\x01z"},
        {"a\0z"s, "a z"},           {"&lt;a&#x41;&gt;", "<aA>"},    {"a<b>&c", "a<b>&c"},
        {"&big;", "&big;"}};
    for (const auto &[logged, expected] : names) {
        const Replayed log(entity + replaced(clean, "main", logged));
        BOOST_TEST(log.events.all<tactus_foreign_pause_event>().at(0).lastThread == expected);
        BOOST_TEST(log.problems().empty());
    }
}

BOOST_AUTO_TEST_CASE(cut_at_any_byte) {
    const std::string text = Gencon().file({1000, 2000});
    const std::size_t first_end = text.find("/>", text.find("<exclusive-end")) + 2;
    const std::size_t second_start = text.rfind("<exclusive-start");
    const std::size_t second_end = text.rfind("/>") + 2;
    for (std::size_t size = text.find("<initialized"); size <= text.size(); ++size) {
        const Replayed log(std::string_view(text).substr(0, size));
        Durations whole = {1000, 2000};
        whole.resize(size >= second_end ? 2 : size >= first_end ? 1 : 0);
        const bool in_pause = size > second_start && size < second_end;
        const bool between_pauses = size >= first_end && size <= second_start;
        if (log.pauses() != whole || log.finished() != (size + 1 >= text.size()) ||
            (in_pause && log.problems().size() != 1) ||
            (between_pauses && !log.problems().empty())) {
            BOOST_FAIL("wrong after " << size << " bytes");
        }
    }
    BOOST_TEST(Replayed(text.substr(0, second_end - 3)).problems() ==
               Lines{std::to_string(line_of(text, "ms=\"2.000")) +
                     ": the file ends inside <exclusive-end>"});
}

BOOST_AUTO_TEST_CASE(beginning_at_any_byte) {
    const std::string text = Gencon().file({1000, 2000});
    const std::size_t first_end = text.find("<exclusive-end");
    for (std::size_t start = 0; start < text.rfind("<exclusive-end"); ++start) {
        const Replayed log(std::string_view(text).substr(start));
        if (log.pauses() != (start <= first_end ? Durations{1000, 2000} : Durations{2000})) {
            BOOST_FAIL("wrong from byte " << start);
        }
    }
    BOOST_TEST(!Replayed(text.substr(text.find("  <mem-info"))).problems().empty());
}

BOOST_AUTO_TEST_CASE(a_crash_at_any_byte_does_not_spoil_the_next_run) {
    const std::string crashed = Gencon().file({1000});
    const std::string next = Gencon(100).file({2000});
    for (std::size_t size = crashed.find("<exclusive-start"); size < crashed.rfind("/>"); ++size) {
        const Replayed log(crashed.substr(0, size) + next);
        if (log.pauses() != Durations{2000} || log.runs() != 2 || !log.finished()) {
            BOOST_FAIL("wrong after " << size << " bytes");
        }
    }
}

BOOST_AUTO_TEST_CASE(damage_costs_one_stanza_and_names_its_line) {
    struct Case {
        const char *from, *to, *line, *message;
        Durations pauses;
    };
    const Case cases[] = {
        {"\"2.000\"",
         "\"2,000\"",
         "ms=\"2.000\" />",
         "<exclusive-end> has no valid durationms",
         {1000, 3000}},
        {"\"2.000\"",
         "\"-2.000\"",
         "ms=\"2.000\" />",
         "<exclusive-end> has no valid durationms",
         {1000, 3000}},
        {"ms=\"2.000\" />",
         "ms=\"2.0",
         "ms=\"2.000\" />",
         "<exclusive-end> is cut short or damaged",
         {1000, 3000}},
        {"<exclusive-end id=\"21\"",
         "id=\"21\"",
         "ms=\"2.000\" />",
         "a stanza is not well-formed",
         {1000, 3000}},
        {"<exclusive-end id=\"21\"",
         "<exclusive-and",
         "id=\"12\"",
         "the pause that starts here has no end",
         {1000, 3000}},
        {"<mem-info id=\"16\"", "<mem-info <", "id=\"15\"", "<gc-start> is not well-formed", three},
        {"id=\"16\" free=\"", "id=\"16\" free=\"18446744073709551616", "id=\"15\"",
         "<gc-start> has no valid free", three},
        {"id=\"12\" timestamp=\"2026-03", "id=\"12\" timestamp=\"2026-13", "id=\"12\"",
         "<exclusive-start> has no valid timestamp", three},
    };
    for (const Case &damage : cases) {
        BOOST_TEST_CONTEXT(damage.to) {
            const Replayed log(replaced(clean, damage.from, damage.to));
            BOOST_TEST(log.pauses() == damage.pauses);
            BOOST_TEST(log.problems() == Lines{at_line_of(clean, damage.line, damage.message)},
                       boost::test_tools::per_element());
        }
    }
}

BOOST_AUTO_TEST_CASE(settings_outlive_a_cut_through_the_arguments) {
    const Replayed log(clean.substr(0, clean.find("    <vmarg ")) + "cut here <---\n" +
                       clean.substr(clean.find("<exclusive-start")));
    BOOST_TEST(log.events.all<MM_InitializedEvent>().at(0).maxHeapSize == 0x4000U);
    BOOST_TEST(log.pauses() == three);
    BOOST_TEST(log.problems().size() == 1U);
}

BOOST_AUTO_TEST_CASE(pauses_cut_out_whole_are_missed) {
    const std::pair<const char *, const char *> cuts[] = {
        {"<exclusive-start id=\"12\"", "<exclusive-start id=\"22\""},
        {"<gc-op id=\"17\"", "<gc-op id=\"27\""}};
    for (const auto &[from, to] : cuts) {
        const Replayed log(clean.substr(0, clean.find(from)) + clean.substr(clean.find(to)));
        BOOST_TEST(log.pauses() == (Durations{1000, 3000}));
        BOOST_TEST(log.pause_starts().at(1) > 2'990'000U);
        BOOST_TEST(log.events.all<tactus_problem_event>().at(0).kind == TACTUS_PROBLEM_MISSING);
    }
}

// Large enough for many blocks, and for the worker threads.
BOOST_AUTO_TEST_CASE(a_long_log_with_scattered_damage) {
    const Durations durations = counting(2000);
    Gencon writer;
    std::string text = writer.header();
    std::mt19937 random(7);
    Lines expected;
    std::size_t line = line_of(text, "no such text");
    for (const std::uint64_t duration : durations) {
        std::string pause = writer.pause(duration);
        if (random() % 100 == 0) {
            expected.push_back(std::to_string(line + line_of(pause, "<gc-end") - 1) +
                               ": <gc-end> is cut short or damaged");
            pause = replaced(pause, "</gc-end>", "");
        }
        line += line_of(pause, "no such text") - 1;
        text += pause;
    }
    for (const std::string &stored :
         {text, piped(text, "zstd"), piped(text, "iconv -t UTF-16"), replaced(text, "\n", "\r")}) {
        const Replayed log(stored);
        BOOST_TEST(log.pauses() == durations);
        BOOST_TEST(log.problems() == expected, boost::test_tools::per_element());
        const auto progress = log.events.all<tactus_progress_event>();
        BOOST_TEST(progress.size() > 4U);
        BOOST_TEST(progress.back().bytesRead == stored.size());
        BOOST_TEST(progress.back().bytesTotal == stored.size());
    }
}

BOOST_AUTO_TEST_CASE(a_cut_archive_gives_what_it_holds) {
    const std::string text = Gencon().file(counting(400));
    for (const std::string tool : {"gzip", "zstd"}) {
        const std::string packed = piped(text, tool);
        const Replayed log(packed.substr(0, packed.size() * 3 / 4));
        BOOST_TEST(log.pauses().size() > 100U);
        BOOST_TEST(log.pauses() == counting(log.pauses().size()));
        BOOST_TEST(log.problems().back().ends_with("its " + tool + " data is cut short"));
    }
}

BOOST_AUTO_TEST_CASE(limits) {
    const auto nested = [](std::size_t levels) {
        return repeated("<a>", levels) + repeated("</a>", levels);
    };
    const std::string second = "<mem-info id=\"16\"";
    const auto with = [&](const std::string &inside) {
        const Replayed log(replaced(clean, second, inside + second));
        BOOST_TEST(log.pauses() == three);
        return log.problems().empty() ? "" : log.problems()[0];
    };
    const std::string too_deep =
        at_line_of(clean, "id=\"15\"", "<gc-start> is nested deeper than the limit of 32 levels");
    BOOST_TEST(with(nested(TACTUS_REPLAY_MAX_DEPTH - 1)) == "");
    BOOST_TEST(with(nested(TACTUS_REPLAY_MAX_DEPTH)) == too_deep);
    BOOST_TEST(with(nested(100'000)) == too_deep);
    BOOST_TEST(with(std::string(TACTUS_REPLAY_MAX_STANZA_BYTES - 1000, ' ')) == "");
    for (const std::size_t size : {1U << 20, 3U << 20}) {
        BOOST_TEST(with(std::string(size, ' ')) ==
                   at_line_of(clean, "id=\"15\"", "<gc-start> is larger than the limit of 1 MiB"));
    }
    const Lines many = Replayed(clean + repeated("<gc-end>\n", 3000)).problems();
    BOOST_TEST(many.size() == 1001U);
    BOOST_TEST(many.back().ends_with("not listed"));
}

BOOST_AUTO_TEST_CASE(other_files_are_refused_by_name) {
    const std::pair<std::string, const char *> files[] = {
        {"[0.004s][info][gc] Using G1\n", "HotSpot"},
        {"0.2: [GC (Allocation Failure) 512K->40K(1024K), 0.001 secs]\n", "HotSpot"},
        {"<?xml version=\"1.0\" ?>\n<verbosegc "
         "version=\"2008_AA\">\n<initialized>\n</initialized>\n"
         "<af type=\"nursery\" id=\"1\" timestamp=\"Oct 07 11:46:23 2012\">\n</af>\n</verbosegc>\n",
         "pre-2011"},
        {"<html><event id=\"1\"/></html>", "no GC log"},
        {"hello\n", "no GC log"},
        {"", "empty"},
        {"PK\x03\x04rest", "zip"},
        {"\x1F\x8Bnot gzip", "gzip data is corrupt"},
        {replaced(clean, "<initialized", "<?tactus-format 2?>\n<initialized"), "format 2"}};
    for (const auto &[text, name] : files) {
        BOOST_CHECK_MESSAGE(refusal(text).contains(name), name << ": " << refusal(text));
    }
    BOOST_TEST(Replayed(Gencon().file({}, false)).order() == "run_start initialized run_end");
}

BOOST_AUTO_TEST_SUITE_END()
