#include "report/annotate/sources.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

enum {
    MAX_SOURCE_SIZE = 256 << 20,
    TAB_WIDTH = 8
};

struct sources {
    const char *const *directories;
    GHashTable *by_path;
    GPtrArray *texts;
};

static void free_source(void *opaque)
{
    struct source_file *source = opaque;
    g_free(source->path);
    g_ptr_array_unref(source->lines);
    g_free(source);
}

struct sources *sources_new(const char *const *directories)
{
    struct sources *sources = g_new(struct sources, 1);
    *sources = (struct sources){directories,
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_source),
                                g_ptr_array_new_with_free_func(g_free)};
    return sources;
}

/* As compilers do, takes LF, CRLF or a lone CR for the end of a line. */
static void split_lines(char *text, const char *end, GPtrArray *lines)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (g_str_has_prefix(text, byte_order_mark))
        text += strlen(byte_order_mark);
    while (text < end) {
        g_ptr_array_add(lines, text);
        while (text < end && *text != '\n' && *text != '\r')
            text++;
        const bool is_pair = text[0] == '\r' && text[1] == '\n';
        *text = '\0';
        text += 1 + is_pair;
    }
}

/* The path comes from a recording, so it may name a device, a pipe or an endless file in /proc. */
static bool read_source(struct sources *sources, const char *path, struct source_file *source)
{
    struct stat status;
    char *text;
    gsize size;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > MAX_SOURCE_SIZE || !g_file_get_contents(path, &text, &size, NULL))
        return false;
    g_ptr_array_add(sources->texts, text);
    split_lines(text, text + size, source->lines);
    source->path = g_strdup(path);
    source->changed_unix_ns = MIN(status.st_mtim.tv_sec, INT64_MAX / 1000000000 - 1) * 1000000000 +
                              status.st_mtim.tv_nsec;
    return true;
}

static void find_source(struct sources *sources, const char *path, struct source_file *source)
{
    for (const char *ending = path; *ending; ending = strchrnul(ending + 1, '/')) {
        for (const char *const *directory = sources->directories; *directory; directory++) {
            g_autofree char *candidate = g_build_filename(*directory, ending, NULL);
            if (read_source(sources, candidate, source))
                return;
        }
    }
    read_source(sources, path, source);
}

struct source_file *sources_get(struct sources *sources, const char *path)
{
    struct source_file *source = g_hash_table_lookup(sources->by_path, path);
    if (!source) {
        source = g_new0(struct source_file, 1);
        source->lines = g_ptr_array_new();
        find_source(sources, path, source);
        g_hash_table_insert(sources->by_path, g_strdup(path), source);
    }
    return source;
}

char *source_line(const struct source_file *source, uint32_t number)
{
    if (number == 0 || number > source->lines->len)
        return NULL;
    g_autoptr(GString) line = g_string_new(NULL);
    size_t column = 0;
    for (const char *at = source->lines->pdata[number - 1]; *at; at++) {
        do {
            g_string_append_c(line, *at == '\t' ? ' ' : *at);
            column += (*at & 0xc0) != 0x80; /* UTF-8's continuation bytes take no room. */
        } while (*at == '\t' && column % TAB_WIDTH);
    }
    return text_printable(g_strchomp(line->str));
}

void sources_free(struct sources *sources)
{
    g_hash_table_unref(sources->by_path);
    g_ptr_array_unref(sources->texts);
    g_free(sources);
}
