#include "src/commands/common/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "format/recording_file.h"

static bool is_input(const struct stat *file, const struct profile *profile)
{
    struct stat input;
    for (uint32_t i = 0; profile && i < profile->run_count; i++)
        if (stat(profile->runs[i].path, &input) == 0 && input.st_dev == file->st_dev &&
            input.st_ino == file->st_ino)
            return true;
    return false;
}

static void discard(struct destination *destination)
{
    if (destination->temporary_path)
        unlink(destination->temporary_path);
    g_free(destination->temporary_path);
    g_free(destination->final_path);
}

static bool fail_to_write(struct destination *destination, GError **error)
{
    fail(error, "cannot write %s: %s", destination->path, g_strerror(errno));
    discard(destination);
    return false;
}

bool destination_open(struct destination *destination, const char *path,
                      const struct profile *profile, GError **error)
{
    *destination = (struct destination){.file = stdout, .path = path};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return true;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return (destination->file = fopen(path, "we")) || fail_to_write(destination, error);
    if (exists && (is_recording_file(path) || is_input(&status, profile)))
        return fail(error, "%s holds a profile, which this would replace\nGive -o another name.",
                    path);
    if (exists && access(path, W_OK) != 0)
        return fail_to_write(destination, error);

    destination->final_path = realpath(path, NULL) ?: g_strdup(path);
    g_autofree char *temporary_path = g_strconcat(destination->final_path, ".XXXXXX", NULL);
    const int fd = g_mkstemp_full(temporary_path, O_WRONLY | O_CLOEXEC,
                                  exists ? (int)(status.st_mode & 0777) : 0666);
    if (fd >= 0)
        destination->temporary_path = g_steal_pointer(&temporary_path);
    return (fd >= 0 && (destination->file = fdopen(fd, "w"))) || fail_to_write(destination, error);
}

bool destination_check(const char *path, GError **error)
{
    struct destination destination = {.path = path};
    /* To open a pipe would wait for its reader, and to close it would end the reader's input. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) &&
        !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
        return access(path, W_OK) == 0 || fail_to_write(&destination, error);
    if (!destination_open(&destination, path, NULL, error))
        return false;
    if (destination.file != stdout)
        fclose(destination.file);
    discard(&destination);
    return true;
}

bool destination_close(struct destination *destination, GError **error)
{
    if (destination->file == stdout) /* main() checks it. */
        return true;
    const bool was_written = !ferror(destination->file);
    if (fclose(destination->file) != 0 || !was_written ||
        (destination->temporary_path &&
         rename(destination->temporary_path, destination->final_path) != 0))
        return fail_to_write(destination, error);
    g_free(destination->temporary_path);
    g_free(destination->final_path);
    return true;
}
