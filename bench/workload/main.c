/*
 * The trial program. The launcher runs it under the sampler, to see whether a source works and to
 * time its interrupts: they show as gaps in a loop that reads the clock. The benchmarks'
 * targets are here too.
 */

#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "bench/workload/scenarios.h"
#include "bench/workload/slices.h"
#include "bench/workload/switches.h"
#include "bench/workload/trial.h"
#include "bench/workload/work.h"
#include "unwind/arch/handler/syscall.h"

enum {
    SHORTEST_GAP_NS = 700,
    SHORTEST_SPACING_NS = 25000,
    WANTED_GAPS = 15,
    MOST_SPIN_NS = 30000000,
};

static void on_signal(int number)
{
    (void)number;
}

static uint64_t time_a_signal(void)
{
    signal(SIGUSR1, on_signal);
    const pid_t self = getpid();
    uint64_t costs[WANTED_GAPS];
    for (size_t i = 0; i < WANTED_GAPS; i++) {
        const uint64_t start = clock_ns(CLOCK_MONOTONIC);
        SYSCALL(tgkill, self, self, SIGUSR1);
        costs[i] = clock_ns(CLOCK_MONOTONIC) - start;
    }
    return work_median(costs, WANTED_GAPS);
}

/* Spins on the clock. A long gap between two readings is time that an interrupt took. */
static void time_interrupts(struct trial_report *report)
{
    /* Where reading the clock is itself slow, a gap has to stand out from that. */
    uint64_t gaps[WANTED_GAPS];
    for (size_t i = 0; i < WANTED_GAPS; i++) {
        const uint64_t start = clock_ns(CLOCK_MONOTONIC);
        gaps[i] = clock_ns(CLOCK_MONOTONIC) - start;
    }
    const uint64_t shortest = SHORTEST_GAP_NS + 4 * work_median(gaps, WANTED_GAPS);

    size_t count = 0;
    uint64_t spacings[WANTED_GAPS], spun_ns = 0;
    uint64_t before = clock_ns(CLOCK_MONOTONIC), resumed = before;
    while (count < WANTED_GAPS && spun_ns < MOST_SPIN_NS) {
        const uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (now - before < shortest) {
            spun_ns += now - before;
        } else {
            /* Our interrupts are never this close: it is one disturbance, in several gaps. */
            if (before - resumed >= SHORTEST_SPACING_NS) {
                spacings[count] = before - resumed;
                gaps[count++] = now - before;
            }
            resumed = now;
        }
        before = now;
    }
    report->gap_ns = work_median(gaps, count);
    report->spacing_ns = work_median(spacings, count);
}

int main(int argc, char **argv)
{
    const char *task = argc > 1 ? argv[1] : "";
    if (strcmp(task, "slices") == 0)
        return slices_serve();
    if (strcmp(task, "scenario") == 0 && argc > 2)
        return scenario_run(argv[2], argv[0]);

    struct trial_report report = {.signal_ns = time_a_signal()};
    if (strcmp(task, "spin") == 0) {
        time_interrupts(&report);
        report.switch_ns = switches_time_events();
    }
    if (strcmp(task, "exercise") == 0)
        work_exercise();
    return write(STDOUT_FILENO, &report, sizeof report) == sizeof report ? 0 : 1;
}
