/* Copies of memory, which GLib 2.56 lacks. Like g_malloc(), they never fail. */
#pragma once

#include <glib.h>
#include <string.h>

/* NULL if `size` is 0. Free it with g_free(). */
static inline void *memory_copy(const void *bytes, size_t size)
{
    return size != 0 ? memcpy(g_malloc(size), bytes, size) : NULL;
}

/* The elements alone, with no function to clear them. */
static inline GArray *array_copy(GArray *array)
{
    return g_array_append_vals(g_array_new(FALSE, FALSE, g_array_get_element_size(array)),
                               array->data, array->len);
}
