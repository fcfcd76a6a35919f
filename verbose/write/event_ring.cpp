#include "verbose/write/event_ring.hpp"

#include <sys/mman.h>

#include <new>

namespace tactus::verbose {

EventRing::EventRing()
    : memory_(
          static_cast<Header *>(mmap(nullptr, capacity + max_entry_bytes, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    if (memory_ == MAP_FAILED) {
        throw std::bad_alloc();
    }
}

EventRing::~EventRing() { munmap(memory_, capacity + max_entry_bytes); }

void EventRing::populate() {
#ifdef MADV_POPULATE_WRITE
    madvise(memory_, capacity, MADV_POPULATE_WRITE); // older kernels refuse, and fault on demand
#endif
}

} // namespace tactus::verbose
