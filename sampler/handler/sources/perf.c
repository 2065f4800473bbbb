/* perf_event_open(), by signal-driven I/O in user mode, and by sigtrap where the kernel counts. */

#include "sampler/handler/sources/perf_buffer.h"

bool perf_open(struct sampled_thread *thread, struct thread_counter *counter,
               bool is_single_threaded)
{
    if (perf_buffer_open(thread, counter, is_single_threaded))
        return true;
    if (counter->attr.exclude_kernel || counter->config->needs_kernel)
        return false;
    counter->attr.exclude_kernel = 1;
    return perf_buffer_open(thread, counter, is_single_threaded);
}

static bool set_period(struct sampled_thread *thread, struct thread_counter *counter)
{
    return perf_open(thread, counter, false);
}

static struct overflow weigh(struct sampled_thread *thread, struct thread_counter *counter,
                             const struct interrupt *interrupt)
{
    (void)thread;
    if (counter->mapping_size > process.page_size)
        return perf_buffer_read(counter);
    return (struct overflow){.periods = is_from_descriptor(interrupt->info)};
}

const struct overflow_source perf_source = {perf_buffer_close, set_period, weigh};
