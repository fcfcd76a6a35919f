// Stands in for parts of the C library, for the whole test program, so that calls can be failed.
#pragma once

#include <cstddef>

namespace faults {

enum class Call { malloc, mmap, thread_start, madvise, membarrier };

// Lets `successes` more such calls through, then fails `failures` of them.
void plan(Call call, size_t successes, size_t failures);

size_t failed_so_far();

} // namespace faults
