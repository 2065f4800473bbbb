#include "src/record/events/budget.h"

#include <math.h>
#include <string.h>

enum {
    USUAL_HANDLER_NS = 1000,
    SHORTEST_CHOSEN_NS = 100000, /* More samples than this seldom tell more. */
    FIRST_WINDOW = 16,           /* How many interrupts a cost is averaged over. */
    LONGEST_WINDOW = 256,
};

/*
 * This leaves a margin: the trial's interrupts follow each other closely, so they find the caches
 * warmer than a run's and seem cheaper.
 */
static const double BUDGET_SHARE_AIMED_AT = 2.0 / 3;
/* Every thread has to set a new period, so a small change is not made. */
static const double WORTH_LENGTHENING = 1.15, WORTH_SHORTENING = 0.7;

/* The CPU time that has to pass between interrupts for the event to keep within its share. */
static double interval_ns(const struct plan *plan, uint32_t event, double handler_ns)
{
    return ((double)plan->events[event].interrupt_cost_ns + handler_ns) /
           (BUDGET_SHARE_AIMED_AT * plan->budget / plan->config.event_count);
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
    /* The ticks that give kernel time its stacks have to fit in the margin. */
    if (plan->budget != 0 &&
        (double)(plan->config.signal_cost_ns + USUAL_HANDLER_NS) >
            (1 - BUDGET_SHARE_AIMED_AT) / 2 * plan->budget * (double)plan->config.tick_ns)
        plan->config.samples_ticks = false;
    for (uint32_t event = 0; event < plan->config.event_count && plan->budget != 0; event++) {
        struct event_config *config = &plan->config.events[event];
        uint64_t *period = &plan->events[event].period;
        const double interval =
            fmax(interval_ns(plan, event, USUAL_HANDLER_NS), SHORTEST_CHOSEN_NS);
        const uint64_t affordable = period_for(config, interval);
        const bool was_asked =
            request->rate_hz != 0 ||
            (event < request->event_count && strchr(request->events[event], '@') != NULL);
        if (affordable == 0) {
            /* Only each thread knows how fast its events come, so it keeps the interval itself. */
            config->min_interval_ns = MAX(config->min_interval_ns, (uint64_t)(1.5 * interval));
            config->follows_rate = true;
        } else if (was_asked) {
            *period = MAX(*period, period_for(config, interval_ns(plan, event, USUAL_HANDLER_NS)));
        } else {
            config->threshold = *period = affordable;
            /* No rate was asked for, so a longer period withholds nothing. */
            config->follows_rate = true;
            config->min_interval_ns = 0;
        }
    }
}

void budget_follow(struct budget *budget, const struct plan *plan, const struct event_stats *sums,
                   _Atomic uint64_t *periods)
{
    for (uint32_t event = 0; event < plan->config.event_count && plan->budget != 0; event++) {
        const uint64_t interrupts = sums[event].interrupts - budget->interrupts[event];
        if (interrupts < CLAMP(budget->interrupts[event], FIRST_WINDOW, LONGEST_WINDOW))
            continue;
        const double handler_ns =
            (double)(sums[event].handler_ns - budget->handler_ns[event]) / (double)interrupts;
        budget->interrupts[event] = sums[event].interrupts;
        budget->handler_ns[event] = sums[event].handler_ns;

        const uint64_t shortest = plan->events[event].period;
        const uint64_t affordable =
            period_for(&plan->config.events[event], interval_ns(plan, event, handler_ns));
        const double change = (double)affordable / (double)periods[event];
        if (change > WORTH_LENGTHENING || change < WORTH_SHORTENING)
            periods[event] = MAX(affordable, shortest);
    }
}
