/* Growing arrays, for a library that may neither link GLib nor abort when memory runs out. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/*
 * Resizes the array that `pointer` points to from `count` to `new_count` elements, the new ones
 * zeroed. If memory runs out, leaves it as it was and returns false. Keeps errno.
 */
static inline bool array_grow(void *pointer, size_t count, size_t new_count, size_t element_size)
{
    char *elements;
    memcpy(&elements, pointer, sizeof elements);
    const int saved_errno = errno;
    elements = reallocarray(elements, new_count, element_size);
    errno = saved_errno;
    if (elements == NULL)
        return false;
    memset(elements + count * element_size, 0, (new_count - count) * element_size);
    memcpy(pointer, &elements, sizeof elements);
    return true;
}

#define ARRAY_GROW(array, count, new_count) array_grow(&(array), count, new_count, sizeof *(array))

/*
 * Makes room for `needed` elements, doubling as it goes, and updates `array` and `capacity`. False
 * if memory runs out. Evaluates its arguments more than once.
 */
#define ARRAY_RESERVE(array, capacity, needed)                                                     \
    ((needed) <= (capacity) ||                                                                     \
     (ARRAY_GROW(array, capacity, 2 * (needed)) && ((capacity) = 2 * (needed), true)))
