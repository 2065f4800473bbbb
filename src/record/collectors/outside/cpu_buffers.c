#include "src/record/collectors/outside/cpu_buffers.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGEST_SIZE = 8 << 20,
    SMALLEST_SIZE = 64 << 10,
    LARGEST_TOTAL = 256 << 20,
    LARGEST_RECORD = 1 << 16,
};

struct perf_event_attr cpu_buffers_attr(const struct event_encoding *encoding, unsigned part,
                                        bool includes_kernel)
{
    struct perf_event_attr attr = encoding_attr(encoding, part, includes_kernel);
    attr.sample_type = COMMON_SAMPLE_TYPE;
    attr.sample_id_all = attr.use_clockid = attr.disabled = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return attr;
}

static size_t mapping_size(const struct cpu_buffers *buffers)
{
    return (size_t)getpagesize() + buffers->data_size;
}

static void close_each(struct cpu_buffers *buffers)
{
    for (guint i = 0; i < buffers->each->len; i++) {
        const struct cpu_buffer *buffer = &g_array_index(buffers->each, struct cpu_buffer, i);
        munmap(buffer->page, mapping_size(buffers));
        close(buffer->fd);
    }
    g_array_set_size(buffers->each, 0);
}

static bool open_each(struct cpu_buffers *buffers, int cpu_count)
{
    /* An event of our own that never fires holds each buffer, so that targets can come and go. */
    const struct perf_event_attr attr = cpu_buffers_attr(
        &(struct event_encoding){PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}}, 0, false);
    for (int cpu = 0; cpu < cpu_count; cpu++) {
        struct cpu_buffer buffer = {cpu, .fd = (int)syscall(SYS_perf_event_open, &attr, getpid(),
                                                            cpu, -1, PERF_FLAG_FD_CLOEXEC)};
        if (buffer.fd < 0 && errno == ENODEV)
            continue;
        buffer.page = buffer.fd < 0 ? MAP_FAILED
                                    : mmap(NULL, mapping_size(buffers), PROT_READ | PROT_WRITE,
                                           MAP_SHARED, buffer.fd, 0);
        if (buffer.page == MAP_FAILED) {
            const int failure = errno;
            close(buffer.fd);
            close_each(buffers);
            errno = failure;
            return false;
        }
        g_array_append_val(buffers->each, buffer);
    }
    return true;
}

struct cpu_buffers *cpu_buffers_new(void)
{
    const int cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
    struct cpu_buffers *buffers = g_new(struct cpu_buffers, 1);
    buffers->each = g_array_new(FALSE, FALSE, sizeof(struct cpu_buffer));
    buffers->unwrapped = g_malloc(LARGEST_RECORD);
    for (buffers->data_size = LARGEST_SIZE; buffers->data_size >= SMALLEST_SIZE;
         buffers->data_size /= 2)
        if (buffers->data_size * (size_t)cpu_count <= LARGEST_TOTAL &&
            open_each(buffers, cpu_count))
            return buffers;
    cpu_buffers_free(buffers);
    return NULL;
}

/* `offset` counts from the start of the buffer's next record. */
static void copy_out(const struct cpu_buffers *buffers, const struct cpu_buffer *buffer,
                     size_t offset, void *to, size_t size)
{
    const char *data = (const char *)buffer->page + getpagesize();
    const size_t start = (buffer->tail + offset) % buffers->data_size;
    const size_t first = MIN(size, buffers->data_size - start);
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, size - first);
}

static struct perf_event_header peek(const struct cpu_buffers *buffers,
                                     const struct cpu_buffer *buffer, struct record_id *id)
{
    struct perf_event_header header;
    copy_out(buffers, buffer, 0, &header, sizeof header);
    copy_out(buffers, buffer,
             header.type == PERF_RECORD_SAMPLE ? sizeof header : header.size - sizeof *id, id,
             sizeof *id);
    return header;
}

/* The buffer whose next record is the oldest, if that is older than `until_ns`. */
static struct cpu_buffer *oldest(struct cpu_buffers *buffers, uint64_t until_ns)
{
    struct cpu_buffer *found = NULL;
    for (guint i = 0; i < buffers->each->len; i++) {
        struct cpu_buffer *buffer = &g_array_index(buffers->each, struct cpu_buffer, i);
        struct record_id id;
        if (buffer->tail == buffer->head)
            continue;
        peek(buffers, buffer, &id);
        if (id.time_ns < until_ns) {
            until_ns = id.time_ns;
            found = buffer;
        }
    }
    return found;
}

void cpu_buffers_read(struct cpu_buffers *buffers, uint64_t until_ns,
                      perf_record_callback *callback, void *context)
{
    /* Acquire, then release below: the protocol of perf's ring. */
    for (guint i = 0; i < buffers->each->len; i++) {
        struct cpu_buffer *buffer = &g_array_index(buffers->each, struct cpu_buffer, i);
        buffer->head = __atomic_load_n(&buffer->page->data_head, __ATOMIC_ACQUIRE);
    }
    for (struct cpu_buffer *buffer; (buffer = oldest(buffers, until_ns)) != NULL;) {
        struct record_id id;
        const size_t size = peek(buffers, buffer, &id).size,
                     start = buffer->tail % buffers->data_size;
        const void *record = (const char *)buffer->page + getpagesize() + start;
        if (start + size > buffers->data_size) {
            copy_out(buffers, buffer, 0, buffers->unwrapped, size);
            record = buffers->unwrapped;
        }
        callback(record, &id, context);
        buffer->tail += size;
        __atomic_store_n(&buffer->page->data_tail, buffer->tail, __ATOMIC_RELEASE);
    }
}

void cpu_buffers_free(struct cpu_buffers *buffers)
{
    close_each(buffers);
    g_array_unref(buffers->each);
    g_free(buffers->unwrapped);
    g_free(buffers);
}
