#include "verbose/format/options.hpp"

#include <algorithm>
#include <array>

namespace tactus::format {
namespace {

using namespace std::string_view_literals;

// clang-format off
constexpr std::array option_prefixes = {
    "-verbose:gc"sv, "-verbosegc"sv, "-Xverbosegclog"sv, "-Xlog:gc"sv, "-Xloggc"sv, "-Xcheck:gc"sv,
    "-Xgc"sv, "-XXgc:"sv, "-Xtgc:"sv,
    "-Xmx"sv, "-Xms"sv, "-Xmn"sv, "-Xmo"sv, "-Xsoftmx"sv,
    "-Xmine"sv, "-Xminf"sv, "-Xmint"sv, "-Xmaxe"sv, "-Xmaxf"sv, "-Xmaxt"sv,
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
    // The size of a native stack, and the most class loaders.
    const bool only_looks_alike = begins("-Xmso") || begins("-Xmxcl");
    return !only_looks_alike && std::ranges::any_of(option_prefixes, begins);
}

} // namespace tactus::format
