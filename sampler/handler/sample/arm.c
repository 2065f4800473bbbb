#include "sampler/handler/sample/arm.h"

#include "sampler/handler/sample/kernel_time.h"
#include "sampler/handler/sample/pacing.h"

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
    counter->uses_sigtrap = sigtrap;
    attr->sample_type = attr->precise_ip != 0 ? PERF_SAMPLE_IP : 0;
    /* A clock that is alone needs no records: that halves the locked memory that a thread takes. */
    const bool is_lone_clock = config->is_time && thread->counter_count == 1 && !sigtrap;
    counter->mapping_size = (is_lone_clock ? 1 : 2) * process.page_size;
    return perf_open(thread, counter, is_single_threaded);
}

void counter_set_armed(struct sampled_thread *thread, struct thread_counter *counter,
                       enum source_id source)
{
    if (source != SOURCE_TIMER)
        counter_charge_switches(counter);
    counter->source = SOURCES[source];
    /* To open PAPI's event without PAPI is no fallback where it was never to be loaded. */
    counter->stats->fell_back |=
        source != counter->config->source && (source == SOURCE_TIMER || counter->has_papi_failed);
    /* A hardware counter's interrupt can skid into a system call. */
    thread->is_signalled_in_kernel |= source != SOURCE_TIMER && !counter->uses_sigtrap &&
                                      counter->attr.type != PERF_TYPE_SOFTWARE;
}

static bool may_use(const struct event_config *config, enum source_id source)
{
    return config->source == source || config->fallback == source ||
           (config->source == SOURCE_PAPI && source == SOURCE_PERF &&
            (!event_insists_on_papi(config) || is_papi_unsafe()));
}

static void arm_counter(struct sampled_thread *thread, struct thread_counter *counter,
                        bool is_single_threaded)
{
    /* The second try is for a program whose own table of descriptors is full. */
    if (may_use(counter->config, SOURCE_PERF) &&
        ((is_single_threaded && perf_arm(thread, counter, true)) ||
         perf_arm(thread, counter, false)))
        counter_set_armed(thread, counter, SOURCE_PERF);
    else if (may_use(counter->config, SOURCE_TIMER) && timer_arm(thread, counter))
        counter_set_armed(thread, counter, SOURCE_TIMER);
    else
        counter->stats->unarmed = 1;
}

void arm_counters(struct sampled_thread *thread, bool is_single_threaded)
{
    FOR_EACH_COUNTER (counter, thread)
        if (counter->source == NULL)
            arm_counter(thread, counter, is_single_threaded);
    tick_timer_start(thread);
}

void disarm_counters(struct sampled_thread *thread)
{
    FOR_EACH_COUNTER (counter, thread) {
        if (counter->source != NULL)
            counter->source->disarm(thread, counter);
        counter->source = NULL;
    }
    tick_timer_stop(thread);
    tagged_timer_delete(&thread->arming_timer);
}
