#include "report/profile/spans.h"

#include <string.h>

/* What a location or a stack tells of when its sample was taken. */
enum phase {
    PHASE_NOT_LOOKED_UP,
    PHASE_RUNNING,
    PHASE_WAITING,
    PHASE_MPI_INIT,
    PHASE_EXIT, /* It follows MPI_Finalize, which may have slept through without a sample. */
    PHASE_MPI_FINALIZE,
    PHASE_UNTIMED, /* A remainder has the time at which it was written down. */
};

enum {
    /* Hosts whose ranks leave MPI_Init further apart than this have clocks that are off. */
    LARGEST_TRUE_SKEW_NS = 100 * 1000 * 1000
};

struct span_reader {
    struct builder *builder;
    uint8_t *phases; /* By the file's stack. */
    GArray
        *since_finalize_ns; /* By thread: its latest sample since then, or 0 if that was inside. */
};

static enum phase phase_of_function(const struct profile_function *function)
{
    if (function->kind == FUNCTION_REMAINDER)
        return PHASE_UNTIMED;
    if (function->marker == MARKER_WAITING)
        return PHASE_WAITING;
    if (strcmp(function->name, "exit") == 0 || strcmp(function->name, "__run_exit_handlers") == 0 ||
        strcmp(function->name, "__GI_exit") == 0)
        return PHASE_EXIT;
    g_autofree char *call = activity_mpi_call(function->name);
    if (g_strcmp0(call, "MPI_Init") == 0 || g_strcmp0(call, "MPI_Init_thread") == 0)
        return PHASE_MPI_INIT;
    return g_strcmp0(call, "MPI_Finalize") == 0 ? PHASE_MPI_FINALIZE : PHASE_RUNNING;
}

static uint8_t phase_of_location(struct builder *builder, uint32_t location)
{
    uint8_t *phase = &g_array_index(builder->location_phases, uint8_t, location);
    if (*phase != PHASE_NOT_LOOKED_UP)
        return *phase;
    uint32_t count;
    const uint32_t *frames = builder_location_frames(builder, location, &count);
    *phase = PHASE_RUNNING;
    if (count > 0)
        *phase = (uint8_t)phase_of_function(&g_array_index(
            builder->functions, struct profile_function,
            g_array_index(builder->frames, struct profile_frame, frames[0]).function));
    return *phase;
}

struct span_reader *span_reader_new(struct builder *builder, const struct recording *recording)
{
    const struct recorded_stack *stacks = (const void *)recording->stacks->data;
    struct span_reader *reader = g_new(struct span_reader, 1);
    *reader = (struct span_reader){builder, g_malloc(recording->stacks->len),
                                   g_array_new(FALSE, TRUE, sizeof(uint64_t))};
    g_array_set_size(builder->location_phases, builder->catalog->locations->len);
    reader->phases[0] = PHASE_RUNNING;
    for (uint32_t i = 1; i < recording->stacks->len; i++) {
        const uint8_t own = phase_of_location(builder, stacks[i].location);
        reader->phases[i] = MAX(own, reader->phases[stacks[i].parent]);
    }
    return reader;
}

void span_reader_free(struct span_reader *reader)
{
    g_free(reader->phases);
    g_array_unref(reader->since_finalize_ns);
    g_free(reader);
}

static void add_running(struct thread_span *span, uint64_t now_ns)
{
    if (span->first_ns == 0)
        span->first_ns =
            span->initialised_ns != 0 && now_ns > span->initialised_ns + LONGEST_MPI_GAP_NS
                ? span->initialised_ns
                : now_ns;
    span->last_ns = MAX(span->last_ns, now_ns);
}

/* `running_ns` is 0 for a sample in MPI_Finalize itself. */
static void add_after_finalize(struct span_reader *reader, uint32_t thread,
                               struct thread_span *span, uint64_t running_ns)
{
    g_array_set_size(reader->since_finalize_ns, reader->builder->threads->len);
    uint64_t *latest_ns = &g_array_index(reader->since_finalize_ns, uint64_t, thread);
    if (*latest_ns != 0 && running_ns > *latest_ns)
        span->outside_ns += running_ns - *latest_ns;
    *latest_ns = running_ns;
}

void span_reader_add(struct span_reader *reader, uint32_t thread,
                     const struct recording_sample *sample, uint64_t elapsed_ns)
{
    const enum phase phase = reader->phases[sample->stack];
    struct thread_span *span =
        &g_array_index(reader->builder->threads, struct profile_thread, thread).span;
    const uint64_t now_ns = MAX(sample->time_ns, 1);
    if (phase == PHASE_UNTIMED)
        return;
    if (phase != PHASE_WAITING) {
        const uint64_t part =
            MIN(now_ns / (elapsed_ns / (SPAN_WORDS * 64) + 1), SPAN_WORDS * 64 - 1);
        span->running[part / 64] |= UINT64_C(1) << part % 64;
    }
    if (!span->has_finalised &&
        (phase == PHASE_MPI_FINALIZE || (phase == PHASE_EXIT && span->initialised_ns != 0))) {
        span->has_finalised = true;
        if (now_ns > MAX(span->last_ns, span->initialised_ns) + LONGEST_MPI_GAP_NS)
            add_running(span, now_ns);
    }
    if (span->has_finalised) {
        add_after_finalize(reader, thread, span, phase != PHASE_MPI_FINALIZE ? now_ns : 0);
    } else if (phase == PHASE_MPI_INIT) {
        span->outside_ns += span->last_ns - span->first_ns;
        span->first_ns = span->last_ns = 0;
        span->initialised_ns = now_ns;
    } else {
        add_running(span, now_ns);
    }
}

/* For each host, in Unix time: when the last of its ranks left MPI_Init. */
static GHashTable *find_initialisations(const struct profile *profile)
{
    GHashTable *by_host = g_hash_table_new(NULL, NULL);
    for (const struct profile_thread *thread = profile->threads;
         thread < profile->threads + profile->thread_count; thread++) {
        const struct profile_run *run = &profile->runs[thread->run];
        const uint64_t unix_ns = (uint64_t)run->start_unix_ns + thread->span.initialised_ns;
        if (thread->span.initialised_ns != 0 &&
            unix_ns > GPOINTER_TO_SIZE(g_hash_table_lookup(by_host, run->host)))
            g_hash_table_insert(by_host, (void *)run->host, GSIZE_TO_POINTER(unix_ns));
    }
    return by_host;
}

void spans_align_runs(struct profile *profile)
{
    struct profile_run *const runs = profile->runs, *const end = runs + profile->run_count;
    for (const struct profile_run *run = runs; run < end; run++)
        if (run->job == NULL || run->job != runs->job)
            return;
    g_autoptr(GHashTable) initialised = find_initialisations(profile);
    uint64_t reference_ns = 0, earliest_ns = UINT64_MAX;
    for (struct profile_run *run = runs; run < end; run++) {
        const uint64_t own_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(initialised, run->host));
        reference_ns = reference_ns ?: own_ns;
        const bool is_off = own_ns != 0 && MAX(own_ns, reference_ns) - MIN(own_ns, reference_ns) >
                                               LARGEST_TRUE_SKEW_NS;
        run->offset_ns = (uint64_t)run->start_unix_ns + (is_off ? reference_ns - own_ns : 0);
        earliest_ns = MIN(earliest_ns, run->offset_ns);
    }
    for (struct profile_run *run = runs; run < end; run++)
        run->offset_ns -= earliest_ns;
}
