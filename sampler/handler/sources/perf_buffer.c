#include "sampler/handler/sources/perf_buffer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "sampler/handler/sources/private_fds.h"
#include "unwind/arch/handler/syscall.h"

struct opening {
    const struct thread *thread;
    struct meter *meter;
    bool succeeded;
};

static bool send_signals_to(long fd, pid_t tid)
{
    const struct f_owner_ex owner = {F_OWNER_TID, tid};
    return SYSCALL(fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
           SYSCALL(fcntl, fd, F_SETSIG, process.signal) == 0 &&
           SYSCALL(fcntl, fd, F_SETFL, O_ASYNC) == 0;
}

static void open_and_map(void *argument)
{
    struct opening *opening = argument;
    struct meter *meter = opening->meter;
    const pid_t tid = opening->thread->tid;
    const long fd = SYSCALL(perf_event_open, &meter->attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return;
    if (meter->attr.sigtrap || send_signals_to(fd, tid)) {
        const long address =
            SYSCALL(mmap, meter->mapping, meter->mapping_size, PROT_READ | PROT_WRITE,
                    MAP_SHARED | (meter->mapping != NULL ? MAP_FIXED : 0), fd, 0);
        opening->succeeded = !syscall_failed(address);
        /* A failed MAP_FIXED may have left a hole that is no longer ours to unmap. */
        meter->mapping = opening->succeeded ? (void *)address : NULL;
    }
    SYSCALL(close, fd);
}

bool counter_open(struct thread *thread, struct meter *meter, bool alone)
{
    struct opening opening = {thread, meter, false};
    meter->attr.sample_period = meter->period;
    meter->attr.disabled = 0;
    meter->tail = meter->throttled_at_ns = meter->unthrottled_at_ns = 0;
    run_aside(thread, alone, open_and_map, &opening);
    if (!opening.succeeded)
        counter_close(meter);
    return opening.succeeded;
}

void counter_close(struct meter *meter)
{
    if (meter->mapping != NULL)
        SYSCALL(munmap, meter->mapping, meter->mapping_size);
    meter->mapping = NULL;
}

bool counter_retune(struct thread *thread, struct meter *meter)
{
    return counter_open(thread, meter, false);
}

static uint64_t record_word(const struct meter *meter, size_t index)
{
    const uint64_t *data = (const uint64_t *)((const char *)meter->mapping + process.page_size);
    const size_t words = (meter->mapping_size - process.page_size) / sizeof *data;
    return data[(meter->tail / sizeof *data + index) & (words - 1)];
}

/* The CPU time that a period takes while nothing interrupts; 0 if unknown. */
static uint64_t period_ns(const struct meter *meter)
{
    if (meter->config->is_time)
        return meter->period;
    if (meter->config->per_cpu_second >= 1000)
        return meter->period * 1000000 / (meter->config->per_cpu_second / 1000);
    if (meter->unthrottled_at_ns == 0 || meter->overflows_unthrottled < 2)
        return 0;
    return (meter->throttled_at_ns - meter->unthrottled_at_ns) / (meter->overflows_unthrottled - 1);
}

/*
 * A throttled counter stops, so what it missed is estimated from the time that has passed. That is
 * the thread's CPU time: the records' own stamps run on while it sleeps or waits for a processor.
 */
static uint64_t periods_missed(struct meter *meter)
{
    const uint64_t now_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID), each_ns = period_ns(meter);
    const uint64_t passed = meter->throttled_at_ns != 0 && each_ns != 0
                                ? (now_ns - meter->throttled_at_ns + each_ns / 2) / each_ns
                                : 0;
    meter->unthrottled_at_ns = now_ns;
    meter->overflows_unthrottled = meter->throttled_at_ns = 0;
    /* The last of them was counted: it is what brought us here. */
    return passed != 0 ? passed - 1 : 0;
}

struct overflow counter_read_records(struct meter *meter)
{
    /* A clock's timer skips the periods that pass in the kernel, so its records do not tell. */
    struct overflow overflow = {.periods_are_exact = !meter->config->is_time};
    /* Acquire, then release below: the protocol of perf's ring. */
    const uint64_t head = __atomic_load_n(&meter->mapping->data_head, __ATOMIC_ACQUIRE);
    while (meter->tail < head) {
        const union {
            uint64_t word;
            struct perf_event_header header;
        } first = {record_word(meter, 0)};
        switch (first.header.type) {
        case PERF_RECORD_SAMPLE:
            overflow.periods++;
            meter->overflows_unthrottled++;
            break;
        case PERF_RECORD_LOST:
            overflow.periods += record_word(meter, 2);
            break;
        case PERF_RECORD_THROTTLE:
            meter->tally->throttle_records++;
            meter->throttled_at_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
            break;
        case PERF_RECORD_UNTHROTTLE:
            overflow.throttled_periods += periods_missed(meter);
            break;
        default:
            break;
        }
        meter->tail = first.header.size != 0 ? meter->tail + first.header.size : head;
    }
    __atomic_store_n(&meter->mapping->data_tail, meter->tail, __ATOMIC_RELEASE);
    return overflow;
}
