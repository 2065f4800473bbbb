#include "sampler/handler/sample/pacing.h"

#include <sys/resource.h>

#include "sampler/handler/sample/weights.h"

enum {
    /* How many interrupts the rate is judged by. A burst has this long before any back-off. */
    PATIENT_WINDOW = 4096,
    QUICK_WINDOW = 64,
    LARGEST_STEP = 64,
    SWITCH_WINDOW_NS = 20000000,
    SWITCH_SHARE = 10, /* Context switches may cost one part in this many of a thread's time. */
    HANDLER_SHARE = 3, /* Back-off leaves the handler one part in this many. */
};

static const uint64_t RESTING_PERIOD = UINT64_C(1) << 56;

static uint64_t launchers_period(const struct meter *meter)
{
    const uint64_t period =
        atomic_load_explicit(&process.control->periods[meter->event], memory_order_relaxed);
    return period != 0 ? period : meter->config->threshold;
}

static uint64_t detuned(const struct meter *meter, uint64_t now_ns)
{
    if (!meter->config->is_time || meter->config->keeps_period)
        return meter->paced_period;
    const uint64_t chance = (now_ns ^ (uint64_t)meter) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return detuned_period(meter->paced_period, (uint32_t)chance);
}

void meter_reset_period(struct meter *meter, uint64_t now_ns)
{
    meter->base_period = meter->paced_period = launchers_period(meter);
    meter->period = detuned(meter, now_ns);
    meter->accounted_at_ns = meter->window_start_ns = now_ns;
    meter->window_start_cpu_ns = meter->accounted_ns;
    meter->window_interrupts = meter->window_handler_ns = 0;
}

/*
 * The period that would give min_interval_ns between interrupts, and leave the program most of its
 * time however deep its stacks are, if it is worth the change.
 */
static uint64_t period_for_rate(struct meter *meter, uint64_t now_ns)
{
    const struct event_config *config = meter->config;
    const uint64_t period = meter->paced_period, window_ns = now_ns - meter->window_start_ns;
    const bool is_dear =
        2 * meter->window_handler_ns > meter->window_interrupts * config->min_interval_ns;
    const bool patient = !config->follows_rate && period == meter->base_period && !is_dear;
    if (config->min_interval_ns == 0 ||
        (++meter->window_interrupts < (patient ? PATIENT_WINDOW : QUICK_WINDOW) &&
         (patient || window_ns < SECOND_NS / 4)))
        return period;

    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t used_ns = 1 + cpu_ns - meter->window_start_cpu_ns;
    const uint64_t interval_ns = 1 + used_ns / meter->window_interrupts;
    /* Whole numbers only: a handler should leave the floating-point state alone. */
    const uint64_t for_rate = 16 * config->min_interval_ns / interval_ns;
    const uint64_t for_cost = 16 * HANDLER_SHARE * meter->window_handler_ns / used_ns;
    const uint64_t sixteenths = for_rate > for_cost ? for_rate : for_cost;
    meter->window_interrupts = meter->window_handler_ns = 0;
    meter->window_start_ns = now_ns;
    meter->window_start_cpu_ns = cpu_ns;

    if (sixteenths >= 8 && sixteenths <= 20)
        return period;
    const uint64_t step = sixteenths < 16 * LARGEST_STEP ? sixteenths : 16 * LARGEST_STEP;
    const uint64_t wanted = (period * (step != 0 ? step : 1) + 15) / 16;
    return wanted > meter->base_period ? wanted : meter->base_period;
}

static void retune(struct thread *thread, struct meter *meter)
{
    if (!meter->source->retune(thread, meter)) {
        meter->source = NULL;
        meter->tally->unarmed = 1;
    }
}

void meter_set_resting(struct thread *thread, struct meter *meter, bool resting)
{
    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    meter_settle(meter, resting ? REMAINDER_THREAD_TAIL : REMAINDER_UNARMED, cpu_ns);
    meter->period = resting ? RESTING_PERIOD : detuned(meter, cpu_ns);
    retune(thread, meter);
}

/* The kernel stops and restarts a perf clock at each context switch, which is dear in a VM. */
static void mind_switches(struct thread *thread, struct meter *meter)
{
    const struct event_config *config = meter->config;
    const uint64_t window_ns = meter->accounted_ns - meter->switches_seen_at_ns;
    if (config->switch_cost_ns == 0 || config->fallback != SOURCE_TIMER ||
        (window_ns < SWITCH_WINDOW_NS && !meter->spares_switches))
        return;
    struct rusage usage = {.ru_nvcsw = 0};
    if (SYSCALL(getrusage, RUSAGE_THREAD, &usage) != 0)
        return;
    const uint64_t switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw) - meter->switches_seen;
    meter->switches_seen += switches;
    meter->switches_seen_at_ns = meter->accounted_ns;

    const struct source *source = meter->source;
    if (source == &timer_source) {
        meter->tally->switches_spared += switches;
    } else if (SWITCH_SHARE * switches * config->switch_cost_ns > window_ns &&
               timer_arm(thread, meter)) {
        source->disarm(meter);
        meter->source = &timer_source;
        meter->spares_switches = true;
        meter->tally->fell_back = 1;
    }
}

void meter_pace(struct thread *thread, struct meter *meter, uint64_t now_ns)
{
    mind_switches(thread, meter);
    if (launchers_period(meter) != meter->base_period) {
        meter_reset_period(meter, now_ns);
    } else {
        const uint64_t period = period_for_rate(meter, now_ns);
        if (period == meter->paced_period)
            return;
        meter->paced_period = period;
        meter->period = detuned(meter, now_ns);
    }
    retune(thread, meter);
}
