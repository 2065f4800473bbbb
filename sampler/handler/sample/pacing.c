#include "sampler/handler/sample/pacing.h"

#include "sampler/handler/sample/arm.h"
#include "sampler/handler/sample/kernel_time.h"
#include "sampler/handler/sample/weights.h"

enum {
    /* How many interrupts the rate is judged by. A burst has this long before any back-off. */
    LONG_WINDOW = 4096,
    SHORT_WINDOW = 64,
    COSTLY_WINDOW_NS = 4000000, /* Slow handlers are judged after this much time in them. */
    LARGEST_STEP = 64,
    SWITCH_WINDOW_NS = 20000000,
    SWITCH_SHARE = 10, /* Context switches may cost one part in this many of a thread's time. */
    CALM_SWITCH_SHARE = 4 * SWITCH_SHARE,
    MOST_RETURNS = 16,
    HANDLER_SHARE = 3, /* Back-off leaves the handler one part in this many. */
};

static const uint64_t SUSPENDED_PERIOD = UINT64_C(1) << 56;

static uint64_t launchers_period(const struct thread_counter *counter)
{
    const uint64_t period =
        atomic_load_explicit(&process.published->periods[counter->event], memory_order_relaxed);
    return period != 0 ? period : counter->config->threshold;
}

static uint64_t jittered(const struct thread_counter *counter, uint64_t now_ns)
{
    if (!counter->config->is_time || counter->config->keeps_period)
        return counter->adapted_period;
    const uint64_t random = (now_ns ^ (uint64_t)counter) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return jittered_period(counter->adapted_period, (uint32_t)random);
}

void counter_reset_period(struct thread_counter *counter, uint64_t now_ns)
{
    counter->base_period = counter->adapted_period = launchers_period(counter);
    counter->period = jittered(counter, now_ns);
    counter->accounted_at_ns = counter->window_start_ns = now_ns;
    counter->window_start_cpu_ns = counter->accounted_ns;
    counter->window_interrupts = counter->window_handler_ns = 0;
}

/*
 * The period that would give min_interval_ns between interrupts, and leave the program most of its
 * time however deep its stacks are, if it is worth the change.
 */
static uint64_t period_for_rate(struct thread_counter *counter, uint64_t now_ns)
{
    const struct event_config *config = counter->config;
    const uint64_t period = counter->adapted_period, window_ns = now_ns - counter->window_start_ns;
    const bool is_costly =
        2 * counter->window_handler_ns > counter->window_interrupts * config->min_interval_ns;
    const bool waits_out_burst =
        !config->follows_rate && period == counter->base_period && !is_costly;
    if (config->min_interval_ns == 0 ||
        (++counter->window_interrupts < (waits_out_burst ? LONG_WINDOW : SHORT_WINDOW) &&
         (waits_out_burst || (window_ns < SECOND_NS / 4 &&
                              !(is_costly && counter->window_handler_ns > COSTLY_WINDOW_NS)))))
        return period;

    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t used_ns = 1 + cpu_ns - counter->window_start_cpu_ns;
    const uint64_t interval_ns = 1 + used_ns / counter->window_interrupts;
    /* Whole numbers only: a handler should leave the floating-point state alone. */
    const uint64_t for_rate = 16 * config->min_interval_ns / interval_ns;
    const uint64_t for_cost = 16 * HANDLER_SHARE * counter->window_handler_ns / used_ns;
    const uint64_t sixteenths = for_rate > for_cost ? for_rate : for_cost;
    counter->window_interrupts = counter->window_handler_ns = 0;
    counter->window_start_ns = now_ns;
    counter->window_start_cpu_ns = cpu_ns;

    if (sixteenths >= 8 && sixteenths <= 20)
        return period;
    const uint64_t step = sixteenths < 16 * LARGEST_STEP ? sixteenths : 16 * LARGEST_STEP;
    const uint64_t wanted = (period * (step != 0 ? step : 1) + 15) / 16;
    return wanted > counter->base_period ? wanted : counter->base_period;
}

static void set_period(struct sampled_thread *thread, struct thread_counter *counter)
{
    if (!counter->source->set_period(thread, counter)) {
        counter->source = NULL;
        counter->stats->unarmed = 1;
    }
}

void counter_set_suspended(struct sampled_thread *thread, struct thread_counter *counter,
                           bool suspended)
{
    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    counter_account_until(counter, suspended ? REMAINDER_THREAD_TAIL : REMAINDER_UNARMED, cpu_ns);
    counter->period = suspended ? SUSPENDED_PERIOD : jittered(counter, cpu_ns);
    set_period(thread, counter);
}

uint64_t counter_charge_switches(struct thread_counter *counter)
{
    if (counter->config->switch_cost_ns == 0)
        return 0;
    const struct rusage usage = own_usage();
    const uint64_t total = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    const uint64_t switches = total > counter->switches_seen ? total - counter->switches_seen : 0;
    counter->switches_seen += switches;
    counter->switches_seen_at_ns = counter->accounted_ns;
    if (counter->source == NULL ||
        (counter->source == &timer_source && !counter->has_moved_to_timer))
        return 0;
    if (counter->event == 0 && counter->part == 0)
        counter->stats->switch_ns += switches * perf_switch_cost_ns(&process.config);
    const uint64_t cost_ns =
        switches * event_switch_cost_ns(counter->config, counter->period, process.config.tick_ns);
    if (counter->source == &timer_source)
        return cost_ns;
    counter->stats->switch_ns += cost_ns;
    counter->stats->by_rate_ns += cost_ns;
    return cost_ns;
}

static void move_to_timer(struct sampled_thread *thread, struct thread_counter *counter)
{
    counter->has_moved_to_timer = true;
    if (!timer_arm(thread, counter)) {
        counter->has_moved_to_timer = false;
        return;
    }
    counter->source->disarm(thread, counter);
    counter->source = &timer_source;
    counter->stats->fell_back = 1;
    counter->calm_windows = 0;
}

static void return_from_timer(struct sampled_thread *thread, struct thread_counter *counter)
{
    counter->source->disarm(thread, counter);
    counter->source = NULL;
    counter->has_moved_to_timer = false;
    counter->returns++;
    tick_timer_stop(thread);
    arm_counters(thread, false);
}

/*
 * The kernel stops and restarts a perf event at each context switch, which is slow in a VM. That is
 * often only a phase, such as MPI_Init. Each return takes twice as long a calm as the last.
 */
void counter_choose_source(struct sampled_thread *thread, struct thread_counter *counter)
{
    const uint64_t window_ns = counter->accounted_ns - counter->switches_seen_at_ns;
    const bool is_due = counter->config->is_time ? window_ns >= SWITCH_WINDOW_NS
                                                 : counter->stats->interrupts % SHORT_WINDOW == 0;
    if (!is_due)
        return;
    const uint64_t cost_ns = counter_charge_switches(counter);
    if (!counter->has_moved_to_timer) {
        if (SWITCH_SHARE * cost_ns > window_ns && counter->config->fallback == SOURCE_TIMER)
            move_to_timer(thread, counter);
        return;
    }
    counter->calm_windows =
        CALM_SWITCH_SHARE * cost_ns <= window_ns ? counter->calm_windows + 1 : 0;
    if (counter->returns < MOST_RETURNS && counter->calm_windows >= 2U << counter->returns)
        return_from_timer(thread, counter);
}

void counter_adapt_period(struct sampled_thread *thread, struct thread_counter *counter,
                          uint64_t now_ns)
{
    counter_choose_source(thread, counter);
    if (counter->source == NULL)
        return;
    if (launchers_period(counter) != counter->base_period) {
        counter_reset_period(counter, now_ns);
    } else {
        const uint64_t period = period_for_rate(counter, now_ns);
        if (period == counter->adapted_period)
            return;
        counter->adapted_period = period;
        counter->period = jittered(counter, now_ns);
    }
    set_period(thread, counter);
}
