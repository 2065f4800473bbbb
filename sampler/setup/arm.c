#include "sampler/setup/arm.h"

#include "sampler/handler/sample/kernel_time.h"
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
    /* Signal-driven I/O from kernel mode would interrupt system calls. */
    const bool sigtrap = process.signal == SIGTRAP;
    const bool includes_kernel = config->includes_kernel && sigtrap;
    if (config->needs_kernel && !includes_kernel)
        return false;

    struct perf_event_attr *attr = &counter->attr;
    *attr = encoding_attr(&config->encoding, counter->part, includes_kernel);
    attr->sigtrap = attr->remove_on_exec = sigtrap;
    attr->sig_data = sigtrap ? SIGNAL_TAG : 0;
    attr->sample_type = attr->precise_ip != 0 ? PERF_SAMPLE_IP : 0;
    /* A clock that is alone needs no records: that halves the locked memory that a thread takes. */
    const bool is_lone_clock = config->is_time && thread->counter_count == 1 && !sigtrap;
    counter->mapping_size = (is_lone_clock ? 1 : 2) * process.page_size;
    return perf_open(thread, counter, is_single_threaded);
}

static enum source_id source_wanted(const struct thread_counter *counter, bool fallback)
{
    if (counter->source != NULL)
        return SOURCE_NONE;
    const enum source_id id = fallback ? counter->config->fallback : counter->config->source;
    /* PAPI reads the time-stamp counter, and does not survive an allocation that fails. */
    const bool is_papi_unsafe = process.forbids_tsc || process.locks_memory || process.has_filter;
    return id == SOURCE_PAPI && is_papi_unsafe ? SOURCE_PERF : id;
}

/* Arms each counter that is not yet armed through its source, or with `fallback` through that. */
static void arm_through(struct sampled_thread *thread, bool fallback, bool is_single_threaded)
{
    /* PAPI takes all of a thread's events at once. */
    uint32_t for_papi = 0;
    FOR_EACH_COUNTER (counter, thread)
        if (source_wanted(counter, fallback) == SOURCE_PAPI)
            for_papi |= 1U << (counter - thread->counters);
    const bool papi_armed = for_papi != 0 && papi_arm(thread, for_papi, is_single_threaded);

    FOR_EACH_COUNTER (counter, thread) {
        const enum source_id id = source_wanted(counter, fallback);
        if ((id == SOURCE_PAPI && papi_armed) ||
            (id == SOURCE_PERF && perf_arm(thread, counter, is_single_threaded)) ||
            (id == SOURCE_TIMER && timer_arm(thread, counter))) {
            counter->source = SOURCES[id];
            counter->stats->fell_back |= id != counter->config->source;
            /* A hardware counter's interrupt can skid into a system call. */
            thread->is_signalled_in_kernel |= id != SOURCE_TIMER && !counter->attr.sigtrap &&
                                              counter->attr.type != PERF_TYPE_SOFTWARE;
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
    tick_timer_start(thread);
}
