#define BOOST_TEST_MODULE tactus
#include <boost/test/unit_test.hpp>

#include <iostream>

namespace {

// Boost.Test's short report only counts the skipped tests.
struct SkipReporter : boost::unit_test::global_configuration {
    using global_configuration::test_unit_skipped;
    void test_unit_skipped(const boost::unit_test::test_unit &unit,
                           boost::unit_test::const_string reason) override {
        if (unit.is_enabled()) { // otherwise --run_test left it out
            std::cout << "Skipped " << unit.full_name() << ": " << reason << '\n' << std::flush;
        }
    }
} skip_reporter;

} // namespace
