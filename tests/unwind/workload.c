/* Real code for walk_twice.c: some of this project's own, and the libraries under it. */

#include <jansson.h>
#include <regex.h>
#include <stdio.h>
#include <zstd.h>

#include "base/pair_map.h"
#include "base/quantity.h"
#include "base/ranges.h"
#include "base/text.h"
#include "symbols/names/demangle.h"

static void name_and_count(GRand *random, json_t *rows)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    g_autofree char *symbol = g_strdup_printf("_ZN2ns3BoxISt6vectorIiSaIiEEE4ge%02uIlEET_v.part.0",
                                              g_rand_int(random) % 100);
    struct symbol_frame frame;
    demangle_symbol(symbol, strings, &frame);
    g_autofree char *count = text_count(g_rand_double(random) * 1e7);
    g_autofree char *word = text_shell_word(frame.full_name), *path = text_tidy_path("/a/./b/../c");
    uint64_t number = 0;
    quantity_parse_count(count, &number);
    json_array_append_new(rows, json_pack("{s:s, s:s, s:f}", "name", word, "path", path, "count",
                                          (double)number / 3));
}

void run_workload(unsigned round)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(round);
    json_t *rows = json_array();
    struct ranges ranges = {0};
    struct pair_map map = {0};
    for (int i = 0; i < 2000; i++) {
        if (i % 10 == 0)
            name_and_count(random, rows);
        const uint32_t start = g_rand_int(random);
        ranges_add(&ranges, start, start + 100000ULL, pair_map_intern(&map, start, 0, 1));
    }
    ranges_sort(&ranges);
    for (int i = 0; i < 2000; i++)
        ranges_find(&ranges, g_rand_int(random));

    g_autofree char *text = json_dumps(rows, JSON_SORT_KEYS);
    json_decref(json_loads(text, 0, NULL));
    regex_t pattern;
    regcomp(&pattern, "(get|set)[0-9]+x", REG_EXTENDED);
    (void)regexec(&pattern, text, 0, NULL, 0);
    regfree(&pattern);
    g_autofree char *packed = g_malloc(1 << 16);
    ZSTD_decompress(text, strlen(text), packed,
                    ZSTD_compress(packed, 1 << 16, text, strlen(text), 1 + (int)(round % 6)));
    json_decref(rows);
    ranges_clear(&ranges);
    pair_map_clear(&map);
}
