/* Reads the snapshots of a recording, which may be corrupt. */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "region/channel/channel_file.h"
#include "region/support/array.h"
#include "region/support/errors.h"

enum {
    MAX_THREADS = 1 << 22 /* As many as Linux can have alive. */
};

struct snapshot_reader {
    struct container_reader container;
    struct prof_snapshot **decoders; /* By thread. */
    size_t thread_capacity;
    prof_snapshot_callback *callback;
    void *data;
    int64_t count;
};

/* Returns an errno. */
static int read_snapshots(struct snapshot_reader *reader, const struct chunk *chunk)
{
    struct cursor columns;
    if (!container_unpack(&reader->container, chunk, &columns))
        return EBADMSG;
    struct cursor header = cursor_get_column(&columns);
    const struct cursor records = cursor_get_column(&columns);
    const uint32_t thread = cursor_get_below(&header, MAX_THREADS);
    struct timescale scale;
    scale.origin.ticks = cursor_get(&header);
    scale.origin.ns = cursor_get(&header);
    const uint64_t rate = cursor_get(&header);
    memcpy(&scale.ns_per_tick, &rate, sizeof rate);
    if (columns.failed || header.failed || !(scale.ns_per_tick > 0))
        return EBADMSG;

    if (!ARRAY_RESERVE(reader->decoders, reader->thread_capacity, thread + 1UL))
        return ENOMEM;
    struct prof_snapshot **decoder = &reader->decoders[thread];
    if (*decoder == NULL && (*decoder = calloc(1, sizeof **decoder)) == NULL)
        return ENOMEM;
    (*decoder)->thread = thread;
    decoder_set_scale(*decoder, &scale);
    const int64_t count = decoder_run(*decoder, records, reader->callback, reader->data);
    if (count < 0)
        return errno;
    reader->count += count;
    return 0;
}

static int64_t read_chunks(struct snapshot_reader *reader, const char *path, const void *bytes,
                           size_t size)
{
    enum container_status status = container_open(&reader->container, bytes, size);
    struct chunk chunk = {0};
    while (status == CONTAINER_OK &&
           (status = container_next(&reader->container, &chunk)) == CONTAINER_OK) {
        const int failure = chunk.type == CHUNK_SNAPSHOTS ? read_snapshots(reader, &chunk) : 0;
        if (failure == ENOMEM)
            return set_no_memory();
        if (failure != 0)
            status = CONTAINER_CORRUPT;
        if (chunk.type == CHUNK_END)
            return reader->count;
    }
    switch (status) {
    case CONTAINER_FOREIGN:
        return set_error(EINVAL, "%s is not a prof-sample recording", path);
    case CONTAINER_NEWER:
        return set_error(ENOTSUP, "%s was written by a newer prof-sample; upgrade to read it",
                         path);
    case CONTAINER_CORRUPT:
        return set_error(EBADMSG, "%s is corrupt; the snapshots before the damage were read", path);
    default:
        return set_error(ENODATA, "%s is incomplete; the snapshots that are whole were read", path);
    }
}

/* Fails through set_error(). */
static void *map_file(const char *path, size_t *size)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    void *bytes = MAP_FAILED;
    if (fd < 0 || fstat(fd, &status) != 0)
        set_error(errno, "cannot open %s: %m", path);
    else if (!S_ISREG(status.st_mode) || (*size = (size_t)status.st_size) == 0)
        set_error(EINVAL, "%s is not a prof-sample recording", path);
    else if ((bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0)) == MAP_FAILED)
        set_error(errno, "cannot read %s: %m", path);
    if (fd >= 0)
        close(fd);
    return bytes != MAP_FAILED ? bytes : NULL;
}

int64_t prof_recording_read(const char *path, prof_snapshot_callback *callback, void *data)
{
    if (path == NULL)
        return set_null_argument(__func__);
    size_t size = 0;
    void *bytes = map_file(path, &size);
    if (bytes == NULL)
        return -1;
    struct snapshot_reader reader = {.callback = callback, .data = data};
    const int64_t result = read_chunks(&reader, path, bytes, size);
    for (size_t thread = 0; thread < reader.thread_capacity; thread++)
        if (reader.decoders[thread] != NULL) {
            decoder_free(reader.decoders[thread]);
            free(reader.decoders[thread]);
        }
    free(reader.decoders);
    container_reader_free(&reader.container);
    munmap(bytes, size);
    return result;
}
