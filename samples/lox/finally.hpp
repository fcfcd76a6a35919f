#pragma once

namespace tactus::lox {

// Runs a function however its scope is left.
template <class Action>
struct Finally {
    Action action;
    ~Finally() { action(); }
};

template <class Action>
Finally(Action) -> Finally<Action>;

} // namespace tactus::lox
