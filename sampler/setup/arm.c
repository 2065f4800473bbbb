#include "sampler/setup/arm.h"

#include "sampler/handler/sources/source.h"
#include "sampler/setup/papi.h"

static const struct overflow_source *const SOURCES[SOURCE_COUNT] = {
    [SOURCE_PAPI] = &papi_source,
    [SOURCE_PERF] = &perf_source,
    [SOURCE_TIMER] = &timer_source,
};

static bool perf_arm(struct sampled_thread *thread, struct thread_counter *counter,
                     bool is_single_threaded)
{
    const struct event_config *config = counter->config;
    const bool sigtrap = process.signal == SIGTRAP;
    /* Signal-driven I/O from kernel mode would interrupt system calls. */
    const bool includes_kernel = config->includes_kernel && sigtrap;
    if (config->only_in_kernel && !includes_kernel)
        return false;

    struct perf_event_attr *attr = &counter->attr;
    *attr = encoding_attr(&config->encoding, 0, includes_kernel);
    attr->sigtrap = attr->remove_on_exec = sigtrap;
    attr->sig_data = sigtrap ? SIGNAL_TAG + counter->event : 0;
    /* A tagged clock needs no records: that halves the locked memory that a thread takes. */
    counter->mapping_size = (sigtrap && config->is_time ? 1 : 2) * process.page_size;
    return perf_open(thread, counter, is_single_threaded);
}

static enum source_id source_wanted(const struct thread_counter *counter, bool fallback)
{
    if (counter->source != NULL)
        return SOURCE_NONE;
    return fallback ? counter->config->fallback : counter->config->source;
}

/* Arms each counter that is not yet armed through its source, or with `fallback` through that. */
static void arm_through(struct sampled_thread *thread, bool fallback, bool is_single_threaded)
{
    /* PAPI takes all of a thread's events at once. */
    uint32_t for_papi = 0;
    for (uint32_t event = 0; event < process.config.event_count; event++)
        if (source_wanted(&thread->counters[event], fallback) == SOURCE_PAPI)
            for_papi |= 1U << event;
    const bool papi_armed = for_papi != 0 && papi_arm(thread, for_papi, is_single_threaded);

    for (uint32_t event = 0; event < process.config.event_count; event++) {
        struct thread_counter *counter = &thread->counters[event];
        const enum source_id id = source_wanted(counter, fallback);
        if ((id == SOURCE_PAPI && papi_armed) ||
            (id == SOURCE_PERF && perf_arm(thread, counter, is_single_threaded)) ||
            (id == SOURCE_TIMER && timer_arm(thread, counter))) {
            counter->source = SOURCES[id];
            counter->stats->fell_back |= fallback;
        }
    }
}

void arm_counters(struct sampled_thread *thread, bool is_single_threaded)
{
    arm_through(thread, false, is_single_threaded);
    /* The program's own table of descriptors may be full. */
    if (is_single_threaded)
        arm_through(thread, false, false);
    arm_through(thread, true, false);
}
