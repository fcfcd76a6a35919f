// A thread that keeps out of the host's way.
#pragma once

#include <pthread.h>
#include <sched.h>

namespace tactus::verbose {

// The thread takes no signals, so a closed pipe or a file size limit is only an error to it, and
// it does not inherit a real-time priority. Throws system_error.
pthread_t start_quiet_thread(void *(*run)(void *), void *data);

// Keeps the calling thread off one CPU, if it may use another. When every CPU is busy, the kernel
// would otherwise run a waking thread in place of the mutator as readily as of a background marker.
class CpuAvoider {
public:
    void avoid(int cpu);

private:
    int avoided_ = -1;
    cpu_set_t allowed_{}, chosen_{};
};

} // namespace tactus::verbose
