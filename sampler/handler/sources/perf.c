/* perf_event_open(), with sigtrap where that is safe and signal-driven I/O elsewhere. */

#include "sampler/handler/sources/counter.h"

/* A process that has given up root may no longer sample the kernel. */
static bool open_counter(struct thread *thread, struct meter *meter, bool alone)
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
    return open_counter(thread, meter, false);
}

static bool arm_meter(struct thread *thread, struct meter *meter, bool alone)
{
    const struct event_config *config = meter->config;
    const bool sigtrap = process.signal == SIGTRAP;
    /* Signal-driven I/O from kernel mode would interrupt system calls. */
    const bool includes_kernel = config->includes_kernel && sigtrap;
    if (config->only_in_kernel && !includes_kernel)
        return false;

    struct perf_event_attr *attr = &meter->attr;
    *attr = (struct perf_event_attr){
        .type = config->perf_type,
        .size = sizeof *attr,
        .config = config->perf_config[0],
        .config1 = config->perf_config[1],
        .config2 = config->perf_config[2],
        .exclude_kernel = !includes_kernel,
        .exclude_hv = 1,
        .sigtrap = sigtrap,
        .remove_on_exec = sigtrap,
        .sig_data = sigtrap ? SIGNAL_TAG + meter->event : 0,
    };
    /* A tagged clock needs no records: that halves the locked memory that a thread takes. */
    meter->mapping_size = (sigtrap && config->is_time ? 1 : 2) * process.page_size;
    return open_counter(thread, meter, alone);
}

static uint32_t arm(struct thread *thread, uint32_t wanted, bool alone)
{
    uint32_t armed = 0;
    for (uint32_t event = 0; event < MAX_EVENTS; event++)
        if (wanted & 1U << event && arm_meter(thread, &thread->meters[event], alone))
            armed |= 1U << event;
    return armed;
}

static struct overflow weigh(struct meter *meter, const siginfo_t *info, ucontext_t *context)
{
    (void)context;
    if (meter->mapping_size > process.page_size)
        return counter_read_records(meter);
    return (struct overflow){.periods = signal_event(info) == (int)meter->event};
}

const struct source perf_source = {arm, counter_close, retune, weigh};
