/*
 * The prof_channel functions. A flush gathers a batch, writes it if asked, and only then consumes
 * it, so a failed write loses nothing.
 */

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "region/channel/channel_file.h"
#include "region/mark/thread.h"
#include "region/profile/accumulator.h"
#include "region/support/errors.h"

enum {
    DEFAULT_LIMIT = 256 << 20
};

struct prof_channel {
    struct accumulator accumulator; /* Its trace is NULL if the channel aggregates. */
    atomic_bool skips_drop_warning; /* The user chose a limit, or has been warned. */

    /* The rest belongs to whoever is flushing. */
    pid_t process;
    pthread_mutex_t flushing;
    struct stream_set totals; /* An aggregating channel's snapshots, on their way out. */
    struct timer_table times; /* Taken from the accumulator, and not yet delivered. */
    struct channel_file *output;
};

/* In a forked child, this abandons what a thread of the parent may have been changing. */
static void reset_flushing(prof_channel *channel)
{
    channel->process = getpid();
    channel->flushing = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    channel->totals = (struct stream_set){.limit = SIZE_MAX};
    channel->times = (struct timer_table){0};
    channel->output = NULL;
}

static void free_flushing(prof_channel *channel)
{
    stream_set_free(&channel->totals);
    timer_table_free(&channel->times);
    channel_file_free(channel->output);
    pthread_mutex_unlock(&channel->flushing);
}

static int lock_flushing(prof_channel *channel)
{
    control_lock();
    if (channel->process != getpid()) {
        if (pthread_mutex_trylock(&channel->flushing) == 0)
            free_flushing(channel);
        reset_flushing(channel);
    }
    control_unlock();
    if (pthread_mutex_lock(&channel->flushing) != 0)
        return set_error(EDEADLK, "a channel cannot be flushed or destroyed by its own callback");
    return 0;
}

prof_channel *prof_channel_create(enum prof_channel_mode mode)
{
    if (mode != PROF_AGGREGATE && mode != PROF_TRACE) {
        set_error(EINVAL, "unknown channel mode %d: use PROF_AGGREGATE or PROF_TRACE", (int)mode);
        return NULL;
    }
    prof_channel *channel = calloc(1, sizeof *channel);
    struct trace *trace = mode == PROF_TRACE ? calloc(1, sizeof *trace) : NULL;
    if (channel == NULL || (mode == PROF_TRACE && trace == NULL)) {
        free(channel);
        free(trace);
        set_no_memory();
        return NULL;
    }
    if (trace != NULL)
        trace->streams.limit = DEFAULT_LIMIT;
    reset_flushing(channel);
    accumulator_init(&channel->accumulator, trace);
    return channel;
}

static struct stream_set *streams_of(prof_channel *channel)
{
    return channel->accumulator.trace != NULL ? &channel->accumulator.trace->streams
                                              : &channel->totals;
}

void prof_channel_destroy(prof_channel *channel)
{
    if (channel == NULL || lock_flushing(channel) != 0)
        return;
    for (struct stream *stream = streams_of(channel)->first; stream; stream = stream->next)
        stream_abandon(stream);
    accumulator_destroy(&channel->accumulator);
    free_flushing(channel);
    free(channel);
}

int prof_channel_start(prof_channel *channel)
{
    return channel ? accumulator_set_running(&channel->accumulator, true)
                   : set_null_argument(__func__);
}

int prof_channel_stop(prof_channel *channel)
{
    return channel ? accumulator_set_running(&channel->accumulator, false)
                   : set_null_argument(__func__);
}

int prof_channel_set_limit(prof_channel *channel, size_t bytes)
{
    if (channel == NULL)
        return set_null_argument(__func__);
    channel->skips_drop_warning = true;
    if (channel->accumulator.trace != NULL)
        channel->accumulator.trace->streams.limit = bytes;
    return 0;
}

uint64_t prof_channel_dropped(const prof_channel *channel)
{
    uint64_t dropped = 0;
    const struct trace *trace = channel != NULL ? channel->accumulator.trace : NULL;
    for (const struct stream *stream = trace ? trace->streams.first : NULL; stream;
         stream = stream->next)
        dropped += LOAD(stream->dropped);
    return dropped;
}

static bool queue_thread_totals(struct stream *stream, const struct timer_rows *rows, uint64_t now)
{
    for (uint32_t i = 1; i < rows->count; i++) {
        const struct timer_row *row = &rows->at[i];
        if (timer_row_is_empty(row))
            continue;
        const struct stream_context outside = {rows->at[0].node, &(struct attributes){0}};
        if (!stream_prepare(stream, RECORD_USUAL_SIZE, i, outside))
            return false;
        uint8_t *out = stream_start(stream, RECORD_TOTAL, i, at_least(now, stream->ticks));
        out = varint_store(varint_store(out, row->reading.visits), row->reading.ticks);
        stream_commit(stream, varint_store(out, row->reading.ticks - row->children_ticks));
    }
    return true;
}

static bool queue_totals(struct stream_set *totals, const struct timer_table *deltas)
{
    const uint64_t now = control_now();
    struct stream *stream = totals->first;
    const struct region_thread *thread = first_thread();
    for (size_t i = 0; i < deltas->count;
         i++, thread = next_thread(thread), stream = stream->next) {
        if (stream == NULL)
            stream = stream_new(totals, &thread->paths, thread->number);
        if (stream == NULL || !queue_thread_totals(stream, &deltas->threads[i], now))
            return false;
    }
    return true;
}

/* Marks the end of what this flush will deliver, so that it ends however fast threads add more. */
static int gather(prof_channel *channel, struct channel_batch *batch)
{
    struct timer_table deltas = {0};
    int result = accumulator_read(&channel->accumulator, &deltas, NULL, true);
    if (result == 0 &&
        (!timer_table_add(&channel->times, &deltas) ||
         (channel->accumulator.trace == NULL && !queue_totals(&channel->totals, &deltas))))
        result = set_no_memory();
    timer_table_free(&deltas);

    *batch = (struct channel_batch){.streams = streams_of(channel), .times = &channel->times};
    for (struct stream *stream = batch->streams->first; stream; stream = stream->next)
        stream_mark(stream);
    batch->scale = control_timescale();
    batch->dropped = prof_channel_dropped(channel);
    if (batch->dropped > 0 && !atomic_exchange(&channel->skips_drop_warning, true))
        say("a trace was full and dropped %" PRIu64 " snapshots; flush it more often, or raise its "
            "limit with prof_channel_set_limit()",
            batch->dropped);
    return result;
}

static int64_t deliver(prof_channel *channel, const struct channel_batch *batch, bool was_written,
                       prof_snapshot_callback *callback, void *data)
{
    int64_t total = 0;
    for (struct stream *stream = batch->streams->first; stream; stream = stream->next) {
        if (!stream_has_marked(stream))
            continue;
        decoder_set_scale(&stream->decoder, &batch->scale);
        const int64_t count = stream_consume(stream, callback, data);
        total = total < 0 || count < 0 ? -1 : total + count;
        if (was_written)
            channel_file_note_consumed(channel->output, stream);
    }
    timer_table_free(&channel->times);
    return total < 0 ? set_no_memory() : total;
}

static int64_t flush(prof_channel *channel, const char *path, prof_snapshot_callback *callback,
                     void *data)
{
    if (lock_flushing(channel) != 0)
        return -1;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct channel_batch batch;
    int64_t result = gather(channel, &batch);
    if (result == 0 && path != NULL)
        result = channel_file_write(&channel->output, path, &batch);
    if (result == 0)
        result = deliver(channel, &batch, path != NULL, callback, data);
    pthread_mutex_unlock(&channel->flushing);
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}

int64_t prof_channel_flush(prof_channel *channel, prof_snapshot_callback *callback, void *data)
{
    return channel != NULL ? flush(channel, NULL, callback, data) : set_null_argument(__func__);
}

int64_t prof_channel_write(prof_channel *channel, const char *path)
{
    return channel && path ? flush(channel, path, NULL, NULL) : set_null_argument(__func__);
}
