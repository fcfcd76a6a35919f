// The workloads of `tactus-bench gc`. Each fills in its trial's row, or throws.
#pragma once

namespace tactus::bench {

class Trial;

// standard.cpp: the three that the collector is tuned to.
void run_trees(Trial &trial);
void run_window(Trial &trial);
void run_cache(Trial &trial);
void run_shared_trees(Trial &trial, unsigned mutators);
void run_noise_floor(Trial &trial);

// untuned.cpp: programs that it must not be tuned to.
void run_splay(Trial &trial);
void run_documents(Trial &trial);
void run_frames(Trial &trial);

// pause_bound.cpp: each gives one phase of a cycle far more work than fits in a pause.
void run_long_array(Trial &trial);
void run_long_list(Trial &trial);
void run_weak_references(Trial &trial);
void run_ephemeron_chain(Trial &trial);
void run_finalizers(Trial &trial);
void run_global_roots(Trial &trial);
void run_fibers(Trial &trial);
void run_unloading(Trial &trial);
void run_mixed_sizes(Trial &trial);
void run_grow_and_shrink(Trial &trial);

// marking.cpp
enum class GraphShape { bottom_up, top_down, mixed_types, small_arrays, clusters, shuffled };
void run_marking(Trial &trial, GraphShape shape);

// fixed_costs.cpp
void run_own_stack(Trial &trial);
void run_startup(Trial &trial);

} // namespace tactus::bench
