/*
 * System calls and memcpy() without libc. They leave errno alone, are no cancellation points, and
 * bypass whatever else is preloaded: a sanitizer's memcpy() would object to a copy of the stack.
 * Each <cpu>/handler/syscall.h defines:
 *
 *   raw_syscall6(number, a, b, c, d, e, f)   makes the call, and returns what the kernel does
 *   raw_copy(to, from, size)                 copies bytes between places that do not overlap
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/handler/call_numbers.h"

#if defined(__x86_64__)
#include "unwind/arch/x86_64/handler/syscall.h"
#elif defined(__aarch64__)
#include "unwind/arch/aarch64/handler/syscall.h"
#else
#error "not ported to this processor"
#endif

/* Takes the call's name and up to six arguments. A failure returns the negated error number. */
#define SYSCALL(...) SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSCALL_PADDED(name, a, b, c, d, e, f, ...)                                                \
    raw_syscall6(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* For the calls that return an address. */
static inline bool syscall_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

/* For wrappers: a result in the C library's form. */
static inline long with_errno(long result)
{
    if (!syscall_failed(result))
        return result;
    errno = (int)-result;
    return -1;
}

/* A signal set as the kernel takes it. */
typedef uint64_t signal_bits;

static inline signal_bits signal_bit(int number)
{
    return number != 0 ? UINT64_C(1) << (number - 1) : 0;
}

/* Changes the thread's signal mask as sigprocmask() does, and returns the mask as it was. */
static inline signal_bits change_mask(int how, signal_bits set)
{
    signal_bits before = 0;
    SYSCALL(rt_sigprocmask, how, &set, &before, sizeof set);
    return before;
}

/*
 * Tests an address without the risk of a fault. The kernel reads the signal set there before it
 * rejects the invalid `how`, so a readable address gives EINVAL and any other EFAULT.
 */
static inline bool is_readable(uint64_t page)
{
    return page != 0 && SYSCALL(rt_sigprocmask, -1, page, NULL, sizeof(signal_bits)) == -EINVAL;
}
