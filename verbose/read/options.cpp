#include "verbose/read/options.hpp"

#include <algorithm>
#include <array>

namespace tactus::read {
namespace {

using namespace std::string_view_literals;

// clang-format off
constexpr std::array option_prefixes = {
    "-verbose"sv, "-Xverbosegclog"sv, "-Xlog:"sv, "-Xloggc"sv, "-Xcheck:gc"sv,
    "-Xgc"sv, "-XXgc:"sv, "-Xtgc:"sv,
    "-Xmx"sv, "-Xms"sv, "-Xmn"sv, "-Xmo"sv, "-Xmin"sv, "-Xmax"sv, "-Xsoftmx"sv,
    "-Xclassgc"sv, "-Xnoclassgc"sv, "-Xalwaysclassgc"sv,
    "-Xdisableexplicitgc"sv, "-Xenableexplicitgc"sv, "-Xdisableexcessivegc"sv, "-Xenableexcessivegc"sv,
    "-Xsoftrefthreshold"sv, "-XSoftRefThreshold"sv, "-Xloa"sv, "-Xnoloa"sv,
    "-Xcompact"sv, "-Xnocompact"sv, "-Xconcurrent"sv, "-Xcompressedrefs"sv, "-Xnocompressedrefs"sv,
    "-XX:+DisableExplicitGC"sv, "-XX:-DisableExplicitGC"sv, "-XX:ParallelGCThreads="sv,
    "-XX:ConcGCThreads="sv, "-XX:MaxRAMPercentage="sv, "-XX:InitialRAMPercentage="sv,
};
// clang-format on

} // namespace

bool is_collector_option(std::string_view argument) {
    const auto begins = [&](std::string_view prefix) { return argument.starts_with(prefix); };
    const bool is_stack_size = begins("-Xmso");
    return !is_stack_size && std::ranges::any_of(option_prefixes, begins);
}

} // namespace tactus::read
