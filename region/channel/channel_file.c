#include "region/channel/channel_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread_id.h"
#include "region/channel/chunks.h"
#include "region/support/errors.h"

/* Whether `path` is still the recording that we wrote last, so that we may add to it. */
static bool is_unchanged(const struct channel_file *output, const char *path)
{
    const struct stat *before = &output->last_status;
    struct stat now;
    return output->end_chunk_offset != 0 && stat(path, &now) == 0 && now.st_dev == before->st_dev &&
           now.st_ino == before->st_ino && now.st_size == before->st_size;
}

static bool put_end(struct container_writer *writer)
{
    container_put_chunk(writer, CHUNK_END, NULL, 0);
    return container_flush(writer);
}

static bool cut_at(int fd, off_t offset)
{
    return ftruncate(fd, offset) == 0 && lseek(fd, offset, SEEK_SET) == offset;
}

/* Writes the batch over the end of the recording, or into an empty file. Returns an errno. */
static int extend(struct channel_file *output, int fd, const struct channel_batch *batch)
{
    struct container_writer writer = {.fd = fd, .level = 1};
    struct timer_table times = {0};
    if (!timer_table_add(&times, &output->times) || !timer_table_add(&times, batch->times))
        writer.failure = ENOMEM;
    else if (!cut_at(fd, output->end_chunk_offset))
        writer.failure = errno;
    if (writer.failure == 0) {
        if (output->end_chunk_offset == 0)
            chunks_put_start(&writer);
        chunks_put_batch(&writer, output, batch, &times);
    }
    const off_t end_chunk_offset = lseek(fd, 0, SEEK_CUR);
    if (put_end(&writer)) {
        output->end_chunk_offset = end_chunk_offset;
        output->last_path = output->paths.last;
        timer_table_free(&output->times);
        output->times = times;
    } else {
        timer_table_free(&times);
        /* Put the old end back, with a new writer, since the first keeps its failure. */
        struct container_writer repair = {.fd = fd, .level = writer.level};
        if (cut_at(fd, output->end_chunk_offset))
            put_end(&repair);
        container_writer_free(&repair);
    }
    fstat(fd, &output->last_status);
    const int failure = writer.failure;
    container_writer_free(&writer);
    return failure;
}

/* Returns an errno. A network file system may report a failed write only at the close. */
static int open_and_extend(struct channel_file *output, const char *path, int flags,
                           const struct channel_batch *batch)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (fd < 0)
        return errno;
    int failure = extend(output, fd, batch);
    if (close(fd) != 0 && failure == 0) {
        failure = errno;
        output->end_chunk_offset = 0;
    }
    return failure;
}

/* Fails unless there is nothing at `path` but a recording, or an empty file. */
static int check_replaceable(const char *path, bool *has_recording)
{
    struct stat status;
    *has_recording = false;
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return 0;
    const int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        char magic[CONTAINER_MAGIC_SIZE];
        const ssize_t size = read(fd, magic, sizeof magic);
        close(fd);
        *has_recording = size > 0 && container_has_magic(magic, (size_t)size);
    }
    return *has_recording ? 0
                          : set_error(EEXIST,
                                      "%s exists and is not a recording; choose another "
                                      "name or remove it",
                                      path);
}

static int cannot_write(int code, const char *path)
{
    errno = code;
    return set_error(code, "cannot write %s: %m", path);
}

/* The new recording takes its name only once it is whole. An earlier one moves to PATH.old. */
static int replace(struct channel_file *output, const char *path, const struct channel_batch *batch)
{
    char old[PATH_MAX];
    char partial[PATH_MAX];
    if (snprintf(partial, sizeof partial, "%s.%u.part", path, own_tid()) >= PATH_MAX ||
        snprintf(old, sizeof old, "%s.old", path) >= PATH_MAX)
        return cannot_write(ENAMETOOLONG, path);
    bool has_earlier;
    bool has_older;
    if (check_replaceable(path, &has_earlier) != 0 ||
        (has_earlier && check_replaceable(old, &has_older) != 0))
        return -1;

    int failure = open_and_extend(output, partial, O_CREAT | O_EXCL, batch);
    if (failure == 0 && ((has_earlier && rename(path, old) != 0) || rename(partial, path) != 0))
        failure = errno;
    if (failure == 0)
        return 0;
    if (failure != EEXIST)
        unlink(partial);
    return cannot_write(failure, path);
}

int channel_file_write(struct channel_file **output, const char *path,
                       const struct channel_batch *batch)
{
    if (*output != NULL && is_unchanged(*output, path)) {
        const int failure = open_and_extend(*output, path, 0, batch);
        return failure == 0 ? 0 : cannot_write(failure, path);
    }
    struct channel_file *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL)
        return set_no_memory();
    const int result = replace(fresh, path, batch);
    channel_file_free(result == 0 ? *output : fresh);
    if (result == 0)
        *output = fresh;
    return result;
}

void channel_file_note_consumed(struct channel_file *output, const struct stream *stream)
{
    output->definitions[stream->decoder.thread] = stream->decoder.last_definition;
}

void channel_file_free(struct channel_file *output)
{
    if (output == NULL)
        return;
    paths_free(&output->paths);
    timer_table_free(&output->times);
    free(output->definitions);
    free(output);
}
