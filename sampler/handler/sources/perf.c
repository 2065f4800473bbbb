/* perf_event_open(), with sigtrap where that is safe and signal-driven I/O elsewhere. */

#include "sampler/handler/sources/perf_buffer.h"

bool perf_open(struct thread *thread, struct meter *meter, bool alone)
{
    if (counter_open(thread, meter, alone))
        return true;
    if (meter->attr.exclude_kernel || meter->config->only_in_kernel)
        return false;
    meter->attr.exclude_kernel = 1;
    return counter_open(thread, meter, alone);
}

static bool retune(struct thread *thread, struct meter *meter)
{
    return perf_open(thread, meter, false);
}

static struct overflow weigh(struct meter *meter, const siginfo_t *info, ucontext_t *context)
{
    (void)context;
    if (meter->mapping_size > process.page_size)
        return counter_read_records(meter);
    return (struct overflow){.periods = signal_event(info) == (int)meter->event};
}

const struct source perf_source = {counter_close, retune, weigh};
