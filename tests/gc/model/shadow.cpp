#include "tests/gc/model/shadow.hpp"

#include <utility>

namespace gc_test {

void find_reachable(std::deque<Shadow> &all, std::vector<Shadow *> roots, Reach reach) {
    for (Shadow &shadow : all) {
        shadow.reached = false;
    }
    std::vector<Shadow *> &pending = roots;
    std::vector<Shadow *> ephemerons;
    while (!pending.empty()) {
        Shadow *shadow = pending.back();
        pending.pop_back();
        if (shadow != nullptr && !std::exchange(shadow->reached, true)) {
            pending.append_range(shadow->slots);
            pending.push_back(shadow->holds);
            if (shadow->kind == Kind::soft && reach == Reach::possibly) {
                pending.push_back(shadow->target);
            } else if (shadow->kind == Kind::ephemeron && shadow->target != nullptr) {
                ephemerons.push_back(shadow);
            }
        }
        if (pending.empty()) {
            std::erase_if(ephemerons, [&](const Shadow *entry) {
                const Shadow &key = *entry->target;
                const bool holds = key.reached && (reach == Reach::possibly || !key.was_revived);
                if (holds) {
                    pending.push_back(entry->value);
                }
                return holds;
            });
        }
    }
}

} // namespace gc_test
