#include "sampler/handler/sample/weights.h"

void meter_add_remainder(struct meter *meter, enum remainder cause, uint64_t weight)
{
    *(is_paused() ? &meter->tally->paused_weight : &meter->tally->remainders[cause]) += weight;
}

/* The thread's clock costs a system call, so it is read only if more than a period may have gone.
 */
static uint64_t periods_elapsed(const struct meter *meter, uint64_t now_ns)
{
    if (now_ns - meter->accounted_at_ns < meter->period + meter->period / 2)
        return 1;
    const uint64_t rounded_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID) + meter->period / 2;
    return rounded_ns > meter->accounted_ns ? (rounded_ns - meter->accounted_ns) / meter->period
                                            : 0;
}

uint64_t meter_weigh(struct meter *meter, struct overflow overflow, uint64_t now_ns)
{
    const struct event_config *config = meter->config;
    uint64_t periods = overflow.periods;
    if (config->is_time) {
        const uint64_t elapsed =
            overflow.periods_are_exact ? periods : periods_elapsed(meter, now_ns);
        meter->accounted_ns += elapsed * meter->period;
        meter->accounted_at_ns = now_ns;
        /* Where the kernel is sampled, the extra periods were one long call, which we are in. */
        if (!meter->attr.exclude_kernel || elapsed < periods)
            periods = elapsed;
        const uint64_t unseen = elapsed - periods;
        if (overflow.throttled_periods > unseen)
            overflow.throttled_periods = unseen;
        meter_add_remainder(meter, REMAINDER_KERNEL,
                            (unseen - overflow.throttled_periods) * meter->period);
    }
    meter_add_remainder(meter, REMAINDER_THROTTLED, overflow.throttled_periods * meter->period);

    const uint64_t weight = periods * meter->period;
    if (is_paused()) {
        meter->tally->paused_weight += weight;
        return 0;
    }
    if (!config->follows_rate && meter->paced_period > config->threshold &&
        meter->period > config->threshold)
        meter->tally->withheld_weight += periods * (meter->period - config->threshold);
    return weight;
}

void meter_settle(struct meter *meter, enum remainder cause, uint64_t cpu_ns)
{
    const struct event_config *config = meter->config;
    uint64_t owed = cpu_ns > meter->accounted_ns ? cpu_ns - meter->accounted_ns : 0;
    meter->accounted_ns += owed;
    if (!config->is_time) {
        /* Cycles since the last overflow cannot be read, but with none yet, time tells. */
        const uint64_t estimate = owed / 1000 * (config->per_cpu_second / 1000) / 1000;
        if (cause != REMAINDER_THREAD_TAIL)
            meter_add_remainder(meter, cause, estimate);
        else if (meter->tally->interrupts == 0)
            meter_add_remainder(meter, cause, estimate < meter->period ? estimate : meter->period);
        return;
    }
    if (cause == REMAINDER_THREAD_TAIL && meter->attr.exclude_kernel) {
        meter_add_remainder(meter, REMAINDER_KERNEL, owed - owed % meter->period);
        owed %= meter->period;
    }
    meter_add_remainder(meter, cause, owed);
}
