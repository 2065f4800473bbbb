#include "region/channel/chunks.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "format/rows.h"
#include "region/mark/control.h"
#include "region/mark/metadata.h"
#include "region/mark/thread.h"
#include "region/support/array.h"

/* The chunk being filled. */
struct chunk_draft {
    struct container_writer *writer;
    enum chunk_type type;
    struct buffer column;
};

static void put(struct chunk_draft *draft)
{
    if (draft->column.size > 0 || draft->column.failed)
        container_put_chunk(draft->writer, draft->type, &draft->column, 1);
    container_flush(draft->writer);
}

static void put_if_full(struct chunk_draft *draft)
{
    if (draft->column.size >= CHUNK_USUAL_SIZE)
        put(draft);
}

static void finish(struct chunk_draft *draft)
{
    put(draft);
    buffer_free(&draft->column);
}

static uint64_t ns_since_start(void)
{
    return clock_ns(CLOCK_MONOTONIC) - control.start.ns;
}

void chunks_put_start(struct container_writer *writer)
{
    struct utsname machine = {0};
    uname(&machine);
    const struct recording_run run = {
        .argv = (char *[]){program_invocation_name, NULL},
        .host = machine.nodename,
        .start_unix_ns = (int64_t)(clock_ns(CLOCK_REALTIME) - ns_since_start()),
    };
    container_put_header(writer);
    struct chunk_draft draft = {.writer = writer, .type = CHUNK_RUN};
    row_put_run(&draft.column, &run, 0);
    finish(&draft);
}

static void put_threads(struct container_writer *writer)
{
    struct chunk_draft draft = {.writer = writer, .type = CHUNK_THREADS};
    struct recording_thread row = {.pid = (uint32_t)getpid(),
                                   .program = program_invocation_short_name,
                                   .name = program_invocation_short_name};
    for (const struct region_thread *thread = first_thread(); thread;
         thread = next_thread(thread)) {
        row.tid = thread->tid;
        row_put_thread(&draft.column, thread->number, &row);
        put_if_full(&draft);
    }
    finish(&draft);
}

/* The file's own node for a thread's. `known` remembers them by index. NULL if memory runs out. */
static struct node *path_in_file(struct channel_file *output, const struct node *node,
                                 struct node **known)
{
    if (node->depth == 0)
        return &output->paths.root;
    if (known[node->index] != NULL)
        return known[node->index];
    struct node *parent = path_in_file(output, node->parent, known);
    if (parent == NULL)
        return NULL;
    struct node *path = paths_find(&output->paths, parent, node->kind, node->name);
    if (path == NULL)
        path = paths_add(&output->paths, parent, node->kind, node->name);
    return known[node->index] = path;
}

/* Puts the paths after `last`, and returns the new last. */
static const struct node *put_paths(struct container_writer *writer, const struct node *last)
{
    struct chunk_draft draft = {.writer = writer, .type = CHUNK_REGIONS};
    for (const struct node *path; (path = node_next(last)) != NULL; last = path) {
        row_put_region(&draft.column, path->parent->index, path->kind, path->name);
        put_if_full(&draft);
    }
    finish(&draft);
    return last;
}

static void put_times(struct container_writer *writer, struct channel_file *output,
                      const struct channel_batch *batch, const struct timer_table *sums)
{
    struct chunk_draft draft = {.writer = writer, .type = CHUNK_REGION_TIMES};
    const struct node *last_path = output->last_path ? output->last_path : &output->paths.root;
    for (uint32_t thread = 0; thread < batch->times->count; thread++) {
        const struct timer_rows *deltas = &batch->times->threads[thread];
        struct node **known = calloc(deltas->count + 1, sizeof *known);
        for (size_t i = 1; i < deltas->count && !draft.column.failed; i++) {
            if (timer_row_is_empty(&deltas->at[i]))
                continue;
            const struct node *path =
                known ? path_in_file(output, deltas->at[i].node, known) : NULL;
            struct recording_region_times times =
                timer_reading_times(&sums->threads[thread].at[i].reading, &batch->scale);
            times.thread = thread;
            times.region = path != NULL ? path->index : 0;
            draft.column.failed |= path == NULL;
            row_put_region_times(&draft.column, &times);
            if (draft.column.size >= CHUNK_USUAL_SIZE) {
                last_path = put_paths(writer, last_path);
                put(&draft);
            }
        }
        free(known);
    }
    put_paths(writer, last_path);
    finish(&draft);
}

struct snapshot_draft {
    struct container_writer *writer;
    const struct timescale *scale;
    uint32_t thread;
    struct buffer columns[2];
};

/* Writes a chunk if the draft holds at least `least_size` bytes of records. */
static void put_snapshots_from(struct snapshot_draft *draft, size_t least_size)
{
    if (draft->columns[1].size < least_size)
        return;
    uint64_t rate;
    memcpy(&rate, &draft->scale->ns_per_tick, sizeof rate);
    buffer_put(&draft->columns[0], draft->thread);
    buffer_put(&draft->columns[0], draft->scale->origin.ticks);
    buffer_put(&draft->columns[0], draft->scale->origin.ns);
    buffer_put(&draft->columns[0], rate);
    container_put_chunk(draft->writer, CHUNK_SNAPSHOTS, draft->columns, 2);
    container_flush(draft->writer);
}

static void take_records(struct cursor records, void *data)
{
    struct snapshot_draft *draft = data;
    buffer_put_bytes(&draft->columns[1], records.at, cursor_left(&records));
    put_snapshots_from(draft, CHUNK_USUAL_SIZE);
}

static void put_snapshots(struct container_writer *writer, struct channel_file *output,
                          const struct channel_batch *batch)
{
    struct snapshot_draft draft = {.writer = writer, .scale = &batch->scale};
    for (const struct stream *stream = batch->streams->first; stream; stream = stream->next) {
        const struct prof_snapshot *decoder = &stream->decoder;
        draft.thread = decoder->thread;
        if (!stream_has_marked(stream))
            continue;
        if (!ARRAY_RESERVE(output->definitions, output->thread_capacity, draft.thread + 1UL)) {
            writer->failure = ENOMEM;
            break;
        }
        /*
         * The records are copied unchanged. They depend on earlier ones, which may have gone to a
         * callback or another file, so first write the missing definitions and the state.
         */
        for (size_t i = output->definitions[draft.thread]; i < decoder->last_definition; i++) {
            decoder_put_definition(decoder, i + 1, &draft.columns[1]);
            put_snapshots_from(&draft, CHUNK_USUAL_SIZE);
        }
        decoder_put_state(decoder, &draft.columns[1]);
        stream_peek(stream, take_records, &draft);
        put_snapshots_from(&draft, draft.columns[1].failed ? 0 : 1);
    }
    buffer_free(&draft.columns[0]);
    buffer_free(&draft.columns[1]);
}

static void put_summary(struct container_writer *writer, uint64_t dropped)
{
    struct chunk_draft draft = {.writer = writer, .type = CHUNK_METADATA};
    metadata_put_rows(&draft.column);
    if (dropped > 0) {
        char count[24];
        snprintf(count, sizeof count, "%" PRIu64, dropped);
        row_put_metadata(&draft.column, "prof-sample.dropped-snapshots", count);
    }
    put(&draft);
    draft.type = CHUNK_TOTALS;
    row_put_totals(&draft.column, &(struct recording_totals){.elapsed_ns = ns_since_start()}, 0);
    finish(&draft);
}

void chunks_put_batch(struct container_writer *writer, struct channel_file *output,
                      const struct channel_batch *batch, const struct timer_table *times)
{
    put_threads(writer);
    put_times(writer, output, batch, times);
    put_snapshots(writer, output, batch);
    put_summary(writer, batch->dropped);
}
