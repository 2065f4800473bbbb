#include "symbols/listing.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/ranges.h"

/* A file's times come from a clock that moves only at the kernel's ticks. */
enum {
    FILE_CLOCK_LAG_NS = 10000000
};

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

/* Anyone can write in /tmp, and a map outlives its process, whose pid then goes to another. */
static bool is_believable(const struct perf_map *map, const struct stat *status, GError **error)
{
    const int64_t written_ns = (int64_t)timespec_ns(status->st_mtim);
    const int64_t lag_ns = status->st_mtim.tv_nsec != 0 ? FILE_CLOCK_LAG_NS : SECOND_NS;
    const char *flaw = NULL;
    if (!S_ISREG(status->st_mode))
        flaw = "is not a regular file";
    else if (status->st_uid != geteuid() && geteuid() != 0)
        flaw = "is another user's";
    else if (map->started_ns > lag_ns && written_ns < map->started_ns - lag_ns)
        flaw = "is older than its process";
    else if (map->succeeded_ns != 0 && written_ns >= map->succeeded_ns)
        flaw = "was written by a later process with that pid";
    return !flaw ||
           fail(error, "/tmp/perf-%u.map %s, so generated code has no names", map->pid, flaw);
}

struct listing *listing_read_perf_map(const struct perf_map *map, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("%sperf-%u.map", map->tmp_fd < 0 ? "/tmp/" : "", map->pid);
    const int fd = openat(map->tmp_fd, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    const bool trusted = fd >= 0 && fstat(fd, &status) == 0 && is_believable(map, &status, error);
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
