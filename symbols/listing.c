#include "symbols/listing.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ranges.h"

/* The kernel gives no sizes; past this, an address is in code that it does not list. */
enum {
    MAX_KERNEL_FUNCTION_SIZE = 128 * 1024
};

struct listing {
    GPtrArray *names;
    GStringChunk *strings;
    struct ranges ranges; /* Values index `names`. */
    bool last_wins;       /* Of entries that overlap, the one latest in the file is taken. */
};

static void add(struct listing *listing, uint64_t start, uint64_t size, const char *name)
{
    if (!*name)
        return;
    ranges_add(&listing->ranges, start, start + size, listing->names->len);
    g_ptr_array_add(listing->names, g_string_chunk_insert(listing->strings, name));
}

/* START SIZE NAME */
static void parse_perf_map_line(struct listing *listing, char *line)
{
    const uint64_t start = strtoull(line, &line, 16);
    const uint64_t size = strtoull(line, &line, 16);
    if (g_ascii_isspace(*line))
        add(listing, start, size, g_strstrip(line));
}

/* ADDRESS TYPE NAME [MODULE]; the address reads 0 to those who may not know it. */
static void parse_kernel_line(struct listing *listing, char *line)
{
    const uint64_t start = strtoull(line, &line, 16);
    if (!start || line[0] != ' ' || !line[1] || !strchr("tTwW", line[1]) || line[2] != ' ')
        return;
    char *name = line + 3;
    name[strcspn(name, "\t\n")] = '\0';
    add(listing, start, MAX_KERNEL_FUNCTION_SIZE, name);
}

/* Closes `file`, which may be NULL. */
static struct listing *read_listing(FILE *file, void (*parse)(struct listing *, char *))
{
    struct listing *listing = g_new0(struct listing, 1);
    listing->names = g_ptr_array_new();
    listing->strings = g_string_chunk_new(1 << 16);
    if (file) {
        g_autofree char *line = NULL;
        for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
            parse(listing, line);
        fclose(file);
    }
    ranges_sort(&listing->ranges);
    return listing;
}

struct listing *listing_read_perf_map(uint32_t pid)
{
    /* Anyone can write in /tmp: follow no link, and believe no other user unless we are root. */
    g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    const bool trusted = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                         (status.st_uid == geteuid() || geteuid() == 0);
    FILE *file = trusted ? fdopen(fd, "r") : NULL;
    if (!file && fd >= 0)
        close(fd);
    struct listing *listing = read_listing(file, parse_perf_map_line);
    listing->last_wins = true; /* A JIT reuses the memory of code that it has dropped. */
    return listing;
}

struct listing *listing_read_kernel(const char *path)
{
    return read_listing(fopen(path, "re"), parse_kernel_line);
}

const char *listing_find(const struct listing *listing, uint64_t address)
{
    const struct range *best = ranges_find(&listing->ranges, address);
    if (!best)
        return NULL;
    for (const struct range *range = best;
         listing->last_wins && (range = ranges_find_next(&listing->ranges, address, range));)
        if (range->value > best->value)
            best = range;
    return listing->names->pdata[best->value];
}

void listing_free(struct listing *listing)
{
    g_ptr_array_unref(listing->names);
    g_string_chunk_free(listing->strings);
    ranges_clear(&listing->ranges);
    g_free(listing);
}
