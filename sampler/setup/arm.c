#include "sampler/setup/arm.h"

#include "sampler/handler/sources/source.h"
#include "sampler/setup/papi.h"

static const struct source *const SOURCES[SOURCE_COUNT] = {
    [SOURCE_PAPI] = &papi_source,
    [SOURCE_PERF] = &perf_source,
    [SOURCE_TIMER] = &timer_source,
};

static bool perf_arm(struct thread *thread, struct meter *meter, bool alone)
{
    const struct event_config *config = meter->config;
    const bool sigtrap = process.signal == SIGTRAP;
    /* Signal-driven I/O from kernel mode would interrupt system calls. */
    const bool includes_kernel = config->includes_kernel && sigtrap;
    if (config->only_in_kernel && !includes_kernel)
        return false;

    struct perf_event_attr *attr = &meter->attr;
    *attr = encoding_attr(&config->encoding, includes_kernel);
    attr->sigtrap = attr->remove_on_exec = sigtrap;
    attr->sig_data = sigtrap ? SIGNAL_TAG + meter->event : 0;
    /* A tagged clock needs no records: that halves the locked memory that a thread takes. */
    meter->mapping_size = (sigtrap && config->is_time ? 1 : 2) * process.page_size;
    return perf_open(thread, meter, alone);
}

static enum source_id source_wanted(const struct meter *meter, bool fallback)
{
    if (meter->source != NULL)
        return SOURCE_NONE;
    return fallback ? meter->config->fallback : meter->config->source;
}

/* Arms each counter that is not yet armed through its source, or with `fallback` through that. */
static void arm_through(struct thread *thread, bool fallback, bool alone)
{
    /* PAPI takes all of a thread's events at once. */
    uint32_t for_papi = 0;
    for (uint32_t event = 0; event < process.config.event_count; event++)
        if (source_wanted(&thread->meters[event], fallback) == SOURCE_PAPI)
            for_papi |= 1U << event;
    const bool papi_armed = for_papi != 0 && papi_arm(thread, for_papi, alone);

    for (uint32_t event = 0; event < process.config.event_count; event++) {
        struct meter *meter = &thread->meters[event];
        const enum source_id id = source_wanted(meter, fallback);
        if ((id == SOURCE_PAPI && papi_armed) ||
            (id == SOURCE_PERF && perf_arm(thread, meter, alone)) ||
            (id == SOURCE_TIMER && timer_arm(thread, meter))) {
            meter->source = SOURCES[id];
            meter->tally->fell_back |= fallback;
        }
    }
}

void arm_meters(struct thread *thread, bool alone)
{
    arm_through(thread, false, alone);
    /* The program's own table of descriptors may be full. */
    if (alone)
        arm_through(thread, false, false);
    arm_through(thread, true, false);
}
