/* unwind/arch/handler/syscall.h says what this has to define. */
#pragma once

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static inline void raw_copy(void *to, const void *from, unsigned long size)
{
    unsigned long done = 0;
    for (; done + sizeof(long) <= size; done += sizeof(long))
        __builtin_memcpy((char *)to + done, (const char *)from + done, sizeof(long));
    for (; done < size; done++)
        ((char *)to)[done] = ((const char *)from)[done];
}
