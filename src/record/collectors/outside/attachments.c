#include "src/record/collectors/outside/attachments.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/record/collectors/outside/registers.h"

enum {
    LARGEST_STACK = 60 << 10, /* A record's size has 16 bits. */
    SMALLEST_STACK = 12 << 10,
    SAMPLES_PER_BUFFER = 128,
    MILLISECOND_NS = 1000000,
    LONGEST_PATIENCE_NS = 4 * MILLISECOND_NS,
};

struct descriptor {
    uint64_t id;
    int fd;
    struct tapped_event what;
};

struct tap {
    GPtrArray *descriptors;
    bool has_ended;
};

struct taps {
    const struct plan *plan;
    const struct cpu_buffers *buffers;
    GHashTable *by_tid; /* struct tap */
    GHashTable *by_id;  /* struct descriptor */
    uint64_t periods[MAX_EVENTS];
};

static uint32_t stack_size(const struct taps *taps)
{
    return (uint32_t)CLAMP(taps->buffers->data_size / SAMPLES_PER_BUFFER, SMALLEST_STACK,
                           LARGEST_STACK);
}

static struct perf_event_attr attr_for(const struct taps *taps, uint32_t event, bool from_next_exec)
{
    const struct event_config *config = &taps->plan->config.events[event];
    struct perf_event_attr attr = cpu_buffers_attr(
        &config->encoding, config->includes_kernel && config->source == SOURCE_PERF);
    attr.freq = config->follows_rate && config->min_interval_ns != 0;
    attr.sample_period =
        attr.freq ? MAX(1000000000 / config->min_interval_ns, 1) : taps->periods[event];
    /* Asked for its period, a software counter would overflow at every single event. */
    attr.sample_type |= (attr.freq ? PERF_SAMPLE_PERIOD : 0) | PERF_SAMPLE_CALLCHAIN |
                        PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = perf_register_mask();
    attr.sample_stack_user = stack_size(taps);
    attr.exclude_callchain_kernel = !taps->plan->has_kernel_frames;
    attr.inherit = 1;
    attr.enable_on_exec = from_next_exec;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = event == 0;
    return attr;
}

static int open_descriptor(struct taps *taps, struct tap *tap, struct tapped_event what,
                           const struct cpu_buffer *buffer, bool from_next_exec)
{
    const struct perf_event_attr attr = attr_for(taps, what.event, from_next_exec);
    const int fd =
        (int)syscall(SYS_perf_event_open, &attr, what.tid, buffer->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return errno;
    struct descriptor *descriptor = g_new(struct descriptor, 1);
    *descriptor = (struct descriptor){.fd = fd, .what = what};
    descriptor->what.fixed_period = attr.freq ? 0 : attr.sample_period;
    g_ptr_array_add(tap->descriptors, descriptor);
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd) != 0 ||
        ioctl(fd, PERF_EVENT_IOC_ID, &descriptor->id) != 0 ||
        (!from_next_exec && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0))
        return errno;
    g_hash_table_insert(taps->by_id, &descriptor->id, descriptor);
    return 0;
}

static void close_tap(struct taps *taps, struct tap *tap)
{
    for (guint i = 0; i < tap->descriptors->len; i++) {
        const struct descriptor *descriptor = tap->descriptors->pdata[i];
        g_hash_table_remove(taps->by_id, &descriptor->id);
        close(descriptor->fd);
    }
    g_ptr_array_unref(tap->descriptors);
    g_free(tap);
}

int taps_add(struct taps *taps, uint32_t tid, bool from_next_exec)
{
    struct tap *tap = g_new0(struct tap, 1);
    tap->descriptors = g_ptr_array_new_with_free_func(g_free);
    const GArray *buffers = taps->buffers->each;
    int failure = 0;
    for (uint32_t event = 0; event < taps->plan->config.event_count; event++)
        for (guint i = 0; i < buffers->len && failure == 0; i++)
            failure =
                open_descriptor(taps, tap, (struct tapped_event){.tid = tid, .event = event},
                                &g_array_index(buffers, struct cpu_buffer, i), from_next_exec);
    if (failure == 0)
        g_hash_table_insert(taps->by_tid, GUINT_TO_POINTER(tid), tap);
    else
        close_tap(taps, tap);
    return failure;
}

bool taps_has(const struct taps *taps, uint32_t tid)
{
    return g_hash_table_contains(taps->by_tid, GUINT_TO_POINTER(tid));
}

const struct tapped_event *taps_find(const struct taps *taps, uint64_t id)
{
    const struct descriptor *descriptor = g_hash_table_lookup(taps->by_id, &id);
    return descriptor != NULL ? &descriptor->what : NULL;
}

static void note_if_ended(gpointer tid G_GNUC_UNUSED, gpointer value, gpointer unused G_GNUC_UNUSED)
{
    struct tap *tap = value;
    struct pollfd first = {.fd = ((struct descriptor *)tap->descriptors->pdata[0])->fd};
    tap->has_ended = poll(&first, 1, 0) == 1 && first.revents & POLLHUP;
}

void taps_find_ended(struct taps *taps)
{
    g_hash_table_foreach(taps->by_tid, note_if_ended, NULL);
}

static gboolean close_always(gpointer tid G_GNUC_UNUSED, gpointer tap, gpointer taps)
{
    close_tap(taps, tap);
    return TRUE;
}

static gboolean close_if_ended(gpointer tid, gpointer tap, gpointer taps)
{
    return ((struct tap *)tap)->has_ended && close_always(tid, tap, taps);
}

void taps_close_ended(struct taps *taps)
{
    g_hash_table_foreach_remove(taps->by_tid, close_if_ended, taps);
}

uint64_t taps_patience_ns(const struct taps *taps)
{
    if (g_hash_table_size(taps->by_tid) == 0)
        return UINT64_MAX;
    uint64_t interval_ns = UINT64_MAX;
    for (uint32_t event = 0; event < taps->plan->config.event_count; event++)
        interval_ns =
            MIN(interval_ns, taps->plan->config.events[event].is_time ? taps->periods[event]
                                                                      : MILLISECOND_NS / 8);
    const uint64_t held =
        taps->buffers->data_size / stack_size(taps) / MAX(taps->plan->config.event_count, 1);
    /* Soon, in any case: frames beyond a copy are read from the live stack. */
    return MIN(MIN(interval_ns, UINT32_MAX) * held / 8, LONGEST_PATIENCE_NS);
}

struct taps *taps_new(const struct plan *plan, const struct cpu_buffers *buffers)
{
    struct taps *taps = g_new(struct taps, 1);
    *taps = (struct taps){plan, buffers, g_hash_table_new(NULL, NULL),
                          .by_id = g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (uint32_t event = 0; event < plan->config.event_count; event++)
        taps->periods[event] = plan->config.events[event].is_time
                                   ? jittered_period(plan->events[event].period, g_random_int())
                                   : plan->events[event].period;
    return taps;
}

void taps_free(struct taps *taps)
{
    g_hash_table_foreach_remove(taps->by_tid, close_always, taps);
    g_hash_table_unref(taps->by_tid);
    g_hash_table_unref(taps->by_id);
    g_free(taps);
}
