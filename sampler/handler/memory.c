/*
 * The compiler calls these behind our back. Being hidden, they keep those calls from a sanitizer's
 * versions, which are not signal-safe and would take our memory for the program's.
 */

#include "unwind/arch/handler/syscall.h"

#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN void *memcpy(void *restrict to, const void *restrict from, size_t size);
HIDDEN void *memset(void *to, int byte, size_t size);

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    raw_copy(to, from, size);
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}
