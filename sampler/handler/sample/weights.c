#include "sampler/handler/sample/weights.h"

void counter_add_remainder(struct thread_counter *counter, enum remainder cause, uint64_t weight)
{
    *(is_paused() ? &counter->stats->paused_weight : &counter->stats->remainders[cause]) += weight;
}

/* The thread's clock costs a system call, so it is read only if more than a period may have gone.
 */
static uint64_t periods_elapsed(const struct thread_counter *counter, uint64_t now_ns)
{
    if (now_ns - counter->accounted_at_ns < counter->period + counter->period / 2)
        return 1;
    const uint64_t rounded_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID) + counter->period / 2;
    return rounded_ns > counter->accounted_ns
               ? (rounded_ns - counter->accounted_ns) / counter->period
               : 0;
}

uint64_t counter_weigh(struct thread_counter *counter, struct overflow overflow, uint64_t now_ns)
{
    const struct event_config *config = counter->config;
    uint64_t periods = overflow.periods;
    if (config->is_time) {
        const uint64_t elapsed =
            overflow.periods_are_exact ? periods : periods_elapsed(counter, now_ns);
        counter->accounted_ns += elapsed * counter->period;
        counter->accounted_at_ns = now_ns;
        /* Where the kernel is sampled, the extra periods were one long call, which we are in. */
        if (!counter->attr.exclude_kernel || elapsed < periods)
            periods = elapsed;
        const uint64_t unseen = elapsed - periods;
        if (overflow.throttled_periods > unseen)
            overflow.throttled_periods = unseen;
        counter_add_remainder(counter, REMAINDER_KERNEL,
                              (unseen - overflow.throttled_periods) * counter->period);
    }
    counter_add_remainder(counter, REMAINDER_THROTTLED,
                          overflow.throttled_periods * counter->period);

    const uint64_t weight = periods * counter->period;
    if (is_paused()) {
        counter->stats->paused_weight += weight;
        return 0;
    }
    if (!config->follows_rate && counter->adapted_period > config->threshold &&
        counter->period > config->threshold)
        counter->stats->withheld_weight += periods * (counter->period - config->threshold);
    return weight;
}

void counter_account_until(struct thread_counter *counter, enum remainder cause, uint64_t cpu_ns)
{
    const struct event_config *config = counter->config;
    uint64_t unaccounted_ns = cpu_ns > counter->accounted_ns ? cpu_ns - counter->accounted_ns : 0;
    counter->accounted_ns += unaccounted_ns;
    if (!config->is_time) {
        /* Cycles since the last overflow cannot be read, but with none yet, time tells. */
        const uint64_t estimate = unaccounted_ns / 1000 * (config->per_cpu_second / 1000) / 1000;
        if (cause != REMAINDER_THREAD_TAIL)
            counter_add_remainder(counter, cause, estimate);
        else if (counter->stats->interrupts == 0)
            counter_add_remainder(counter, cause,
                                  estimate < counter->period ? estimate : counter->period);
        return;
    }
    if (cause == REMAINDER_THREAD_TAIL && counter->attr.exclude_kernel) {
        counter_add_remainder(counter, REMAINDER_KERNEL,
                              unaccounted_ns - unaccounted_ns % counter->period);
        unaccounted_ns %= counter->period;
    }
    counter_add_remainder(counter, cause, unaccounted_ns);
}
