// A tool's life cycle.
#include <tactus/instrument_tools.hpp>

#include <stdexcept>

namespace tactus::instrument {

void Tool::require_installed() const {
    if (state_ == State::created || state_ == State::disposed) {
        throw std::logic_error(state_ == State::created ? "the tool is not installed"
                                                        : "the tool has been disposed of");
    }
}

void Tool::install(Instrumenter &instrumenter) {
    if (state_ != State::created) {
        throw std::logic_error("a tool can be installed only once");
    }
    instrumenter_ = &instrumenter;
    state_ = State::disabled;
    enable();
}

void Tool::enable() {
    require_installed();
    if (state_ == State::disabled) {
        on_enable();
        state_ = State::enabled;
    }
}

void Tool::disable() {
    require_installed();
    if (state_ == State::enabled) {
        state_ = State::disabled;
        on_disable();
    }
}

void Tool::reset() {
    require_installed();
    on_reset();
}

void Tool::dispose() {
    if (state_ == State::enabled) {
        disable();
    }
    state_ = State::disposed;
    on_dispose();
}

} // namespace tactus::instrument
