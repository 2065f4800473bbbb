#include "src/launch/drain.h"

#include <string.h>

#include "src/launch/regions.h"
#include "src/launch/ring_reader.h"
#include "src/launch/stacks.h"

static const enum marker MARKERS[REMAINDER_COUNT] = {
    [REMAINDER_KERNEL] = MARKER_KERNEL,           [REMAINDER_LOST] = MARKER_LOST,
    [REMAINDER_THROTTLED] = MARKER_THROTTLED,     [REMAINDER_START_UP] = MARKER_START_UP,
    [REMAINDER_THREAD_TAIL] = MARKER_THREAD_TAIL, [REMAINDER_UNARMED] = MARKER_UNARMED,
};

/* A live ring, and how far we have read it. */
struct reader {
    struct drain *drain;
    struct thread_identity identity;
    uint32_t thread; /* In the recording. */
    uint64_t tail, version;
    struct tally tallies[MAX_EVENTS];
    struct stack_history history;
};

struct drain {
    struct session *session;
    const struct plan *plan;
    struct writer *writer;
    struct stacks *stacks;
    struct regions *regions;
    bool keeps_remainders, has_threads;
    uint64_t start_ns, now_ns;
    _Atomic uint64_t last_activity_ns;

    struct tally sums[MAX_EVENTS];
    uint64_t sampled_weight[MAX_EVENTS];
    uint64_t corrupt_rings;
    struct reader *readers[MAX_RINGS];
};

static bool take_sample(struct reader *reader, const struct sample_record *record, size_t size)
{
    struct drain *drain = reader->drain;
    if (size < sizeof *record)
        return false;
    const struct sample_record fields = *record;
    struct recording_sample sample = {
        /* A process in a time namespace has a clock of its own. */
        .time_ns = MIN(fields.time_ns - drain->start_ns, session_now_ns() - drain->start_ns),
        .weight = fields.weight,
        .thread = reader->thread,
        .event = fields.event,
    };
    if (sample.event >= drain->plan->config.event_count || sample.weight > INT64_MAX / 1024 ||
        !stacks_intern_sample(drain->stacks, &reader->history, record, size, &sample.stack))
        return false;
    drain->sampled_weight[sample.event] += sample.weight;
    if (regions_resolve(drain->regions, fields.region, &sample.region))
        writer_add_sample(drain->writer, &sample);
    return true;
}

static bool take_record(enum record_kind kind, const void *record, size_t size, void *context)
{
    struct reader *reader = context;
    if (kind == RECORD_SAMPLE)
        return take_sample(reader, record, size);
    const size_t count = (size - sizeof(struct record)) / sizeof(struct unwind_mapping);
    if (kind != RECORD_MAPPINGS || count > MAX_MAPPINGS)
        return false;
    g_array_set_size(reader->history.mappings, 0);
    g_array_append_vals(reader->history.mappings, (const struct record *)record + 1, (guint)count);
    return true;
}

static void add_remainder(struct drain *drain, uint32_t thread, uint32_t event, uint32_t stack,
                          uint64_t weight)
{
    const struct recording_sample sample = {drain->now_ns - drain->start_ns, weight, thread, event,
                                            .stack = stack};
    if (drain->keeps_remainders)
        writer_add_sample(drain->writer, &sample);
}

/* Adds to *sum, and returns, what a running total has gained. One that jumps was overwritten. */
static uint64_t gain(const volatile uint64_t *current, uint64_t *seen, uint64_t *sum)
{
    const uint64_t value = *current, gained = value - *seen;
    *seen = value;
    if (gained > INT64_MAX / 1024)
        return 0;
    *sum += gained;
    return gained;
}

static void take_tally(struct reader *reader, const struct tally *tally, uint32_t event)
{
    struct drain *drain = reader->drain;
    struct tally *seen = &reader->tallies[event], *sums = &drain->sums[event];
#define GAIN(field) gain(&tally->field, &seen->field, &sums->field)
    GAIN(interrupts);
    GAIN(handler_ns);
    GAIN(samples_lost);
    GAIN(throttle_records);
    GAIN(unarmed);
    GAIN(fell_back);
    GAIN(withheld_weight);
    GAIN(paused_weight);
    for (size_t cause = 0; cause < REMAINDER_COUNT; cause++) {
        const uint64_t weight = GAIN(remainders[cause]);
        if (weight == 0)
            continue;
        const uint32_t stack = stacks_intern_marker(drain->stacks, reader->identity.pid,
                                                    reader->identity.start_routine, MARKERS[cause]);
        add_remainder(drain, reader->thread, event, stack, weight);
    }
#undef GAIN
}

static void take_header(struct reader *reader, const struct ring *ring)
{
    /* Acquire: the changes were made before the version that announces them. */
    const uint64_t version = atomic_load_explicit(&ring->version, memory_order_acquire);
    if (version == reader->version)
        return;
    reader->version = version;
    reader->drain->last_activity_ns = reader->drain->now_ns;
    for (uint32_t event = 0; event < reader->drain->plan->config.event_count; event++)
        take_tally(reader, &ring->tallies[event], event);

    char *name = reader->identity.name;
    if (memcmp(name, ring->identity.name, sizeof reader->identity.name - 1) != 0) {
        memcpy(name, ring->identity.name, sizeof reader->identity.name - 1);
        writer_rename_thread(reader->drain->writer, reader->thread, name);
    }
}

static struct reader *reader_new(struct drain *drain, const struct ring *ring)
{
    struct reader *reader = g_new0(struct reader, 1);
    struct thread_identity *identity = &reader->identity;
    reader->drain = drain;
    drain->has_threads = true;
    *identity = ring->identity;
    identity->program[sizeof identity->program - 1] = '\0';
    identity->name[sizeof identity->name - 1] = '\0';
    reader->thread = writer_add_thread(
        drain->writer, &(struct recording_thread){identity->pid, identity->tid, identity->program,
                                                  identity->name});
    regions_bind_thread(drain->regions, identity->number, reader->thread);
    stack_history_init(&reader->history, identity->pid);
    return reader;
}

static void reader_free(struct reader *reader)
{
    stack_history_clear(&reader->history);
    g_free(reader);
}

static void drain_ring(struct drain *drain, uint32_t index)
{
    struct ring *ring = session_ring(drain->session, index);
    if (drain->readers[index] == NULL)
        drain->readers[index] = reader_new(drain, ring);
    struct reader *reader = drain->readers[index];

    /* Asked first, so that what follows sees all that a dead thread wrote. */
    const bool has_ended = !is_held_by_the_living(&ring->owner);
    drain->corrupt_rings += !ring_read(ring, &reader->tail, take_record, reader);
    take_header(reader, ring);
    if (!has_ended)
        return;
    g_clear_pointer(&drain->readers[index], reader_free);
    memset(ring, 0, offsetof(struct ring, data));
    /* Release: the next owner finds the ring cleared. */
    atomic_store_explicit(&drain->session->control->ring_states[index], RING_FREE,
                          memory_order_release);
}

bool drain_rings(struct drain *drain)
{
    const struct control *control = drain->session->control;
    drain->now_ns = session_now_ns();
    const uint32_t count = MIN(drain->session->ring_count, control->rings_reached);
    for (uint32_t index = 0; index < count; index++)
        /* Acquire: the identity was written before the state. */
        if (atomic_load_explicit(&control->ring_states[index], memory_order_acquire) == RING_LIVE ||
            drain->readers[index] != NULL)
            drain_ring(drain, index);
    return stacks_keep_learning(drain->stacks);
}

uint64_t drain_last_activity_ns(const struct drain *drain)
{
    return drain->last_activity_ns;
}

bool drain_saw_only_region(const struct drain *drain)
{
    return regions_saw_only_region(drain->regions);
}

static uint32_t count_processes(const struct drain *drain)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    for (uint32_t index = 0; index < drain->session->ring_count; index++)
        if (drain->readers[index] != NULL)
            g_hash_table_add(pids, GUINT_TO_POINTER(drain->readers[index]->identity.pid));
    return g_hash_table_size(pids);
}

void drain_update_totals(struct drain *drain, struct recording_totals *totals)
{
    regions_flush(drain->regions, session_now_ns());
    totals->processes_left_running = totals->wait_status != -1 ? count_processes(drain) : 0;
    for (uint32_t event = 0; event < drain->plan->config.event_count; event++) {
        const struct event_config *config = &drain->plan->config.events[event];
        const struct tally *sums = &drain->sums[event];
        const uint64_t throttled = sums->remainders[REMAINDER_THROTTLED];
        const uint64_t due =
            drain->sampled_weight[event] + sums->remainders[REMAINDER_LOST] + throttled;
        totals->events[event] = (struct recording_event_totals){
            .interrupts = sums->interrupts,
            .interrupt_cost_ns = drain->plan->events[event].interrupt_cost_ns,
            .handler_ns = sums->handler_ns,
            .lost[LOSS_RING_FULL] = sums->samples_lost,
            .lost[LOSS_RING_CORRUPT] = event == 0 ? drain->corrupt_rings : 0,
            .thresholds_due = due / config->threshold,
            .thresholds_throttled = MIN(sums->withheld_weight + throttled, due) / config->threshold,
            .kernel_throttle_records = sums->throttle_records,
            .threads_unarmed = sums->unarmed + drain->session->control->threads_without_ring,
            .threads_fell_back = sums->fell_back,
        };
        if (config->is_time)
            totals->paused_cpu_ns = sums->paused_weight;
    }
}

void drain_add_unprofiled(struct drain *drain, uint64_t tree_cpu_ns, uint32_t pid,
                          const char *program)
{
    for (uint32_t event = 0; event < drain->plan->config.event_count; event++) {
        uint64_t accounted = drain->sampled_weight[event] + drain->sums[event].paused_weight;
        for (size_t cause = 0; cause < REMAINDER_COUNT; cause++)
            accounted += drain->sums[event].remainders[cause];
        if (!drain->plan->config.events[event].is_time || accounted >= tree_cpu_ns)
            continue;
        const uint32_t thread =
            drain->has_threads
                ? 0
                : writer_add_thread(drain->writer,
                                    &(struct recording_thread){pid, pid, program, program});
        add_remainder(drain, thread, event,
                      stacks_intern_marker(drain->stacks, pid, 0, MARKER_UNPROFILED),
                      tree_cpu_ns - accounted);
    }
}

struct drain *drain_new(struct session *session, const struct plan *plan, struct writer *writer,
                        uint64_t start_ns, const char *only_region)
{
    struct drain *drain = g_new0(struct drain, 1);
    drain->session = session;
    drain->plan = plan;
    drain->writer = writer;
    drain->stacks = stacks_new(session->control, writer);
    drain->regions =
        regions_new(session->region_area, session->region_area != NULL ? REGION_AREA_SIZE : 0,
                    writer, only_region);
    drain->keeps_remainders = only_region == NULL;
    drain->start_ns = drain->now_ns = drain->last_activity_ns = start_ns;
    return drain;
}

void drain_free(struct drain *drain)
{
    for (size_t index = 0; index < MAX_RINGS; index++)
        g_clear_pointer(&drain->readers[index], reader_free);
    regions_free(drain->regions);
    stacks_free(drain->stacks);
    g_free(drain);
}
