#include "src/record/collectors/ring/ring_collector.h"

#include <string.h>

#include "base/proc.h"
#include "src/record/recorder/address_space.h"
#include "src/record/recorder/costs.h"
#include "src/record/session/ring_reader.h"

/* A weight or an increase beyond this means that the target has overwritten the ring. */
static const uint64_t LARGEST_PLAUSIBLE_WEIGHT = INT64_MAX / 1024;

/* A live ring, and how far we have read it. */
struct reader {
    struct recorder *recorder;
    struct thread_identity identity;
    struct named_thread thread;
    bool has_name_record;
    uint64_t tail, version;
    struct event_stats stats[MAX_EVENTS];
    GArray *space;
    struct stack_history history;

    /* From the RECORD_OPENERs since the last sample. */
    struct stack_history opener_history;
    uint32_t opener_stack;
    struct region_path opener_regions;
};

struct ring_collector {
    struct collector collector;
    struct recorder *recorder;
    struct reader *readers[MAX_RINGS];
};

static bool take_opener(struct reader *reader, const struct sample_record *record, size_t size)
{
    struct recorder *recorder = reader->recorder;
    if (size < sizeof *record)
        return false;
    reader->opener_regions = regions_resolve_within(
        recorder->regions,
        record->runtime_module != 0 ? reader->opener_regions : (struct region_path){0},
        record->region);
    return stacks_intern_sample(recorder->stacks, &reader->opener_history, reader->space, record,
                                size, &reader->opener_stack);
}

static bool take_sample(struct reader *reader, const struct sample_record *record, size_t size)
{
    struct recorder *recorder = reader->recorder;
    if (size < sizeof *record)
        return false;
    struct recording_sample sample = {record->time_ns, record->weight, .event = record->event,
                                      .stack = reader->opener_stack, .region = record->region};
    if (sample.event >= recorder->plan->config.event_count ||
        sample.weight > LARGEST_PLAUSIBLE_WEIGHT ||
        !stacks_intern_sample(recorder->stacks, &reader->history, reader->space, record, size,
                              &sample.stack))
        return false;
    sample.thread = thread_names_sample_id(recorder->thread_names, &reader->thread);
    recorder_add_worker_sample(recorder, sample,
                               record->runtime_module != 0 ? reader->opener_regions
                                                           : (struct region_path){0});
    if (reader->history.is_in_sampler && sample.event == 0)
        recorder->sums[0].setup_ns +=
            event_period_ns(&recorder->plan->config.events[0], sample.weight);
    return true;
}

static bool take_record(enum record_kind kind, const void *record, size_t size, void *context)
{
    struct reader *reader = context;
    if (kind == RECORD_SAMPLE)
        return take_sample(reader, record, size);
    if (kind == RECORD_OPENER)
        return take_opener(reader, record, size);
    if (kind == RECORD_NAME && size == sizeof(struct record) + THREAD_NAME_SIZE) {
        thread_names_set(reader->recorder->thread_names, &reader->thread,
                         (const char *)record + sizeof(struct record));
        reader->has_name_record = true;
        return true;
    }
    const size_t count = (size - sizeof(struct record)) / sizeof(struct unwind_mapping);
    if ((kind != RECORD_MAPPINGS && kind != RECORD_MAPPING_CHANGES) || count > MAX_MAPPINGS ||
        reader->space->len > 2 * MAX_MAPPINGS)
        return false;
    if (kind == RECORD_MAPPINGS)
        g_array_set_size(reader->space, 0);
    const struct unwind_mapping *mappings = (const void *)((const struct record *)record + 1);
    for (size_t i = 0; i < count; i++)
        address_space_put(reader->space, mappings[i]);
    return true;
}

/* What a running total has gained since it was last seen. */
static uint64_t gain(const volatile uint64_t *current, uint64_t *seen)
{
    const uint64_t value = *current, gained = value - *seen;
    *seen = value;
    return gained <= LARGEST_PLAUSIBLE_WEIGHT ? gained : 0;
}

static void take_stats(struct reader *reader, const struct event_stats *stats, uint32_t event)
{
    struct event_stats *seen = &reader->stats[event], *sums = &reader->recorder->sums[event];
#define TAKE(field) sums->field += gain(&stats->field, &seen->field)
    TAKE(interrupts);
    TAKE(handler_ns);
    TAKE(samples_lost);
    TAKE(throttle_records);
    TAKE(unarmed);
    TAKE(fell_back);
    TAKE(withheld_weight);
    TAKE(switch_ns);
    TAKE(by_rate_ns);

    TAKE(paused_weight);
    TAKE(covered_ns);
    TAKE(enabled_ns);
    TAKE(uncounted_ns);
#undef TAKE
    const struct event_config *config = &reader->recorder->plan->config.events[event];
    const bool is_process = reader->identity.tid == reader->identity.pid;
    const uint64_t timed_ns = seen->setup_ns, more_ns = gain(&stats->setup_ns, &seen->setup_ns);
    sums->setup_ns += costs_whole_set_up(timed_ns + more_ns, is_process) -
                      costs_whole_set_up(timed_ns, is_process);
    const uint64_t helper_ns = gain(&stats->helper_ns, &seen->helper_ns);
    sums->covered_ns += helper_ns;
    recorder_add_remainder(reader->recorder, reader->thread.id, event, 0, REMAINDER_PROFILER,
                           config->is_time ? helper_ns
                                           : helper_ns / 1000 * (config->per_cpu_second / 1000000));
    for (enum remainder cause = 0; cause < REMAINDER_COUNT; cause++)
        recorder_add_remainder(reader->recorder, reader->thread.id, event,
                               cause != REMAINDER_PROFILER ? reader->identity.start_routine : 0,
                               cause, gain(&stats->remainders[cause], &seen->remainders[cause]));
}

/* Takes in the statistics and the thread's name, if they have changed. */
static void take_header(struct reader *reader, const struct ring *ring)
{
    /* Acquire: the changes were made before the version that announces them. */
    const uint64_t version = atomic_load_explicit(&ring->version, memory_order_acquire);
    if (version == reader->version)
        return;
    reader->version = version;
    recorder_note_activity(reader->recorder, reader->identity.tid);
    for (uint32_t event = 0; event < reader->recorder->plan->config.event_count; event++)
        take_stats(reader, &ring->stats[event], event);

    /* This name has no place in the order of the samples, so it serves a thread that has none. */
    if (!reader->has_name_record)
        thread_names_set(reader->recorder->thread_names, &reader->thread, ring->identity.name);
}

/* A thread that was killed has left kernel time that it never gave to a stack. */
static void take_pooled(const struct reader *reader, const struct ring *ring)
{
    for (uint32_t event = 0; event < reader->recorder->plan->config.event_count; event++)
        recorder_add_remainder(reader->recorder, reader->thread.id, event,
                               reader->identity.start_routine, REMAINDER_KERNEL,
                               gain(&ring->stats[event].pooled_weight, &(uint64_t){0}));
}

static struct reader *reader_new(struct recorder *recorder, const struct ring *ring)
{
    struct reader *reader = g_new0(struct reader, 1);
    struct thread_identity *identity = &reader->identity;
    reader->recorder = recorder;
    *identity = ring->identity;
    identity->program[sizeof identity->program - 1] = '\0';
    identity->name[sizeof identity->name - 1] = '\0';
    const uint32_t id = recorder_add_thread(
        recorder,
        &(struct new_thread){{identity->pid, identity->tid, identity->program, identity->name},
                             identity->start_ns,
                             &ring->region_address,
                             identity->has_own_pids});
    reader->thread = named_thread_of(id, identity->name);
    regions_bind_thread(recorder->regions, identity->number, id);
    reader->space = address_space_new();
    stack_history_init(&reader->history, (identity->pid & ~(uint32_t)PID_FLAGS) |
                                             (identity->has_own_pids ? PID_NESTED : PID_CLAIMED));
    stack_history_init(&reader->opener_history, reader->history.pid);
    return reader;
}

static void reader_free(struct reader *reader)
{
    stack_history_clear(&reader->history);
    stack_history_clear(&reader->opener_history);
    g_array_unref(reader->space);
    g_free(reader);
}

static void drain_ring(struct ring_collector *rings, uint32_t index)
{
    struct session *session = rings->recorder->session;
    struct ring *ring = session_ring(session, index);
    if (rings->readers[index] == NULL)
        rings->readers[index] = reader_new(rings->recorder, ring);
    struct reader *reader = rings->readers[index];

    /* Asked first, so that what follows sees all that a dead thread wrote. */
    const bool has_ended = !owner_is_alive(&ring->owner);
    rings->recorder->corrupt_rings += !ring_read(ring, &reader->tail, take_record, reader);
    take_header(reader, ring);
    if (!has_ended)
        return;
    take_pooled(reader, ring);
    recorder_note_activity(rings->recorder, reader->identity.tid);
    regions_end_thread(rings->recorder->regions, reader->identity.number);
    g_clear_pointer(&rings->readers[index], reader_free);
    memset(ring, 0, offsetof(struct ring, data));
    /* Release: the next owner finds the ring cleared. */
    atomic_store_explicit(&session->shared->ring_states[index], RING_FREE, memory_order_release);
}

static uint64_t collect(struct collector *collector, bool is_last G_GNUC_UNUSED)
{
    struct ring_collector *rings = (struct ring_collector *)collector;
    const struct session *session = rings->recorder->session;
    const struct shared_state *shared = session->shared;
    const uint32_t reached = shared->rings_reached;
    for (uint32_t index = 0; index < MIN(session->ring_count, reached); index++)
        /* Acquire: the identity was written before the state. */
        if (atomic_load_explicit(&shared->ring_states[index], memory_order_acquire) == RING_LIVE ||
            rings->readers[index] != NULL)
            drain_ring(rings, index);
    /* A thread wakes us when its ring starts to fill. */
    return UINT64_MAX;
}

static uint32_t process_count(const struct collector *collector)
{
    const struct ring_collector *rings = (const struct ring_collector *)collector;
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    for (uint32_t index = 0; index < MAX_RINGS; index++) {
        const struct reader *reader = rings->readers[index];
        /* Before glibc 2.34, a dlmopen() of libpthread makes its thread forget the ring's lock. */
        if (reader != NULL &&
            (reader->identity.has_own_pids || proc_process_of(reader->identity.pid) != 0))
            g_hash_table_add(pids, GUINT_TO_POINTER(reader->identity.pid));
    }
    return g_hash_table_size(pids);
}

static void free_collector(struct collector *collector)
{
    struct ring_collector *rings = (struct ring_collector *)collector;
    for (size_t index = 0; index < MAX_RINGS; index++)
        g_clear_pointer(&rings->readers[index], reader_free);
    g_free(rings);
}

struct collector *ring_collector_new(struct recorder *recorder)
{
    struct ring_collector *rings = g_new0(struct ring_collector, 1);
    rings->recorder = recorder;
    rings->collector = (struct collector){
        .collect = collect, .process_count = process_count, .free = free_collector};
    return &rings->collector;
}
