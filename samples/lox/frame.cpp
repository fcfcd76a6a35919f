#include "samples/lox/frame.hpp"

#include <tactus/usdt.h>

namespace tactus::lox {

GuestError::GuestError(const Position &at, const std::string &message, ExitCode code)
    : std::runtime_error(message), exit_code(code), site(*at.site) {
    constexpr int max_frames = 16;
    if (!at.in_guest()) {
        return;
    }
    trace = "[line " + std::to_string(site.line) + "]\n";
    if (!at.caller().in_guest()) {
        return;
    }
    int frames = 0;
    for (Position here = at; here.in_guest(); here = here.caller()) {
        if (++frames > max_frames) {
            trace += "  ...\n";
            break;
        }
        trace.append("  in ").append(here.site->code->title).append(" (");
        trace.append(here.site->code->file).append(":").append(std::to_string(here.site->line));
        trace.append(")\n");
    }
}

void fail(const Position &at, const std::string &message, ExitCode code) {
    TACTUS_USDT(error, message.c_str(), at.site->file(), static_cast<int>(at.site->line));
    TACTUS_USDT(exception_thrown, GuestError::class_name);
    throw GuestError(at, message, code);
}

void fail(Frame frame, const Site &site, const char *message) { fail({frame, &site}, message); }

void fail_undefined(Frame frame, const Site &site, const char *what, const Symbol *name) {
    fail({frame, &site}, std::string("Undefined ") + what + " '" + name->name + "'.");
}

} // namespace tactus::lox
