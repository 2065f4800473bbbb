#include "src/record/launch/collection.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "src/record/collectors/wall/wall.h"

enum {
    /* Until we have learned a page of code, each sample in it costs a copy of the stack. */
    LEARNING_SLEEP_NS = 4000000,
    LONGEST_SLEEP_NS = 32000000,
    /* Early too: a job that is killed as a whole leaves only what was written. */
    FIRST_FLUSH_NS = 100000000,
    LONGEST_FLUSH_INTERVAL_NS = 900000000,
};

static struct recording_totals with_times(const struct collector *collector,
                                          struct recording_totals totals)
{
    const uint64_t now_ns = monotonic_ns();
    totals.elapsed_ns = now_ns - collector->ledger->start_ns;
    totals.paused_ns = gate_paused_ns(collector->gate, now_ns);
    totals.launcher_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - collector->start_cpu_ns;
    return totals;
}

/* Returns how long the samplers can be left alone. */
static uint64_t collect(struct collector *collector, bool is_last)
{
    drain_rings(collector->drain);
    const uint64_t patience_ns = outside_collect(collector->outside);
    if (collector->waits == NULL)
        return patience_ns;
    const uint64_t next_look_ns =
        waits_collect(collector->waits, gate_paused_ns(collector->gate, monotonic_ns()), is_last);
    return MIN(patience_ns, next_look_ns);
}

static gpointer keep_collecting(gpointer argument)
{
    struct collector *collector = argument;
    struct ledger *ledger = collector->ledger;
    _Atomic uint32_t *asleep = &ledger->session->control->launcher_asleep;
    uint64_t flush_due_ns = ledger->start_ns + FIRST_FLUSH_NS, sleep_ns = LEARNING_SLEEP_NS;
    for (;;) {
        /* Set first: whoever clears it from here on has made work for the next round. */
        *asleep = 1;
        if (collector->is_over)
            return NULL;
        const uint64_t patience_ns = collect(collector, false);
        budget_follow(&collector->budget, ledger->plan, ledger->sums,
                      ledger->session->control->periods);
        sleep_ns = stacks_keep_learning(ledger->stacks) ? LEARNING_SLEEP_NS
                                                        : MIN(2 * sleep_ns, LONGEST_SLEEP_NS);
        const uint64_t now_ns = monotonic_ns();
        if (now_ns >= flush_due_ns) {
            ledger_write_totals(
                ledger, with_times(collector, (struct recording_totals){.wait_status = -1}));
            writer_flush(ledger->writer);
            flush_due_ns = now_ns + MIN(2 * (now_ns - ledger->start_ns), LONGEST_FLUSH_INTERVAL_NS);
        }
        syscall(SYS_futex, asleep, FUTEX_WAIT, 1,
                &(struct timespec){.tv_nsec = (long)MIN(sleep_ns, patience_ns)});
    }
}

struct collector *collector_new(struct ledger *ledger, const struct gate *gate)
{
    struct collector *collector = g_new(struct collector, 1);
    *collector =
        (struct collector){ledger, gate, drain_new(ledger), .outside = outside_new(ledger)};
    for (uint32_t event = 0; event < ledger->plan->config.event_count; event++)
        if (ledger->plan->events[event].event.is_wall)
            collector->waits = waits_new(ledger, event);
    return collector;
}

void collector_start(struct collector *collector)
{
    collector->start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    collector->thread = g_thread_new("collector", keep_collecting, collector);
}

void collector_finish(struct collector *collector, struct recording_totals totals,
                      const struct recording_thread *target)
{
    _Atomic uint32_t *asleep = &collector->ledger->session->control->launcher_asleep;
    collector->is_over = true;
    *asleep = 0;
    syscall(SYS_futex, asleep, FUTEX_WAKE, 1);
    g_thread_join(collector->thread);

    collect(collector, true);
    if (totals.wait_status != -1)
        totals.processes_left_running =
            drain_process_count(collector->drain) + outside_process_count(collector->outside);
    totals = with_times(collector, totals);
    ledger_close_accounts(collector->ledger, &totals, target);
    ledger_write_totals(collector->ledger, totals);
}

void collector_free(struct collector *collector)
{
    g_clear_pointer(&collector->waits, waits_free);
    outside_free(collector->outside);
    drain_free(collector->drain);
    g_free(collector);
}
