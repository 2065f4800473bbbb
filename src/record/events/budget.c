#include "src/record/events/budget.h"

#include <math.h>
#include <string.h>

enum {
    USUAL_HANDLER_NS = 1000,
    /* The handler, caches and the launcher, for a real program's sample. */
    USUAL_SAMPLE_NS = 10000,
    SHORTEST_CHOSEN_NS = 100000, /* More samples than this seldom tell more. */
    LONGEST_CHOSEN_NS = 100000000,
    FIRST_WINDOW = 8, /* How many interrupts a cost is averaged over. */
    LONGEST_WINDOW = 256,
};

/*
 * Shares of the budget. Samples get at most the first. With all other overhead they get the second,
 * which leaves room for the third: the least that they get, since a short run can meet no budget.
 */
static const double MOST_FOR_SAMPLES = 2.0 / 3, MOST_IN_ALL = 0.85, LEAST_FOR_SAMPLES = 0.1;
/* Every thread has to set a new period, so a small change is not made. */
static const double WORTH_LENGTHENING = 1.15, WORTH_SHORTENING = 0.7;

/* The CPU time between an event's samples, of `sample_ns` each, if all may take `share` of the
 * budget. */
static double interval_ns(const struct plan *plan, double sample_ns, double share)
{
    return sample_ns * plan->config.event_count / (share * plan->budget);
}

/* That interval in the event's own units; 0 for an event that is not proportional to CPU time. */
static uint64_t period_for(const struct event_config *config, double interval_ns)
{
    const double period =
        config->is_time ? interval_ns : interval_ns * (double)config->per_cpu_second / 1e9;
    /* Odd, so as not to keep step with a loop of a round length. */
    return period != 0 ? (uint64_t)fmin(period, config->source == SOURCE_PAPI ? INT_MAX : 1e15) | 1
                       : 0;
}

void budget_plan(const struct request *request, struct plan *plan)
{
    plan->budget = request->max_overhead_percent / 100;
    /* The ticks that give kernel time its stacks may take a twelfth of the budget. */
    if (plan->budget != 0 && (double)(plan->config.signal_cost_ns + USUAL_HANDLER_NS) >
                                 plan->budget / 12 * (double)plan->config.tick_ns)
        plan->config.samples_ticks = false;
    for (uint32_t event = 0; event < plan->config.event_count && plan->budget != 0; event++) {
        struct event_config *config = &plan->config.events[event];
        uint64_t *period = &plan->events[event].period;
        const double sample_ns = (double)(plan->events[event].interrupt_cost_ns + USUAL_SAMPLE_NS);
        const double least_interval = interval_ns(plan, sample_ns, MOST_FOR_SAMPLES);
        const double interval = fmax(least_interval, SHORTEST_CHOSEN_NS);
        const uint64_t affordable = period_for(config, interval);
        const bool was_asked =
            request->rate_hz != 0 ||
            (event < request->event_count && strchr(request->events[event], '@') != NULL);
        if (affordable == 0) {
            /* Only each thread knows how fast its events come, so it keeps the interval itself. */
            config->min_interval_ns = MAX(config->min_interval_ns, (uint64_t)(1.5 * interval));
            config->follows_rate = true;
        } else if (was_asked) {
            *period = MAX(*period, period_for(config, least_interval));
        } else {
            config->threshold = *period = affordable;
            /* No rate was asked for, so a longer period withholds nothing. */
            config->follows_rate = true;
            config->min_interval_ns = 0;
        }
    }
}

/* What `interrupts` took, with the caches that they left cold. */
static double time_of_samples(const struct planned_event *planned, uint64_t interrupts,
                              uint64_t by_rate_ns)
{
    return (double)interrupts * (double)planned->interrupt_cost_ns + 2 * (double)by_rate_ns;
}

/* The share of the budget that the rest of the overhead leaves to samples. */
static double share_for_samples(const struct plan *plan, const struct event_stats *sums,
                                const struct recording_totals *totals, uint64_t cpu_ns)
{
    struct overhead overhead = {0};
    overhead_add(&overhead, totals, plan->config.event_count);
    /* Naming is still to come. It takes about as long as the trials, and more where more was
     * learned. */
    double rest_ns = overhead_total_ns(&overhead) + overhead.ns[OVERHEAD_BEFORE_AFTER] +
                     overhead.ns[OVERHEAD_LAUNCHER] / 2;
    for (uint32_t event = 0; event < plan->config.event_count; event++)
        rest_ns -=
            time_of_samples(&plan->events[event], sums[event].interrupts, sums[event].by_rate_ns);
    return CLAMP(MOST_IN_ALL -
                     rest_ns / (plan->budget * overhead_base_ns(&overhead, (double)cpu_ns)),
                 LEAST_FOR_SAMPLES, MOST_FOR_SAMPLES);
}

void budget_follow(struct budget *budget, const struct plan *plan, const struct event_stats *sums,
                   const struct recording_totals *totals, uint64_t cpu_ns,
                   _Atomic uint64_t *periods)
{
    const double share = share_for_samples(plan, sums, totals, cpu_ns);
    for (uint32_t event = 0; event < plan->config.event_count; event++) {
        const uint64_t interrupts = sums[event].interrupts - budget->interrupts[event];
        if (interrupts >= CLAMP(budget->interrupts[event] / 4, FIRST_WINDOW, LONGEST_WINDOW)) {
            budget->sample_ns[event] =
                time_of_samples(&plan->events[event], interrupts,
                                sums[event].by_rate_ns - budget->by_rate_ns[event]) /
                (double)interrupts;
            budget->interrupts[event] = sums[event].interrupts;
            budget->by_rate_ns[event] = sums[event].by_rate_ns;
        }
        const double interval =
            fmin(interval_ns(plan, budget->sample_ns[event], share), LONGEST_CHOSEN_NS);
        const uint64_t affordable = period_for(&plan->config.events[event], interval);
        const double change = (double)affordable / (double)periods[event];
        if (affordable != 0 && (change > WORTH_LENGTHENING || change < WORTH_SHORTENING))
            periods[event] = MAX(affordable, plan->events[event].period);
    }
}
