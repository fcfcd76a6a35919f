/* Brackets for the declarations that the libraries export with C linkage. */
#ifndef TACTUS_API_H
#define TACTUS_API_H

#ifdef __cplusplus
#define TACTUS_NOEXCEPT noexcept
#define TACTUS_BEGIN_API _Pragma("GCC visibility push(default)") extern "C" {
#define TACTUS_END_API                                                                             \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define TACTUS_NOEXCEPT __attribute__((nothrow))
#define TACTUS_BEGIN_API _Pragma("GCC visibility push(default)")
#define TACTUS_END_API _Pragma("GCC visibility pop")
#endif

/* For exported C++ classes and functions, and for the private classes inside them. */
#define TACTUS_HIDDEN __attribute__((visibility("hidden")))
#define TACTUS_EXPORT __attribute__((visibility("default")))

/* For fast paths, which are shorter than a call. */
#define TACTUS_INLINE static inline __attribute__((always_inline))

#define TACTUS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Around a call that is this rare and cannot throw, the compiler saves registers. Around any other
 * it moves the caller's variables to the stack for good. */
#define TACTUS_RARELY(condition) __builtin_expect_with_probability(!!(condition), 0, 0.999)

#define TACTUS_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

#endif
