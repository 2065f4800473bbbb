/*
 * lookup [--full] MODULE [DEBUG_PATH...] names the hexadecimal addresses on stdin: a line for each,
 * with its frames from the outermost, as NAME|FILE|LINE|FIRST_LINE between tabs.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/symbols.h"

int main(int argc, char **argv)
{
    const bool full = argc > 1 && strcmp(argv[1], "--full") == 0;
    if (argc < 2 + full)
        return 2;
    char **arguments = argv + 1 + full;
    const struct module_file module = {.path = arguments[0], .fd = -1};
    g_autoptr(GError) error = NULL;
    struct symbols *symbols =
        symbols_open(&module, -1, arguments[1] ? (const char *const *)arguments + 1 : NULL, &error);
    if (error)
        fprintf(stderr, "%s\n", error->message);

    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct symbol_frame));
    for (char line[64]; fgets(line, sizeof line, stdin); g_array_set_size(frames, 0)) {
        symbols_lookup(symbols, strtoull(line, NULL, 16), frames);
        for (guint i = 0; i < frames->len; i++) {
            const struct symbol_frame *frame = &g_array_index(frames, struct symbol_frame, i);
            printf("%s|%s|%u|%u%c", full ? frame->full_name : frame->name, frame->file ?: "",
                   frame->line, frame->first_line, i + 1 < frames->len ? '\t' : '\n');
        }
    }
    symbols_close(symbols);
    return 0;
}
