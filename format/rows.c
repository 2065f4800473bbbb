#include "format/rows.h"

#include <string.h>

void row_put_run(struct buffer *column, const struct recording_run *run, unsigned flags)
{
    buffer_put(column, flags);
    size_t argc = 0;
    while (run->argv != NULL && run->argv[argc] != NULL)
        argc++;
    buffer_put(column, argc);
    for (size_t i = 0; i < argc; i++)
        buffer_put_string(column, run->argv[i]);
    buffer_put_string(column, run->host);
    buffer_put(column, (uint64_t)run->start_unix_ns);
    buffer_put_string(column, run->job);
    buffer_put(column, run->rank);
    buffer_put(column, run->rank_count);
    buffer_put(column, run->event_count);
    for (size_t i = 0; i < run->event_count; i++) {
        const struct recording_event *event = &run->events[i];
        buffer_put_string(column, event->name);
        buffer_put_string(column, event->source);
        buffer_put_string(column, event->reason);
        buffer_put(column, (event->is_time ? EVENT_IS_TIME : 0U) |
                               (event->is_wall ? EVENT_IS_WALL : 0U) |
                               (event->includes_kernel ? EVENT_INCLUDES_KERNEL : 0U));
        buffer_put(column, event->threshold);
    }
}

void row_put_thread(struct buffer *column, uint32_t id, const struct recording_thread *thread)
{
    buffer_put(column, id);
    buffer_put(column, thread->pid);
    buffer_put(column, thread->tid);
    buffer_put_string(column, thread->program);
    buffer_put_string(column, thread->name);
}

void row_put_region(struct buffer *column, uint32_t parent, const char *kind, const char *name)
{
    buffer_put(column, parent);
    buffer_put_string(column, kind);
    buffer_put_string(column, name);
}

void row_put_region_times(struct buffer *column, const struct recording_region_times *times)
{
    buffer_put(column, times->thread);
    buffer_put(column, times->region);
    buffer_put(column, times->visits);
    buffer_put(column, times->inclusive_ns);
    buffer_put(column, times->shortest_ns);
    buffer_put(column, times->longest_ns);
}

void row_put_metadata(struct buffer *column, const char *key, const char *value)
{
    buffer_put_string(column, key);
    buffer_put_string(column, value);
}

/* The totals are lists of numbers in these orders. A later version may only add to their ends. */
struct field {
    size_t offset;
    size_t size;
};

#define FIELD(type, member)                                                                        \
    {                                                                                              \
        offsetof(struct type, member), sizeof(((struct type *)NULL)->member)                       \
    }

static const struct field run_fields[] = {
    FIELD(recording_totals, elapsed_ns),
    FIELD(recording_totals, paused_ns),
    FIELD(recording_totals, user_ns),
    FIELD(recording_totals, system_ns),
    FIELD(recording_totals, paused_cpu_ns),
    FIELD(recording_totals, launcher_cpu_ns),
    FIELD(recording_totals, processes_left_running),
    FIELD(recording_totals, wait_status),
    FIELD(recording_totals, page_faults),
    FIELD(recording_totals, set_up_ns),
    FIELD(recording_totals, switch_ns),
    FIELD(recording_totals, refill_ns),
    FIELD(recording_totals, before_after_ns),
    {0},
};

static const struct field event_fields[] = {
    FIELD(recording_event_totals, interrupts),
    FIELD(recording_event_totals, interrupt_cost_ns),
    FIELD(recording_event_totals, handler_ns),
    FIELD(recording_event_totals, lost[LOSS_RING_FULL]),
    FIELD(recording_event_totals, lost[LOSS_RING_CORRUPT]),
    FIELD(recording_event_totals, thresholds_due),
    FIELD(recording_event_totals, thresholds_throttled),
    FIELD(recording_event_totals, kernel_throttle_records),
    FIELD(recording_event_totals, threads_unarmed),
    FIELD(recording_event_totals, threads_fell_back),
    FIELD(recording_event_totals, cpu_ns),
    FIELD(recording_event_totals, enabled_ns),
    FIELD(recording_event_totals, uncounted_ns),
    {0},
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are widened by their low bytes");

static void put_fields(struct buffer *column, const void *record, const struct field *fields)
{
    size_t count = 0;
    while (fields[count].size != 0)
        count++;
    buffer_put(column, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        memcpy(&value, (const char *)record + fields[i].offset, fields[i].size);
        buffer_put(column, value);
    }
}

static void get_fields(struct cursor *column, void *record, const struct field *field)
{
    for (uint64_t left = cursor_get(column); left > 0 && !column->failed; left--) {
        const uint64_t value = cursor_get(column);
        if (field->size != 0) {
            memcpy((char *)record + field->offset, &value, field->size);
            field++;
        }
    }
}

void row_put_totals(struct buffer *column, const struct recording_totals *totals,
                    size_t event_count)
{
    put_fields(column, totals, run_fields);
    for (size_t i = 0; i < event_count; i++)
        put_fields(column, &totals->events[i], event_fields);
}

void row_get_totals(struct cursor *column, struct recording_totals *totals, size_t event_count)
{
    *totals = (struct recording_totals){0};
    get_fields(column, totals, run_fields);
    for (size_t i = 0; i < event_count; i++)
        get_fields(column, &totals->events[i], event_fields);
}
