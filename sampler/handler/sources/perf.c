/* perf_event_open(), with sigtrap where that is safe and signal-driven I/O elsewhere. */

#include "sampler/handler/sources/perf_buffer.h"

bool perf_open(struct sampled_thread *thread, struct thread_counter *counter,
               bool is_single_threaded)
{
    if (perf_buffer_open(thread, counter, is_single_threaded))
        return true;
    if (counter->attr.exclude_kernel || counter->config->only_in_kernel)
        return false;
    counter->attr.exclude_kernel = 1;
    return perf_buffer_open(thread, counter, is_single_threaded);
}

static bool set_period(struct sampled_thread *thread, struct thread_counter *counter)
{
    return perf_open(thread, counter, false);
}

static struct overflow weigh(struct thread_counter *counter, const siginfo_t *info,
                             ucontext_t *context)
{
    (void)context;
    if (counter->mapping_size > process.page_size)
        return perf_buffer_read(counter);
    return (struct overflow){.periods = signal_event(info) == (int)counter->event};
}

const struct overflow_source perf_source = {perf_buffer_close, set_period, weigh};
