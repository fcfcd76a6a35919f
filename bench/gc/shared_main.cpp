// tactus-bench-shared: the workloads linked to the shared libraries, for the tactus-shared rows.
#include "bench/flags.hpp"

namespace tactus::bench {
Table gc_benchmark(Flags &flags);
}

int main(int argc, char **argv) {
    using namespace tactus::bench;
    return run({"gc", "Runs a case for tactus-bench", gc_benchmark}, argc, argv);
}
