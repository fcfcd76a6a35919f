#include "tests/verbose/fixture.hpp"

#include <spdlog/sinks/ostream_sink.h>
#include <tactus/verbose.hpp>

BOOST_AUTO_TEST_CASE(an_spdlog_sink_gets_the_text_unchanged) {
    std::ostringstream stream;
    spdlog::sinks::ostream_sink_mt sink(stream);
    fixture::Source source;
    tactus_log_config config{};
    config.sink = tactus::log_sink(sink);
    source.start(config);
    source.cycle();
    BOOST_TEST(tactus_log_stop(source.log));
    BOOST_TEST(fixture::pauses_in(stream.str()) == 3U);
    BOOST_TEST(stream.str() == fixture::rewritten(stream.str()));
}
