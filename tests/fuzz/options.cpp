// Any text is either refused with one printable line, or gives settings that a heap accepts.
#include "runtime/options.hpp"
#include "runtime/values.hpp"
#include "verbose/write/file_name.hpp"

#include <algorithm>
#include <cstdlib>

namespace {

void require(bool holds) {
    if (!holds) {
        std::abort();
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    using namespace tactus::runtime;
    const auto words = split_words({reinterpret_cast<const char *>(data), size});
    if (!words) {
        return 0;
    }
    try {
        const Settings settings = parse_options(*words, tactus_config_default());
        const tactus_config &heap = settings.heap;
        require(heap.quantum_ns >= microsecond && heap.quantum_ns <= second);
        require(heap.utilization >= 1 && heap.utilization <= 99 && heap.gc_threads <= 64);
        require(heap.max_bytes == 0 || heap.min_bytes <= heap.max_bytes);
        const bool rotating = settings.log.file_count != 0;
        require(rotating == (settings.log.cycles_per_file != 0));
        const tactus::verbose::FileName name(settings.log_file.value_or(""), rotating, 0);
        require(!rotating || name.numbered(1) != name.numbered(2));
    } catch (const BadOption &refusal) {
        const std::string_view message = refusal.what();
        require(message.contains(": "));
        require(std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }));
    }
    return 0;
}
