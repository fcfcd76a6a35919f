// The reading half of `tactus-bench log`.
#pragma once

#include "bench/flags.hpp"

namespace tactus::bench {

// Times each tactus command beside `xmllint --stream`, on small and large logs of both kinds.
class LogReading {
public:
    explicit LogReading(Flags &flags);

    // Call after the flags have been parsed.
    [[nodiscard]] Table measure(int runs) const;

private:
    double large_mb_ = 200;
    bool to_new_file_ = false;
    std::vector<std::string> logs_;
    std::vector<std::string> commands_;
};

} // namespace tactus::bench
