// Watches and sabotages the dispatcher's calls to the system. Each thread has its own settings.
// TEST_MEMBARRIER=absent fails every membarrier, and =revoked all but the registration.
#pragma once

#include <cstdint>

struct System {
    int allocations_left = -1; // the one after these fails; negative for none
    bool fails_thread_data = false;
    int locks = 0;
    int clock_reads = 0;
    int64_t now_ns = 0; // the steady clock
};

extern thread_local System fake_system;
