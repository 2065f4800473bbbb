/* PAPI_overflow(). PAPI opens and starts the counters, and its dispatcher names each overflow. */

#include "sampler/handler/sources/papi_plugin.h"

#include "sampler/handler/sources/perf_buffer.h"

static struct overflow weigh(struct sampled_thread *thread, struct thread_counter *counter,
                             const struct interrupt *interrupt)
{
    (void)thread;
    /* One signal can stand for several counters, so each that has a new record gets its call. */
    if (counter->mapping->data_head == counter->tail ||
        !process.papi->dispatch(counter->papi_descriptor, interrupt->context))
        return (struct overflow){0};
    return perf_buffer_read(counter);
}

const struct overflow_source papi_source = {perf_buffer_close, perf_buffer_set_period, weigh};
