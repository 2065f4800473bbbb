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
    typedef uint64_t any_word __attribute__((may_alias));
    size_t i = 0;
    for (; (uintptr_t)to % sizeof(any_word) == 0 && i + sizeof(any_word) <= size;
         i += sizeof(any_word))
        *(volatile any_word *)((char *)to + i) = (uint8_t)byte * UINT64_C(0x0101010101010101);
    for (; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}
