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
    LONGEST_READ_INTERVAL_NS = 4 * MILLISECOND_NS,
};

struct event_descriptor {
    uint64_t id;
    int fd;
    struct attached_event what;
};

struct attachment {
    GPtrArray *descriptors;
    bool has_ended;
};

struct attachments {
    const struct plan *plan;
    const struct cpu_buffers *buffers;
    GHashTable *by_tid; /* struct attachment */
    GHashTable *by_id;  /* struct event_descriptor */
    uint64_t periods[MAX_EVENTS];
    struct counter_times closed_times[MAX_EVENTS];
};

/* How many bytes of the stack the kernel copies for each sample. */
static uint32_t stack_size(const struct attachments *attachments)
{
    return (uint32_t)CLAMP(attachments->buffers->data_size / SAMPLES_PER_BUFFER, SMALLEST_STACK,
                           LARGEST_STACK);
}

static struct perf_event_attr attr_for(const struct attachments *attachments, uint32_t event,
                                       unsigned part, bool from_next_exec)
{
    const struct event_config *config = &attachments->plan->config.events[event];
    struct perf_event_attr attr = cpu_buffers_attr(
        &config->encoding, part, attachments->plan->events[event].may_count_kernel);
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.freq = config->follows_rate && config->min_interval_ns != 0;
    attr.sample_period =
        attr.freq ? MAX(1000000000 / config->min_interval_ns, 1) : attachments->periods[event];
    /* Asked for its period, a software counter would overflow at every single event. */
    attr.sample_type |= (attr.freq ? PERF_SAMPLE_PERIOD : 0U) | PERF_SAMPLE_CALLCHAIN |
                        PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = perf_register_mask();
    attr.sample_stack_user = stack_size(attachments);
    attr.exclude_callchain_kernel = !attachments->plan->has_kernel_frames;
    attr.inherit = 1;
    attr.enable_on_exec = from_next_exec;
    /* Only one event reports mappings, names, forks and exits, or each would come several times. */
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = event == 0;
    return attr;
}

static int open_descriptor(struct attachments *attachments, struct attachment *attachment,
                           struct attached_event what, const struct cpu_buffer *buffer,
                           bool from_next_exec)
{
    const struct perf_event_attr attr =
        attr_for(attachments, what.event, what.part, from_next_exec);
    const int fd =
        (int)syscall(SYS_perf_event_open, &attr, what.tid, buffer->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    /* On a hybrid CPU, each processor refuses the events of the other types of core. */
    if (fd < 0)
        return errno == ENOENT &&
                       attachments->plan->config.events[what.event].encoding.core_type_count != 0
                   ? 0
                   : errno;
    struct event_descriptor *descriptor = g_new(struct event_descriptor, 1);
    *descriptor = (struct event_descriptor){.fd = fd, .what = what};
    descriptor->what.fixed_period = attr.freq ? 0 : attr.sample_period;
    g_ptr_array_add(attachment->descriptors, descriptor);
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd) != 0 ||
        ioctl(fd, PERF_EVENT_IOC_ID, &descriptor->id) != 0 ||
        (!from_next_exec && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0))
        return errno;
    g_hash_table_insert(attachments->by_id, &descriptor->id, descriptor);
    return 0;
}

/* Each of an event's descriptors is enabled all along, but runs only on its own processor. */
static void add_times(const struct attachment *attachment, struct counter_times *times)
{
    struct counter_times own[MAX_EVENTS] = {0};
    for (guint i = 0; i < attachment->descriptors->len; i++) {
        const struct event_descriptor *descriptor = attachment->descriptors->pdata[i];
        struct {
            uint64_t count, enabled_ns, running_ns;
        } reading;
        if (read(descriptor->fd, &reading, sizeof reading) != sizeof reading)
            continue;
        struct counter_times *sum = &own[descriptor->what.event];
        sum->enabled_ns = MAX(sum->enabled_ns, reading.enabled_ns);
        sum->running_ns += reading.running_ns;
    }
    for (size_t event = 0; event < MAX_EVENTS; event++) {
        times[event].enabled_ns += own[event].enabled_ns;
        times[event].running_ns += MIN(own[event].running_ns, own[event].enabled_ns);
    }
}

void attachments_read_times(const struct attachments *attachments,
                            struct counter_times times[MAX_EVENTS])
{
    memcpy(times, attachments->closed_times, sizeof attachments->closed_times);
    GHashTableIter each;
    g_hash_table_iter_init(&each, attachments->by_tid);
    for (void *attachment; g_hash_table_iter_next(&each, NULL, &attachment);)
        add_times(attachment, times);
}

static void close_attachment(struct attachments *attachments, struct attachment *attachment)
{
    add_times(attachment, attachments->closed_times);
    for (guint i = 0; i < attachment->descriptors->len; i++) {
        const struct event_descriptor *descriptor = attachment->descriptors->pdata[i];
        g_hash_table_remove(attachments->by_id, &descriptor->id);
        close(descriptor->fd);
    }
    g_ptr_array_unref(attachment->descriptors);
    g_free(attachment);
}

int attachments_add(struct attachments *attachments, uint32_t tid, bool from_next_exec)
{
    struct attachment *attachment = g_new0(struct attachment, 1);
    attachment->descriptors = g_ptr_array_new_with_free_func(g_free);
    const GArray *buffers = attachments->buffers->each;
    int failure = 0;
    for (uint32_t event = 0; event < attachments->plan->config.event_count; event++)
        for (unsigned part = 0;
             part < encoding_part_count(&attachments->plan->config.events[event].encoding); part++)
            for (guint i = 0; i < buffers->len && failure == 0; i++)
                failure = open_descriptor(
                    attachments, attachment,
                    (struct attached_event){.tid = tid, .event = event, .part = part},
                    &g_array_index(buffers, struct cpu_buffer, i), from_next_exec);
    if (failure == 0 && attachment->descriptors->len == 0)
        failure = ENOENT;
    if (failure == 0)
        g_hash_table_insert(attachments->by_tid, GUINT_TO_POINTER(tid), attachment);
    else
        close_attachment(attachments, attachment);
    return failure;
}

bool attachments_has(const struct attachments *attachments, uint32_t tid)
{
    return g_hash_table_contains(attachments->by_tid, GUINT_TO_POINTER(tid));
}

const struct attached_event *attachments_find(const struct attachments *attachments, uint64_t id)
{
    const struct event_descriptor *descriptor = g_hash_table_lookup(attachments->by_id, &id);
    return descriptor != NULL ? &descriptor->what : NULL;
}

static void note_if_ended(gpointer tid G_GNUC_UNUSED, gpointer value, gpointer unused G_GNUC_UNUSED)
{
    struct attachment *attachment = value;
    struct pollfd first = {.fd =
                               ((struct event_descriptor *)attachment->descriptors->pdata[0])->fd};
    attachment->has_ended = poll(&first, 1, 0) == 1 && first.revents & POLLHUP;
}

void attachments_mark_ended(struct attachments *attachments)
{
    g_hash_table_foreach(attachments->by_tid, note_if_ended, NULL);
}

static gboolean close_always(gpointer tid G_GNUC_UNUSED, gpointer attachment, gpointer attachments)
{
    close_attachment(attachments, attachment);
    return TRUE;
}

static gboolean close_if_ended(gpointer tid, gpointer attachment, gpointer attachments)
{
    return ((struct attachment *)attachment)->has_ended &&
           close_always(tid, attachment, attachments);
}

void attachments_close_ended(struct attachments *attachments)
{
    g_hash_table_foreach_remove(attachments->by_tid, close_if_ended, attachments);
}

uint64_t attachments_read_interval_ns(const struct attachments *attachments)
{
    if (g_hash_table_size(attachments->by_tid) == 0)
        return UINT64_MAX;
    uint64_t interval_ns = UINT64_MAX;
    for (uint32_t event = 0; event < attachments->plan->config.event_count; event++)
        interval_ns = MIN(interval_ns, attachments->plan->config.events[event].is_time
                                           ? attachments->periods[event]
                                           : MILLISECOND_NS / 8);
    const uint64_t samples_held = attachments->buffers->data_size / stack_size(attachments) /
                                  MAX(attachments->plan->config.event_count, 1);
    /*
     * Read when a buffer is an eighth full, and soon in any case: frames beyond a copy come from
     * the live stack, which keeps changing.
     */
    return MIN(MIN(interval_ns, UINT32_MAX) * samples_held / 8, LONGEST_READ_INTERVAL_NS);
}

struct attachments *attachments_new(const struct plan *plan, const struct cpu_buffers *buffers)
{
    struct attachments *attachments = g_new(struct attachments, 1);
    *attachments = (struct attachments){plan, buffers, g_hash_table_new(NULL, NULL),
                                        .by_id = g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (uint32_t event = 0; event < plan->config.event_count; event++)
        attachments->periods[event] =
            plan->config.events[event].is_time
                ? jittered_period(plan->events[event].period, g_random_int())
                : plan->events[event].period;
    return attachments;
}

void attachments_free(struct attachments *attachments)
{
    g_hash_table_foreach_remove(attachments->by_tid, close_always, attachments);
    g_hash_table_unref(attachments->by_tid);
    g_hash_table_unref(attachments->by_id);
    g_free(attachments);
}
