#define BOOST_TEST_MODULE tactus
#include <boost/test/unit_test.hpp>
