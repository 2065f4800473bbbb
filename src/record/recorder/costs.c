/*
 * The factors here were fitted to the losses that `make compare` measures. Each scales a time that
 * was taken in this run, so that the estimate follows the machine.
 */

#include "src/record/recorder/costs.h"

#include <sched.h>
#include <unistd.h>

/* What the handler had to fetch it has evicted, and the kernel's path to it was as cold. */
static const double REFILL_PER_HANDLER = 1;
static const double REFILL_PER_LAUNCHER = 0.3;

enum {
    WARM_HANDLER_NS = 1000,
    /* Up to this, as much again goes untimed: in the loader, and in making and ending mappings. */
    LEAST_THREAD_SET_UP_NS = 5000,
    LEAST_PROCESS_SET_UP_NS = 120000,
    UNTIMED_SHARE = 7,
    /* To pass events on to a new thread takes the time of this many copies, besides the copies. */
    COPIES_PER_INHERITANCE = 5,
    COPIES_PER_SIGNAL = 2,
};

uint64_t costs_whole_set_up(uint64_t timed_ns, bool is_process)
{
    const uint64_t least_ns = is_process ? LEAST_PROCESS_SET_UP_NS : LEAST_THREAD_SET_UP_NS;
    return timed_ns + MIN(timed_ns, least_ns) + timed_ns / UNTIMED_SHARE;
}

/* The share of the switches that went straight from one of the target's threads to another. */
static double share_within_target(const struct recorder *recorder,
                                  const struct recording_totals *totals)
{
    cpu_set_t allowed;
    const int cpus =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    const double busy_share =
        (double)(totals->user_ns + totals->system_ns) / ((double)totals->elapsed_ns * cpus);
    return recorder->thread_count < 2 ? 0 : cpus == 1 ? 1 : CLAMP(2 * busy_share - 1, 0, 1);
}

static void add_costs_from_outside(const struct recorder *recorder, uint64_t context_switches,
                                   struct recording_totals *totals)
{
    const struct plan *plan = recorder->plan;
    const struct sampler_config *config = &plan->config;
    /* Threads that inherit their events hand them on at a switch, with no restart. */
    double switch_ns = (double)perf_switch_cost_ns(config);
    for (uint32_t event = 0; event < config->event_count; event++)
        switch_ns += (1 - share_within_target(recorder, totals)) *
                     (double)event_switch_cost_ns(&config->events[event],
                                                  plan->events[event].period, config->tick_ns);
    totals->switch_ns += (uint64_t)((double)context_switches * switch_ns);
    /* Each thread gets a copy of each event for each processor. */
    const uint64_t copies = config->event_count * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    totals->set_up_ns += recorder->thread_count * (COPIES_PER_INHERITANCE + copies) *
                         config->signal_cost_ns / COPIES_PER_SIGNAL;
}

void costs_estimate(const struct recorder *recorder, uint64_t context_switches,
                    struct recording_totals *totals)
{
    double cold_handler_ns = 0;
    totals->switch_ns = 0;
    for (uint32_t event = 0; event < recorder->plan->config.event_count; event++) {
        const struct event_stats *sums = &recorder->sums[event];
        totals->switch_ns += sums->switch_ns;
        cold_handler_ns += (double)sums->handler_ns - (double)sums->interrupts * WARM_HANDLER_NS;
    }
    totals->set_up_ns = recorder->sums[0].setup_ns;
    totals->refill_ns = (uint64_t)(REFILL_PER_HANDLER * MAX(cold_handler_ns, 0) +
                                   REFILL_PER_LAUNCHER * (double)totals->launcher_cpu_ns);
    if (recorder->plan->from_outside)
        add_costs_from_outside(recorder, context_switches, totals);
    /* The trial is short, and may have been disturbed. The kernel's own time bounds the truth. */
    totals->switch_ns = MIN(totals->switch_ns, totals->system_ns);
}
