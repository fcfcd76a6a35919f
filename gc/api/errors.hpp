#pragma once

#include <tactus/heap.h>

#include <cstdio>
#include <exception>
#include <new>

namespace tactus::gc {

// No exception crosses the C interface: one becomes a null or false result, and a message.
template <typename Function>
auto or_error(tactus_error *error, Function function) noexcept -> decltype(function()) {
    const auto fail = [&](const char *message) {
        if (error != nullptr) {
            std::snprintf(error->message, sizeof error->message, "%s", message);
        }
        return decltype(function()){};
    };
    try {
        return function();
    } catch (const std::bad_alloc &) {
        return fail("out of native memory");
    } catch (const std::exception &problem) {
        return fail(problem.what());
    }
}

} // namespace tactus::gc
