#include "report/annotate/annotation.h"

#include <string.h>

static int compare_places(const struct profile_frame *a, const struct profile_frame *b)
{
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    if (!a->line || !b->line) /* Unknown lines go together, and last. */
        return !a->line - !b->line;
    return strcmp(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

static int by_place(const void *left, const void *right)
{
    return compare_places(*(const struct profile_frame *const *)left,
                          *(const struct profile_frame *const *)right);
}

static int by_weight(const void *left, const void *right)
{
    const struct annotated_function *a = left, *b = right;
    return (a->sums.total.weight < b->sums.total.weight) -
           (a->sums.total.weight > b->sums.total.weight);
}

static void clear_function(void *opaque)
{
    g_array_unref(((struct annotated_function *)opaque)->lines);
}

GArray *annotation_make(const struct profile *profile, const bool *matches)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (uint32_t i = 0; i < profile->frame_count; i++) {
        const uint32_t function = profile->frames[i].function;
        if (matches[function] && profile->functions[function].kind == FUNCTION_CODE)
            g_ptr_array_add(frames, &profile->frames[i]);
    }
    g_ptr_array_sort(frames, by_place);

    /* A line may have two frames, inlined and not. Its key is the first one's position, from 1. */
    const struct profile_frame *const *sorted = (const struct profile_frame *const *)frames->pdata;
    g_autofree uint32_t *keys = g_new0(uint32_t, profile->frame_count);
    for (uint32_t i = 0, key = 0; i < frames->len; i++) {
        if (i == 0 || compare_places(sorted[i - 1], sorted[i]) != 0)
            key = i + 1;
        keys[sorted[i] - profile->frames] = key;
    }
    g_autofree struct sums *by_node = sums_by_node(profile, 0);
    g_autofree struct sums *by_function = sums_by_function(profile, by_node);
    g_autofree struct sums *by_line = sums_by_key(profile, by_node, keys, frames->len + 1);

    GArray *functions = g_array_new(false, false, sizeof(struct annotated_function));
    g_array_set_clear_func(functions, clear_function);
    struct annotated_function current = {0};
    for (uint32_t i = 0; i < frames->len; i++) {
        const struct annotated_line line = {sorted[i], by_line[i + 1]};
        const uint32_t id = sorted[i]->function;
        if (!line.sums.total.weight)
            continue;
        if (!current.lines || current.function != &profile->functions[id]) {
            current = (struct annotated_function){&profile->functions[id], by_function[id],
                                                  g_array_new(false, false, sizeof line)};
            g_array_append_val(functions, current);
        }
        g_array_append_val(current.lines, line);
    }
    g_array_sort(functions, by_weight);
    return functions;
}
