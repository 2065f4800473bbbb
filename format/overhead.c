#include "format/overhead.h"

void overhead_add(struct overhead *sum, const struct recording_totals *totals, size_t event_count)
{
    for (size_t i = 0; i < event_count; i++) {
        const struct recording_event_totals *event = &totals->events[i];
        sum->ns[OVERHEAD_INTERRUPTS] +=
            (double)event->interrupts * (double)event->interrupt_cost_ns;
        sum->ns[OVERHEAD_HANDLER] += (double)event->handler_ns;
    }
    sum->ns[OVERHEAD_SET_UP] += (double)totals->set_up_ns;
    sum->ns[OVERHEAD_SWITCHES] += (double)totals->switch_ns;
    sum->ns[OVERHEAD_REFILL] += (double)totals->refill_ns;
    sum->ns[OVERHEAD_LAUNCHER] += (double)totals->launcher_cpu_ns;
    sum->ns[OVERHEAD_BEFORE_AFTER] += (double)totals->before_after_ns;
}

double overhead_total_ns(const struct overhead *overhead)
{
    double total_ns = 0;
    for (size_t part = 0; part < OVERHEAD_PART_COUNT; part++)
        total_ns += overhead->ns[part];
    return total_ns;
}

double overhead_base_ns(const struct overhead *overhead, double target_cpu_ns)
{
    return target_cpu_ns + overhead->ns[OVERHEAD_LAUNCHER] + overhead->ns[OVERHEAD_BEFORE_AFTER];
}
