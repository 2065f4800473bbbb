#include "format/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "format/container.h"
#include "format/recording_file.h"

static const char rank_prefix[] = "rank-", suffix[] = ".prof";

char *directory_rank_path(const char *directory, uint32_t rank)
{
    g_autofree char *name = g_strdup_printf("%s%u%s", rank_prefix, rank, suffix);
    return g_build_filename(directory, name, NULL);
}

bool directory_parse_rank(const char *name, uint32_t *rank)
{
    if (!g_str_has_prefix(name, rank_prefix) || !g_ascii_isdigit(name[strlen(rank_prefix)]))
        return false;
    char *end;
    const uint64_t number = g_ascii_strtoull(name + strlen(rank_prefix), &end, 10);
    *rank = (uint32_t)number;
    return number < UINT32_MAX && strcmp(end, suffix) == 0;
}

/* Reads ever more of the start of the file, until that holds the first CHUNK_RUN. */
static bool peek_start(int fd, struct recording_peek *peek)
{
    enum {
        FIRST_TRY = 4096,
        LAST_TRY = 128 << 20
    };
    bool has_more = true;
    for (size_t size = FIRST_TRY; size <= LAST_TRY && has_more; size *= 32) {
        g_autofree uint8_t *start = g_malloc(size);
        const ssize_t count = pread(fd, start, size, 0);
        struct container_reader reader;
        struct chunk chunk = {.type = CHUNK_END};
        struct cursor payload;
        enum container_status status = container_open(&reader, start, (size_t)MAX(count, 0));
        /* In a merged file, the tables come first. */
        while (status == CONTAINER_OK && chunk.type != CHUNK_RUN)
            status = container_next(&reader, &chunk);
        has_more =
            (size_t)count == size && (status == CONTAINER_TRUNCATED || status == CONTAINER_EOF);
        if (status == CONTAINER_OK && container_unpack(&reader, &chunk, &payload)) {
            struct cursor row = cursor_get_column(&payload);
            cursor_get(&row); /* The flags, then the arguments and the host. */
            for (uint64_t strings = cursor_get(&row) + 1; strings > 0 && !row.failed; strings--)
                cursor_get_string(&row);
            peek->start_unix_ns = (int64_t)cursor_get(&row);
            peek->job = g_strdup(cursor_get_string(&row));
        }
        container_reader_free(&reader);
    }
    return peek->job != NULL;
}

/* The last chunk of a complete recording is always the same bytes. */
static bool peek_end(int fd, off_t size)
{
    struct container_writer end = {.fd = -1};
    container_put_chunk(&end, CHUNK_END, NULL, 0);
    const size_t length = end.pending.size;
    g_autofree uint8_t *tail = g_malloc(length);
    const bool is_complete = end.failure == 0 &&
                             pread(fd, tail, length, size - (off_t)length) == (ssize_t)length &&
                             memcmp(tail, end.pending.data, CHUNK_HEADER_SIZE) == 0;
    container_writer_free(&end);
    return is_complete;
}

bool directory_peek(const char *path, struct recording_peek *peek)
{
    *peek = (struct recording_peek){0};
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    const bool is_read = fstat(fd, &status) == 0 && peek_start(fd, peek);
    peek->is_complete = is_read && peek_end(fd, status.st_size);
    close(fd);
    return is_read;
}

static bool is_rank_path(const char *path)
{
    uint32_t rank;
    return directory_parse_rank(strrchr(path, '/') + 1, &rank);
}

/*
 * Removes the files of all but the latest job from the paths, starting at index `first`. A job
 * renames an earlier one's ranks to *.old, but it may have been killed before it did, and it leaves
 * alone a file that they were merged into.
 */
static void drop_earlier_jobs(struct inputs *inputs, uint32_t first, const char *directory)
{
    GPtrArray *paths = inputs->paths;
    const uint32_t count = paths->len - first;
    g_autofree struct recording_peek *peeks = g_new0(struct recording_peek, count);
    const struct recording_peek *latest = NULL;
    /* The ranks come first. Without any, the files are whatever the user put together. */
    for (uint32_t i = 0; i < count && is_rank_path(paths->pdata[first]); i++) {
        const char *path = paths->pdata[first + i];
        if (directory_peek(path, &peeks[i]) && is_rank_path(path) && *peeks[i].job != '\0' &&
            (latest == NULL || peeks[i].start_unix_ns > latest->start_unix_ns))
            latest = &peeks[i];
    }
    for (uint32_t i = count; latest != NULL && i-- > 0;)
        if (peeks[i].job != NULL && *peeks[i].job != '\0' && strcmp(peeks[i].job, latest->job) != 0)
            g_ptr_array_remove_index(paths, first + i);
    if (paths->len < first + count)
        g_ptr_array_add(inputs->warnings,
                        g_strdup_printf("left out: %u of the files in %s, as from an earlier job",
                                        first + count - paths->len, directory));
    for (uint32_t i = 0; i < count; i++)
        g_free(peeks[i].job);
}

/*
 * A rank may also be in a merged file, and only its first copy is used. Its own file sorts first,
 * because only that has the samples' times.
 */
static int ranks_first(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    return (is_rank_path(b) - is_rank_path(a)) ?: strverscmp(a, b);
}

static bool list_directory(struct inputs *inputs, const char *directory, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    if (listing == NULL)
        return false;
    GPtrArray *paths = inputs->paths;
    const uint32_t first = paths->len;
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        if (name[0] == '.' || g_str_has_suffix(name, ".old") ||
            g_str_has_prefix(name, SHARED_NAMES_FILE))
            continue;
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (g_str_has_suffix(name, suffix) ? g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                           : is_recording_file(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (paths->len == first)
        return fail(error, "the directory %s holds no recording", directory);
    qsort(paths->pdata + first, paths->len - first, sizeof *paths->pdata, ranks_first);
    drop_earlier_jobs(inputs, first, directory);
    return true;
}

bool inputs_list(struct inputs *inputs, const char *const *arguments, GError **error)
{
    *inputs = (struct inputs){.paths = g_ptr_array_new_with_free_func(g_free),
                              .warnings = g_ptr_array_new_with_free_func(g_free)};
    for (; *arguments != NULL; arguments++) {
        struct stat status = {0};
        if (strcmp(*arguments, "-") != 0 && stat(*arguments, &status) != 0)
            return fail(
                error,
                "cannot read %s: %s\nName a recording, or make one with `prof-sample COMMAND`.",
                *arguments, g_strerror(errno));
        inputs->has_directory |= S_ISDIR(status.st_mode);
        if (!S_ISDIR(status.st_mode))
            g_ptr_array_add(inputs->paths, g_strdup(*arguments));
        else if (!list_directory(inputs, *arguments, error))
            return false;
    }
    return true;
}

void inputs_clear(struct inputs *inputs)
{
    g_clear_pointer(&inputs->paths, g_ptr_array_unref);
    g_clear_pointer(&inputs->warnings, g_ptr_array_unref);
}
