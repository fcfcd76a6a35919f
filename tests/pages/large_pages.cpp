// Preloaded, this stands in for a kernel whose pages have TEST_PAGE_KIB. As there, mappings are
// aligned to a page, lengths are rounded up to one, and an address inside a page is refused.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

extern "C" long __sysconf(int name); // NOLINT(bugprone-reserved-identifier): glibc's own

namespace {

size_t page_bytes() {
    static const size_t bytes = std::strtoul(std::getenv("TEST_PAGE_KIB"), nullptr, 10) * 1024;
    return bytes;
}

size_t round_up(size_t bytes) { return (bytes + page_bytes() - 1) / page_bytes() * page_bytes(); }

// The message fails the test even where the caller ignores the error.
bool check_aligned(const void *address) {
    const bool is_aligned = reinterpret_cast<uintptr_t>(address) % page_bytes() == 0;
    if (!is_aligned) {
        std::fprintf(stderr, "%p is not aligned to a page\n", address);
        errno = EINVAL;
    }
    return is_aligned;
}

int on_pages(long call, void *address, size_t bytes, auto... rest) {
    return check_aligned(address)
               ? static_cast<int>(syscall(call, address, round_up(bytes), rest...))
               : -1;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

int getpagesize() noexcept { return static_cast<int>(page_bytes()); }

long sysconf(int name) noexcept {
    if (name == _SC_PHYS_PAGES || name == _SC_AVPHYS_PAGES) {
        return __sysconf(name) * __sysconf(_SC_PAGESIZE) / getpagesize();
    }
    return name == _SC_PAGESIZE ? getpagesize() : __sysconf(name);
}

void *mmap(void *address, size_t bytes, int protection, int flags, int file,
           off_t offset) noexcept {
    bytes = round_up(bytes);
    if ((flags & MAP_FIXED) == 0) {
        const long spare = syscall(SYS_mmap, nullptr, bytes + page_bytes(), PROT_NONE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, off_t{0});
        if (spare == -1) {
            return MAP_FAILED;
        }
        const auto start = static_cast<size_t>(spare);
        const size_t aligned = round_up(start + 1);
        syscall(SYS_munmap, start, aligned - start);
        if (aligned < start + page_bytes()) {
            syscall(SYS_munmap, aligned + bytes, start + page_bytes() - aligned);
        }
        address = reinterpret_cast<void *>(aligned);
    }
    return check_aligned(address)
               ? reinterpret_cast<void *>(
                     syscall(SYS_mmap, address, bytes, protection, flags | MAP_FIXED, file, offset))
               : MAP_FAILED;
}

int munmap(void *address, size_t bytes) noexcept { return on_pages(SYS_munmap, address, bytes); }

int madvise(void *address, size_t bytes, int advice) noexcept {
    return on_pages(SYS_madvise, address, bytes, advice);
}

int mprotect(void *address, size_t bytes, int protection) noexcept {
    return on_pages(SYS_mprotect, address, bytes, protection);
}

// A large page is resident if any part of it is.
int mincore(void *address, size_t bytes, unsigned char *resident) noexcept {
    const size_t parts = page_bytes() / static_cast<size_t>(__sysconf(_SC_PAGESIZE));
    const size_t pages = round_up(bytes) / page_bytes();
    std::vector<unsigned char> states(pages * parts);
    if (on_pages(SYS_mincore, address, bytes, states.data()) != 0) {
        return -1;
    }
    for (size_t page = 0; page < pages; ++page) {
        const unsigned char *first = &states[page * parts];
        resident[page] =
            std::any_of(first, first + parts, [](int state) { return (state & 1) != 0; }) ? 1 : 0;
    }
    return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
