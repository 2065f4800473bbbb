/* PAPI_overflow(). PAPI opens and starts the counters, and its dispatcher names each overflow. */

#include "sampler/handler/sources/papi_plugin.h"

#include "sampler/handler/sources/perf_buffer.h"

static struct overflow weigh(struct meter *meter, const siginfo_t *info, ucontext_t *context)
{
    (void)info;
    /* One signal can stand for several counters, so each that has a new record gets its call. */
    if (meter->mapping->data_head == meter->tail ||
        !process.papi->dispatch(meter->papi_descriptor, context))
        return (struct overflow){0};
    return counter_read_records(meter);
}

const struct source papi_source = {counter_close, counter_retune, weigh};
