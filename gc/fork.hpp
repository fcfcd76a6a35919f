// Makes heaps survive fork(). The list of heaps that this needs is the only global state.
#pragma once

#include <tactus/heap.h>

namespace tactus::gc {

void watch_forks(tactus_heap &heap); // throws std::bad_alloc
void unwatch_forks(tactus_heap &heap);

} // namespace tactus::gc
