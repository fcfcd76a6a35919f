#pragma once

#include <stdexcept>

namespace tactus::gc {

// For an embedder's arguments. The C interface turns the exception into a tactus_error.
inline void require(bool condition, const char *problem) {
    if (!condition) {
        throw std::invalid_argument(problem);
    }
}

} // namespace tactus::gc
