#include "bench/gc/memory.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

namespace tactus::bench {

void start_boehm(size_t limit, bool incremental) {
    GC_set_all_interior_pointers(0);
    GC_set_manual_vdb_allowed(incremental ? 1 : 0);
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    if (limit != 0) {
        GC_set_free_space_divisor(1);
        require(GC_expand_hp(limit) != 0, "Boehm's heap cannot grow to the limit");
    }
    if (incremental) {
        GC_enable_incremental();
        GC_set_time_limit(1);
    } else {
        GC_start_mark_threads(); // it gets both CPUs, as Tactus does
    }
}

// Linked in the usual way, mimalloc would replace malloc in every row.
void Malloc::open(Trial &trial, size_t) {
    if (trial.collector() != "mimalloc") {
        return;
    }
    void *library = dlopen(TACTUS_MIMALLOC_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    require(library != nullptr, "cannot load " TACTUS_MIMALLOC_LIBRARY);
    const auto load = [&]<class Function>(Function *&function, const char *name) {
        function = reinterpret_cast<Function *>(dlsym(library, name));
        require(function != nullptr, "mimalloc lacks a function");
    };
    load(malloc_, "mi_malloc");
    load(calloc_, "mi_calloc");
    load(free_, "mi_free");
}

void *FreeLists::more_cells(size_t bytes) {
    constexpr size_t huge_page = 2UZ << 20;
    auto *cells = construct<char>(std::aligned_alloc(huge_page, huge_page));
    madvise(cells, huge_page, MADV_HUGEPAGE);
    void *list = nullptr;
    for (size_t index = huge_page / bytes; index-- > 0; list = cells + index * bytes) {
        std::memcpy(cells + index * bytes, &list, sizeof list);
    }
    return list;
}

} // namespace tactus::bench
