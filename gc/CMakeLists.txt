tactus_add_objects(tactus_gc_objects
  api/allocate.cpp api/heap.cpp api/inspect.cpp api/references.cpp api/roots.cpp api/types.cpp
  check/verifier.cpp check/walk.cpp cycle.cpp fork.cpp heap.cpp heap/blocks.cpp heap/runs.cpp
  heap/sampler.cpp heap/space.cpp heap/sweep.cpp heap/type.cpp mark/background.cpp mark/barrier.cpp
  mark/cards.cpp mark/marker.cpp mark/trace.cpp mark/work_pool.cpp os/memory.cpp os/stack.cpp
  os/system.cpp os/threads.cpp pace/generations.cpp pace/pacer.cpp pace/pause.cpp
  pace/pause_reporter.cpp pace/scheduler.cpp refs/references.cpp roots/roots.cpp settings.cpp world.cpp)
tactus_add_library(tactus OBJECTS tactus_hookif_objects tactus_gc_objects LINKS Threads::Threads)
