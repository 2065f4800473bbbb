#include "src/record/events/trial.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "bench/workload/trial.h"
#include "src/record/session/helper_path.h"
#include "src/record/session/session.h"
#include "src/record/session/spawn.h"
#include "unwind/arch/handler/signals.h"

enum {
    CYCLES_PERIOD = 250007,
    IDLE_PERIOD = 1 << 30,
    FEWEST_INTERRUPTS = 3,
    GUARD_ROUNDS = 8,
};

struct trial {
    bool survived;
    struct trial_report report;
    struct event_stats stats[MAX_EVENTS];
};

/* `task` is the trial program's argument, or NULL. */
static bool run_trial(const struct sampler_config *config, const char *task, struct trial *trial,
                      GError **error)
{
    *trial = (struct trial){0};
    g_autoptr(session) session = session_new(config, error);
    int output[2];
    if (session == NULL)
        return false;
    if (pipe2(output, O_CLOEXEC) != 0)
        return fail(error, "cannot make a pipe: %s", g_strerror(errno));

    /*
     * Paused, the handler takes no stacks. The first costs many times what later ones do, which
     * would skew the result, and in a run the handler times its own work.
     */
    session->published->paused = 1;
    g_autofree char *program = helper_path(WORKLOAD_PROGRAM);
    const struct spawn spawn = {
        .path = program,
        .argv = (char *[]){program, (char *)task, NULL},
        .environment = environ,
        .session = session,
        .stdout_fd = output[1],
    };
    const pid_t child = spawn_program(&spawn, error);
    close(output[1]);
    trial->survived = read(output[0], &trial->report, sizeof trial->report) == sizeof trial->report;
    close(output[0]);
    if (child < 0)
        return false;
    waitpid(child, NULL, 0);

    if (session->shared->thread_count == 0)
        return fail(error, "the sampler did not start in %s.\nReinstall prof-sample.", program);
    memcpy(trial->stats, session_ring(session, 0)->stats, sizeof trial->stats);
    return true;
}

/* All hardware counters cost the same, but only cycles interrupt steadily enough to be timed. */
static void take_costs_of_cycles(enum source_id source, bool may_use_sigtrap,
                                 struct trial_result *result)
{
    const struct event_config cycles = {
        .source = source,
        .encoding = {PERF_TYPE_HARDWARE, .config = {PERF_COUNT_HW_CPU_CYCLES}},
        .papi_name = "perf::CYCLES"};
    struct trial_result costs;
    if (!trial_event(&cycles, may_use_sigtrap, true, &costs, NULL) || !costs.works)
        return;
    result->interrupt_cost_ns = costs.interrupt_cost_ns;
    result->switch_cost_ns = costs.switch_cost_ns;
}

bool trial_event(const struct event_config *event, bool may_use_sigtrap, bool steady,
                 struct trial_result *result, GError **error)
{
    /* A timer that keeps to the tick adds only a signal to an interrupt that comes anyway. */
    const bool is_timer = event->source == SOURCE_TIMER,
               spin = steady && (!is_timer || ARCH_RECOVERS_SYSCALLS);
    struct sampler_config config = {may_use_sigtrap, 1, {*event}, .tick_ns = kernel_tick_ns()};
    config.events[0].threshold = !spin            ? IDLE_PERIOD
                                 : event->is_time ? TRIAL_PERIOD_NS
                                                  : CYCLES_PERIOD;
    config.events[0].min_interval_ns = TRIAL_PERIOD_NS;
    /* The rate is to be that of the spinning alone. */
    config.events[0].includes_kernel &= event->needs_kernel;
    struct trial trial;
    if (!run_trial(&config, spin ? "spin" : NULL, &trial, error))
        return false;

    const struct event_stats *stats = &trial.stats[0];
    *result = (struct trial_result){
        .works = trial.survived && !stats->unarmed &&
                 (!spin || is_timer || stats->interrupts >= FEWEST_INTERRUPTS),
        .interrupt_cost_ns = MAX(trial.report.signal_ns, trial.report.gap_ns),
        .signal_cost_ns = trial.report.signal_ns,
        .switch_cost_ns = is_timer ? 0 : trial.report.switch_ns,
    };
    if (spin && result->works && trial.report.spacing_ns != 0)
        result->per_cpu_second = (uint64_t)(1e9 * CYCLES_PERIOD / (double)trial.report.spacing_ns);
    if (!steady && result->works && event->encoding.type != PERF_TYPE_SOFTWARE &&
        event->encoding.type != PERF_TYPE_TRACEPOINT)
        take_costs_of_cycles(event->source, may_use_sigtrap, result);
    return true;
}

bool trial_overflows(const struct sampler_config *config)
{
    struct sampler_config strict = *config;
    strict.events[0].fallback = SOURCE_NONE;
    strict.events[0].min_interval_ns = TRIAL_PERIOD_NS;
    struct trial trial;
    return run_trial(&strict, "exercise", &trial, NULL) && trial.survived &&
           trial.stats[0].interrupts != 0;
}

bool trial_together(const struct sampler_config *config, GError **error)
{
    struct sampler_config strict = *config;
    for (uint32_t i = 0; i < strict.event_count; i++) {
        strict.events[i].fallback = SOURCE_NONE;
        strict.events[i].threshold = IDLE_PERIOD;
    }
    struct trial trial;
    if (!run_trial(&strict, NULL, &trial, error))
        return false;
    for (uint32_t i = 0; i < strict.event_count; i++)
        if (!trial.survived || trial.stats[i].unarmed)
            return fail(error,
                        "these events cannot be counted at the same time.\n"
                        "Sample fewer in a run; `prof-sample events --pairs` shows which fit.");
    return true;
}

uint64_t trial_guard_cost(void)
{
    uint64_t least_ns = UINT64_MAX;
    for (int round = 0; round < GUARD_ROUNDS; round++) {
        const uint64_t start_ns = monotonic_ns();
        change_mask(SIG_SETMASK, change_mask(SIG_BLOCK, signal_bit(SIGURG)));
        const uint64_t taken_ns = monotonic_ns() - start_ns;
        least_ns = MIN(least_ns, taken_ns);
    }
    return least_ns;
}
