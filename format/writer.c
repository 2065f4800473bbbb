#include "format/writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/proc.h"
#include "format/encoder.h"
#include "format/recording_file.h"
#include "format/rows.h"

#define ANONYMOUS_PATH "[anonymous]"

/* zstd's level. Higher ones cost the launcher twice the time, to save a few percent. */
enum {
    COMPRESSION_LEVEL = 3
};

struct writer {
    struct recording_file output;
    struct container_writer out; /* To the output, or to memory in place of /dev/null. */
    size_t event_count;
    char *anonymous_origin;
    int64_t start_unix_ns;
    struct catalog *catalog;
    struct tree stacks;
    struct encoded encoded;
    GArray *threads; /* struct recording_thread. `program` is the catalog's; `name` is not kept. */

    /* What the next flush will put. */
    struct sample_encoder samples;
    struct buffer thread_rows;
    struct buffer region_time_rows;
    struct buffer metadata_rows;
    struct buffer totals_row;
};

static uint32_t add_pseudo_module(struct writer *writer, enum module_kind kind, const char *name,
                                  const char *origin, uint32_t pid)
{
    const struct catalog_module module = {
        .kind = kind, .pid = pid, .file = {.path = name, .fd = -1}, .origin = origin};
    return catalog_intern_module(writer->catalog, &module);
}

static void free_writer(struct writer *writer)
{
    if (writer->out.fd != writer->output.fd)
        close(writer->out.fd);
    container_writer_free(&writer->out);
    g_free(writer->anonymous_origin);
    catalog_free(writer->catalog);
    encoded_clear(&writer->encoded);
    tree_clear(&writer->stacks);
    g_array_unref(writer->threads);
    sample_encoder_free(&writer->samples);
    buffer_free(&writer->thread_rows);
    buffer_free(&writer->region_time_rows);
    buffer_free(&writer->metadata_rows);
    buffer_free(&writer->totals_row);
    g_free(writer);
}

struct writer *writer_open(const char *path, const struct recording_run *run, GError **error)
{
    g_return_val_if_fail(run->field_count <= RECORDING_MAX_FIELDS, NULL);
    struct recording_file output;
    if (!recording_file_open(&output, path, error))
        return NULL;
    struct writer *writer = g_new0(struct writer, 1);
    writer->output = output;
    const int memory = strcmp(path, "/dev/null") == 0 ? memfd_create("recording", MFD_CLOEXEC) : -1;
    writer->out.fd = memory >= 0 ? memory : output.fd;
    writer->out.level = COMPRESSION_LEVEL;
    writer->event_count = run->event_count;
    writer->start_unix_ns = run->start_unix_ns;
    writer->samples.field_count = run->field_count;
    writer->catalog = catalog_new();
    tree_init(&writer->stacks);
    writer->threads = g_array_new(FALSE, FALSE, sizeof(struct recording_thread));

    g_autofree char *boot = proc_boot_id();
    writer->anonymous_origin = g_strdup_printf("%s:%" PRId64, boot, run->start_unix_ns);
    add_pseudo_module(writer, MODULE_KIND_MARKER, "", "", 0);
    add_pseudo_module(writer, MODULE_KIND_KERNEL, "[kernel]", boot, 0);

    container_put_header(&writer->out);
    encode_run(&writer->out, run, 0);
    if (!container_flush(&writer->out)) {
        recording_file_cannot_write(path, writer->out.failure, error);
        writer_discard(writer);
        return NULL;
    }
    return writer;
}

char *writer_readable_path(struct writer *writer)
{
    if (writer->out.fd != writer->output.fd)
        return g_strdup_printf("/proc/self/fd/%d", fcntl(writer->out.fd, F_DUPFD_CLOEXEC, 0));
    return writer->output.is_file ? g_strdup(writer->output.path) : NULL;
}

uint32_t writer_add_module(struct writer *writer, const struct module_file *module)
{
    g_autofree char *origin = NULL;
    struct stat status;
    if (module->build_id_size == 0 &&
        (module->fd >= 0 ? fstat(module->fd, &status) : stat(module->path, &status)) == 0)
        origin = catalog_file_origin(&status);
    const struct catalog_module entry = {
        .kind = MODULE_KIND_FILE, .file = *module, .origin = origin};
    return catalog_intern_module(writer->catalog, &entry);
}

uint32_t writer_add_anonymous_module(struct writer *writer, uint32_t pid, uint64_t since_ns)
{
    g_autofree char *origin =
        since_ns == 0 ? g_strdup(writer->anonymous_origin)
                      : g_strdup_printf("%s:%" PRIu64, writer->anonymous_origin, since_ns);
    return add_pseudo_module(writer, MODULE_KIND_ANONYMOUS, ANONYMOUS_PATH, origin, pid);
}

uint32_t writer_add_process_module(struct writer *writer, const struct anonymous_process *process)
{
    g_autoptr(GString) origin = g_string_new(writer->anonymous_origin);
    g_string_append_printf(origin, ORIGIN_STARTED "%" PRId64,
                           process->started_unix_ns ?: writer->start_unix_ns);
    if (process->has_own_tmp)
        g_string_append_printf(origin, ORIGIN_TMP_OF "%u", process->pid);
    const struct catalog_module module = {
        .kind = MODULE_KIND_ANONYMOUS,
        .pid = process->own_pid,
        .file = {.path = ANONYMOUS_PATH, .fd = process->has_own_tmp ? process->tmp_fd : -1},
        .origin = origin->str,
    };
    return catalog_intern_module(writer->catalog, &module);
}

uint32_t writer_add_replaced_module(struct writer *writer, const char *path)
{
    return add_pseudo_module(writer, MODULE_KIND_FILE, path, "replaced", 0);
}

void writer_set_debug_file(struct writer *writer, uint32_t module, int fd)
{
    g_return_if_fail(module < writer->catalog->modules->len);
    int *kept = &catalog_module(writer->catalog, module)->debug_fd;
    if (*kept >= 0)
        close(*kept);
    *kept = fd;
}

uint32_t writer_add_runtime_module(struct writer *writer, const char *name)
{
    return add_pseudo_module(writer, MODULE_KIND_ANONYMOUS, name, "", 0);
}

uint32_t writer_add_thread(struct writer *writer, const struct recording_thread *thread)
{
    struct recording_thread copy = *thread;
    copy.program = catalog_keep_string(writer->catalog, thread->program);
    copy.name = NULL;
    g_array_append_val(writer->threads, copy);
    const uint32_t id = writer->threads->len - 1;
    row_put_thread(&writer->thread_rows, id, thread);
    encode_rows_if_full(&writer->out, CHUNK_THREADS, &writer->thread_rows);
    return id;
}

void writer_rename_thread(struct writer *writer, uint32_t thread, const char *name)
{
    g_return_if_fail(thread < writer->threads->len);
    struct recording_thread renamed =
        g_array_index(writer->threads, struct recording_thread, thread);
    renamed.name = name;
    row_put_thread(&writer->thread_rows, thread, &renamed);
    encode_rows_if_full(&writer->out, CHUNK_THREADS, &writer->thread_rows);
}

uint32_t writer_continue_thread(struct writer *writer, uint32_t thread, const char *name)
{
    g_return_val_if_fail(thread < writer->threads->len, 0);
    struct recording_thread renamed =
        g_array_index(writer->threads, struct recording_thread, thread);
    renamed.name = name;
    return writer_add_thread(writer, &renamed);
}

uint32_t writer_intern_frame(struct writer *writer, uint32_t parent, uint32_t module,
                             uint64_t address)
{
    g_return_val_if_fail(parent < writer->stacks.count, WRITER_ROOT);
    g_return_val_if_fail(module < writer->catalog->modules->len, parent);
    return tree_intern(&writer->stacks, parent,
                       catalog_intern_location(writer->catalog, module, address));
}

void writer_name_address(struct writer *writer, uint32_t module, uint64_t address,
                         const struct frame_name *name)
{
    struct catalog *catalog = writer->catalog;
    g_return_if_fail(module < catalog->modules->len);
    const uint32_t function = catalog_intern_string(catalog, name->function);
    const struct catalog_frame frame = {function, function,
                                        catalog_intern_string(catalog, name->file), name->line,
                                        name->first_line};
    catalog_offer_names(catalog, catalog_intern_location(catalog, module, address), &frame, 1);
}

/*
 * The stand-in for a named frame's address. It is a hash of the name alone, so that it is the same
 * in every rank's file and they can be merged.
 */
static uint64_t key_of(const struct frame_name *name)
{
    g_autofree char *text =
        g_strdup_printf("%u %u %zu %s%s", name->line, name->first_line, strlen(name->function),
                        name->function, name->file != NULL ? name->file : "");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[2 * sizeof(uint64_t)] = '\0';
    return g_ascii_strtoull(digest, NULL, 16);
}

uint32_t writer_intern_named_frame(struct writer *writer, uint32_t parent, uint32_t module,
                                   const struct frame_name *name)
{
    const uint64_t key = key_of(name);
    writer_name_address(writer, module, key, name);
    return writer_intern_frame(writer, parent, module, key);
}

uint32_t writer_intern_region(struct writer *writer, uint32_t parent, const char *kind,
                              const char *name)
{
    g_return_val_if_fail(parent < writer->catalog->regions->len, WRITER_ROOT);
    return catalog_intern_region(writer->catalog, parent, kind, name);
}

uint32_t writer_join_regions(struct writer *writer, uint32_t outer, uint32_t inner)
{
    if (outer == WRITER_ROOT || inner == WRITER_ROOT)
        return outer + inner;
    const struct catalog_region last = *catalog_region(writer->catalog, inner);
    return writer_intern_region(writer, writer_join_regions(writer, outer, last.parent),
                                catalog_string(writer->catalog, last.kind),
                                catalog_string(writer->catalog, last.name));
}

void writer_add_sample(struct writer *writer, const struct recording_sample *sample)
{
    g_return_if_fail(sample->thread < writer->threads->len && sample->event < writer->event_count &&
                     sample->stack < writer->stacks.count &&
                     sample->region < writer->catalog->regions->len);
    sample_encoder_add(&writer->samples, sample);
    if (writer->samples.history.rows == SAMPLES_PER_CHUNK)
        writer_flush(writer);
}

void writer_set_region_times(struct writer *writer, const struct recording_region_times *times)
{
    g_return_if_fail(times->thread < writer->threads->len &&
                     times->region < writer->catalog->regions->len);
    row_put_region_times(&writer->region_time_rows, times);
    if (writer->region_time_rows.size >= CHUNK_USUAL_SIZE)
        writer_flush(writer);
}

void writer_set_metadata(struct writer *writer, const char *key, const char *value)
{
    row_put_metadata(&writer->metadata_rows, key, value);
    encode_rows_if_full(&writer->out, CHUNK_METADATA, &writer->metadata_rows);
}

void writer_set_totals(struct writer *writer, const struct recording_totals *totals)
{
    writer->totals_row.size = 0;
    row_put_totals(&writer->totals_row, totals, writer->event_count);
}

/* Each chunk follows those that it refers to, so the file is valid wherever it is cut. */
bool writer_flush(struct writer *writer)
{
    struct container_writer *out = &writer->out;
    encode_rows(out, CHUNK_THREADS, &writer->thread_rows);
    encode_catalog(out, writer->catalog, &writer->encoded);
    encode_names(out, writer->catalog, NULL, &writer->encoded);
    encode_stacks(out, &writer->stacks, &writer->encoded);
    encode_samples(out, &writer->samples, CHUNK_SAMPLES);
    encode_rows(out, CHUNK_REGION_TIMES, &writer->region_time_rows);
    encode_rows(out, CHUNK_METADATA, &writer->metadata_rows);
    encode_rows(out, CHUNK_TOTALS, &writer->totals_row);
    return container_flush(out);
}

void writer_name_locations(struct writer *writer, catalog_namer *namer)
{
    /* The samples are safe on disk before the slow part starts. */
    if (writer_flush(writer))
        namer(writer->catalog);
}

void writer_add_problem(struct writer *writer, const char *message)
{
    catalog_add_problem(writer->catalog, message);
}

void writer_store_problems(struct writer *writer)
{
    g_autofree char *lines = catalog_problem_lines(writer->catalog);
    if (*lines != '\0')
        writer_set_metadata(writer, UNNAMED_KEY, lines);
}

bool writer_finish(struct writer *writer, GError **error)
{
    if (writer_flush(writer)) {
        container_put_chunk(&writer->out, CHUNK_END, NULL, 0);
        container_flush(&writer->out);
    }
    const bool closed = recording_file_close(&writer->output, writer->out.failure, error);
    free_writer(writer);
    return closed;
}

void writer_discard(struct writer *writer)
{
    recording_file_discard(&writer->output);
    free_writer(writer);
}
