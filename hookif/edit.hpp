// Changing lists of listeners, and freeing the listeners that have left them.
#pragma once

#include "hookif/slots.hpp"

namespace tactus::hookif {

// Holds the writers' lock. What it discards is freed after the lock is let go, because releasing a
// listener's data runs the user's code.
class Edit {
public:
    Edit();
    Edit(const Edit &) = delete;
    Edit &operator=(const Edit &) = delete;
    ~Edit();

    // Links a listener whose interface, event and rank are set.
    void insert(Listener &listener);
    void remove(Listener &listener);

    // Discards the removed listeners that are running nowhere.
    void reclaim();

    // Discards every listener of an interface on which nothing is being dispatched.
    void abandon(Interface &interface);

    void drop_handle(Listener &listener);

private:
    void detach(Listener &listener);
    template <class Predicate>
    void detach_removed_if(Predicate matches);

    Listener *discarded_ = nullptr;
};

// These two wait for removed listeners to finish; false means that some could not be waited for.
bool wait_for_removed(const Interface &interface);
bool wait_for_removed(const Listener &listener);

} // namespace tactus::hookif
