#include "format/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "format/container.h"

static bool starts_as_recording(int fd)
{
    char start[CONTAINER_MAGIC_SIZE];
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           container_has_magic(start, sizeof start);
}

bool is_recording_file(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_recording = starts_as_recording(fd);
    close(fd);
    return is_recording;
}

bool recording_file_cannot_write(const char *path, int failure, GError **error)
{
    return fail(error, "cannot write %s: %s\nChoose another place with -o FILE.", path,
                g_strerror(failure));
}

static bool fail_not_a_recording(const char *path, GError **error)
{
    return fail(error,
                "%s exists and is not a recording, so it was left alone\n"
                "Move it away, or choose another name with -o FILE.",
                path);
}

bool recording_file_move_to_old(const char *path, GError **error)
{
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    struct stat status;
    if (lstat(old, &status) == 0 && !is_recording_file(old))
        return fail_not_a_recording(old, error);
    return rename(path, old) == 0 || recording_file_cannot_write(old, errno, error);
}

enum lock_result {
    OUTPUT_LOCKED,
    OUTPUT_REOPEN,
    OUTPUT_FAILED
};

/*
 * Locks the open file, since only the holder of its lock may move or write it. The path must be
 * opened again if it now names another file, or once an earlier recording has been moved away from
 * it.
 */
static enum lock_result lock_output(struct recording_file *output, GError **error)
{
    const char *path = output->path;
    /* Some cluster file systems have no locks; that is no reason to refuse. */
    if (flock(output->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fail(error, "another prof-sample is writing %s\nGive this run its own file with -o FILE.",
             path);
        return OUTPUT_FAILED;
    }
    struct stat held, named;
    if (fstat(output->fd, &held) != 0 || stat(path, &named) != 0 || held.st_ino != named.st_ino)
        return OUTPUT_REOPEN;
    if (held.st_size == 0)
        return OUTPUT_LOCKED;
    if (starts_as_recording(output->fd) ? !recording_file_move_to_old(path, error)
                                        : !fail_not_a_recording(path, error))
        return OUTPUT_FAILED;
    output->moved_earlier = true;
    return OUTPUT_REOPEN;
}

bool recording_file_open(struct recording_file *output, const char *path, GError **error)
{
    enum {
        MAX_TRIES = 10
    };
    *output = (struct recording_file){.path = g_strdup(path)};
    enum lock_result result = OUTPUT_REOPEN;
    for (int tries = 0; tries < MAX_TRIES && result == OUTPUT_REOPEN; tries++) {
        struct stat status;
        output->was_created = stat(path, &status) != 0;
        output->is_file = output->was_created || S_ISREG(status.st_mode);
        /* To move an earlier recording, which may be root's, needs no right to write it. */
        const int mode = output->is_file ? O_RDWR : O_WRONLY;
        output->fd = open(path, mode | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
        if (output->fd < 0 && errno == EACCES && !output->was_created && status.st_size > 0)
            output->fd = open(path, O_RDONLY | O_CLOEXEC);
        if (output->fd < 0) {
            recording_file_cannot_write(path, errno, error);
            result = OUTPUT_FAILED;
        } else if (!output->is_file || (result = lock_output(output, error)) == OUTPUT_LOCKED) {
            return true;
        } else {
            close(output->fd);
        }
    }
    if (result == OUTPUT_REOPEN)
        fail(error, "%s keeps changing\nGive this run its own file with -o FILE.", path);
    g_clear_pointer(&output->path, g_free);
    return false;
}

/* Copies the open file to a new one in `directory`. Returns its path, to g_free(), or NULL. */
static char *copy_into(const char *directory, int fd, const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/XXXXXX-%s", directory, name);
    const int copy = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0666);
    if (copy < 0)
        return NULL;
    off_t offset = 0;
    ssize_t count;
    while ((count = sendfile(copy, fd, &offset, INT32_MAX)) > 0)
        continue;
    if (close(copy) == 0 && count == 0)
        return g_steal_pointer(&path);
    unlink(path);
    return NULL;
}

/* The file has no name any more, so closing it would lose it. */
static bool save_removed(int fd, const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *saved = copy_into(".", fd, name) ?: copy_into(g_get_tmp_dir(), fd, name);
    close(fd);
    if (saved == NULL)
        return fail(error,
                    "%s was removed while it was being written, and is lost\n"
                    "Choose a place that lasts with -o FILE.",
                    path);
    return fail(error, "%s was removed while it was being written\nIt is saved as %s.", path,
                saved);
}

bool recording_file_close(struct recording_file *output, int failure, GError **error)
{
    g_autofree char *path = g_steal_pointer(&output->path);
    struct stat status;
    if (output->is_file && fstat(output->fd, &status) == 0 && status.st_nlink == 0)
        return save_removed(output->fd, path, error);
    if (close(output->fd) != 0 && failure == 0)
        failure = errno;
    return failure == 0 || fail(error,
                                "cannot write %s: %s\nIt holds what was written until then. Make "
                                "room, or choose another place with -o FILE.",
                                path, g_strerror(failure));
}

void recording_file_discard(struct recording_file *output)
{
    g_autofree char *old = g_strconcat(output->path, ".old", NULL);
    if (output->moved_earlier)
        rename(old, output->path);
    else if (output->was_created)
        unlink(output->path);
    else if (output->is_file && ftruncate(output->fd, 0) != 0)
        g_debug("cannot empty %s", output->path);
    close(output->fd);
    g_clear_pointer(&output->path, g_free);
}
