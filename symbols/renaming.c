#include "symbols/renaming.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/message.h"
#include "format/directory.h"
#include "format/encoder.h"
#include "format/reader.h"
#include "format/rows.h"

/* Replaces `path` by what is pending, and frees the writer. */
static bool replace_file(const char *path, struct container_writer *out, GError **error)
{
    struct stat status;
    /* The new file must at no time be open to more users than the old. */
    const mode_t given_mask = umask(0777);
    umask(given_mask | (stat(path, &status) == 0 ? ~status.st_mode & 0777 : 0));
    g_autoptr(GError) failure = NULL;
    if (out->failure != 0 || out->pending.failed)
        fail(&failure, "%s", g_strerror(ENOMEM));
    else
        g_file_set_contents(path, (const char *)out->pending.data, (gssize)out->pending.size,
                            &failure);
    umask(given_mask);
    container_writer_free(out);
    return failure == NULL ||
           fail(error, "cannot update %s: %s\nCopy the recording to where you can write.", path,
                failure->message);
}

static bool name_directory(const char *directory, struct catalog *catalog, struct naming *naming,
                           size_t *improved, GError **error)
{
    g_auto(Inputs) inputs = {0};
    if (!inputs_list(&inputs, (const char *[]){directory, NULL}, error))
        return false;
    for (uint32_t i = 0; i < inputs.paths->len; i++) {
        struct recording *recording = recording_open(inputs.paths->pdata[i], catalog, NULL);
        g_clear_pointer(&recording, recording_free);
    }
    *improved = naming_run(catalog, naming);

    struct container_writer out = {.fd = -1};
    container_put_header(&out);
    struct encoded encoded = {0};
    encode_catalog(&out, catalog, &encoded);
    encode_names(&out, catalog, NULL, &encoded);
    encoded_clear(&encoded);
    container_put_chunk(&out, CHUNK_END, NULL, 0);
    g_autofree char *path = g_build_filename(directory, SHARED_NAMES_FILE, NULL);
    return replace_file(path, &out, error);
}

/* The reasons that the run gave for missing names may no longer hold. */
static void replace_problems(struct container_writer *out, const struct catalog *catalog)
{
    g_autofree char *lines = catalog_problem_lines(catalog);
    struct buffer row = {0};
    row_put_metadata(&row, UNNAMED_KEY, lines);
    encode_rows(out, CHUNK_METADATA, &row);
    buffer_free(&row);
}

static bool has_problems(const struct recording *recording)
{
    if (recording->runs->len == 0)
        return false;
    const struct recorded_run *last = recording->runs->pdata[recording->runs->len - 1];
    return g_ptr_array_find_with_equal_func(last->metadata, UNNAMED_KEY, g_str_equal, NULL);
}

static bool name_file(const char *path, struct catalog *catalog, struct naming *naming,
                      size_t *improved, GError **error)
{
    g_autoptr(Recording) recording = recording_open(path, catalog, error);
    if (recording == NULL)
        return false;
    *improved = naming_run(catalog, naming);

    struct container_writer out = {.fd = -1};
    container_put_header(&out);
    struct container_reader in;
    container_open(&in, recording->container.start, g_bytes_get_size(recording->bytes));
    for (struct chunk chunk; container_next(&in, &chunk) == CONTAINER_OK;)
        if (chunk.type != CHUNK_FUNCTIONS && chunk.type != CHUNK_NAMES && chunk.type != CHUNK_END)
            buffer_put_bytes(&out.pending, chunk.start, chunk.size);
    container_reader_free(&in);
    struct encoded encoded = {0};
    encode_names(&out, catalog, recording->location_ids, &encoded);
    encoded_clear(&encoded);
    if (*improved > 0 && has_problems(recording))
        replace_problems(&out, catalog);
    if (recording->is_complete)
        container_put_chunk(&out, CHUNK_END, NULL, 0);
    return replace_file(path, &out, error);
}

/* To replace a file that a launcher is writing would cut off the rest of its run. */
static bool name_idle_file(const char *path, struct catalog *catalog, struct naming *naming,
                           size_t *improved, GError **error)
{
    g_autofree char *real_path = realpath(path, NULL);
    const int fd = real_path != NULL ? open(real_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return fail(error, "cannot read %s: %s", path, g_strerror(errno));
    bool is_named;
    if (!g_file_test(real_path, G_FILE_TEST_IS_REGULAR))
        is_named = fail(error, "%s is not a regular file, so it cannot be updated", path);
    else if (flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        is_named = fail(error, "%s is still being written\nWait until that run has ended.", path);
    else
        is_named = name_file(real_path, catalog, naming, improved, error);
    close(fd);
    return is_named;
}

bool recording_name_again(const char *path, const char *const *debug_paths,
                          struct rename_result *result, GError **error)
{
    g_autoptr(Catalog) catalog = catalog_new();
    struct naming naming = {.debug_paths = debug_paths, .again = true};
    *result = (struct rename_result){0};
    if (!(g_file_test(path, G_FILE_TEST_IS_DIR)
              ? name_directory(path, catalog, &naming, &result->improved, error)
              : name_idle_file(path, catalog, &naming, &result->improved, error)))
        return false;
    for (uint32_t id = 1; id < catalog->locations->len; id++)
        result->addresses += catalog_location(catalog, id)->frame_count > 0;
    result->problems = g_ptr_array_ref(catalog->problems);
    return true;
}

bool recording_name_directory(const char *directory, GError **error)
{
    g_autoptr(Catalog) catalog = catalog_new();
    size_t improved;
    const bool is_stored =
        name_directory(directory, catalog, &(struct naming){0}, &improved, error);
    g_autofree char *problems = catalog_problem_lines(catalog);
    if (*problems != '\0')
        print_message("%s", g_strchomp(problems));
    return is_stored;
}
