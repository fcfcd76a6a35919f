// sys/sdt.h with semaphores, or stand-ins that do nothing.
#pragma once

#if __has_include(<sys/sdt.h>) && !defined(TACTUS_WITHOUT_USDT)
#define _SDT_HAS_SEMAPHORES 1
#define SDT_USE_VARIADIC
#include <sys/sdt.h>
#define TACTUS_HAS_USDT true
#define TACTUS_FIRE(probe, ...) STAP_PROBEV(tactus, probe, __VA_ARGS__)
#else
#define TACTUS_HAS_USDT false
#define TACTUS_FIRE(probe, ...) [](auto...) {}(__VA_ARGS__)
#endif
