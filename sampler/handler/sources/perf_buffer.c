#include "sampler/handler/sources/perf_buffer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "sampler/handler/sources/private_fds.h"
#include "unwind/arch/handler/syscall.h"

struct opening {
    const struct sampled_thread *thread;
    struct thread_counter *counter;
    bool succeeded;
};

static bool send_signals_to(long fd, pid_t tid)
{
    const struct f_owner_ex owner = {F_OWNER_TID, tid};
    return SYSCALL(fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
           SYSCALL(fcntl, fd, F_SETSIG, process.signal) == 0 &&
           SYSCALL(fcntl, fd, F_SETFL, O_ASYNC) == 0;
}

static long open_event(const struct thread_counter *counter, pid_t tid)
{
    /* Headers before Linux 5.13 lack these, and the kernel that we run on may be newer. */
    enum {
        FLAGS_WORD = 5,
        REMOVE_ON_EXEC_BIT = 36,
        SIGTRAP_BIT = 37,
        SIG_DATA_WORD = 15,
    };
    union {
        uint64_t words[SIG_DATA_WORD + 1];
        struct perf_event_attr attr;
    } event = {{0}};
    raw_copy(&event.attr, &counter->attr, sizeof event.attr);
    if (counter->uses_sigtrap) {
        event.attr.size = sizeof event;
        event.words[FLAGS_WORD] |= UINT64_C(1) << REMOVE_ON_EXEC_BIT | UINT64_C(1) << SIGTRAP_BIT;
        event.words[SIG_DATA_WORD] = SIGNAL_TAG;
    }
    return SYSCALL(perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static void open_and_map(void *argument)
{
    struct opening *opening = argument;
    struct thread_counter *counter = opening->counter;
    const pid_t tid = opening->thread->tid;
    const long fd = open_event(counter, tid);
    if (fd < 0)
        return;
    if (counter->uses_sigtrap || send_signals_to(fd, tid)) {
        const long address =
            SYSCALL(mmap, counter->mapping, counter->mapping_size, PROT_READ | PROT_WRITE,
                    MAP_SHARED | (counter->mapping != NULL ? MAP_FIXED : 0), fd, 0);
        opening->succeeded = !syscall_failed(address);
        /* A failed MAP_FIXED may have left a hole that is no longer ours to unmap. */
        counter->mapping = opening->succeeded ? (void *)address : NULL;
    }
    SYSCALL(close, fd);
}

bool perf_buffer_open(struct sampled_thread *thread, struct thread_counter *counter,
                      bool is_single_threaded)
{
    struct opening opening = {thread, counter, false};
    counter->attr.sample_period = counter->period;
    counter->attr.disabled = 0;
    counter->enabled_ns = counter->running_ns = 0;
    counter->tail = counter->throttled_at_ns = counter->unthrottled_at_ns = 0;
    with_private_fds(thread, is_single_threaded, open_and_map, &opening);
    if (!opening.succeeded)
        perf_buffer_close(thread, counter);
    return opening.succeeded;
}

void perf_buffer_close(struct sampled_thread *thread, struct thread_counter *counter)
{
    (void)thread;
    if (counter->mapping != NULL)
        SYSCALL(munmap, counter->mapping, counter->mapping_size);
    counter->mapping = NULL;
}

bool perf_buffer_set_period(struct sampled_thread *thread, struct thread_counter *counter)
{
    return perf_buffer_open(thread, counter, false);
}

static uint64_t record_word(const struct thread_counter *counter, size_t index)
{
    const uint64_t *data = (const uint64_t *)((const char *)counter->mapping + process.page_size);
    const size_t words = (counter->mapping_size - process.page_size) / sizeof *data;
    return data[(counter->tail / sizeof *data + index) & (words - 1)];
}

/* The CPU time that a period takes while nothing interrupts; 0 if unknown. */
static uint64_t period_ns(const struct thread_counter *counter)
{
    const uint64_t steady_ns = event_period_ns(counter->config, counter->period);
    if (steady_ns != 0 || counter->unthrottled_at_ns == 0 || counter->overflows_unthrottled < 2)
        return steady_ns;
    return (counter->throttled_at_ns - counter->unthrottled_at_ns) /
           (counter->overflows_unthrottled - 1);
}

/*
 * A throttled counter stops, so what it missed is estimated from the time that has passed. That is
 * the thread's CPU time: the records' own stamps run on while it sleeps or waits for a processor.
 */
static uint64_t periods_missed(struct thread_counter *counter)
{
    const uint64_t now_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID), each_ns = period_ns(counter);
    const uint64_t passed = counter->throttled_at_ns != 0 && each_ns != 0
                                ? (now_ns - counter->throttled_at_ns + each_ns / 2) / each_ns
                                : 0;
    counter->unthrottled_at_ns = now_ns;
    counter->overflows_unthrottled = counter->throttled_at_ns = 0;
    /* The last of them was counted: it is what brought us here. */
    return passed != 0 ? passed - 1 : 0;
}

/* The kernel updates these figures at each overflow, and when the event gets or loses a counter. */
static void read_times(struct thread_counter *counter, struct overflow *overflow)
{
    const volatile struct perf_event_mmap_page *page = counter->mapping;
    const uint32_t version = page->lock;
    const uint64_t enabled_ns = page->time_enabled, running_ns = page->time_running;
    /* If they changed just now, the next overflow takes them. */
    if (page->lock != version || running_ns <= counter->running_ns)
        return;
    const uint64_t passed_ns = enabled_ns - counter->enabled_ns;
    overflow->counted_ns = running_ns - counter->running_ns;
    overflow->uncounted_ns =
        passed_ns > overflow->counted_ns ? passed_ns - overflow->counted_ns : 0;
    counter->enabled_ns = enabled_ns;
    counter->running_ns = running_ns;
}

struct overflow perf_buffer_read(struct thread_counter *counter)
{
    /* A clock's timer skips the periods that pass in the kernel, so its records do not tell. */
    struct overflow overflow = {.periods_are_exact = !counter->config->is_time};
    /* Acquire, then release below: the protocol of perf's ring. */
    const uint64_t head = __atomic_load_n(&counter->mapping->data_head, __ATOMIC_ACQUIRE);
    while (counter->tail < head) {
        const union {
            uint64_t word;
            struct perf_event_header header;
        } first = {record_word(counter, 0)};
        switch (first.header.type) {
        case PERF_RECORD_SAMPLE:
            overflow.periods++;
            counter->overflows_unthrottled++;
            /* Both sources ask for the address alone. */
            if (counter->attr.precise_ip != 0)
                overflow.address = record_word(counter, 1);
            break;
        case PERF_RECORD_LOST:
            overflow.periods += record_word(counter, 2);
            break;
        case PERF_RECORD_THROTTLE:
            counter->stats->throttle_records++;
            counter->throttled_at_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
            break;
        case PERF_RECORD_UNTHROTTLE:
            overflow.throttled_periods += periods_missed(counter);
            break;
        default:
            break;
        }
        counter->tail = first.header.size != 0 ? counter->tail + first.header.size : head;
    }
    __atomic_store_n(&counter->mapping->data_tail, counter->tail, __ATOMIC_RELEASE);
    /* On a hybrid CPU an event also stands still while the thread is on another type of core. */
    if (overflow.periods != 0 && counter->attr.type != PERF_TYPE_SOFTWARE &&
        counter->config->encoding.core_type_count == 0)
        read_times(counter, &overflow);
    return overflow;
}
