#include "symbols/object/openmp_entries.h"

#include "elf/eh_frame.h"
#include "unwind/learn/code_reader.h"

enum {
    MOST_JUMPS = 4
};

struct entry_search {
    const struct image *image;
    struct symtab *symtab;
    struct code_reader *reader;
    GHashTable *entries;
};

static void follow_jumps(const struct entry_search *search, uint64_t function, const char *entry,
                         int jumps)
{
    uint64_t start, end;
    struct instruction each;
    if (jumps == MOST_JUMPS || !eh_frame_extent(search->image, function, &start, &end))
        return;
    for (uint64_t at = start; at < end && code_read(search->reader, search->image, at, &each);
         at += each.size) {
        if (each.flow != FLOW_JUMP || (each.target >= start && each.target < end) ||
            symtab_find(search->symtab, each.target) != NULL ||
            g_hash_table_contains(search->entries, GSIZE_TO_POINTER(each.target)))
            continue;
        g_hash_table_insert(search->entries, GSIZE_TO_POINTER(each.target), (char *)entry);
        follow_jumps(search, each.target, entry, jumps + 1);
    }
}

GHashTable *openmp_entries_find(const struct image *image, struct symtab *symtab)
{
    const struct entry_search search = {image, symtab, code_reader_new(),
                                        g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < image->function_count; i++) {
        const uint64_t start = image_function_start(image, i);
        const char *name = symtab_find(symtab, start) ?: "";
        if (g_str_has_prefix(name, "GOMP_") || g_str_has_prefix(name, "omp_set_") ||
            g_str_has_prefix(name, "__kmpc_"))
            follow_jumps(&search, start, name, 0);
    }
    code_reader_free(search.reader);
    return search.entries;
}
