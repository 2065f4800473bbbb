#include "sampler/handler/sample/weights.h"

#include "sampler/handler/ring.h"
#include "sampler/handler/sample/kernel_time.h"

enum {
    LONGEST_TURN_NS = 40000000,
    MOST_TURNS = 8,
    PERIODS_IN_RATE = 8,
    RATE_PARTS = 4096,
    UNINTERRUPTED_NS = 20000,
};

void counter_add_remainder(struct thread_counter *counter, enum remainder cause, uint64_t weight)
{
    *(is_paused() ? &counter->stats->paused_weight : &counter->stats->remainders[cause]) += weight;
}

/*
 * The thread's clock costs a system call, so it is read only if an overflow may have been missed.
 * Delays add up until then, or they would all be blamed on whatever runs at the next look.
 */
static uint64_t periods_elapsed(struct thread_counter *counter, uint64_t now_ns)
{
    const int64_t delay_ns = (int64_t)(now_ns - counter->accounted_at_ns - counter->period);
    if (delay_ns < (int64_t)counter->period / 2) {
        counter->accounted_at_ns = delay_ns > 0 ? now_ns - (uint64_t)delay_ns : now_ns;
        return 1;
    }
    counter->accounted_at_ns = now_ns;
    const uint64_t rounded_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID) + counter->period / 2;
    return rounded_ns > counter->accounted_ns
               ? (rounded_ns - counter->accounted_ns) / counter->period
               : 0;
}

/* Returns the periods of a clock that go to this sample, and corrects the throttled ones. */
static uint64_t weigh_clock(struct sampled_thread *thread, struct thread_counter *counter,
                            struct overflow *overflow, uint64_t now_ns)
{
    const uint64_t elapsed_ns = now_ns - counter->accounted_at_ns;
    const uint64_t elapsed =
        overflow->periods_are_exact ? overflow->periods : periods_elapsed(counter, now_ns);
    counter->accounted_ns += elapsed * counter->period;
    const uint64_t periods = elapsed < overflow->periods ? elapsed : overflow->periods;
    const uint64_t unseen = elapsed - periods;

    if (overflow->throttled_periods >= unseen) {
        overflow->throttled_periods = unseen;
        return periods;
    }
    return periods + kernel_time_take_unseen(thread, counter, unseen - overflow->throttled_periods,
                                             elapsed_ns);
}

/* Returns what the counter would have gained meanwhile, if this sample is to take that. */
static uint64_t estimate_uncounted(struct thread_counter *counter, const struct overflow *overflow,
                                   uint64_t weight, uint64_t *remainder)
{
    counter->stats->enabled_ns += overflow->counted_ns + overflow->uncounted_ns;
    counter->stats->uncounted_ns += overflow->uncounted_ns;
    if (overflow->counted_ns == 0)
        return 0;
    /*
     * The last period alone gives a rate that is a little low, as it holds the kernel's work to
     * take turns. But only cycles are steady enough for earlier ones to help: others come in
     * bursts.
     */
    const uint64_t periods = counter->config->covers_cpu_time ? PERIODS_IN_RATE : 1;
    counter->late_counted_ns += overflow->counted_ns - counter->late_counted_ns / periods;
    counter->late_weight += weight - counter->late_weight / periods;
    if (overflow->uncounted_ns == 0)
        return 0;
    const uint64_t in_parts = RATE_PARTS * overflow->uncounted_ns / counter->late_counted_ns;
    const uint64_t estimate = counter->late_weight / RATE_PARTS * in_parts +
                              counter->late_weight % RATE_PARTS * in_parts / RATE_PARTS;
    /* A long gap that is out of all proportion to the time counted is no turn in a rotation. */
    if (overflow->uncounted_ns <= LONGEST_TURN_NS + MOST_TURNS * overflow->counted_ns)
        return estimate;
    *remainder = estimate;
    return 0;
}

uint64_t counter_weigh(struct sampled_thread *thread, struct thread_counter *counter,
                       struct overflow overflow, uint64_t now_ns)
{
    const struct event_config *config = counter->config;
    const uint64_t periods =
        config->is_time ? weigh_clock(thread, counter, &overflow, now_ns) : overflow.periods;
    const uint64_t throttled = overflow.throttled_periods * counter->period;
    uint64_t weight = periods * counter->period, not_counted = 0;
    weight += estimate_uncounted(counter, &overflow, weight + throttled, &not_counted);
    counter_add_remainder(counter, REMAINDER_THROTTLED, throttled);
    counter_add_remainder(counter, REMAINDER_NOT_COUNTED, not_counted);
    counter->weight_so_far += weight + throttled + not_counted;
    if (counter->stats->uncounted_ns != 0)
        counter->overflowed_at_cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (config->covers_cpu_time && !config->is_time)
        kernel_time_note_cycles(thread, counter - counter->part, weight + throttled + not_counted);
    if (!is_paused() && !config->follows_rate && counter->adapted_period > config->threshold &&
        counter->period > config->threshold)
        counter->stats->withheld_weight += periods * (counter->period - config->threshold);
    /* A timer that keeps to the tick cannot come as often as was asked. */
    if (!is_paused() && !config->follows_rate && counter->source == &timer_source && periods > 1)
        counter->stats->withheld_weight += (periods - 1) * config->threshold;
    return weight;
}

/* A counter that has been taking turns may be waiting for one now, and no overflow will tell. */
static void account_for_last_turn(struct thread_counter *counter, uint64_t cpu_ns)
{
    const uint64_t since_ns = counter->overflowed_at_cpu_ns,
                   enabled_ms = counter->stats->enabled_ns / 1000000;
    counter->overflowed_at_cpu_ns = 0;
    if (since_ns == 0 || enabled_ms == 0 || cpu_ns < since_ns)
        return;
    const uint64_t gap_ns =
        cpu_ns - since_ns < LONGEST_TURN_NS ? cpu_ns - since_ns : LONGEST_TURN_NS;
    const uint64_t estimate = counter->weight_so_far / enabled_ms * (gap_ns / 1000) / 1000;
    if (estimate <= counter->period)
        return;
    counter_add_remainder(counter, REMAINDER_NOT_COUNTED, estimate);
    counter->kernel.recent_weight += estimate;
}

void counter_account_until(struct thread_counter *counter, enum remainder cause, uint64_t cpu_ns)
{
    if (cause == REMAINDER_THREAD_TAIL)
        account_for_last_turn(counter, cpu_ns);
    if (counter->config->covers_cpu_time && !counter->config->is_time && counter->part == 0)
        kernel_time_account_cycles(counter, cause, cpu_ns);
    if (!counter->config->is_time)
        return;
    uint64_t unaccounted_ns = cpu_ns > counter->accounted_ns ? cpu_ns - counter->accounted_ns : 0;
    counter->accounted_ns += unaccounted_ns;
    if (cause == REMAINDER_THREAD_TAIL && counter->source != NULL &&
        counter->source != &timer_source) {
        counter->stats->pooled_weight += unaccounted_ns - unaccounted_ns % counter->period;
        unaccounted_ns %= counter->period;
    }
    counter_add_remainder(counter, REMAINDER_KERNEL, counter->stats->pooled_weight);
    counter->stats->pooled_weight = 0;
    counter_add_remainder(counter, cause, unaccounted_ns);
}

void thread_account_until(struct sampled_thread *thread, enum remainder cause, uint64_t cpu_ns)
{
    FOR_EACH_COUNTER (counter, thread)
        counter_account_until(counter, cause, cpu_ns);
}

uint64_t thread_account_set_up(struct sampled_thread *thread, struct moment start)
{
    /* The CPU clock costs a system call, and this brief a while has no room for another thread. */
    const uint64_t elapsed_ns = safe_clock_ns(CLOCK_MONOTONIC) - start.monotonic_ns;
    const uint64_t cpu_ns = elapsed_ns < UNINTERRUPTED_NS ? start.cpu_ns + elapsed_ns
                                                          : safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    thread_account_until(thread, REMAINDER_PROFILER, cpu_ns);
    FOR_EACH_COUNTER (counter, thread)
        if (counter->config->covers_cpu_time && counter->part == 0 && !is_paused())
            counter->stats->helper_ns += thread->helper_ns;
    thread->ring->stats[0].setup_ns += cpu_ns - start.cpu_ns + thread->helper_ns;
    thread->helper_ns = 0;
    ring_touch(thread->ring);
    return cpu_ns;
}
