#include "format/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "format/decoder.h"
#include "format/directory.h"
#include "format/recording_file.h"

/* The limit on input from a pipe or a device, which may have no end. */
static const size_t max_stream_size = (size_t)4 << 30;

/* Returns 0 or an errno. The file is not mapped, since we would get SIGBUS if it then shrank. */
static int read_all(int fd, struct buffer *contents)
{
    enum {
        STEP = 64 << 10
    };
    struct stat status;
    if (fstat(fd, &status) != 0)
        return errno;
    if (!buffer_reserve(contents, (size_t)status.st_size + STEP))
        return ENOMEM;
    while (S_ISREG(status.st_mode) || contents->size < max_stream_size) {
        if (!buffer_reserve(contents, STEP))
            return ENOMEM;
        const ssize_t count =
            read(fd, contents->data + contents->size, contents->capacity - contents->size);
        if (count <= 0)
            return count == 0 ? 0 : errno;
        contents->size += (size_t)count;
    }
    return EFBIG;
}

GBytes *recording_read_bytes(const char *path, GError **error)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    const int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct buffer contents = {0};
    const int failure = fd < 0 ? errno : read_all(fd, &contents);
    if (fd >= 0 && !is_stdin)
        close(fd);
    if (failure == 0)
        return g_bytes_new_take(contents.data, contents.size);
    buffer_free(&contents);
    fail(error, "cannot read %s: %s", path, g_strerror(failure));
    return NULL;
}

static bool fail_corrupt(const struct recording *recording, const uint8_t *at, GError **error)
{
    const size_t offset = (size_t)(at - recording->container.start);
    return fail(error,
                "%s is corrupt at byte %zu\nCopy it again, or record again. `head -c %zu` of it "
                "gives the part that is sound.",
                recording->path, offset, offset);
}

static bool fail_newer(const struct recording *recording, GError **error)
{
    return fail(error, "%s was written by a newer prof-sample\nUpgrade to read it.",
                recording->path);
}

static bool add_chunk(struct recording *recording, struct decoder *decoder,
                      const struct chunk *chunk, GError **error)
{
    const bool has_samples = chunk->type == CHUNK_SAMPLES || chunk->type == CHUNK_TALLIES;
    if (has_samples || chunk->type >= CHUNK_FIRST_OPTIONAL) {
        if (recording->runs->len == 0)
            return !has_samples || fail_corrupt(recording, chunk->start, error);
        struct recorded_run *run = g_ptr_array_index(recording->runs, recording->runs->len - 1);
        g_array_append_vals(run->chunks, chunk, 1);
        return true;
    }
    recording->is_complete = chunk->type == CHUNK_END;
    if (!recording->is_complete && !decoder_knows(chunk->type))
        return fail_newer(recording, error);
    struct cursor payload;
    return (container_unpack(&recording->container, chunk, &payload) &&
            (recording->is_complete || decoder_add(decoder, chunk->type, &payload))) ||
           fail_corrupt(recording, chunk->start, error);
}

static bool read_chunks(struct recording *recording, struct decoder *decoder, GError **error)
{
    size_t size;
    const void *data = g_bytes_get_data(recording->bytes, &size);
    switch (container_open(&recording->container, data, size)) {
    case CONTAINER_FOREIGN:
        return fail(error, "%s is %s", recording->path,
                    size == 0 ? "empty" : "not a prof-sample recording");
    case CONTAINER_NEWER:
        return fail_newer(recording, error);
    case CONTAINER_CORRUPT:
        return fail(error, "%s has a corrupt header\nCopy it again, or record again.",
                    recording->path);
    default:
        break;
    }

    struct chunk chunk;
    enum container_status status;
    while ((status = container_next(&recording->container, &chunk)) != CONTAINER_EOF) {
        if (recording->is_complete || status == CONTAINER_CORRUPT)
            return fail_corrupt(recording, chunk.start, error);
        if (status == CONTAINER_TRUNCATED)
            break;
        if (!add_chunk(recording, decoder, &chunk, error))
            return false;
    }
    if (!recording->is_complete) {
        if (recording->runs->len == 0)
            return fail(error, "%s is truncated, and holds nothing yet", recording->path);
        struct recorded_run *last = g_ptr_array_index(recording->runs, recording->runs->len - 1);
        last->is_complete = false;
    }
    return true;
}

/* Ids count from 1, so a table starts with a zeroed entry 0. */
static GArray *new_table(size_t element_size)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, (guint)element_size), 1);
}

/*
 * Reads the SHARED_NAMES_FILE next to the recording `beside`, once for each catalog. It only holds
 * names that can be looked up again, so a failure is no error.
 */
static void read_shared_names(const char *beside, struct catalog *catalog)
{
    g_autofree char *directory = g_path_get_dirname(beside);
    g_autofree char *path = g_strconcat(directory, "/" SHARED_NAMES_FILE,
                                        g_str_has_suffix(beside, ".old") ? ".old" : "", NULL);
    g_rec_mutex_lock(&catalog->shared_names_lock);
    if (g_hash_table_add(catalog->shared_names_seen, g_strdup(path)) && is_recording_file(path)) {
        struct recording *names = recording_open(path, catalog, NULL);
        g_clear_pointer(&names, recording_free);
    }
    g_rec_mutex_unlock(&catalog->shared_names_lock);
}

struct recording *recording_parse(const char *path, GBytes *bytes, struct catalog *catalog,
                                  GError **error)
{
    g_autoptr(Recording) recording = g_new0(struct recording, 1);
    recording->path = g_strdup(path);
    recording->bytes = g_bytes_ref(bytes);
    recording->runs = g_ptr_array_new_with_free_func(recorded_run_free);
    recording->stacks = new_table(sizeof(struct recorded_stack));
    recording->location_ids = new_table(sizeof(uint32_t));
    recording->region_ids = new_table(sizeof(uint32_t));

    struct decoder *decoder = decoder_new(recording, catalog);
    const bool is_valid = read_chunks(recording, decoder, error);
    decoder_free(decoder);
    if (!is_valid)
        return NULL;
    read_shared_names(path, catalog);
    return g_steal_pointer(&recording);
}

struct recording *recording_open(const char *path, struct catalog *catalog, GError **error)
{
    g_autoptr(GBytes) bytes = recording_read_bytes(path, error);
    return bytes != NULL ? recording_parse(path, bytes, catalog, error) : NULL;
}

void recording_free(struct recording *recording)
{
    g_free(recording->path);
    g_bytes_unref(recording->bytes);
    container_reader_free(&recording->container);
    g_ptr_array_unref(recording->runs);
    g_array_unref(recording->stacks);
    g_array_unref(recording->location_ids);
    g_array_unref(recording->region_ids);
    g_free(recording);
}

bool recording_visit(struct recording *recording, const struct recorded_run *run,
                     const struct recording_visitor *visitor, GError **error)
{
    for (uint32_t i = 0; i < run->chunks->len; i++) {
        const struct chunk *chunk = &g_array_index(run->chunks, struct chunk, i);
        const bool is_optional = chunk->type >= CHUNK_FIRST_OPTIONAL;
        if (is_optional ? visitor->other_chunk == NULL : visitor->samples == NULL)
            continue;
        struct cursor payload;
        if (!container_unpack(&recording->container, chunk, &payload) ||
            !(is_optional ? visitor->other_chunk(chunk->type, &payload, visitor->context)
                          : decode_samples(recording, run, chunk->type, &payload, visitor)))
            return fail_corrupt(recording, chunk->start, error);
    }
    return true;
}

char *recording_rank_key(const struct recording_run *run)
{
    if (run->job == NULL)
        return NULL;
    return g_strdup_printf("%u %jd %s", run->rank, (intmax_t)run->start_unix_ns, run->job);
}
